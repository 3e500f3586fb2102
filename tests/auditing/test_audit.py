from dataclasses import replace

import numpy as np
import pytest

import irtproof
from irtproof import SPRT, Bank, Design, Discrete, InputError, Normal
from irtproof.auditing.designs import as_design
from irtproof.auditing.explanation import rate
from support import REFERENCE, reference

BROAD = irtproof.read_bank(REFERENCE / "bank_broad.csv")
SHORT = irtproof.read_bank(REFERENCE / "bank_short.csv")
CASES = reference("exact_values.json")["cct"]
CASE_NAMES = ["short sprt", "short glr", "broad sprt"]
FEW = {"examinees": 4_000, "per_point": 2_000, "theta": []}


def words(result):
    return " ".join(str(result).split())


def run_case(cli, case, *more):
    options = [
        text
        for name, value in case["design"].items()
        for one in (value if name == "theta" else [value])
        for text in (f"--{name.replace('_', '-')}", one)
    ]
    return cli("audit", REFERENCE / case["bank"], *options, "--json", *more).json


def expected_figures(case, found):
    """(What holds the figure, its name, the reference value.)"""
    for name in ("accuracy", "mean_length", "false_pass", "false_fail"):
        yield found, name, case[name]
    for point, p_pass, length in zip(found["curve"], case["p_pass"], case["length"], strict=True):
        yield point, "p_pass", p_pass
        yield point, "mean_length", length


@pytest.mark.parametrize("case", CASES, ids=CASE_NAMES)
def test_reference_designs(cli, case):
    found = run_case(cli, case)
    assert found["method"] == "exact"
    good_to = case["good_to"]
    for holder, name, truth in expected_figures(case, found):
        kind = {"accuracy": "accuracy", "mean_length": "lengths"}.get(name, "rates")
        allowed = good_to[kind] if isinstance(good_to, dict) else good_to
        assert holder[name] == pytest.approx(truth, abs=allowed), name
        low, high = holder["brackets"][name]
        assert low - 1e-9 <= truth <= high + 1e-9
        assert kind == "lengths" or high - low <= 2e-4
    assert found["quadrature_errors"]["accuracy"] < 5e-6
    assert sum(found["p_length"]) == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("case", CASES, ids=CASE_NAMES)
def test_reference_designs_by_simulation(cli, case):
    found = run_case(cli, case, "--method", "simulate")
    assert found["method"] == "simulate"
    for holder, name, truth in expected_figures(case, found):
        # The last term is for events too rare to have been seen.
        assert abs(holder[name] - truth) <= 4 * holder["standard_errors"][name] + 1e-6, name


def test_accuracy_alone():
    rule = SPRT(cut=-0.5, alpha=0.025, beta=0.025)
    found = irtproof.population_accuracy(BROAD, rule, min_items=20, max_items=200)
    assert found == pytest.approx(CASES[2]["accuracy"], abs=1e-5)


def test_accuracy_is_bracketed_to_five_places_on_a_short_test():
    """The ratio's distribution is lumpy, so the middle of a wider bracket would not do."""
    design = {"cut": 1, "delta": 0.1, "min_items": 20, "max_items": 20}
    found = irtproof.audit(BROAD, theta=[], **design)
    assert found.algorithm == "lattice"
    assert found.value("accuracy").margin <= 1e-5
    assert irtproof.population_accuracy(BROAD, **design) == pytest.approx(found.accuracy, abs=1e-5)


def test_the_explanation_of_the_published_gap():
    found = irtproof.audit(BROAD, SPRT(cut=-0.5, alpha=0.025, beta=0.025), theta=[])
    assert (found.promise_kept, found.test_could_keep, found.bank_could_keep) == (False,) * 3
    assert found.accuracy < found.ceiling < found.accuracy + 5e-4
    assert 0.238 < found.least_error_sum < found.false_pass + found.false_fail
    assert found.wald.length_at_theta_1 > 200
    assert found.without_minimum.mean_length < found.mean_length
    for phrase in ("not kept", "No design could", "Truncation", "86% fall between"):
        assert phrase in words(found)
    for figure in range(4):
        assert found.plot(figure=figure).get_xlabel()


