"""Users' models in every analysis: against the built-in ones, brute force and references."""

import csv

import numpy as np
import pytest
import sympy

import irtproof
from custom_models import OTHERS, STABLE, a, b, item, sigma, theta, z
from irtproof import Bank, GradedItem, InputError, LogisticItem, PartialCreditItem
from irtproof_numeric import curves
from irtproof_numeric.data.design import SELECTIONS
from irtproof_numeric.data.rules import RULES
from irtproof_numeric.sequential.exact.ceiling import PANEL_ERROR, _bend
from irtproof_numeric.sequential.procedure import Update
from irtproof_numeric.sequential.provisional import (
    PosteriorMode,
    estimate_grid,
    fine_logs,
    move_mode,
)
from irtproof_numeric.sequential.response_tables import Patterns, ResponseTables
from irtproof_numeric.sequential.rules import PROCEDURES
from support import REFERENCE, reference


def twins():
    """A bank in which most items are written as a user would, and the same one all built in."""
    random, own, built_in = np.random.default_rng(0), [], []
    for j in range(12):
        given = {"id": f"q{j}", "a": random.uniform(0.6, 2.4), "b": random.normal()}
        steps = {"b": given["b"], "b2": given["b"] + 0.6, "b3": given["b"] + 1.1}
        name, family = {3: ("graded", GradedItem), 7: ("partial credit", PartialCreditItem)}.get(
            j, ("3PL", LogisticItem)
        )
        rest = {"c": 0.2} if name == "3PL" else {"b": list(steps.values())}
        built_in.append(family(D=1, **given | rest))
        own.append(built_in[-1] if j % 4 == 1 else item(name, **given | steps))
    return Bank(own), Bank(built_in)


OWN, BUILT_IN = twins()
STEEP = Bank(
    [
        item(name, f"{name} {j}", a=1 + 1.5 * j, b=j - 1.6, b2=j - 1)
        for name in ("CLL", "ogive", "5PL", "unfolding")
        for j in range(3)
    ]
)
NOT_COMPARED = "conventions", "bank", "ceiling"  # a ceiling is only as tight as the bounds in it
SMALL = {"examinees": 400, "per_point": 100}


def patterns(bank, count):
    return np.random.default_rng(1).integers(bank.categories, size=(count, len(bank)))


def numbers(value):
    if isinstance(value, dict):
        return numbers([x for name, x in value.items() if name not in NOT_COMPARED])
    if isinstance(value, list | tuple):
        return [x for part in value for x in numbers(part)]
    return [value] if isinstance(value, int | float) else []


def assert_same(job, *arguments, **options):
    own, built_in = (job(bank, *arguments, **options) for bank in (OWN, BUILT_IN))
    expected = numbers(built_in.to_dict())
    assert expected
    assert numbers(own.to_dict()) == pytest.approx(expected, rel=1e-9, abs=1e-11)
    assert "maxima" not in built_in.conventions
    return own


@pytest.mark.parametrize("method", ["ml", "wle", "map", "eap"])
def test_estimates_are_the_built_in_ones(method):
    found = assert_same(irtproof.estimate, patterns(OWN, 300), method=method)
    assert found.conventions.get("maxima") == (None if method == "eap" else "converged")


def test_fixed_forms_are_the_built_in_ones():
    assert_same(irtproof.scores, 0.4)
    assert_same(irtproof.summed_score_eap)
    assert_same(irtproof.unreliability_interval, cut=0.2)
    assert_same(irtproof.accuracy, cut=0.2)
    assert_same(irtproof.plan_length, cut=0.2, consistency=0.6)


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_gives_the_built_in_results(rule):
    exact = assert_same(irtproof.audit, rule, cut=0, max_items=5, method="exact")
    assert exact.conventions["maxima"] == "converged"
    built_in = irtproof.audit(BUILT_IN, rule, cut=0, max_items=5, method="exact")
    assert exact.accuracy <= exact.ceiling == pytest.approx(built_in.ceiling, abs=PANEL_ERROR)
    assert_same(irtproof.audit, rule, cut=0, method="simulate", **SMALL)
    replayed = assert_same(irtproof.replay, rule, patterns(OWN, 50), cut=(-0.5, 0.5))
    assert replayed.conventions["maxima"] == "converged"


@pytest.mark.parametrize("selection", SELECTIONS)
def test_every_selection_gives_the_built_in_results(selection):
    assert_same(irtproof.simulate, cut=0, selection=selection, max_items=8, examinees=2_000)


