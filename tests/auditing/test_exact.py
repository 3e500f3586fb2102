"""The exact algorithms against reference values, the precise route and each other."""

import math
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irtproof
from irtproof import GLR, ILR, SPRT, Bank, Bayes, ConfidenceInterval, Design, TunedSPRT
from irtproof.precise import sequential as precise
from irtproof_numeric.sequential.exact import lattice
from irtproof_numeric.sequential.exact.solver import exact_solver, operating_characteristic
from support import REFERENCE, banks, decimals

BROAD = irtproof.read_bank(REFERENCE / "bank_broad.csv")
THETA = [-1.2, -0.2, 0.1, 0.9]


def rasch(difficulties, slopes=1):
    b = np.array(difficulties, dtype=float)
    return irtproof.bank_from_arrays(a=slopes * np.ones_like(b), b=b, D=1)


def enumerated(bank, design, theta):
    found = precise.operating_characteristic(bank, design, theta, digits=20)
    parts = (found.decisions, found.lengths[:, 1:], found.mean_length, found.forced)
    return [np.array(part, dtype=float) for part in parts]


def assert_matches_enumeration(bank, design, algorithm):
    found = operating_characteristic(bank, design, THETA, algorithm=algorithm)
    computed = (found.p_category, found.p_length, found.mean_length, found.forced.sum(axis=1))
    for value, truth in zip(computed, enumerated(bank, design, THETA), strict=True):
        np.testing.assert_allclose(value, truth, rtol=1e-11, atol=1e-15)


def assert_brackets(found, p_pass, mean_length, forced):
    assert np.all(np.abs(found.p_pass - p_pass) <= found.margin)
    assert np.all(np.abs(found.mean_length - mean_length) <= found.length_margin)
    assert np.all(np.abs(found.forced.sum(axis=1) - forced) <= found.forced_margin)


@st.composite
def walks(draw):
    """Any models, with falling items too, under Wald's or tuned bounds, curtailed or not."""
    bank = draw(banks(most=4))
    settings = {
        "cut": draw(decimals(-1, 1)),
        "delta": draw(decimals(0.05, 1.5)),
        "alpha": draw(decimals(0.01, 0.4)),
        "beta": draw(decimals(0.01, 0.4)),
    }
    rule = SPRT(**settings)
    if draw(st.booleans()):
        bounds = [sorted((draw(decimals(-2, 1)), draw(decimals(-1, 2)))) for _ in bank]
        lower, upper = zip(*bounds, strict=True)
        rule = TunedSPRT(**settings, lower=lower, upper=upper)
    return bank, Design(
        rule=rule,
        min_items=draw(st.integers(1, len(bank))),
        max_items=len(bank),
        forced=draw(st.sampled_from(["midpoint", "sign"])),
        curtailment=draw(st.sampled_from([None, 1, 0.8])),
        selection="order",
    )


@given(walks())
def test_the_bracket_contains_the_enumerated_value(case):
    bank, design = case
    decisions, _, mean_length, forced = enumerated(bank, design, THETA)
    found = operating_characteristic(bank, design, THETA, tolerance=0.01, algorithm="lattice")
    assert_brackets(found, decisions[:, 1], mean_length, forced)


@given(walks())
def test_following_the_ratio_gives_the_enumerated_value(case):
    assert_matches_enumeration(*case, "ratio")


@given(st.integers(0, 10**6), st.sampled_from([0.5, 0.02, 1e-3]))
def test_a_wide_bracket_contains_the_value_of_every_path(seed, tolerance):
    random = np.random.default_rng(seed)
    bank = BROAD.take(random.choice(len(BROAD), 14, replace=False))
    rule = SPRT(cut=-0.3, delta=random.uniform(0.1, 1), alpha=0.2, beta=0.1)
    design = Design(rule=rule, min_items=int(random.integers(1, 15)), max_items=14)
    truth = operating_characteristic(bank, design, THETA, algorithm="paths")
    found = operating_characteristic(bank, design, THETA, tolerance=tolerance, algorithm="lattice")
    assert_brackets(found, truth.p_pass, truth.mean_length, truth.forced.sum(axis=1))
    assert 2 * found.margin.max() <= tolerance