def test_every_part_of_the_error_agrees_with_simulation():
    design = {"cut": 0.3, "delta": 0.3, "min_items": 8, "max_items": 40, "curtailment": 0.95}
    design |= {"population": Normal(0.5, 0.7), "theta": []}
    exact = irtproof.audit(BROAD, **design)
    simulated = irtproof.audit(BROAD, method="simulate", per_point=20_000, **design)
    for computed, sample in (
        (exact, simulated),
        (exact.cuts[0], simulated.cuts[0]),
        (exact.without_minimum, simulated.without_minimum),
    ):
        for name, error in sample.standard_errors.items():
            assert abs(getattr(computed, name) - getattr(sample, name)) < 4 * error, name


def test_walds_length_for_identical_items():
    bank = irtproof.bank_from_arrays(a=[1] * 50, b=[0] * 50, D=1)
    step = 0.2 * np.tanh(0.1)
    found = irtproof.audit(bank, cut=0).wald
    assert found.length_at_theta_1 == pytest.approx(0.9 * np.log(19) / step)


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ({"delta": 0.5}, "The promise is kept:"),
        ({"delta": 0.3, "max_items": 40}, "but a test of the whole bank could"),
        ({"delta": 0.3, "alpha": 0.01, "beta": 0.3, "max_items": 100}, "tune searches for them"),
        ({"rule": "bayes", "max_items": 10}, "limits the errors made at a bound"),
        ({"curtailment": 1, "max_items": 10}, "forced decision ahead of time"),
        ({"rule": "glr", "delta": 0, "max_items": 10}, "promise no rates"),
        ({"rule": "glr", "alpha": 0.2, "beta": 0.2, "min_items": 1}, "The bounds alone give"),
    ],
)
def test_verdicts(options, phrase):
    assert phrase in words(irtproof.audit(BROAD, cut=-0.5, tolerance=0.002, **FEW, **options))


def test_a_rate_within_its_sampling_error_is_not_a_broken_promise():
    design = Design(rule=SPRT(cut=-0.5, delta=0.6), min_items=14, max_items=14)
    real = irtproof.audit(SHORT, design)
    rule = irtproof.TunedSPRT(
        cut=-0.5,
        delta=0.6,
        alpha=real.false_pass * 1.001,
        beta=real.false_fail * 1.001,
        lower=[0] * 14,
        upper=[0] * 14,
    )
    runs = [
        irtproof.audit(SHORT, replace(design, rule=rule), method="simulate", seed=seed, **FEW)
        for seed in range(6)
    ]
    assert any(run.false_pass > rule.alpha for run in runs)
    assert all(run.promise_kept is None for run in runs)
    assert "This sample cannot tell whether" in words(runs[0])


def test_what_nobody_in_a_sample_did_has_a_standard_error():
    found = irtproof.audit(BROAD, cut=0, delta=2.5, method="simulate", per_point=50_000, theta=[])
    assert found.false_pass == 0
    assert found.standard_errors["false_pass"] == pytest.approx(1 / 50_000, rel=1e-3)
    assert found.text("false_pass") == "0.0000 ± 0.0001"
    alone = irtproof.simulate(BROAD, cut=0, population=Normal(3, 0.1), examinees=100)
    assert alone.confusion.tolist() == [[0, 0], [0, 100]]
    assert alone.lengths @ np.arange(201) == pytest.approx(100 * alone.mean_length)
    assert alone.standard_errors["accuracy"] == pytest.approx(0.01, rel=0.01)


def test_a_rate_just_above_nominal_is_shown_above_it():
    assert [rate(value, 0.05) for value in (0.0500123, 0.0499991)] == ["0.05001", "0.05"]


def test_a_varying_order_is_simulated_and_held_against_the_whole_bank():
    found = irtproof.audit(BROAD, cut=0, max_items=15, selection="estimate", **FEW)
    assert (found.method, found.limits_cover) == ("simulate", 300)
    assert "chosen by each examinee's responses" in found.why
    assert sum(found.exposure.values()) == pytest.approx(found.mean_length)
    assert "Most seen" in words(found)


def test_several_cuts():
    design = {"cut": (-0.8, 0.4), "delta": 0.4, "alpha": 0.2, "beta": 0.2}
    exact = irtproof.audit(SHORT, **design)
    simulated = irtproof.audit(SHORT, method="simulate", **design)
    np.testing.assert_allclose(exact.confusion, simulated.confusion, atol=0.008)
    assert np.trace(exact.confusion) == pytest.approx(exact.accuracy)
    assert exact.false_fail == max(cut.false_fail for cut in exact.cuts)
    at_theta_1 = next(point for point in exact.curve if point.theta == exact.cuts[1].theta_1)
    assert exact.cuts[1].false_pass == pytest.approx(at_theta_1.p_category[2])
    assert "True level" in words(exact)
    assert exact.plot().get_legend()


