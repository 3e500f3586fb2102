"""Tuning when people do not answer as the bank says."""

from dataclasses import replace

import numpy as np
import pytest

import irtproof
from irtproof.compare import cases
from irtproof.compare.checks import Check
from irtproof.witnesses import sequential
from irtproof.witnesses.figures import witness_of
from irtproof_numeric.sequential.exact.outcomes import Tolerance
from irtproof_numeric.sequential.exact.population import average_at
from irtproof_numeric.sequential.exact.solver import required_solver
from support import REFERENCE

SHORT = irtproof.read_bank(REFERENCE / "bank_short.csv")
HARDER = irtproof.Bank([replace(item, b=float(item.b) + 0.25) for item in SHORT])
FEW = {"examinees": 6_000, "per_point": 1_500}


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(sequential, "WORK", 0.02)


def failures(found):
    return [x for x in witness_of(found).findings(found) if isinstance(x, Check) and not x.ok]


@pytest.mark.parametrize("target", [{"accuracy": 0.83}, {"delta": 0.9, "alpha": 0.1, "beta": 0.1}])
def test_the_target_and_the_standard_hold_under_a_true_bank(target):
    found = irtproof.tune(SHORT, cut=0, max_items=10, true_bank=HARDER, **target, **FEW)
    real = irtproof.audit(SHORT, found.design, true_bank=HARDER, theta=[])
    assert (found.method, found.usable, real.accuracy) == ("exact", True, found.accuracy)
    assert real.accuracy >= 0.83 if "accuracy" in target else real.promise_kept
    assert real.p_pass_at_cut == pytest.approx(0.5, abs=0.01)
    assert irtproof.audit(SHORT, found.design, theta=[]).p_pass_at_cut > 0.65
    assert failures(found) == []


def test_a_known_linking_error_is_undone_at_no_cost_in_length():
    options = {"cut": 0, "max_items": 12, "accuracy": 0.84, **FEW}
    found = irtproof.tune(SHORT, linking_shift=-0.25, **options)
    real = irtproof.audit(SHORT, found.design, linking_shift=-0.25, theta=[])
    assert (found.method, found.usable) == ("simulate", True)
    assert real.accuracy >= 0.84
    assert real.p_pass_at_cut == pytest.approx(0.5, abs=0.03)
    best = irtproof.tune(SHORT, true_bank=HARDER, **options | {"accuracy": real.accuracy})
    assert real.mean_length < 1.1 * best.mean_length


def test_testlets_and_a_leak_are_those_that_an_audit_applies():
    wrong = {"testlet": "area", "testlet_sd": 0.5, "leaked": 0.1, "leak_reach": 0.3}
    options = {"cut": 0.2, "max_items": 8, "selection": "estimate", "max_loss": 0.02}
    found = irtproof.tune(cases.POOL, levels=["low", "high"], **options, **wrong, **FEW)
    again = irtproof.simulate(cases.POOL, found.design, examinees=6_000, **wrong)
    assert (found.usable, again.accuracy) == (True, found.accuracy)
    assert again.departures.leaked_items == found.departures.leaked_items
    assert "met under testlets" in found.verdict().text
    assert found.levels == ("low", "high")
    assert failures(found) == []


def calibrated(true_bank, people, random):
    """Estimates with the normal errors of a sample whose θ are known."""
    theta, estimates = random.normal(size=people), []
    for item in true_bank:
        slope, intercept = float(item.a), -float(item.a * item.b)
        terms = np.c_[theta, np.ones(people)]
        p = 1 / (1 + np.exp(-terms @ [slope, intercept]))
        covariance = np.linalg.inv(terms.T * (p * (1 - p)) @ terms)
        estimates.append(random.multivariate_normal([slope, intercept], covariance))
    a, d = np.transpose(estimates)
    return irtproof.bank_from_arrays(a=a, b=-d / a, D=1)


def test_an_accuracy_is_met_in_expectation_under_calibration_error():
    """benchmarks/tune_calibration.py does this over many calibrations."""
    random = np.random.default_rng(1)
    truth = irtproof.bank_from_arrays(
        a=random.lognormal(0.3, 0.15, 120), b=random.normal(size=120), D=1
    )
    bank, options = calibrated(truth, 120, random), {"cut": 0, "max_items": 24, "accuracy": 0.89}
    calibration = irtproof.Calibration(n=120, count=20, anchored=True)
    naive = irtproof.tune(bank, **options, **FEW)
    wary = irtproof.tune(bank, calibration=calibration, **options, **FEW)

    def real(found):
        solver = required_solver(bank, found.design, true_bank=truth)
        return average_at(solver, irtproof.Normal(), Tolerance.of(1e-3), 0).accuracy.value

    expected = wary.with_calibration_error["accuracy"]
    assert wary.usable
    assert expected.mean == pytest.approx(0.893, abs=0.004)
    assert real(naive) < 0.87 < expected.low < real(wary) < expected.high
    assert expected.as_calibrated == wary.accuracy > 0.91
    assert failures(wary) == []


def test_calibration_error_goes_with_no_other_departure():
    with pytest.raises(irtproof.InputError, match="not for both at once"):
        irtproof.tune(SHORT, cut=0, calibration_n=500, linking_shift=0.1)