def test_the_bracket_holds_where_the_rounding_is_bounded_by_chance():
    """Over 600 items Hoeffding's radius is far below the worst case."""
    random = np.random.default_rng(3)
    bank = rasch(random.normal(size=600), random.choice([0.3, 0.5, 0.7, 1.1], 600))
    design = Design(rule=SPRT(cut=0, delta=0.1), min_items=10, max_items=600)
    truth = operating_characteristic(bank, design, THETA, algorithm="ratio")
    for tolerance in (0.1, 0.002):
        found = operating_characteristic(
            bank, design, THETA, tolerance=tolerance, algorithm="lattice"
        )
        assert_brackets(found, truth.p_pass, truth.mean_length, truth.forced.sum(axis=1))


@pytest.mark.parametrize("tolerance", [1e-3, 1e-5])
def test_the_bracket_narrows_to_the_tolerance(tolerance):
    design = Design(rule=SPRT(cut=0), min_items=5, max_items=60)
    margins = operating_characteristic(BROAD, design, THETA, tolerance=tolerance).margin
    assert tolerance / 10 < 2 * margins.max() <= tolerance


def test_a_tolerance_that_is_not_reached_is_said(monkeypatch):
    monkeypatch.setattr(lattice, "CELLS", 2_000)
    assert "was not reached" in " ".join(str(irtproof.audit(BROAD, cut=0, max_items=40)).split())


RULES = [
    rule(cut=cut, delta=0.4, alpha=0.3, beta=0.2)
    for rule, cut in [
        (SPRT, 0),
        (SPRT, (-0.6, 0.5)),
        (GLR, 0),
        (ILR, 0),
        (ConfidenceInterval, 0),
        (Bayes, 0),
    ]
]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: f"{rule.name}-{len(rule.cuts)}")
def test_any_rule_by_summed_score(rule):
    items = [
        irtproof.PartialCreditItem(id="p", D=1, a=1.3, b=(0.4, -0.6)),
        *rasch([-0.8, 0.3, 1.1], 1.3),
    ]
    assert_matches_enumeration(Bank(items), Design(rule=rule, min_items=2, max_items=4), "score")


@pytest.mark.parametrize("forced", ["midpoint", "estimate"])
@pytest.mark.parametrize("rule", RULES[:3], ids=["sprt", "two cuts", "glr"])
def test_any_rule_by_every_path(rule, forced):
    bank = irtproof.read_bank(REFERENCE / "scale_mixed.csv").take(range(3))
    design = Design(rule=rule, min_items=1, max_items=3, forced=forced)
    assert_matches_enumeration(bank, design, "paths")


def test_the_algorithm_follows_the_items():
    def algorithm(bank, rule, length):
        solver = exact_solver(bank, Design(rule=rule, min_items=1, max_items=length))
        return solver and solver.algorithm

    alike = irtproof.bank_from_arrays(a=[1] * 40, b=[0] * 40, c=[0.2] * 40, D=1)
    guessing = irtproof.bank_from_arrays(a=[1] * 40, b=np.arange(40) / 20, c=[0.2] * 40, D=1)
    nearly_rasch = rasch(np.arange(40) / 20, np.r_[1 + 1e-9, np.ones(39)])
    assert algorithm(rasch(np.arange(40) / 20), GLR(cut=0), 40) == "score"
    assert algorithm(alike, GLR(cut=0), 40) == "score"
    assert algorithm(guessing, GLR(cut=0), 40) is None
    assert algorithm(nearly_rasch, GLR(cut=0), 40) is None
    assert algorithm(BROAD, GLR(cut=0), 16) == "paths"
    assert algorithm(BROAD, SPRT(cut=0), 16) == "ratio"
    assert algorithm(BROAD, SPRT(cut=0), 40) == "lattice"


