"""A quick bracket must hold the exact statistic, or a decision could change."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

import irtproof
from irtproof import GLR, ILR, Bank, Bayes, ConfidenceInterval, Design, LogisticItem
from irtproof_numeric.sequential.bounds import TIE, stopping_bounds
from irtproof_numeric.sequential.procedure import Update
from irtproof_numeric.sequential.replay import replay
from irtproof_numeric.sequential.response_tables import Patterns, ResponseTables, aligned
from irtproof_numeric.sequential.rules import procedure_of
from irtproof_numeric.sequential.simulation import simulated_responses
from sequential.cases import (
    BROAD,
    RULES,
    concave_bank,
    identical_bank,
    mixed_bank,
    patterns,
    thompson_design,
)
from support import banks


def assert_brackets_hold(bank, rule, responses):
    count, steps = responses.shape
    tables = ResponseTables(bank, np.arange(steps), steps)
    statistic = procedure_of(rule).statistic(rule, tables)
    answers = (tables.first + responses).astype(np.uint32)
    room = np.empty((2, steps, len(rule.cuts), count))
    states = aligned(statistic.initial, count)
    low, high = statistic.extend(Update(states, np.arange(count), answers.T.copy(), *room))
    step, row = np.divmod(np.arange(steps * count), count)
    exact = statistic.exact(Patterns(answers, row, step + 1))
    assert (low[step, :, row] <= exact + 1e-12).all()
    assert (exact - 1e-12 <= high[step, :, row]).all()
    return high - low


@given(banks(8), st.sampled_from(RULES), st.sampled_from([0.3, (-2, 0, 4)]), st.integers(0, 99))
def test_brackets_hold_on_any_bank(bank, rule, cut, seed):
    responses = np.random.default_rng(seed).integers(bank.categories, size=(20, len(bank)))
    assert_brackets_hold(bank, rule(cut=cut), responses)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("guessing", [0, 0.2])
def test_brackets_hold_for_steep_items_and_unlikely_responses(rule, guessing):
    rng = np.random.default_rng(0)
    slopes, places = rng.uniform(2, 40, 120), rng.uniform(-5, 5, 120)
    bank = Bank(
        [
            LogisticItem(id=str(j), D=1, a=a, b=b, c=guessing * (j % 2))
            for j, (a, b) in enumerate(zip(slopes, places, strict=True))
        ]
    )
    assert_brackets_hold(bank, rule(cut=0), rng.integers(2, size=(2, 120)))


@pytest.mark.parametrize("rule", [ConfidenceInterval, ILR, Bayes])
@pytest.mark.parametrize("cut", [0, (-2, 0, 4)])
@pytest.mark.parametrize("bank", [concave_bank(60), identical_bank(60)])
def test_brackets_hold_for_concave_items(rule, cut, bank):
    """Like items put θ̂ on a cut, and bend as much as their bound allows."""
    extremes = np.array([0, 1])[:, None] * (np.array(bank.categories) - 1)
    assert_brackets_hold(bank, rule(cut=cut), np.vstack([patterns(bank, 30), extremes]))


def test_an_integral_stays_bracketed_closely_after_the_likelihood_underflows():
    bank = mixed_bank(1500)
    responses = simulated_responses(bank, 0, examinees=1)[1]
    assert irtproof.log_likelihood(bank, responses, [0]) < -900
    assert assert_brackets_hold(bank, ILR(cut=0), responses).max() < 0.2


@pytest.mark.parametrize("rule", [GLR, ConfidenceInterval, ILR])
def test_every_verdict_is_that_of_the_exact_statistic(rule):
    design = thompson_design(rule, max_items=60)
    paths = replay(BROAD, design, patterns(BROAD, 400), stop=False)
    lower, upper, threshold = stopping_bounds(design)
    exact = paths.traces()[..., 0]
    expected = np.select([exact >= upper - TIE, exact <= lower + TIE], [1, 0], -1)
    expected[:, -1] = exact[:, -1] >= threshold - TIE
    assert (paths.verdict == expected).all()
    stopped = replay(BROAD, design, patterns(BROAD, 400))
    assert (stopped.length == (expected >= 0).argmax(axis=1) + 1).all()
    assert (stopped.length == paths.length).all()
    assert (stopped.decision == paths.decision).all()


@pytest.mark.parametrize("rule", [ILR(cut=-0.5), Bayes(cut=-0.5)])
@pytest.mark.parametrize("bank", [BROAD, mixed_bank(150)])
def test_integrals_of_long_tests_match_adaptive_quadrature(rule, bank):
    design = Design(rule=rule, min_items=len(bank), max_items=len(bank), selection="order")
    responses = np.vstack([patterns(bank, 2), np.array(bank.categories) - 1])
    found = replay(bank, design, responses).traces()[:, -1, 0]
    precision, delta = (1, 0) if isinstance(rule, Bayes) else (0, 0.2)

    def log_integral(pattern, start, end):
        def log_density(theta):
            theta = np.atleast_1d(theta)
            return irtproof.log_likelihood(bank, pattern, theta)[0] - precision * theta**2 / 2

        top = log_density(np.linspace(start, end, 200)).max()
        area, _ = quad(
            lambda t: np.exp(log_density(t)[0] - top), start, end, epsabs=0, epsrel=1e-12
        )
        return top + np.log(area)

    for pattern, value in zip(responses, found, strict=True):
        truth = log_integral(pattern, -0.5 + delta, 6) - log_integral(pattern, -6, -0.5 - delta)
        assert value == pytest.approx(truth, abs=1e-11)


def test_items_too_steep_to_integrate_are_refused():
    bank = Bank([LogisticItem(id=str(j), D=1, a=900_000, b=0) for j in range(3)])
    with pytest.raises(irtproof.InputError, match="less steep"):
        replay(bank, Design(rule=ILR(cut=0), min_items=1, max_items=3), [[0, 1, 1]])