def test_tuning_gives_the_built_in_bounds():
    assert_same(irtproof.tune, cut=0, delta=0.5, accuracy=0.8, **SMALL)


def test_a_study_on_dask_workers_gives_the_built_in_cells(tmp_path):
    """The LPE with an exponent of 1 is the 2PL."""
    distributed = pytest.importorskip("distributed")
    for name, model, extra in (("own", "LPE", ",1"), ("built_in", "2PL", "")):
        rows = [f"q{j},{model},1,{1 + j / 7},{j / 4 - 1}{extra}" for j in range(8)]
        header = "id,model,D,a,b" + (",xi" if extra else "")
        (tmp_path / f"{name}.csv").write_text("\n".join([header, *rows]))
    (tmp_path / "study.toml").write_text(
        'version = 1\nexaminees = 300\nper_point = 0\n[banks]\nown = "own.csv"\n'
        'built_in = "built_in.csv"\n[design]\ncut = 0\n[factors]\nrule = ["sprt", "glr"]\n'
    )
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        irtproof.study(tmp_path / "study.toml", scheduler=cluster.scheduler_address)
    with (tmp_path / "study-cells.csv").open() as file:
        cells = [(row["accuracy"], row["mean_length"]) for row in csv.DictReader(file)]
    assert len(cells) == 4
    assert cells[:2] == cells[2:]


def test_the_positive_exponent_design_has_its_reference_figures():
    expected = reference("designs.json")["exponent"]
    bank, cuts = irtproof.read_bank(REFERENCE / expected["bank"]), expected["options"]
    found = irtproof.accuracy(bank, **cuts).to_dict()
    found |= irtproof.unreliability_interval(bank, **cuts).to_dict()
    found["pass_rate_in_3_attempts"] = irtproof.accuracy(bank, **cuts, attempts=3).pass_rate
    for name in expected.keys() - {"bank", "options", "theta", "p_pass", "mean_length"}:
        assert found[name] == pytest.approx(expected[name], abs=1e-8), name
    passing = irtproof.score_distribution(bank, expected["theta"])[:, cuts["cut_score"] :]
    assert passing.sum(axis=1) == pytest.approx(expected["p_pass"], rel=1e-8)


def assert_highest(bank):
    responses = patterns(bank, 200)
    found = irtproof.estimate(bank, responses, method="ml").theta
    highest = irtproof.log_likelihood(bank, responses, np.linspace(-6, 6, 12_001)).max(axis=1)
    assert (irtproof.log_likelihood(bank, responses, found).diagonal() >= highest - 1e-9).all()


@pytest.mark.parametrize("name", STABLE | OTHERS)
def test_the_estimate_is_the_global_maximum(name):
    assert_highest(Bank([item(name, f"q{j}", a=1 + 2 * j, b=j / 2 - 2.4) for j in range(5)]))


def test_many_models_in_one_pattern():
    assert_highest(Bank([item(name, f"{name} {j}") for j in range(2) for name in STABLE | OTHERS]))


def test_a_kink_hides_no_maximum():
    floored = irtproof.custom_model(sympy.Max(sympy.Rational(1, 5), sigma(z)))
    assert_highest(Bank([floored.item(f"q{j}", a=1 + j, b=j - 2) for j in range(6)]))


def test_curves_that_cannot_be_followed_are_refused():
    waves = irtproof.custom_model((2 + sympy.sin(a * theta + b)) / 4).item("q", a=500, b=0)
    with pytest.raises(InputError, match="item q: the curves of custom change too often"):
        irtproof.information(Bank([waves]), 0)


@pytest.mark.parametrize("name", ["glr", "ci", "ilr", "bayes"])
def test_brackets_hold_where_log_p_steepens_without_end(name):
    rule, tables = RULES[name](cut=0), ResponseTables(STEEP, np.arange(12), 12)
    statistic = PROCEDURES[type(rule)].statistic(rule, tables)
    answers, rows = (tables.first + patterns(STEEP, 200)).astype(np.uint32), np.arange(200)
    states = np.repeat(statistic.initial[None], 200, axis=0)
    low, high = statistic.extend(Update(states, rows, answers.T.copy(), *np.empty((2, 12, 1, 200))))
    for n in range(12):
        exact = statistic.exact(Patterns(answers, rows, np.full(200, n + 1))).T
        assert ((low[n] <= exact + 1e-9) & (exact <= high[n] + 1e-9)).all()
        assert np.median(high[n] - low[n]) < 1


