"""The engine against the precise route, string by string and summed over every path."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irtproof import GLR, MISSING, SPRT, Bayes, ConfidenceInterval, Design, Normal, TunedSPRT
from irtproof.precise import sequential as precise
from irtproof_numeric.sequential.replay import replay
from irtproof_numeric.sequential.simulation import simulate
from sequential.cases import RULES, SHORT, assert_near, identical_bank, mixed_bank, patterns
from support import banks

MIXED = mixed_bank(10)


def assert_same_paths(bank, design, responses):
    paths = replay(bank, design, responses)
    order = paths.items if design.why_order_varies or design.content else None
    expected = precise.replay(bank, design, responses, order=order, digits=15)
    for row, truth in enumerate(expected):
        n = truth.length
        assert paths.items[row, :n].tolist() == list(truth.items)
        found = paths.decision[row], paths.length[row], paths.forced[row]
        assert found == (truth.decision, n, truth.forced)
        statistics = np.array(truth.statistics, float)
        assert paths.traces()[row, :n] == pytest.approx(statistics, rel=1e-11, abs=1e-11)
    return paths


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("cut", "forced"), [(0.1, "midpoint"), ((-0.6, 0.7), "estimate")])
def test_every_rule_stops_where_the_precise_route_does(rule, cut, forced):
    settings = rule(cut=cut, delta=0.4, alpha=0.1, beta=0.2)
    design = Design(rule=settings, min_items=2, max_items=7, forced=forced)
    paths = assert_same_paths(MIXED, design, patterns(MIXED, 40 if rule is SPRT else 6))
    assert len(set(paths.decision)) > 1


@pytest.mark.parametrize("forced", ["midpoint", "sign", "estimate"])
@pytest.mark.parametrize("gamma", [None, 1, 0.8])
def test_forced_decisions_and_curtailment_with_unanswered_items(forced, gamma):
    rule = SPRT(cut=0, delta=0.3, alpha=0.01, beta=0.1)
    design = Design(rule=rule, min_items=2, max_items=8, forced=forced, curtailment=gamma)
    responses = patterns(MIXED, 30, seed=1)
    responses[np.random.default_rng(0).random(responses.shape) < 0.2] = MISSING
    paths = assert_same_paths(MIXED, design, responses)
    assert paths.ran_out.any() or gamma
    assert (paths.ran_out == paths.forced & (paths.length < 8)).all()


@pytest.mark.parametrize(
    "design",
    [
        Design(rule=GLR(cut=0, delta=0), min_items=1, max_items=6, forced="sign"),
        Design(rule=GLR(cut=0, alpha=0.01), min_items=1, max_items=6, curtailment=0.9),
        Design(rule=Bayes(cut=0, prior=Normal(0.5, 0.3)), min_items=1, max_items=4),
        Design(rule=SPRT(cut=0, delta=0.6), min_items=1, max_items=8, selection="estimate"),
        Design(rule=SPRT(cut=0, delta=0.6), min_items=1, max_items=8, selection="random"),
        Design(rule=SPRT(cut=0.3, delta=0.9), min_items=1, max_items=8, selection="kl"),
        Design(rule=SPRT(cut=0, delta=0.6), min_items=1, max_items=8, content="area"),
        Design(
            rule=TunedSPRT(cut=0, lower=(-math.inf, -0.6, -0.4, 0.1), upper=(0.4, 0.6, 0.5, 0.1)),
            min_items=1,
            max_items=4,
        ),
    ],
)
def test_other_designs(design):
    assert_same_paths(MIXED, design, patterns(MIXED, 6, seed=2))


@settings(max_examples=15)
@given(banks(4), st.sampled_from([SPRT, GLR, ConfidenceInterval]), st.integers(0, 99))
def test_any_small_bank(bank, rule, seed):
    design = Design(rule=rule(cut=0.25, alpha=0.2, beta=0.3), min_items=1, max_items=len(bank))
    assert_same_paths(bank, design, patterns(bank, 2, seed))


@pytest.mark.parametrize("rule", RULES)
def test_simulation_matches_the_sum_over_every_path(rule):
    bank = MIXED.take([0, 1, 2]) if rule is not SPRT else SHORT
    settings = rule(cut=(-0.5, 0.6), delta=0.5, alpha=0.25, beta=0.3)
    design = Design(rule=settings, min_items=1, max_items=min(len(bank), 8))
    truth = precise.operating_characteristic(bank, design, [0.2], digits=15)
    tally = simulate(bank, design, 0.2, examinees=40_000)
    for category, count in enumerate(tally.confusion.sum(axis=0)):
        assert_near(tally.share(count), truth.decisions[0, category])
    assert_near(tally.mean_length, truth.mean_length[0])
    assert_near(tally.forced_share, truth.forced[0])


@pytest.mark.parametrize("forced", ["midpoint", "sign", "estimate"])
def test_ties_pass(forced):
    design = Design(rule=SPRT(cut=0), min_items=1, max_items=20, forced=forced)
    tally = simulate(identical_bank(20), design, -0.2, examinees=20_000)
    assert_near(tally.share(tally.confusion[0, 1]), 0.409227)


@pytest.mark.parametrize("rule", RULES)
def test_an_even_split_passes_in_any_order(rule):
    design = Design(rule=rule(cut=0, alpha=1e-9, beta=1e-9), min_items=12, max_items=12)
    responses = np.random.default_rng(0).permuted(np.tile([0, 1], (200, 6)), axis=1)
    assert (replay(identical_bank(12), design, responses).decision == 1).all()


@pytest.mark.parametrize("response", [0, 1])
def test_a_statistic_on_a_bound_stops_the_test(response):
    # Each response moves the ratio by a tenth, and 0.1 + 0.1 + 0.1 is not 0.3 in floating point.
    for n in range(1, 30):
        rule = TunedSPRT(cut=0, delta="0.1", lower=[-n / 10] * 30, upper=[n / 10] * 30)
        design = Design(rule=rule, min_items=1, max_items=30)
        paths = replay(identical_bank(30), design, [[response] * 30])
        assert (paths.length[0], paths.decision[0]) == (n, response)
