"""What no test can beat, against the best decision for every response pattern."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from scipy.stats import binom, norm

import irtproof
from irtproof import Discrete, Normal
from irtproof_numeric.sequential.exact.neyman_pearson import Pair, accuracy_ceiling
from support import REFERENCE, banks, decimals

SHORT = irtproof.read_bank(REFERENCE / "bank_short.csv").take(range(10))


def likelihoods(bank, theta):
    strings = np.array(list(itertools.product(*map(range, bank.categories))))
    return np.exp(irtproof.log_likelihood(bank, strings, theta))


def best_accuracy(bank, cuts, theta, weights):
    joint = likelihoods(bank, theta) * weights / weights.sum()
    category = np.searchsorted(cuts, theta, side="right")
    return np.max([joint[:, category == k].sum(axis=1) for k in range(len(cuts) + 1)], axis=0).sum()


def fine_grid(population):
    theta = np.arange(-8 + 0.005, 8, 0.01)
    return theta, norm.pdf(theta, float(population.mean), float(population.sd))


def assert_just_below(bound, truth):
    assert truth**1.0011 - 1e-14 <= bound <= truth + 1e-14


@given(banks(most=4), decimals(0.05, 2))
def test_the_least_error_sum_is_that_of_the_best_decision(bank, delta):
    truth = likelihoods(bank, [-delta, delta]).min(axis=1).sum()
    assert_just_below(Pair.of(bank, -delta, delta).best_tests().least_error(), truth)


@pytest.mark.parametrize("delta", [0.05, 0.2, 0.5, 1, 2])
def test_the_least_error_sum_allows_for_the_lattice(delta):
    """Here many strings share a cell, so the lattice's own best test is not the best."""
    bank = irtproof.read_bank(REFERENCE / "bank_short.csv")
    truth = likelihoods(bank, [-delta, delta]).min(axis=1).sum()
    assert_just_below(Pair.of(bank, -delta, delta).best_tests().least_error(), truth)


@given(banks(most=3), decimals(-1, 1), decimals(-1, 1))
def test_no_decision_beats_the_ceiling(bank, cut, mean):
    population = Normal(mean, 1)
    best = best_accuracy(bank, [cut], *fine_grid(population))
    assert best <= accuracy_ceiling(bank, [cut], population) + 1e-4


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
    tests = Pair.of(bank, -1, 1).best_tests()
    low = 1 / (1 + np.e)
    alpha, beta = binom.sf(5, 10, low), binom.cdf(5, 10, 1 - low)
    coin = (alpha + beta) / 2
    assert tests.can_keep(1.001 * alpha, 1.001 * beta) is True
    assert tests.can_keep(1.01 * coin, 1.01 * coin) is None
    assert tests.can_keep(0.99 * coin, 0.99 * coin) is False


def test_a_rate_below_the_mass_that_is_dropped_is_not_called_within_reach():
    """The least β at α = 1e-300 is nearly 1, as even a perfect score has probability 1e-171."""
    bank = irtproof.bank_from_arrays(a=[1] * 300, b=[0] * 300, D=1)
    assert not Pair.of(bank, -1, 1).best_tests().can_keep(1e-300, 0.05)
