"""The cross-check can fail: each classic fault, planted in each route in turn, is caught."""

from dataclasses import replace
from fractions import Fraction

import pytest

from irtproof import SPRT, Bank, InputError, NominalItem
from irtproof.compare import cases
from irtproof.compare.curves import check_quantity, patterns
from irtproof.precise import cuts, families
from irtproof.precise.sequential import rules as precise_rules
from irtproof.verification.scales import check_closed_forms, check_interval
from irtproof.verification.sequential import check_every_path
from irtproof.witnesses.engine import check_precisely
from irtproof_derivations import exact, sprt
from irtproof_derivations.generated import logistic
from irtproof_numeric import route as fast
from irtproof_numeric import true_score
from irtproof_numeric.models import dispatch
from irtproof_numeric.sequential import indifference
from irtproof_numeric.sequential import rules as fast_rules


def probabilities():
    # A fresh bank, as each route keeps its own form of one that it has seen.
    return check_quantity("probabilities", Bank(cases.ORDINARY.items[:3]), [0.3, 40.0])


def interval():
    return check_interval(cases.TWINS, cut=0)


def error_rates():
    return check_every_path(*cases.TINY_SPRTS[0], ["ratio"])


def swapped(rule):
    return replace(rule, alpha=rule.beta, beta=rule.alpha)


def with_swapped_rates(route):
    right = route.PROCEDURES[SPRT]
    wrong = right._replace(bounds=lambda rule, *rest: right.bounds(swapped(rule), *rest))
    return error_rates, route.PROCEDURES, SPRT, wrong


def halved(rule):
    return replace(rule, delta=rule.delta / 2)


def pack_without_d(build, bank):
    return build(Bank([x if isinstance(x, NominalItem) else replace(x, D=1) for x in bank]))


def subtracting_array(compute, bank, theta):
    values = compute(bank, theta)
    values[:, :, 0] = 1 - values[:, :, 1]
    return values


def subtracting_list(compute, *arguments):
    p = compute(*arguments)[1]
    return [1 - p, p]


def subtracting_a_double(define, on, *arguments):
    p = define(on, *arguments)[1]
    return [on.number(1 - float(p)), p]


# A function is wrapped, and the fault gets the original first. In a table, the entry is replaced.
FAULTS = {
    ("D dropped", "fast"): (probabilities, dispatch, "_build", pack_without_d),
    ("D dropped", "generated"): (
        probabilities,
        logistic,
        "logistic_probabilities",
        lambda f, theta, D, *rest: f(theta, 1, *rest),
    ),
    ("D dropped", "precise"): (
        probabilities,
        families,
        "logistic",
        lambda f, on, theta, D, *rest: f(on, theta, 1, *rest),
    ),
    ("1 - P for Q", "fast"): (probabilities, fast, "probabilities", subtracting_array),
    ("1 - P for Q", "generated"): (
        probabilities,
        logistic,
        "logistic_probabilities",
        subtracting_list,
    ),
    ("1 - P for Q", "precise"): (probabilities, families, "logistic", subtracting_a_double),
    ("> for >=", "fast"): (interval, true_score.TIE_SHIFTS, "pass", 0.5),
    ("> for >=", "generated"): (check_closed_forms, exact._SHARE_OF_A_TIE, "pass", 0),
    ("> for >=", "precise"): (interval, cuts.SHARE_OF_A_TIE, "pass", Fraction(0)),
    ("alpha for beta", "fast"): with_swapped_rates(fast_rules),
    ("alpha for beta", "generated"): (error_rates, sprt, "wald_bounds", lambda f, a, b: f(b, a)),
    ("alpha for beta", "precise"): with_swapped_rates(precise_rules),
    ("delta halved", "fast"): (error_rates, indifference, "_points", lambda f, c, d: f(c, d / 2)),
    ("delta halved", "generated"): (
        error_rates,
        sprt,
        "truncated_sprt",
        lambda f, bank, design: f(bank, replace(design, rule=halved(design.rule))),
    ),
    ("delta halved", "precise"): (error_rates, precise_rules, "points", lambda f, r: f(halved(r))),
}


def plant(monkeypatch, place, name, fault):
    if isinstance(place, dict):
        monkeypatch.setitem(place, name, fault)
    else:
        original = getattr(place, name)
        monkeypatch.setattr(place, name, lambda *arguments: fault(original, *arguments))


@pytest.mark.parametrize("check", [probabilities, interval, check_closed_forms, error_rates])
def test_the_checks_pass_without_a_fault(check):
    assert all(one.ok for one in check())


@pytest.mark.parametrize(("fault", "route"), FAULTS)
def test_a_planted_fault_fails_a_check_of_its_own_route(fault, route, monkeypatch):
    check, *planting = FAULTS[fault, route]
    plant(monkeypatch, *planting)
    failed = [one for one in check() if not one.ok]
    assert failed
    for one in failed:
        assert route in (one.against, one.route.replace("simulated", "fast").split()[0])


@pytest.mark.parametrize("route", [fast_rules, precise_rules])
def test_a_rule_that_one_route_lacks_is_refused_and_not_run_as_the_sprt(route, monkeypatch):
    class Mine(SPRT):
        name = "mine"

    monkeypatch.setitem(route.PROCEDURES, Mine, route.PROCEDURES[SPRT])
    bank, design = cases.TINY_SPRTS[0]
    with pytest.raises(InputError, match="Mine is not a known rule"):
        list(check_precisely(bank, replace(design, rule=Mine(cut=0)), None, patterns(bank)))


@pytest.mark.parametrize("command", ["crosscheck", "verify"])
def test_a_disagreement_exits_1_and_names_the_input(command, cli, monkeypatch, three_items):
    plant(monkeypatch, *FAULTS["D dropped", "generated"][1:])
    run = cli(command, three_items)
    assert run.code == 1
    assert "DISAGREE on: probabilities" in " ".join(run.out.split())
    assert "FAILS: θ = " in run.out


def test_a_report_page_of_a_faulty_result_says_so(cli, monkeypatch, three_items, tmp_path):
    plant(monkeypatch, *FAULTS["> for >=", "fast"][1:])
    page = tmp_path / "page.html"
    run = cli("interval", three_items, "--cut-score", 2, "--html", page)
    assert run.code == 1
    assert "failed. The routes DISAGREE" in page.read_text("utf-8")


@pytest.fixture
def three_items(tmp_path):
    path = tmp_path / "bank.csv"
    path.write_text("id,D,a,b,c\nx,1.7,1,0,0.2\ny,1.7,1.5,-1,0.1\nz,1.7,0.7,1,0\n")
    return path
