"""Nobody ends below the examinee with every response lowest, nor above the one with all highest."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irtproof
from irtproof import MISSING, SPRT, Bayes, ConfidenceInterval, Design, Normal, TunedSPRT
from irtproof.precise import sequential as precise
from irtproof_numeric.sequential.replay import replay
from sequential.cases import RULES
from support import banks, decimals

SELECTIONS = ("cut", "kl", "order", "estimate", "nearest-cut", "random")
FORCINGS = ("midpoint", "sign", "estimate")
RATES = st.sampled_from([0.001, 0.05, 0.1, 0.35, 0.6])


@st.composite
def designs(draw, bank, kind, selection, forced):
    cuts = sorted(draw(st.lists(decimals(-3, 3), min_size=1, max_size=3, unique=True)))
    alpha = draw(RATES)
    options = {"cut": cuts, "delta": draw(decimals(0.05, 1)), "alpha": alpha}
    options["beta"] = draw(RATES.filter(lambda beta: alpha + beta < 1))
    longest = draw(st.integers(1, len(bank)))
    if kind is Bayes:
        options["prior"] = Normal(draw(decimals(-2, 2)), draw(decimals(0.3, 2)))
    if kind is TunedSPRT:
        pairs = [sorted(draw(st.tuples(*[decimals(-2, 2)] * 2))) for _ in range(longest)]
        options["lower"], options["upper"] = zip(*pairs, strict=True)
    can_curtail = len(cuts) == 1 and selection in SELECTIONS[:3]
    return Design(
        rule=kind(**options),
        min_items=draw(st.integers(1, longest)),
        max_items=longest,
        forced=forced,
        selection=selection,
        curtailment=draw(st.sampled_from([None, 1, 0.7])) if can_curtail else None,
    )


def every_pattern(bank):
    """The all-lowest comes first and the all-highest last."""
    return np.array(list(itertools.product(*map(range, bank.categories))))


@pytest.mark.parametrize("kind", [*RULES, TunedSPRT])
@pytest.mark.parametrize("forced", FORCINGS)
@settings(max_examples=12)
@given(bank=banks(4, rising=True), data=st.data())
def test_on_the_fast_route(kind, forced, bank, data):
    for selection in SELECTIONS:
        design = data.draw(designs(bank, kind, selection, forced))
        # Each row draws its own random items, so the extremes are taken many times.
        patterns = np.repeat(every_pattern(bank), 4, axis=0)
        decision = replay(bank, design, patterns).decision
        assert decision[:4].max() == decision.min()
        assert decision[-4:].min() == decision.max()


@pytest.mark.parametrize("kind", [*RULES, TunedSPRT])
@settings(max_examples=12)
@given(bank=banks(3, rising=True), data=st.data())
def test_on_the_precise_route(kind, bank, data):
    choices = data.draw(st.tuples(st.sampled_from(SELECTIONS), st.sampled_from(FORCINGS)))
    design = data.draw(designs(bank, kind, *choices))
    patterns = every_pattern(bank)
    patterns = patterns[np.linspace(0, len(patterns) - 1, 5).astype(int)]
    fast = replay(bank, design, patterns, stop=False)
    found = precise.replay(bank, design, patterns, order=fast.items, digits=10)
    decision = [one.decision for one in found]
    assert (decision[0], decision[-1]) == (min(decision), max(decision))
    assert [(one.decision, one.length, one.forced) for one in found] == list(
        zip(fast.decision, fast.length, fast.forced, strict=True)
    )


@pytest.mark.parametrize("slope", [1, -1])
def test_one_wrong_answer_and_no_others_does_not_pass(slope):
    """Its log ratio, −0.2, is above the midpoint of these bounds."""
    bank = irtproof.bank_from_arrays(a=[slope] * 6, b=[0] * 6, D=1)
    design = Design(rule=SPRT(cut=0, alpha=0.1, beta=0.05), min_items=1, max_items=6)
    pattern = np.array([[int(slope < 0), *[MISSING] * 5]])
    assert replay(bank, design, pattern).decision[0] == 0
    assert precise.replay(bank, design, pattern)[0].decision == 0


@pytest.mark.parametrize("forced", FORCINGS)
@pytest.mark.parametrize("alpha", [0.05, 0.1])
def test_an_estimate_at_the_ranges_end_decides_by_its_side(forced, alpha):
    """One lucky guess leaves θ̂ at −6, where the information and the statistic are about 0."""
    bank = irtproof.bank_from_arrays(a=[2.6] * 5, b=[1.5] * 5, c=[0.3] * 5, D=1.702)
    rule = ConfidenceInterval(cut=1.5, alpha=alpha)
    design = Design(rule=rule, min_items=1, max_items=5, forced=forced)
    pattern = np.array([[0, 0, 1, 0, 0]])
    assert replay(bank, design, pattern).decision[0] == 0
    assert precise.replay(bank, design, pattern)[0].decision == 0
