"""Cuts on a fixed test: where each lies on θ, and which summed scores count as above it."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import zip_longest
from typing import TypeAlias

from mpmath import libmp

from irtproof.precise.arithmetic import Arithmetic, Real, bits_to_write, exact, iv, mpfr, to_mpfr
from irtproof.precise.definitions import Curve, Model, models_of
from irtproof.precise.evaluator import Evaluator
from irtproof.precise.integrals import End
from irtproof.precise.roots import Function, bisect_rising
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number

Enclosure: TypeAlias = tuple[End, End]
Enclose: TypeAlias = Callable[[End], Enclosure]

SHARE_OF_A_TIE = {"pass": Fraction(1), "fail": Fraction(0), "split": Fraction(1, 2)}
# A few roundings of a double.
BLUR = Fraction(1, 2**50)


@dataclass(frozen=True)
class Cut:
    """`theta` is None where it follows from the score, and `score` where it is the true score."""

    theta: Fraction | None
    score: Fraction | None
    above: tuple[Fraction, ...]
    """For each summed score, the probability that it is classified above the cut."""


def resolve_cuts(
    bank: Bank, cuts: Sequence[Number], cut_scores: Sequence[Number], ties: str
) -> list[Cut]:
    """Cuts and cut scores must rise, and no item's score may fall with θ."""
    bank.require_test_length()
    return [_resolve(bank, *pair, ties) for pair in zip_longest(cuts, cut_scores)]


def depth(models: Sequence[Model], *numbers: Number) -> int:
    """Two values that agree to this many bits are taken to be equal."""
    return 256 + 4 * (max(model.length for model in models) + bits_to_write(numbers))


def enclosed_probabilities(models: Sequence[Model], theta: End, goal: int) -> list[list[Real]]:
    """Each item's probabilities as intervals; at an infinite θ, their limits."""
    if math.isinf(theta):
        return [_limit(iv(goal + 64), model, theta) for model in models]
    on = _intervals_at(models, theta, goal)
    return [Curve(on, model).probabilities(on.number(theta)) for model in models]


def enclosed_true_score(models: Sequence[Model], theta: End, goal: int) -> Enclosure:
    if not math.isinf(theta) and (score := _rational_true_score(models, theta)) is not None:
        return score, score
    return _true_score(enclosed_probabilities(models, theta, goal))


def ends(interval: Real) -> tuple[Fraction, Fraction]:
    low, high = (Fraction(*map(int, libmp.to_rational(end))) for end in interval._mpi_)
    return low, high


def true_score_function(evaluator: Evaluator) -> Function:
    return lambda theta: evaluator.total(Curve.expected_score, theta)


def bracket(
    f: Function, target: Fraction, evaluator: Evaluator, start: Number = 0
) -> tuple[Fraction, Fraction]:
    """A narrow bracket around the θ at which the rising f meets the target, with room to spare."""
    goal, steepness = evaluator.goal - 32, max(model.steepness for model in evaluator.models)
    with mpfr(evaluator.goal + evaluator.loss(start)):
        level = to_mpfr(target)
        step = to_mpfr(2 / steepness)
        low, high = bisect_rising(lambda x: f(x) - level, to_mpfr(start), step, goal)
    return exact(low) - Fraction(1, 2**goal), exact(high) + Fraction(1, 2**goal)


def short_ratio(low: Fraction, high: Fraction) -> Fraction | None:
    """A ratio of small whole numbers in this narrow bracket, which is hardly there by chance."""
    ratio = low.limit_denominator(max(1, math.isqrt(math.isqrt(int(1 / (high - low))))))
    return ratio if low <= ratio <= high else None


def _resolve(bank: Bank, theta: Number | None, score: Number | None, ties: str) -> Cut:
    models = models_of(bank)
    if score is None:
        assert theta is not None
        boundary = _boundary(bank, theta)
        score = boundary if boundary.denominator == 1 else None
    else:
        boundary = Fraction(score)
    tie = SHARE_OF_A_TIE[ties]
    above = [tie if s == boundary else Fraction(s > boundary) for s in range(bank.max_score + 1)]
    if theta is None:
        goal = depth(models, boundary)
        least = enclosed_true_score(models, -math.inf, goal)[1]
        most = enclosed_true_score(models, math.inf, goal)[0]
        if not least < boundary < most:
            raise InputError(
                f"the cut score {float(boundary):g} is out of reach: true scores lie strictly"
                f" between {float(least):.6g} and {float(most):.6g}; give the cut on θ as well"
            )
    elif above[0] == above[-1]:
        raise InputError(
            f"the cut score {float(boundary):g} is out of reach: every score from 0 to"
            f" {bank.max_score} is on the same side of it"
        )
    exactly = (None if x is None else Fraction(x) for x in (theta, score))
    return Cut(next(exactly), next(exactly), tuple(above))


def _boundary(bank: Bank, theta: Number) -> Fraction:
    """The whole score that the true score at θ ties with, or else the half between its neighbours.

    A float such as 0.1 is not quite the number meant, and must not break a tie that the design
    has. So each is widened by a few roundings, and a whole number in the enclosure is a tie.
    """
    models = models_of(bank)
    sharp = _intervals_at(models, theta, depth(models, theta))

    def blurred(x: Number) -> Real:
        value = sharp.number(x)
        if isinstance(x, float) and Fraction(str(x)) != x:
            return value * (1 + value.ctx.mpf([-1, 1]) * sharp.number(BLUR))
        return value

    on = replace(sharp, number=blurred)
    low, high = _true_score([Curve(on, model).probabilities(blurred(theta)) for model in models])
    whole = round((low + high) / 2)
    if low <= whole <= high and 0 < whole < bank.max_score:
        return Fraction(whole)
    return min(max(0, math.floor(low)), bank.max_score - 1) + Fraction(1, 2)


def _intervals_at(models: Sequence[Model], theta: Number, goal: int) -> Arithmetic:
    bits = goal + max(model.loss(float(theta)) for model in models)
    return iv(bits + -bits % 64)


def _true_score(items: list[list[Real]]) -> tuple[Fraction, Fraction]:
    return ends(sum(k * p for item in items for k, p in enumerate(item)))


def _limit(on: Arithmetic, model: Model, theta: End) -> list[Real]:
    if model.family.slope == 0:
        return Curve(on, model).probabilities(on.number(0))
    return model.family.limit(on, upward=theta > 0)


def _rational_true_score(models: Sequence[Model], theta: Number) -> Fraction | None:
    """The true score exactly, in a design so symmetric that σ(z) + σ(−z) = 1 removes every σ."""
    score = Fraction(0)
    unpaired: dict[Fraction, Fraction] = defaultdict(Fraction)
    for family in (model.family for model in models):
        if not family.ogives:
            return None
        for b, c, d in ([Fraction(x) for x in ogive] for ogive in family.ogives):
            z = family.slope * (Fraction(theta) - b)
            score += (c + d) / 2
            unpaired[abs(z)] += (d - c) * ((z > 0) - (z < 0))
    return None if any(unpaired.values()) else score
