"""Closed forms against the precise route, SciPy and 30-digit references."""

from decimal import Decimal
from fractions import Fraction
from math import comb

import mpmath
import pytest
import scipy.stats
import sympy

from irtproof import GLR, SPRT, Bank, Design, GradedItem, InputError, LogisticItem
from irtproof.precise import route as precise
from irtproof.precise.interval import unreliability_intervals
from irtproof.precise.sequential import operating_characteristic
from irtproof_derivations import exact, models, sprt
from irtproof_derivations.printing.programs import parse
from irtproof_derivations.proof.prover import Prover
from irtproof_derivations.proof.steps import Let
from irtproof_derivations.topics import TOPICS
from support import reference

EASINESS = [Fraction(1, 3), Fraction(1, 2), 1, Fraction(5, 4), 2, 7]
CERTAINTY = Fraction(9, 10)


def rasch_probabilities(easiness, odds):
    weights = [Fraction(epsilon) * Fraction(odds) for epsilon in easiness]
    return [[1 / (1 + weight), weight / (1 + weight)] for weight in weights]


def agree(value, truth, digits):
    with mpmath.workdps(digits + 20):
        return abs(mpmath.mpf(value) - truth) <= abs(truth) * mpmath.mpf(10) ** -digits


def rasch_bank(easiness):
    difficulties = (Decimal(str(-sympy.log(e).evalf(70))) for e in map(sympy.S, easiness))
    return Bank([LogisticItem(id=str(j), D=1, a=1, b=b) for j, b in enumerate(difficulties)])


def copies(count, **parameters):
    return Bank([LogisticItem(id=str(j), **parameters) for j in range(count)])


def bisected(bank, cut_score, ties):
    options = {"cut_scores": [cut_score], "certainty": CERTAINTY, "ties": ties, "digits": 45}
    (interval,) = unreliability_intervals(bank, **options).intervals
    return interval.theta_lower, interval.theta_upper


def test_rational_score_distribution():
    pmf = exact.score_distribution(rasch_probabilities(EASINESS, 1))
    truths = precise.score_distribution(rasch_bank(EASINESS), [0], digits=45)[0]
    assert sum(pmf) == 1
    for p, truth in zip(pmf, truths, strict=True):
        assert agree(exact.to_digits(exact.rational(p), 45), truth, 40)


def test_a_hundred_items_and_no_more():
    coin = [Fraction(1, 2)] * 2
    binomial = [Fraction(comb(100, r), 2**100) for r in range(101)]
    assert exact.score_distribution([coin] * 100) == binomial
    with pytest.raises(InputError, match="from 1 to 100"):
        exact.score_distribution([coin] * 101)


@pytest.mark.parametrize("ties", ["pass", "fail", "split"])
def test_the_polynomial_root_is_the_bisected_bound(ties):
    truths = bisected(rasch_bank(EASINESS), 3, ties)
    for level, truth in zip((1 - CERTAINTY, CERTAINTY), truths, strict=True):
        assert agree(exact.rasch_bound(EASINESS, 3, level, ties=ties, digits=40), truth, 40)


def test_a_rational_root_is_found_exactly():
    assert exact.rasch_bound([1, 1, 1], 2, Fraction(1, 2)) == 0


@pytest.mark.parametrize(("ties", "c"), [("pass", 0), ("split", 0), ("fail", Decimal("0.2"))])
def test_the_beta_quantile_is_the_bisected_bound(ties, c):
    bank = copies(8, D=Decimal("1.702"), a=Decimal("1.5"), b=Decimal("0.3"), c=c)
    for level, truth in zip((1 - CERTAINTY, CERTAINTY), bisected(bank, 5, ties), strict=True):
        bound = exact.identical_items_bound(bank.items[0], 8, 5, level, ties=ties, digits=40)
        assert agree(bound, truth, 40)


def test_the_quantile_is_scipys():
    item = LogisticItem(id="i", D=1, a=1, b=0)
    bound = float(exact.identical_items_bound(item, 100, 37, CERTAINTY))
    assert scipy.special.expit(bound) == pytest.approx(scipy.stats.beta.ppf(0.9, 37, 64), rel=1e-13)


def test_unreachable_levels():
    guessing = LogisticItem(id="i", D=1, a=1, b=0, c=0.4)
    assert exact.identical_items_bound(guessing, 4, 2, 1 - CERTAINTY) == -mpmath.inf
    with pytest.raises(InputError, match="never reaches"):
        exact.rasch_bound(EASINESS, 7, CERTAINTY)


def test_walds_bounds():
    assert sprt.wald_bounds(Decimal("0.1"), Decimal("0.2")) == (
        sympy.log(sympy.Rational(2, 9)),
        sympy.log(8),
    )


MIXED = Bank(
    [
        LogisticItem(id="3PL", D=1.702, a=1.4, b=0.2, c=0.2),
        GradedItem(id="graded", D=1, a=2, b=[-0.5, 0.6]),
        *copies(3, D=1.702, a=0.9, b=-0.3, d=0.95),
    ]
)


@pytest.mark.parametrize(
    ("bank", "alpha", "options"),
    [
        (MIXED, "0.1", {"min_items": 2}),
        (MIXED, "0.05", {"min_items": 1, "forced": "sign"}),
        (copies(6, D=1, a=1, b=0), "0.2", {"min_items": 1}),  # ends in exact ties
    ],
)
def test_the_closed_form_is_the_sum_over_paths(bank, alpha, options):
    rule = SPRT(cut=0, delta="0.6", alpha=alpha, beta="0.2")
    design = Design(rule=rule, max_items=len(bank), selection="order", **options)
    truth = operating_characteristic(bank, design, [Decimal("-0.4")], digits=35)
    p_pass, mean_length = sprt.truncated_sprt(bank, design).at(Decimal("-0.4"))
    assert agree(p_pass, truth.decisions[0, 1], 30)
    assert agree(mean_length, truth.mean_length[0], 30)


@pytest.mark.parametrize(
    ("rule", "items", "message"), [(GLR(cut=0), 3, "is for an SPRT"), (SPRT(cut=0), 11, "1,024")]
)
def test_other_tests_are_refused(rule, items, message):
    design = Design(rule=rule, min_items=1, max_items=items, selection="order")
    with pytest.raises(InputError, match=message):
        sprt.truncated_sprt(copies(items, D=1, a=1, b=0), design)


def meaning(topic, formula):
    derivation = TOPICS[topic].build()
    prover = Prover(derivation, {})
    for line in derivation.lines:
        if isinstance(line, Let):
            prover.take(line)
    return prover.scope.value(parse(formula))


@pytest.mark.parametrize("case", reference("hard_cases.json")["theta_max"])
def test_the_derived_peaks_of_information(case):
    item = {models.symbol(name): exact.rational(case["item"][name]) for name in "Dabcd"}
    truth = sympy.Rational(case["theta_max"])
    if case["item"]["d"] == 1:
        peak = meaning("3pl-peak", "theta_max").xreplace(item)
        assert abs(peak.evalf(40) - truth) <= abs(truth) * 1e-29
    else:
        slope = meaning("4pl-information", "diff(I, theta) / s").xreplace(item)
        before, after = (
            slope.subs(models.theta, truth + sympy.Rational(n, 10**28)) for n in (-1, 1)
        )
        assert before.evalf(10, maxn=200) > 0 > after.evalf(10, maxn=200)
