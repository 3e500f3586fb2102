"""Fixed forms and sequential tests get their figures from the same code."""

from decimal import Decimal
from itertools import product

import gmpy2
import mpmath
import numpy as np
import pytest
from hypothesis import given, settings

import irtproof
from irtproof import GLR, SPRT, Bank, Design, Discrete, InputError, LogisticItem, Normal, TunedSPRT
from irtproof.precise import route
from irtproof.precise.accuracy import accuracy
from irtproof.precise.characteristic import (
    Conditional,
    ResponseCharacteristic,
    SummedScore,
    cuts_on_theta,
)
from irtproof.precise.interval import standards, unreliability_intervals
from irtproof.precise.sequential import classification, operating_characteristic, replay
from support import REFERENCE, banks, decimals, reference

DESIGNS = reference("designs.json")
SHORT = irtproof.read_bank(REFERENCE / "bank_short.csv")
SHARES = "accuracy", "consistency", "kappa", "pass_rate", "sensitivity", "specificity"
THETAS = "effective_cut", "theta_lower", "theta_upper"


def floats(result, names):
    return [float(np.ravel(getattr(result, name))[0]) for name in names]


def identical(count, **given):
    return Bank(
        [LogisticItem(id=str(j), **{"D": 1, "a": 1, "b": 0, **given}) for j in range(count)]
    )


def in_order(rule, length, least=1):
    return Design(rule=rule, min_items=least, max_items=length, selection="order")


BOUND = [3 * (1 - n / 12) for n in range(1, 13)]
RULES = {
    "sprt": SPRT(cut="-0.5", delta="0.4", alpha="0.1", beta="0.1"),
    "triangle": TunedSPRT(cut="-0.5", delta="0.4", lower=[-x for x in BOUND], upper=BOUND),
}


@pytest.mark.parametrize("name", RULES)
def test_reference_sequential_designs(name):
    figures = classification(SHORT, in_order(RULES[name], 12), Normal(), "0.9", digits=11)
    names = (*SHARES, *THETAS, "mean_length")
    assert floats(figures, names) == pytest.approx([DESIGNS[name][x] for x in names], abs=1e-9)
    assert not figures.certified


def test_reference_summed_score():
    """Curtailing a summed score changes no decision."""
    bank, case = irtproof.read_bank(REFERENCE / "scale_mixed.csv"), DESIGNS["curtailed"]
    figures = accuracy(bank, cut_scores=[6], digits=11)
    roots = standards(SummedScore(bank, (), [6], "pass"), "0.9", 11)
    expected = [case[name] for name in (*SHARES, *THETAS)]
    assert floats(figures, SHARES) + floats(roots, THETAS) == pytest.approx(expected, abs=1e-9)
    assert float(figures.mean_length) == pytest.approx(len(bank), abs=1e-10)
    assert roots.certified


def test_a_rasch_sprt_that_never_stops_early_is_a_fixed_form(assert_digits):
    bank, people, certainty = identical(5), Normal(1, 2), Decimal("0.8")
    figures = classification(bank, in_order(SPRT(cut=0), 5, 5), people, certainty, digits=20)
    fixed = accuracy(bank, cuts=[0], population=people, digits=20)
    (interval,) = unreliability_intervals(bank, cuts=[0], certainty=certainty).intervals
    for name in (*SHARES, "confusion", "mean_length"):
        assert_digits(getattr(figures, name), np.ravel(getattr(fixed, name)), 19)
    for name in THETAS[1:]:
        assert_digits(getattr(figures, name), [getattr(interval, name)], 19)
    assert figures.effective_cut[0] == 0