@pytest.mark.parametrize("algorithm", ["score", "ratio"])
def test_ties_at_the_forced_decision_pass(algorithm):
    design = Design(rule=SPRT(cut=0), min_items=1, max_items=20)
    found = operating_characteristic(rasch([0] * 20), design, [-0.2], algorithm=algorithm)
    assert found.p_pass[0] == pytest.approx(0.409227, abs=5e-7)


def test_the_bracket_holds_at_a_tie(monkeypatch):
    monkeypatch.setattr(lattice, "CELLS", 100_000)
    design = Design(rule=SPRT(cut=0), min_items=1, max_items=20)
    found = operating_characteristic(rasch([0] * 20), design, [-0.2], algorithm="lattice")
    assert abs(found.p_pass[0] - 0.409227) <= found.margin[0] + 5e-7


@pytest.mark.parametrize("gap", [-1e-8, 1e-8])
def test_a_bound_beside_a_likely_value_leaves_the_bracket_narrow(monkeypatch, gap):
    monkeypatch.setattr(lattice, "CELLS", 100_000)
    bank = BROAD.take(range(14))
    low, high = irtproof.log_likelihood(bank.take([0, 1]), [[1, 1]], [-0.2, 0.2])[0]
    rule = TunedSPRT(cut=0, lower=(-2,) * 13 + (0,), upper=(2, high - low + gap, *(2,) * 11, 0))
    design = Design(rule=rule, min_items=1, max_items=14, selection="order")
    truth = operating_characteristic(bank, design, THETA, algorithm="paths")
    found = operating_characteristic(bank, design, THETA, tolerance=0.01, algorithm="lattice")
    assert_brackets(found, truth.p_pass, truth.mean_length, truth.forced.sum(axis=1))
    assert found.margin.max() <= 0.005


def test_ties_pass_among_items_of_two_kinds():
    """The ratio is 0 just when each kind is answered half right, and its law is symmetric."""
    bank = rasch([0] * 200, np.repeat([1, math.sqrt(2)], 100))
    design = Design(rule=SPRT(cut=0), min_items=200, max_items=200, selection="order")
    found = operating_characteristic(bank, design, [0])
    tie = (math.comb(100, 50) / 2**100) ** 2
    assert found.p_pass[0] == pytest.approx((1 + tie) / 2, rel=1e-12)


def test_items_that_nobody_can_answer_leave_the_ratio_on_the_tie():
    bank = rasch(800 + np.arange(40), np.sqrt(1 + np.arange(40)))
    found = operating_characteristic(bank, Design(rule=SPRT(cut=0), min_items=1, max_items=40), [0])
    assert found.p_pass[0] - found.margin[0] == pytest.approx(1)


def test_a_ratio_that_lands_on_a_bound_stops():
    """A walk of ±0.2 between ±0.6 is a gambler's ruin from the middle of 6, which lasts 9."""
    rule = TunedSPRT(cut=0, delta=Decimal("0.2"), lower=(-0.6,) * 400, upper=(0.6,) * 400)
    design = Design(rule=rule, min_items=1, max_items=400)
    for algorithm in ("score", "ratio"):
        found = operating_characteristic(rasch([0] * 400), design, [0], algorithm=algorithm)
        assert found.mean_length[0] == pytest.approx(9, rel=1e-12)


@pytest.mark.parametrize("algorithm", ["ratio", "lattice", "paths"])
def test_responses_from_another_bank(algorithm):
    """Items that are all 0.5 harder than believed act as they should on examinees 0.5 abler."""
    bank = BROAD.take(range(12))
    harder = Bank([replace(item, b=item.b + Decimal("0.5")) for item in bank])
    design = Design(rule=SPRT(cut=0, delta=0.5), min_items=2, max_items=10)
    truth = operating_characteristic(bank, design, THETA)
    shifted = np.add(THETA, 0.5)
    found = operating_characteristic(bank, design, shifted, true_bank=harder, algorithm=algorithm)
    assert np.all(np.abs(found.p_pass - truth.p_pass) <= found.margin + 1e-14)
