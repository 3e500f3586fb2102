"""A sequential test's figures over a population, and its interval."""

import numpy as np
import pytest

import irtproof
from irtproof import Normal
from support import REFERENCE, reference

SPRT = reference("designs.json")["sprt"]
SHORT = irtproof.read_bank(REFERENCE / SPRT["bank"])
FIGURES = (
    *("accuracy", "consistency", "kappa", "pass_rate", "sensitivity", "specificity"),
    *("mean_length", "effective_cut", "theta_lower", "theta_upper"),
)
SHARES = "consistency_below", "consistency_above"


def test_the_reference_sprt(cli):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in SPRT["options"].items()]
    options += [f"--theta={theta}" for theta in SPRT["theta"]]
    found = cli("audit", REFERENCE / SPRT["bank"], *options, "--json").json
    assert [found[name] for name in FIGURES] == pytest.approx([SPRT[n] for n in FIGURES], abs=1e-8)
    assert [point["p_pass"] for point in found["curve"]] == pytest.approx(SPRT["p_pass"], abs=1e-9)


def test_the_lattice_brackets_every_figure(monkeypatch):
    exact = irtproof.audit(SHORT, **SPRT["options"])
    monkeypatch.setattr("irtproof_numeric.sequential.exact.enumeration.RATIO_EDGES", 0)
    bracketed = irtproof.audit(SHORT, **SPRT["options"])
    assert bracketed.algorithm == "lattice"
    for name in (*FIGURES, *SHARES):
        low, high = bracketed.brackets[name]
        assert low - 1e-7 <= getattr(exact, name) <= high + 1e-7, name
        assert high - low < (0.02 if name == "mean_length" else 0.004), name


@pytest.mark.parametrize("cut", [-0.5, (-0.8, 0.4)])
def test_standard_errors_are_the_spread_over_seeds(cut):
    options = SPRT["options"] | {"cut": cut, "theta": [], "population": Normal(0.2, 1.1)}
    exact = irtproof.audit(SHORT, **options)
    sizes = {"method": "simulate", "examinees": 4_000, "per_point": 4_000}
    runs = [irtproof.audit(SHORT, seed=seed, **sizes, **options) for seed in range(60)]
    for name in (*FIGURES, *SHARES):
        z = [
            (getattr(run, name) - getattr(exact, name)) / run.standard_errors[name] for run in runs
        ]
        assert abs(np.mean(z)) < 4 / np.sqrt(len(z)), name
        assert 0.7 < np.std(z) < 1.35, name


def test_a_sequential_test_that_never_stops_early_is_the_fixed_form():
    """With equal slopes, the log ratio at the last item is the summed score."""
    bank = irtproof.bank_from_arrays(a=[1.3] * 9, b=np.linspace(-1, 1.4, 9), D=1)
    audited = irtproof.audit(bank, cut=0.3, min_items=9, max_items=9, certainty=0.8)
    fixed = irtproof.accuracy(bank, cut=0.3)
    interval = irtproof.unreliability_interval(bank, cut=0.3, certainty=0.8)
    for name in (*FIGURES[:6], "effective_cut"):
        assert getattr(audited, name) == pytest.approx(getattr(fixed, name), abs=1e-8), name
    for name in ("theta_lower", "theta_upper", *SHARES):
        assert getattr(audited, name) == pytest.approx(getattr(interval, name), abs=1e-10), name


@pytest.mark.parametrize("method", ["exact", "simulate"])
def test_guessing_can_leave_the_interval_without_a_lower_end(method):
    bank = irtproof.bank_from_arrays(a=[2], b=[0], c=[0.3], D=1)
    found = irtproof.audit(bank, cut=0, method=method)
    assert (found.theta_lower, found.consistency_below) == (-np.inf, 0)
    assert found.to_dict()["theta_lower"] is None
    assert found.effective_cut == pytest.approx(np.log(2 / 5) / 2, abs=0.06)
    assert "-∞" in str(found)