def test_two_cuts_against_every_pattern_replayed():
    bank = SHORT.take(range(5))
    design = in_order(GLR(cut=[-1, 0.5], delta=0.2, alpha=0.3, beta=0.3), 5)
    nodes, weights, true = [-2, -1, 0, 0.5, 2], np.array([1, 2, 4, 2, 1]) / 10, [0, 1, 1, 2, 2]
    patterns = np.array(list(product([0, 1], repeat=5)))
    outcomes = replay(bank, design, patterns, digits=6)
    chances = route.probabilities(bank, nodes).astype(float)[:, range(5), patterns].prod(axis=2)
    p = chances @ np.eye(3)[[outcome.decision for outcome in outcomes]]
    confusion = np.eye(3)[true].T * weights @ p
    figures = classification(bank, design, Discrete(nodes, weights), 0.9)
    assert figures.confusion.astype(float) == pytest.approx(confusion, abs=1e-14)
    assert float(figures.consistency) == pytest.approx(weights @ (p * p).sum(axis=1))
    assert float(figures.mean_length) == pytest.approx(
        weights @ chances @ [outcome.length for outcome in outcomes]
    )
    for k in 1, 2:
        assert float(figures.pass_rate[k - 1]) == pytest.approx(confusion[:, k:].sum())
        above, below = confusion[k:], confusion[:k]
        assert float(figures.sensitivity[k - 1]) == pytest.approx(above[:, k:].sum() / above.sum())
        assert float(figures.specificity[k - 1]) == pytest.approx(below[:, :k].sum() / below.sum())


@settings(max_examples=12)
@given(banks(3), decimals(-1, 1))
def test_each_root_has_its_probability_whichever_way_the_items_slope(bank, cut):
    design = in_order(SPRT(cut=cut, delta=0.5, alpha=0.2, beta=0.2), len(bank))
    figures = classification(bank, design, Discrete([-1, 1], [1, 1]), "0.9", digits=14)
    for theta, target in zip(floats(figures, THETAS), (0.5, 0.1, 0.9), strict=True):
        if not np.isnan(theta):
            at = [np.clip(theta, -500, 500)]
            excess = operating_characteristic(bank, design, at, digits=14).decisions[0, 1] - target
            if np.isinf(theta):
                assert excess * np.sign(theta) <= 1e-12
            else:
                assert abs(excess) < 1e-12 or (theta == cut and excess * (target - 0.5) > 0)


def test_falling_items_mirror_rising_ones():
    design, people = in_order(SPRT(cut=0, delta=0.5), 3), Discrete([0], [1])
    rising, falling = (
        floats(classification(identical(3, a=a, c=c, d=d), design, people, "0.9"), THETAS)
        for a, c, d in ((1, "0.3", 1), (-1, 0, "0.7"))
    )
    assert falling == pytest.approx(rising, abs=1e-14)
    assert rising[1] == -np.inf < rising[0] < rising[2] < np.inf


def test_a_target_that_is_met_more_than_once_has_no_root():
    class OddScorePasses(ResponseCharacteristic):
        may_fall_on = -6, 6

        def given(self, items):
            odd, even = gmpy2.mpfr(0), 1
            for wrong, right in items:
                odd, even = odd * wrong + even * right, even * wrong + odd * right
            return Conditional([even, odd], len(items))

    # P(pass) rises from 0 to about 0.8, falls to about 0.2, and rises to 1.
    bank = Bank([LogisticItem(id=str(b), D=1, a=2, b=b) for b in (-2, 0, 2)])
    roots = standards(OddScorePasses(bank, cuts_on_theta([0])), "0.9", 10)
    assert mpmath.isnan(roots.effective_cut[0])
    assert float(roots.theta_lower[0]) == pytest.approx(-float(roots.theta_upper[0]))


@pytest.mark.parametrize(
    "use",
    [
        lambda people: accuracy(identical(2), cuts=[0], population=people),
        lambda people: unreliability_intervals(
            identical(2), cuts=[0], certainty=0.9, population=people
        ),
        lambda people: classification(identical(2), in_order(SPRT(cut=0), 2), people, 0.9),
        lambda people: route.estimate(identical(2), [[0, 1]], method="map", prior=people),
        lambda people: route.summed_score_eap(identical(2), prior=people),
    ],
)
def test_a_population_of_an_unknown_type_is_refused(use):
    class Skewed(Normal):
        pass

    with pytest.raises(InputError, match="the population must be"):
        use(Skewed())