def test_a_node_on_the_cut_is_above_it():
    population = Discrete([-1, 0, 2], [1, 2, 1])
    found = irtproof.audit(SHORT, cut=0, population=population, theta=population.nodes)
    low, middle, high = (point.p_pass for point in found.curve)
    assert found.accuracy == pytest.approx((1 - low + 2 * middle + high) / 4)


@pytest.mark.parametrize("mean", [0.3, 6])
def test_a_narrow_population_is_its_mean(mean):
    found = irtproof.audit(SHORT, cut=0, population=Normal(mean, 1e-6), theta=mean)
    assert found.accuracy == pytest.approx(found.curve[0].p_pass, abs=1e-9)


def test_a_tiny_nominal_rate_is_resolved():
    found = irtproof.audit(BROAD, cut=-0.5, delta=1, alpha=1e-6, beta=1e-6, min_items=1, theta=[])
    low, high = found.brackets["false_pass"]
    assert found.promise_kept
    assert high - low < 0.02 * high < 1e-7


@pytest.mark.parametrize("method", ["exact", "simulate"])
def test_the_true_bank_is_matched_by_id(method):
    drifted = Bank([replace(item, b=float(item.b) - 0.25) for item in reversed(SHORT.items)])
    found = irtproof.audit(SHORT, cut=0, true_bank=drifted, method=method, theta=[])
    same = irtproof.audit(SHORT, cut=0, method=method, theta=[0.05])
    assert found.false_pass == pytest.approx(same.curve[0].p_pass, abs=1e-3)
    assert found.as_calibrated.false_pass == same.false_pass
    assert "If calibrated" in words(found)


def test_drift_is_named_as_the_cause():
    easier = Bank([replace(item, b=float(item.b) - 0.3) for item in BROAD])
    found = irtproof.audit(BROAD, cut=-0.5, delta=0.5, max_items=60, true_bank=easier, theta=[])
    assert "false-pass rate is too high because people do not answer as" in words(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "give the cut"),
        ("--cut 0 --rule wald", "one of sprt"),
        ("--cut 0 --rule glr --method exact", "rule glr needs more"),
        ("--cut 0 --selection random --method exact", "chosen at random"),
        ("--cut 0 --method fast", "one of auto"),
        ("--cut 0 --prior-sd 2", "bayes"),
        ("--cut 0 --tolerance 0", "tolerance"),
        ("--cut 0 --examinees 0", "examinees"),
        ("--cut 0 --max-items 301", "300 items"),
        ("--cut 0 --theta nan", "theta"),
        ("--cut 0 --true-bank example:screener", "no item i1"),
    ],
)
def test_refusals(cli, options, message):
    run = cli("audit", REFERENCE / "bank_broad.csv", *options.split())
    assert run.code == 2
    assert message in run.err


@pytest.mark.parametrize(
    "job", [irtproof.audit, irtproof.population_accuracy, irtproof.simulate, irtproof.tune]
)
@pytest.mark.parametrize("wrong", [{"bank": "bank.csv"}, {"population": [0]}, {"max_items": "5"}])
def test_an_argument_of_the_wrong_type_is_refused(job, wrong):
    with pytest.raises(InputError):
        job(**{"bank": SHORT, "cut": 0} | wrong)


def test_an_option_may_repeat_a_design_but_not_contradict_it():
    design = as_design(SHORT, "glr", cut="-0.5", delta="0.3")
    assert (design.min_items, design.max_items) == (1, 14)
    assert as_design(SHORT, design, delta=0.3, max_items=14) == design
    with pytest.raises(InputError, match="has max_items 14"):
        as_design(SHORT, design, max_items=12)
    with pytest.raises(InputError, match="max_item'"):
        as_design(SHORT, design, max_item=12)


@pytest.mark.parametrize("selection", ["cut", "kl", "order", "random", "estimate", "nearest-cut"])
def test_an_sprt_states_the_theta_range_exactly_when_its_results_depend_on_it(selection):
    options = {"cut": [-0.5, 0.5], "max_items": 8, "selection": selection, "examinees": 500}
    wide, narrow = (
        irtproof.simulate(SHORT, theta_range=ends, **options) for ends in ((-6, 6), (-0.8, 6))
    )
    depends = not np.array_equal(wide.confusion, narrow.confusion)
    assert depends == (selection in ("estimate", "nearest-cut"))
    assert ("theta_range" in wide.conventions) == depends