def test_the_integrated_ratio_resolves_a_steep_flank():
    rule, tables = RULES["ilr"](cut=0, delta=0.5), ResponseTables(STEEP, np.arange(12), 12)
    responses, rows = patterns(STEEP, 30), np.arange(30)
    answers = Patterns((tables.first + responses).astype(np.uint32), rows, np.full(30, 12))
    found = PROCEDURES[type(rule)].statistic(rule, tables).exact(answers)[:, 0]
    edges = np.geomspace(1e-12, 5.5, 200_001)
    logs = (
        irtproof.log_likelihood(STEEP, responses, side * (0.5 + (edges[1:] + edges[:-1]) / 2))
        for side in (1, -1)
    )
    above, below = (np.logaddexp.reduce(x + np.log(np.diff(edges)), axis=1) for x in logs)
    assert found == pytest.approx(above - below, abs=1e-5)


def test_the_provisional_estimate_is_the_mode_where_log_p_steepens_without_end():
    bank = Bank([item("CLL", f"q{j}", a=2 + j, b=j / 2 - 1.5) for j in range(6)])
    rule, tables = RULES["sprt"](cut=0), ResponseTables(bank, np.arange(6), 6)
    mode, responses, rows = (
        PosteriorMode(fine_logs(rule, tables)),
        patterns(bank, 40),
        np.arange(40),
    )
    states, answers = np.tile(mode.initial, (40, 1)), (tables.first + responses).T
    for step in range(6):
        nodes = np.array([move_mode(mode.tables, states[k], answers, step, k) for k in rows])
    grid = estimate_grid(rule)
    logs = curves.log_probabilities(bank, grid)[:, np.arange(6), responses].sum(axis=2)
    assert nodes.tolist() == (logs.T - grid**2 / 2).argmax(axis=1).tolist()


def test_a_constant_is_not_the_parameter_of_that_position():
    power, square = (irtproof.custom_model(sigma(a**x * (theta - b))) for x in (b, 2))
    assert power.item("q", a=2, b=1).definition != square.item("q", a=2, b=1).definition


def test_what_rests_on_measured_bounds_says_so():
    design = {"cut": 0, "max_items": 5}
    for bank, measured in ((OWN, True), (BUILT_IN, False)):
        study = irtproof.study(banks=bank, design=design, factors={"delta": [0.2]}, **SMALL)
        assert ("maxima" in study.conventions) == measured
        for result in irtproof.audit(bank, **design), irtproof.tune(bank, accuracy=0.99, **design):
            assert ("converged, not proved" in " ".join(str(result).split())) == measured


@pytest.mark.parametrize("name", ["CLL", "ogive", "5PL", "unfolding"])
def test_the_ceiling_allows_for_the_whole_bend_of_a_panel(name):
    bank, middle = Bank([item(name, "q", a=2, b=0, b2=1)]), np.linspace(-3, 3, 25)
    points = np.add.outer(middle, np.linspace(-0.05, 0.05, 21)).ravel()
    concave = np.maximum(irtproof.observed_information(bank, points), 0)
    mean = (irtproof.probabilities(bank, points) * concave).sum(axis=(1, 2))
    assert (mean.reshape(25, -1).max(axis=1) <= _bend(bank, middle, np.full(25, 0.1))).all()


def test_the_ceiling_is_above_the_best_decision_on_steep_items():
    bank = Bank([x for x in STEEP if x.direction == 1][:8])
    edges = np.linspace(-8, 8, 16_001)
    middle = (edges[1:] + edges[:-1]) / 2
    every = np.indices(bank.categories).reshape(len(bank), -1).T
    weights = np.exp(-(middle**2) / 2)
    joint = np.exp(irtproof.log_likelihood(bank, every, middle)) * weights / weights.sum()
    best = np.maximum(joint[:, middle < 0].sum(axis=1), joint[:, middle > 0].sum(axis=1)).sum()
    assert best <= irtproof.audit(bank, cut=0, min_items=1).ceiling < best + 0.05


def test_a_summed_score_of_unfolding_items_is_refused_with_advice_that_fits():
    with pytest.raises(InputError, match=r"mean a higher θ\. Leave such items out"):
        irtproof.accuracy(STEEP, cut=0)
