"""A true bank, testlets, a linking error and a leak, in every analysis."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from matplotlib.figure import Figure as Canvas

import irtproof
from irtproof import Bank, InputError, LogisticItem, Module, Panel
from irtproof.compare import cases
from irtproof.compare.checks import Check
from irtproof.report.blocks import Figure
from irtproof.witnesses import sequential
from irtproof.witnesses.figures import witness_of
from irtproof_numeric import true_responses
from support import REFERENCE, banks, decimals, reference

PASSAGES = irtproof.read_bank(REFERENCE / "testlets.csv")
RIGHT = reference("designs.json")["testlets"]
TESTLETS = {"testlet": "passage", "testlet_sd": 0.8}
FIGURES = [x for x in RIGHT if isinstance(RIGHT[x], float) and x.split("_")[-1] != "attempts"]
FEW = {"examinees": 20_000, "per_point": 1_000, "theta": []}
SHORT = PASSAGES.take(range(8))
PANEL = Panel(
    start="a",
    modules={
        "a": Module(items=PASSAGES.ids[:12], next=["b", "c"], route_at=[-0.5]),
        "b": Module(items=PASSAGES.ids[12:18]),
        "c": Module(items=PASSAGES.ids[18:]),
    },
)


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(sequential, "WORK", 0.03)


def failures(result):
    return [x for x in witness_of(result).findings(result) if isinstance(x, Check) and not x.ok]


def changed(bank, **change):
    items = [replace(item, **{x: f(item) for x, f in change.items()}) for item in bank]
    return Bank(items, name="true")


def test_testlets_match_the_reference(cli):
    found = irtproof.accuracy(PASSAGES, **RIGHT["options"], theta=RIGHT["theta"])
    for name in set(FIGURES) - {"mean_length"}:
        assert getattr(found, name) == pytest.approx(RIGHT[name], abs=1e-9), name
    passing = [point.probabilities[1] for point in found.lee.conditional]
    assert passing == pytest.approx(RIGHT["p_pass"], abs=1e-9)
    retaken = irtproof.accuracy(PASSAGES, **RIGHT["options"], attempts=3)
    assert retaken.pass_rate == pytest.approx(RIGHT["pass_rate_in_3_attempts"], abs=1e-9)
    options = "--cut -0.5 --cut-score 15 --testlet Passage --testlet-sd 0.8 --json"
    run = cli("interval", REFERENCE / "testlets.csv", *options.split())
    assert run.json["theta_lower"] == pytest.approx(RIGHT["theta_lower"], abs=1e-9)


def test_simulated_testlets_match_the_reference():
    found = irtproof.audit(PASSAGES, "score", **RIGHT["options"], **FEW)
    assert (found.method, found.ceiling) == ("simulate", None)
    assert "testlet" in found.why
    for name in ("accuracy", "consistency", "pass_rate"):
        assert abs(getattr(found, name) - RIGHT[name]) < 4 * found.standard_errors[name]


def test_a_panel_is_exact_under_every_departure():
    options = {"cut": -0.5, "linking_stretch": 0.9, **TESTLETS}
    modules = {
        "a": Module(items=PASSAGES.ids[:12], next=["b"]),
        "b": Module(items=PASSAGES.ids[12:]),
    }
    options |= {"leaked": 0.25, "leak_reach": 0.3}
    one_path = irtproof.audit(PASSAGES, panel=Panel(start="a", modules=modules), **options)
    form = irtproof.accuracy(PASSAGES, **options)
    assert one_path.method == "exact"
    assert (one_path.accuracy, one_path.kappa) == pytest.approx((form.accuracy, form.kappa))
    routed = irtproof.audit(PASSAGES, panel=PANEL, theta=[0], **options)
    assert set(routed.departures.leaked_items) <= set(PASSAGES.ids[:12])
    assert failures(routed) == []


def test_a_testlet_across_modules_of_one_path_is_refused():
    modules = {"a": Module(items=PASSAGES.ids[:8], next=["b"]), "b": Module(items=PASSAGES.ids[8:])}
    with pytest.raises(InputError, match="testlet p1 has items in the modules a and b"):
        irtproof.audit(PASSAGES, panel=Panel(start="a", modules=modules), cut=0, **TESTLETS)


def test_an_empty_cell_is_no_testlet_and_spelling_does_not_count():
    def accuracy(*cells):
        bank = replace(SHORT, columns={"passage": cells})
        return irtproof.accuracy(bank, cut=0, **TESTLETS).accuracy

    assert accuracy(*"aaaa", *[""] * 4) == accuracy("a", "A", "a ", "a", "NA", "-", "", "n/a")
    assert accuracy(*"aaaa", *[""] * 4) > accuracy(*"aaaabbbb")


@pytest.mark.parametrize(("a", "sd"), [(1, 1e-4), (1, 5), (25, 1)])
def test_the_testlet_integral_holds_at_extremes(a, sd):
    from scipy import integrate, special, stats

    items = [LogisticItem(id=id, D=1, a=a, b=0.3) for id in "xy"]
    bank = Bank(items, columns={"set": ("s", "s")})
    found = irtproof.accuracy(bank, cut=0, cut_score=2, testlet="set", testlet_sd=sd, theta=0.1)

    def both_right(z):
        return special.expit(a * (0.1 + sd * z - 0.3)) ** 2 * stats.norm.pdf(z)

    truth, _ = integrate.quad(both_right, -9, 9, points=[min(0.2 / sd, 1)], epsabs=1e-13)
    assert found.lee.conditional[0].probabilities[1] == pytest.approx(truth, abs=1e-12)


@pytest.mark.parametrize("analyse", [irtproof.accuracy, irtproof.audit])
def test_a_linking_error_is_a_change_of_every_item(analyse):
    moved = changed(SHORT, a=lambda x: 1.2 * float(x.a), b=lambda x: (float(x.b) + 0.3) / 1.2)
    linked = analyse(SHORT, cut=50, scale=(50, 10), linking_shift=-3, linking_stretch=1.2)
    same = analyse(SHORT, cut=0, true_bank=moved)
    for name in ("accuracy", "consistency", "pass_rate", "theta_upper"):
        assert getattr(linked, name) == pytest.approx(getattr(same, name), abs=1e-8)
    rows = {row.name: row for row in linked.departures.ranked}
    assert rows["linking"].wrongly_failed > rows["linking_other_way"].wrongly_failed
    assert linked.conventions["linking_shift"] == -3


def test_a_leak_by_enumeration():
    found = irtproof.accuracy(SHORT, cut=0, cut_score=6, leaked=0.3, leak_reach=0.25, theta=-1)
    hardest = np.argsort(irtproof.probabilities(SHORT, [0])[0, :, 1])[:3]
    assert found.departures.leaked_items == tuple(SHORT.ids[j] for j in hardest)
    p, passing = irtproof.probabilities(SHORT, [-1])[0], 0
    for pattern in map(np.array, product((0, 1), repeat=8)):
        known = pattern.copy()
        known[hardest] = 1
        passes = 0.75 * (pattern.sum() >= 6) + 0.25 * (known.sum() >= 6)
        passing += passes * p[np.arange(8), pattern].prod()
    assert found.lee.conditional[0].probabilities[1] == pytest.approx(passing)


@pytest.mark.parametrize("selection", ["cut", "estimate"])
def test_the_most_exposed_items_leak(selection):
    options = {"cut": -0.5, "delta": 0.6, "max_items": 10, "selection": selection, **FEW}
    found = irtproof.audit(PASSAGES, **options, leaked=0.04)
    first = np.argmax(irtproof.information(PASSAGES, [-0.5]))
    exposure = found.as_calibrated.exposure or {PASSAGES.ids[first]: 1}
    (leaked,) = found.departures.leaked_items
    assert exposure.get(leaked, 1) == 1
    assert found.false_pass > found.as_calibrated.false_pass
    assert failures(found) == []


def test_the_lattice_brackets_a_leak_to_some():
    pool = irtproof.example_bank("certification")
    options = {"cut": -0.5, "max_items": 40, "leaked": 0.02, "leak_reach": 0.5}
    exact = irtproof.audit(pool, **options, theta=[], tolerance=2e-3)
    drawn = irtproof.simulate(pool, **options, examinees=100_000)
    assert exact.algorithm == "lattice"
    assert irtproof.population_accuracy(pool, **options) == pytest.approx(exact.accuracy, abs=1e-4)
    for name in ("accuracy", "mean_length"):
        (low, high), chance = exact.brackets[name], 4 * drawn.standard_errors[name]
        assert low - chance < getattr(drawn, name) < high + chance


def test_a_model_of_ones_own_can_be_the_truth():
    ogive = irtproof.bank_from_arrays(a=[1] * 6, b=np.linspace(-1, 1, 6), D=1, model="ogive")
    logistic = irtproof.bank_from_arrays(a=[1] * 6, b=np.linspace(-1, 1, 6), D=1.702)
    found = irtproof.accuracy(logistic, cut=0, true_bank=ogive, linking_shift=0.5, theta=-0.5)
    own = irtproof.accuracy(ogive, cut=0, cut_score=3, theta=0)
    assert found.lee.conditional[0].probabilities == pytest.approx(
        own.lee.conditional[0].probabilities
    )
    audited = irtproof.audit(logistic, cut=0, true_bank=ogive, theta=[])
    assert "(converged, not proved)" in " ".join(str(audited).split())


def test_the_interval_ends_at_the_outermost_crossing():
    """One right answer passes. The first item is miskeyed, and the others are out of reach."""
    bank = Bank([LogisticItem(id=f"i{j}", D=1, a=8, b=b) for j, b in enumerate([-2, 0, 0])])
    truth = Bank([replace(bank.items[0], a=-8), *bank.items[1:]])
    found = irtproof.unreliability_interval(bank, cut=0, cut_score=1, true_bank=truth)
    assert (found.theta_lower, found.consistency_below) == (-math.inf, 0)
    assert "slopes of i0 go against" in str(found)
    # P(pass) dips between the miskeyed item's step and that of the hardest one.
    bank = Bank([LogisticItem(id=f"i{j}", D=1, a=8, b=b) for j, b in enumerate([0, 1.5, 3])])
    truth = Bank([bank.items[0], replace(bank.items[1], a=-8), bank.items[2]])
    found = irtproof.accuracy(bank, cut=0, cut_score=2, true_bank=truth)
    assert found.theta_upper == pytest.approx(3 + math.log(9) / 8, abs=1e-5)
    assert found.effective_cut == pytest.approx(0, abs=1e-4)
    audited = irtproof.audit(bank, "score", cut=0, cut_score=2, true_bank=truth)
    assert audited.theta_upper == pytest.approx(found.theta_upper)


def test_a_plan_is_made_from_the_bank_and_judged_by_the_truth():
    options = {"cut": -0.5, "consistency": 0.7, "max_length": 200}
    usual, found = (irtproof.plan_length(PASSAGES, **options, **x) for x in ({}, TESTLETS))
    assert found.length == usual.length > len(PASSAGES)
    assert min(found.real.consistency_below, found.real.consistency_above) < 0.7
    assert "misses the target" in " ".join(str(found).split())
    assert found.sufficient.length > found.length
    assert min(found.sufficient.consistency_below, found.sufficient.consistency_above) >= 0.7
    assert failures(found) == []
    kept = irtproof.plan_items(PASSAGES, cut=0, length=5, leaked=0.2)
    form = PASSAGES.take(map(PASSAGES.ids.index, kept.items))
    again = irtproof.unreliability_interval(form, cut=0, cut_score=kept.cut_score, leaked=0.2)
    assert kept.real.theta_lower == pytest.approx(again.theta_lower)


def test_departures_are_ranked_by_the_errors_that_they_add():
    found = irtproof.accuracy(PASSAGES, cut=-0.5, linking_shift=0.05, leaked=0.2, **TESTLETS)
    costs = found.departures
    assert [row.name for row in costs.ranked[:2]] == ["leak", "testlets"]
    assert costs.together.accuracy == pytest.approx(found.accuracy)
    assert costs.as_calibrated.accuracy == irtproof.accuracy(PASSAGES, cut=-0.5).accuracy
    leak, base = costs.ranked[0], costs.as_calibrated
    assert leak.wrongly_failed < base.wrongly_failed
    assert leak.cost == leak.wrongly_passed - base.wrongly_passed
    assert found.to_dict()["departures"]["ranked"][0]["cost"] == leak.cost
    figures = [block.name for block in found.page_blocks() if isinstance(block, Figure)]
    drawn = found.plot(Canvas().subplots(), figure=figures.index("departure-costs"))
    assert drawn.patches[0].get_width() == pytest.approx(100 * leak.cost)


def test_calibration_error_is_ranked_too():
    found = irtproof.accuracy(SHORT, cut=0, linking_shift=0.01, calibration_n=100)
    assert found.departures.costliest.name == "calibration"
    assert "Shares of the population, computed\n" in str(found)


def test_no_departure_is_called_costliest_by_chance():
    options = {"linking_shift": 0.01, "leaked": 0.1, "leak_reach": 0.01, "examinees": 500}
    assert irtproof.simulate(SHORT, cut=0, **options).departures.costliest is None


def test_exposure_control_is_fitted_as_calibrated():
    options = {"cut": 0, "max_items": 5, "max_exposure": 0.5, "examinees": 2_000}
    usual = irtproof.simulate(PASSAGES, **options)
    found = irtproof.simulate(PASSAGES, **options, linking_shift=1)
    assert found.departures.as_calibrated.accuracy == pytest.approx(usual.accuracy)


def test_a_study_crosses_departures_and_resumes_each_apart(tmp_path):
    irtproof.write_bank(PASSAGES, tmp_path / "bank.csv")
    irtproof.write_bank(changed(PASSAGES, b=lambda x: float(x.b) - 0.5), tmp_path / "true.csv")
    text = """
        examinees = 2000
        per_point = 0
        [banks]
        main = "bank.csv"
        [design]
        cut = 0
        testlet = "passage"
        [factors]
        true_bank = ["none", "true.csv"]
        testlet_sd = [0, 1]
    """
    (tmp_path / "study.toml").write_text(text)
    found = irtproof.study(tmp_path / "study.toml")
    options = {"true_bank": irtproof.read_bank(tmp_path / "true.csv"), "testlet_sd": 1}
    last = irtproof.simulate(PASSAGES, cut=0, examinees=2000, **TESTLETS | options)
    assert found.cells[-1]["accuracy"] == last.accuracy
    assert len({cell["accuracy"] for cell in found.cells}) == 4
    irtproof.write_bank(changed(PASSAGES, b=lambda x: float(x.b) - 1), tmp_path / "true.csv")
    assert irtproof.study(tmp_path / "study.toml").resumed == 2


@settings(max_examples=3)
@given(banks(4, rising=True), decimals(-0.5, 0.5), decimals(0.1, 1.5), decimals(0.1, 1))
def test_any_combination_agrees_with_its_witness(bank, shift, sd, share):
    bank = Bank([*bank, *SHORT.items[:2]], columns={"set": ("", *"a" * (len(bank) + 1))})
    options = {"testlet": "set", "testlet_sd": sd, "leaked": 0.2, "leak_reach": share}
    assert failures(irtproof.accuracy(bank, cut=0.1, linking_shift=shift, **options)) == []


@pytest.mark.parametrize(
    ("name", "fault", "options"),
    [
        ("linked", lambda truth, theta: theta, {"linking_shift": 0.01}),
        ("by_knowledge", lambda truth: [(1.0, truth)], {"leaked": 0.1, "leak_reach": 0.01}),
        ("_REACH", 4, TESTLETS),
    ],
)
def test_the_witness_catches_a_wrong_departure(monkeypatch, name, fault, options):
    monkeypatch.setattr(true_responses, name, fault)
    monkeypatch.setattr(true_responses, "_COARSE_ERROR", 1e-4)
    wrong = {x.figures[0] for x in failures(irtproof.accuracy(SHORT, cut=0, **options))}
    assert {"lee.accuracy", "departures.ranked.accuracy"} <= wrong


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"testlet": "passage"}, "need both"),
        ({"testlet": "set", "testlet_sd": 1}, "no column set"),
        (TESTLETS | {"testlet_sd": -1}, "from 0 to 5"),
        ({"linking_shift": 20}, "give --scale"),
        ({"linking_stretch": 0}, "1 is none"),
        ({"leaked": 10}, "proportion"),
        ({"leak_reach": 0.1}, "needs --leaked"),
        ({"true_bank": cases.POOL}, "no item t0"),
        ({"leaked": 0.1, "digits": 20}, "precise route"),
        ({"leaked": 0.1, "method": "rudner"}, "use Lee's"),
        ({"leak": 0.1}, "got 'leak'"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        irtproof.accuracy(SHORT, cut=0, **options)
