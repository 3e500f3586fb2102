"""Each analysis with calibration error."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import irtproof
from irtproof import Calibration, InputError
from irtproof.compare import cases
from irtproof.compare.checks import Check
from irtproof.witnesses import calibration as witness
from irtproof.witnesses.calibration import INTERPOLATED
from irtproof.witnesses.figures import Figures
from irtproof_numeric.calibration.ranges import summary, without_noise

SCREENER = irtproof.example_bank("screener")
POOL = irtproof.example_bank("certification").take(range(40))
# Every family but the nominal.
MIXED = irtproof.Bank(
    irtproof.PartialCreditItem(id=x.id, D=1, a=0.8, b=x.c[1:]) if x.model == "NRM" else x
    for x in cases.POOL
)
FEW = Calibration(n=200, count=20)
SPRT = {"cut": -0.3, "delta": 0.4, "max_items": 25, "theta": []}
ANALYSES = {
    "interval": lambda **x: irtproof.unreliability_interval(
        SCREENER, cut=(50, 62), certainty=(0.7, 0.9), scale=(50, 10), lowest_score=1, **x
    ),
    "retakes": lambda **x: irtproof.accuracy(SCREENER, cut=(0, 1), attempts=2, **x),
    "cuts": lambda **x: irtproof.cut_score_table(SCREENER, cut=1, **x),
    "items": lambda **x: irtproof.plan_items(SCREENER, cut=1, length=4, **x),
    "length": lambda **x: irtproof.plan_length(
        SCREENER, cut=1, consistency=0.7, max_length=30, **x
    ),
    "lattice": lambda **x: irtproof.audit(POOL, **SPRT, **x),
    "panel": lambda **x: irtproof.audit(
        MIXED, panel=cases.PANEL, cut=(-0.5, 0.6), attempts=2, theta=[], **x
    ),
    "departures": lambda **x: irtproof.audit(
        MIXED, **cases.RATES, max_items=5, theta=[], linking_shift=0.1, **x
    ),
}


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(witness, "WORK", 0.02)


@cache
def computed(name):
    return ANALYSES[name](calibration=FEW)


def failed(result):
    findings = witness.check_ranges(Figures(result, "result"))
    return [each for each in findings if isinstance(each, Check) and not each.ok]


@pytest.mark.parametrize("name", ANALYSES)
def test_the_witness_agrees_and_the_result_shows_the_ranges(name):
    result = computed(name)
    assert failed(result) == []
    assert "calibration error" in str(result)
    accuracy = result.to_dict()["with_calibration_error"]["accuracy"]
    assert accuracy["low"] < accuracy["mean"] < accuracy["high"]


@pytest.mark.parametrize(("name", "by"), [("retakes", 1e-6), ("panel", 0.01)])
def test_a_wrong_draw_or_summary_is_caught(name, by):
    right = computed(name)
    ranges = right.with_calibration_error
    calibrated = {name: figure.as_calibrated for name, figure in ranges.items()}
    draws = {**ranges.draws, "accuracy": ranges.draws["accuracy"] + by}
    wrong = type(ranges)(ranges.basis, calibrated, draws, ranges.headline)
    assert failed(replace(right, with_calibration_error=wrong))
    wrong.draws = ranges.draws
    found = {x.figures for x in failed(replace(right, with_calibration_error=wrong))}
    assert found == {(f"with_calibration_error.{x}",) for x in ("mean", "low", "high")}


def test_a_draw_s_figures_are_those_of_an_audit_with_that_true_bank():
    ranges = computed("lattice").with_calibration_error
    real = irtproof.audit(POOL, **SPRT, true_bank=ranges.basis.truths[3])
    for name, values in ranges.draws.items():
        assert values[3] == pytest.approx(
            getattr(real, name), abs=INTERPOLATED, rel=INTERPOLATED
        ), name


def test_a_simulated_range_is_the_computed_one_even_when_the_error_is_small():
    options = SPRT | {"calibration": replace(FEW, n=20_000)}
    exact, simulated = (
        irtproof.audit(POOL, method=method, **options).with_calibration_error
        for method in ("exact", "simulate")
    )
    for name in ("accuracy", "false_pass", "mean_length", "effective_cut"):
        assert simulated.draws[name].std() == pytest.approx(exact.draws[name].std(), rel=0.15)
        assert np.corrcoef(simulated.draws[name], exact.draws[name])[0, 1] > 0.95
        assert abs(simulated[name].mean - exact[name].mean) < 4 * simulated[name].mean_error


def test_noise_is_taken_out_of_a_spread():
    random = np.random.default_rng(0)
    values, noise = without_noise(random.normal(size=4_000) + 2 * random.normal(size=(2, 4_000)))
    assert (values.std(), noise) == pytest.approx((1, 2**0.5), rel=0.1)


def test_the_range_covers_the_next_draw_and_its_errors_are_the_real_ones():
    samples = np.random.default_rng(0).normal(size=(1_000, 101))
    found = [summary(row[1:], 0) for row in samples]
    covered = [x.low < row[0] < x.high for x, row in zip(found, samples, strict=True)]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.02)
    assert np.mean([x.mean_error for x in found]) == pytest.approx(0.1, rel=0.05)
    stated, real = np.mean([x.end_error for x in found]), np.std([x.high for x in found])
    assert real < stated < 1.2 * real


def test_an_infinite_bound_in_a_draw_leaves_the_other_end():
    found = summary(np.r_[np.arange(37.0), [np.inf] * 2], 0)
    assert (found.low, found.high, found.mean) == (1, np.inf, np.inf)


def test_a_selected_test_is_expected_to_be_worse_than_calibrated():
    accuracy = computed("lattice").with_calibration_error["accuracy"]
    assert accuracy.mean < accuracy.as_calibrated - 3 * accuracy.mean_error


def test_calibration_error_is_ranked_among_the_departures():
    result = computed("departures")
    assert {row.name for row in result.departures.ranked} >= {"calibration", "linking"}
    given = result.with_calibration_error["accuracy"].as_calibrated
    assert given == pytest.approx(result.as_calibrated.accuracy)
    assert "in place of the departures" in " ".join(str(result).split())
    assert "This table leaves the departures out" in str(result)


def test_a_promise_that_is_kept_only_as_calibrated_is_named():
    result = irtproof.audit(POOL, **SPRT | {"delta": 0.9, "max_items": 40}, calibration=FEW)
    assert result.promise_kept
    assert "above the nominal one" in result.with_calibration_error.verdict().text


@pytest.fixture
def bank_file(tmp_path):
    rows = [f"q{j},{1 + j % 4 / 4},{j / 3 - 1},0.15,0.1" for j in range(8)]
    (tmp_path / "bank.csv").write_text("\n".join(["id,a,b,se_a,se_b", *rows]))
    return tmp_path / "bank.csv"


def test_unused_standard_errors_are_named(cli, bank_file):
    command = "accuracy", bank_file, "--D", 1, "--cut", 0
    assert "give --standard-errors" in " ".join(cli(*command).out.split())
    assert cli(*command, "--json").json["with_calibration_error"] is None
    used = cli(*command, "--standard-errors", "--calibration-draws", 20)
    assert "from the bank's standard errors" in used.out
    assert "as known" not in used.out + str(irtproof.accuracy(SCREENER, cut=1))


def test_posterior_draws_from_a_file_are_used_as_they_are(cli, bank_file):
    bank, shifts = irtproof.read_bank(bank_file, D=1), np.linspace(-0.1, 0.1, 39)
    rows = [f"{k},{x.id},{x.a},{float(x.b) + by}" for k, by in enumerate(shifts) for x in bank]
    draws = bank_file.with_name("draws.csv")
    draws.write_text("\n".join(["draw,id,a,b", *rows]))
    found = cli("accuracy", bank_file, "--D", 1, "--cut", 0, "--draws", draws, "--json").json
    cut = found["with_calibration_error"]["effective_cut"]
    moved = np.array([cut["low"], cut["mean"], cut["high"]]) - found["effective_cut"]
    assert moved == pytest.approx([shifts[1], 0, shifts[-2]], abs=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"calibration_n": 300, "method": "rudner"}, "Rudner"),
        ({"calibration_n": 300, "calibration": FEW}, "its own source"),
        ({"calibration": 300}, "must be a Calibration"),
        ({"calibration_n": 2.5}, "whole number"),
        ({"draws": [POOL] * 20}, "no item q1"),
        ({"calibration": replace(FEW, population=irtproof.Normal(50, 1))}, "next to nothing"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        irtproof.accuracy(SCREENER, cut=1, **options)


def test_the_planned_sample_keeps_the_margin_and_the_next_smaller_does_not(cli):
    options = "example:screener", "--cut-score", 10, "--calibration-draws", 20, "--json"
    plan = cli("plan", "calibration", *options, "--margin", 0.015).json
    fewer = max(x["calibration_n"] for x in plan["tried"] if x["distance"] > 0.015)
    assert plan["calibration_n"] <= 4 / 3 * fewer

    def distance(n):
        found = cli("accuracy", *options, "--calibration-n", n).json["with_calibration_error"]
        rates = found["wrongly_passed"], found["wrongly_failed"]
        return max(abs(x[end] - x["as_calibrated"]) for x in rates for end in ("low", "high"))

    assert distance(plan["calibration_n"]) <= 0.015 < distance(fewer)


def test_a_margin_out_of_reach_is_said_to_be():
    plan = irtproof.plan_calibration(SCREENER, cut_score=10, margin=1e-6, calibration={"count": 20})
    assert (plan.feasible, plan.calibration_n) == (False, None)
    assert "Not even 1,000,000" in str(plan)
    assert plan.with_calibration_error["mean_length"].mean == pytest.approx(len(SCREENER))


def test_a_study_crosses_sample_sizes_and_resumes_only_the_same_ones(tmp_path):
    def run(sizes):
        levels = ", ".join(f"{{ n = {n}, count = 20 }}" for n in sizes)
        (tmp_path / "s.toml").write_text(
            'examinees = 2000\nper_point = 1000\n[banks]\nmain = "example:screener"\n'
            f'[design]\ncut = 1\ndelta = 0.4\n[factors]\ncalibration = ["none", {levels}]'
        )
        return irtproof.study(tmp_path / "s.toml")

    study = run([100, 10_000])
    known, small, large = study.with_calibration_error
    widths = [x["false_pass"]["high"] - x["false_pass"]["low"] for x in (small, large)]
    assert known is None
    assert widths[0] > 5 * widths[1] > 0
    assert study.cells[2]["accuracy_expected"] == pytest.approx(
        study.cells[0]["accuracy"], abs=1e-3
    )
    assert "90% range" in str(study)
    assert run([100, 500]).resumed == 2


@pytest.mark.parametrize("error", [0.2, None])
def test_a_standard_error_that_is_missing_is_named(error):
    table = {"id": ["x", "y", "z"], "a": [1, 2, 1.5], "b": [0, 1, -1]}
    bank = irtproof.read_bank(table | {"se_a": [0.1, error, 0.15], "se_b": [0.1] * 3}, D=1)
    found = irtproof.accuracy(bank, cut=0, calibration=Calibration(standard_errors=True, count=20))
    is_named = "1 item, such as y; those parameters are taken" in " ".join(str(found).split())
    assert is_named == (error is None)


@pytest.mark.parametrize(("cut", "examinees"), [(3, 20), (1, 1)])
def test_a_sample_with_nobody_above_the_cut_passes_its_check(cut, examinees):
    options = {"cut": cut, "method": "simulate", "examinees": examinees, "per_point": 50}
    found = irtproof.audit(SCREENER, **options, calibration=Calibration(n=200, count=20))
    assert np.isnan(found.sensitivity)
    assert failed(found) == []
