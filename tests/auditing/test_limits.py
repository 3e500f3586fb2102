"""What no test can beat, against the best decision for every response pattern."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, norm

import irtproof
from irtproof import Bank, Discrete, LogisticItem, Normal
from irtproof_numeric.quadrature import gauss_legendre
from irtproof_numeric.sequential.exact.ceiling import accuracy_ceiling
from irtproof_numeric.sequential.exact.neyman_pearson import Pair
from support import REFERENCE, banks, decimals

SHORT = irtproof.read_bank(REFERENCE / "bank_short.csv").take(range(10))


def likelihoods(bank, theta):
    strings = np.array(list(itertools.product(*map(range, bank.categories))))
    return np.exp(irtproof.log_likelihood(bank, strings, theta))


def best_accuracy(bank, cuts, theta, weights):
    joint = likelihoods(bank, theta) * weights / weights.sum()
    category = np.searchsorted(cuts, theta, side="right")
    return np.max([joint[:, category == k].sum(axis=1) for k in range(len(cuts) + 1)], axis=0).sum()


def fine_grid(population, *breaks):
    """Gauss panels that end at every cut, and are fine enough for a slope of 300."""
    theta, weights = gauss_legendre(np.union1d(np.arange(-700, 701) / 100, breaks))
    return theta, weights * norm.pdf(theta, float(population.mean), float(population.sd))


@st.composite
def banks_with_steep_items(draw):
    steep = [
        LogisticItem(
            id=f"steep {j}",
            D=1.7,
            a=draw(st.sampled_from([4, 8, 30, 170])),
            b=draw(decimals(-2, 2)),
            c=draw(st.sampled_from([0, 0.2])),
        )
        for j in range(draw(st.integers(0, 3)))
    ]
    return Bank([*draw(banks(most=3)), *steep])


def assert_brackets_the_least_sum(bank, delta):
    truth = likelihoods(bank, [-delta, delta]).min(axis=1).sum()
    low, high = Pair.of(bank, -delta, delta).least_error_sum()
    assert low <= truth <= high * (1 + 1e-12) + 1e-17
    assert high - low <= 1e-4 * truth + 1e-12


@given(banks_with_steep_items(), decimals(0.05, 2))
def test_the_least_error_sum_is_bracketed(bank, delta):
    assert_brackets_the_least_sum(bank, delta)


@pytest.mark.parametrize("delta", [0.05, 0.2, 0.5, 1, 2])
def test_the_least_error_sum_where_many_patterns_share_a_cell(delta):
    assert_brackets_the_least_sum(irtproof.read_bank(REFERENCE / "bank_short.csv"), delta)


@given(banks_with_steep_items(), decimals(0.05, 1), decimals(0.01, 0.5), decimals(0.01, 0.49))
def test_what_can_be_kept_is_said_only_where_enumeration_agrees(bank, delta, alpha, beta):
    low, high = likelihoods(bank, [-delta, delta]).T
    best_first = np.argsort(-np.arctan2(high, low))
    false_pass = np.r_[0, np.cumsum(low[best_first])]
    false_fail = 1 - np.r_[0, np.cumsum(high[best_first])]
    with_a_coin = np.interp(alpha, false_pass, false_fail) <= beta + 1e-9
    is_threshold = np.r_[True, np.diff(np.arctan2(high, low)[best_first]) < -1e-3, True]
    without = np.any(is_threshold & (false_pass <= alpha - 1e-4) & (false_fail <= beta - 1e-4))
    allowed = [False] if not with_a_coin else [True] if without else [True, None]
    assert Pair.of(bank, -delta, delta).can_keep(alpha, beta) in allowed


@given(banks_with_steep_items(), decimals(-1, 1), decimals(-1, 1))
def test_no_decision_beats_the_ceiling(bank, cut, mean):
    population = Normal(mean, 1)
    best = best_accuracy(bank, [cut], *fine_grid(population, cut))
    assert best <= accuracy_ceiling(bank, [cut], population)


def test_steep_items_away_from_the_cut(cli):
    here = Path(__file__).parent
    options = "--D", 1.7, "--cut", 0, "--json"
    four = cli("audit", here / "steep_four.csv", *options, "--min-items", 4).json
    assert four["accuracy"] == pytest.approx(0.835664, abs=1e-6)
    assert four["accuracy"] <= four["ceiling"] < 0.88
    one = cli("audit", here / "one_steep.csv", *options, "--alpha", 0.15, "--beta", 0.245).json
    assert one["least_error_sum"] == pytest.approx(0.38819, abs=1e-5)
    assert one["test_could_keep"]


@pytest.mark.parametrize(("cuts", "slack"), [([-0.5], 0.002), ([-1.5, 1], 0.02), ([0, 0.1], 0.03)])
def test_the_ceiling_is_near_the_best_decision(cuts, slack):
    best = best_accuracy(SHORT, cuts, *fine_grid(Normal()))
    assert best <= accuracy_ceiling(SHORT, cuts, Normal()) <= best + slack


@pytest.mark.parametrize(
    ("theta", "weights", "slack"),
    [
        (np.linspace(-4, 4, 41), norm.pdf(np.linspace(-4, 4, 41)), 0.01),
        (np.array([-1.0, 0.0]), np.array([1.0, 5.0]), 1e-4),
        (np.array([1.0, 2.0]), np.array([1.0, 1.0]), 1e-12),
    ],
)
def test_the_ceiling_of_a_discrete_population(theta, weights, slack):
    best = best_accuracy(SHORT, [-0.5], theta, weights)
    assert best - 1e-14 <= accuracy_ceiling(SHORT, [-0.5], Discrete(theta, weights)) <= best + slack


def test_what_can_be_kept_on_identical_items():
    bank = irtproof.bank_from_arrays(a=[1] * 10, b=[0] * 10, D=1)
    tests = Pair.of(bank, -1, 1)
    low = 1 / (1 + np.e)
    alpha, beta = binom.sf(5, 10, low), binom.cdf(5, 10, 1 - low)
    coin = (alpha + beta) / 2
    assert tests.can_keep(1.001 * alpha, 1.001 * beta) is True
    assert tests.can_keep(1.01 * coin, 1.01 * coin) is None
    assert tests.can_keep(0.99 * coin, 0.99 * coin) is False


def test_a_rate_below_the_mass_that_is_dropped_is_not_called_within_reach():
    """The least β at α = 1e-300 is nearly 1, as even a perfect score has probability 1e-171."""
    bank = irtproof.bank_from_arrays(a=[1] * 300, b=[0] * 300, D=1)
    assert not Pair.of(bank, -1, 1).can_keep(1e-300, 0.05)
