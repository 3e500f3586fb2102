"""The unreliability interval of Emons, Sijtsma & Meijer (2007), with certified digits.

Bisection proposes a bracket for each root, and interval arithmetic confirms the change of sign
across it. Every figure is carried as an enclosure, and is certified when both of its ends print
the same digits.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cache, partial
from typing import Generic, TypeVar

import gmpy2
import mpmath
import numpy as np

from irtproof.precise.arithmetic import (
    Real,
    Reals,
    UnconfirmedError,
    bits_for,
    exact,
    mp,
    mpfr,
    to_mpf,
    to_mpfr,
)
from irtproof.precise.cuts import (
    Cut,
    Enclose,
    Enclosure,
    bracket,
    depth,
    enclosed_probabilities,
    enclosed_true_score,
    ends,
    resolve_cuts,
    short_ratio,
    true_score_function,
)
from irtproof.precise.definitions import Curve, Model, models_of
from irtproof.precise.evaluator import Evaluator
from irtproof.precise.integrals import End, normal_above, shares
from irtproof.precise.polygon import polygon_of
from irtproof.precise.regions import Stretch, reaching
from irtproof.precise.roots import Function
from irtproof.precise.scores import summed
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.numbers import Number, as_probability
from irtproof_numeric.data.population import (
    STANDARD_NORMAL,
    Density,
    Discrete,
    Normal,
    Population,
    refuse_population,
)

T = TypeVar("T")

BOTTOM: Enclosure = (-math.inf, -math.inf)
TOP: Enclosure = (math.inf, math.inf)
ANYWHERE: Enclosure = (-math.inf, math.inf)


@dataclass(frozen=True)
class Interval(Generic[T]):
    """`boundary` is k − 1/2 when the rule is "k or more", and k when a score of k is split."""

    cut: T
    true_score_cut: T
    cut_score: T
    theta_lower: T
    theta_upper: T
    true_score_lower: T
    true_score_upper: T
    consistency_below: T
    consistency_above: T
    boundary: T


@dataclass(frozen=True)
class Intervals:
    """`uncertified` names the figures that lie too near a tie or a rounding point to be proved."""

    intervals: tuple[Interval[Real], ...]
    category_consistency: tuple[Real, ...]
    category_clear: tuple[Real, ...]
    uncertified: tuple[str, ...]


def unreliability_intervals(
    bank: Bank,
    *,
    cuts: Sequence[Number] = (),
    cut_scores: Sequence[Number] = (),
    certainty: Number,
    ties: str = "pass",
    population: Population = STANDARD_NORMAL,
    digits: int = 30,
) -> Intervals:
    """θ_l and θ_u solve P(classified above | θ) = 1 − π and π, and never cross the cut θ_c.

    Consistency is P(θ < θ_l)/P(θ < θ_c) below and P(θ ≥ θ_u)/P(θ ≥ θ_c) above. That of a category
    is the share of its members who are put in it with probability π or more. The share that is
    `clear` of the intervals at its two cuts can be larger. With no members, each is nan.
    """
    pi, goal = Fraction(as_probability("certainty", certainty)), max(64, bits_for(digits) + 16)
    models, resolved = models_of(bank), resolve_cuts(bank, cuts, cut_scores, ties)

    def attempt(goal: int, *, assume_ties: bool = False) -> list[tuple[str, Enclosure]]:
        return _Certifier(models, population, goal, assume_ties).figures(resolved, pi)

    def doubtful(figures: list[tuple[str, Enclosure]]) -> tuple[str, ...]:
        names = (name for name, enclosure in figures if not _prints_alike(enclosure, digits))
        return tuple(dict.fromkeys(names))

    figures = attempt(goal)
    if doubtful(figures):
        goal += depth(models, pi, *cuts, *cut_scores)
        figures = attempt(goal)
    if uncertified := doubtful(figures):
        figures = attempt(goal, assume_ties=True)
    values = [_as_mpf(high, goal) for _, (_, high) in figures]
    size = len(fields(Interval))
    intervals = tuple(Interval(*values[size * k : size * (k + 1)]) for k in range(len(resolved)))
    by_category = tuple(values[size * len(resolved) :])
    return Intervals(intervals, by_category[::2], by_category[1::2], uncertified)


class _Certifier:
    """Enclosures about 2^−goal wide. With `assume_ties`, what cannot be told apart is equal."""

    def __init__(
        self, models: Sequence[Model], population: Population, goal: int, assume_ties: bool
    ) -> None:
        self.models, self.population = models, population
        self.goal, self.assume_ties = goal, assume_ties
        self.evaluator = Evaluator(models, goal + 32)
        self.true_score = partial(enclosed_true_score, models, goal=goal + 32)

    def figures(self, cuts: Sequence[Cut], pi: Fraction) -> list[tuple[str, Enclosure]]:
        intervals = [self._interval(cut, pi) for cut in cuts]
        starts = [(BOTTOM, BOTTOM), *((i.theta_upper, i.cut) for i in intervals)]
        stops = [*((i.theta_lower, i.cut) for i in intervals), (TOP, TOP)]
        named = [figure for interval in intervals for figure in vars(interval).items()]
        for k, ((first, low), (last, high)) in enumerate(zip(starts, stops, strict=True)):
            consistent = clear = self._share([(first, last)], (low, high))
            if 0 < k < len(cuts) and clear[1] > 0 and ANYWHERE not in (low, high):
                weights = _weights(cuts[k - 1]) - _weights(cuts[k])
                parts = reaching(*self._event(weights), pi, (low[0], high[1]), self.evaluator)
                inside = [(_higher(start, low), _lower(stop, high)) for start, stop in parts]
                consistent = self._share(inside, (low, high))
            named += [("category_consistency", consistent), ("category_clear", clear)]
        return named

    def _interval(self, cut: Cut, pi: Fraction) -> Interval[Enclosure]:
        if cut.theta is None:
            assert cut.score is not None
            theta = self._root(true_score_function(self.evaluator), self.true_score, cut.score, 0)
            true_score: Enclosure = (cut.score, cut.score)
        else:
            theta, true_score = (cut.theta, cut.theta), self.true_score(cut.theta)
        above, start = self._event(_weights(cut)), 0 if theta == ANYWHERE else theta[0]
        lower = _lower(self._root(*above, 1 - pi, start), theta)
        upper = _higher(self._root(*above, pi, start), theta)
        boundary = len(cut.above) - sum(cut.above) - Fraction(1, 2)
        return Interval(
            cut=theta,
            true_score_cut=true_score,
            cut_score=true_score if cut.score is None else (cut.score, cut.score),
            theta_lower=lower,
            theta_upper=upper,
            true_score_lower=(self.true_score(lower[0])[0], self.true_score(lower[1])[1]),
            true_score_upper=(self.true_score(upper[0])[0], self.true_score(upper[1])[1]),
            consistency_below=self._share([(BOTTOM, lower)], (BOTTOM, theta)),
            consistency_above=self._share([(upper, TOP)], (theta, TOP)),
            boundary=(boundary, boundary),
        )

    def _event(self, weights: Reals) -> tuple[Function, Enclose]:
        """Σ weight(s) P(S = s | θ), as a value and as an enclosure."""

        def value(theta: Real) -> Real:
            return weights @ summed(self.evaluator.values(Curve.probabilities, theta))

        def enclose(theta: End) -> Enclosure:
            items = enclosed_probabilities(self.models, theta, self.evaluator.goal)
            enclosures = [list(map(ends, item)) for item in items]

            # The sum rises with every P_jk, so each of its ends needs only that end of theirs.
            def end(side: int, rounding: int) -> Fraction:
                with mpfr(self.evaluator.goal + 32, rounding):
                    bounds = [[to_mpfr(max(0, p[side])) for p in item] for item in enclosures]
                    return exact(weights @ summed(bounds))

            return end(0, gmpy2.RoundDown), end(1, gmpy2.RoundUp)

        return value, cache(enclose)

    def _root(self, f: Function, enclose: Enclose, target: Fraction, start: End) -> Enclosure:
        """Where the rising f meets the target, or the infinity on the side where it would."""
        least, most = enclose(-math.inf), enclose(math.inf)
        if least[self.assume_ties] >= target:
            return BOTTOM
        if most[not self.assume_ties] <= target:
            return TOP
        if not least[1] < target < most[0]:
            return ANYWHERE
        low, high = bracket(f, target, self.evaluator, start)
        ratio = short_ratio(low, high)
        if ratio is not None and (self.assume_ties or enclose(ratio) == (target, target)):
            return ratio, ratio
        if enclose(low)[1] < target < enclose(high)[0]:
            return low, high
        if self.assume_ties:
            raise UnconfirmedError(f"no change of sign was confirmed at θ = {float(low):g}")
        return ANYWHERE

    def _share(self, parts: Sequence[Stretch], whole: Stretch) -> Enclosure:
        """The share of the people in `whole` who are in `parts`."""
        with mpfr(self.goal + 64):
            (least, most), (least_whole, most_whole) = self._people(parts), self._people([whole])
            if not most_whole:
                return math.nan, math.nan
            return least / most_whole, most / least_whole if most < least_whole else int(most > 0)

    def _people(self, stretches: Sequence[Stretch]) -> tuple[Real, Real]:
        least = sum(self._mass(start[1], stop[0])[0] for start, stop in stretches)
        return least, sum(self._mass(start[0], stop[1])[1] for start, stop in stretches)

    def _mass(self, low: End, high: End) -> tuple[Real, Real]:
        """P(low ≤ θ < high)."""
        if low >= high:
            return 0, 0
        if isinstance(self.population, Discrete):
            mass = sum(weight for _, weight in shares(self.population, low, high))
            return mass, mass
        if isinstance(self.population, Density):
            polygon = polygon_of(self.population)
            mass = polygon.below(high) - polygon.below(low)
            return mass, mass
        if not isinstance(self.population, Normal):
            refuse_population(self.population)
        mean, sd = Fraction(self.population.mean), Fraction(self.population.sd)
        z = [gmpy2.mpfr(end if math.isinf(end) else (end - mean) / sd) for end in (low, high)]
        near, far = map(normal_above, z if z[0] >= 0 else (-z[1], -z[0]))
        # MPFR rounds each step correctly, 64 bits further down than this.
        slack = near * gmpy2.exp2(-self.goal)
        return max(0, near - far - slack), near - far + slack


def _weights(cut: Cut) -> Reals:
    return np.array([gmpy2.mpfr(float(weight), 2) for weight in cut.above])


def _lower(x: Enclosure, y: Enclosure) -> Enclosure:
    return min(x[0], y[0]), min(x[1], y[1])


def _higher(x: Enclosure, y: Enclosure) -> Enclosure:
    return max(x[0], y[0]), max(x[1], y[1])


def _as_mpf(x: End, bits: int) -> Real:
    return to_mpf(mp(bits + 64).number(x) if isinstance(x, Fraction) else x)


def _prints_alike(enclosure: Enclosure, digits: int) -> bool:
    low, high = (mpmath.nstr(_as_mpf(end, bits_for(digits)), digits) for end in enclosure)
    return bool(low == high)
