"""The effective cut, and the unreliability interval of Emons, Sijtsma & Meijer (2007).

Bisection proposes a bracket for each root, and interval arithmetic confirms the change of sign
across it. Every figure is carried as an enclosure, and is certified when both of its ends print
the same digits.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cache, partial
from typing import Generic, TypeAlias, TypeVar

import gmpy2
import mpmath

from irtproof.precise.arithmetic import (
    Real,
    Reals,
    UnconfirmedError,
    bits_for,
    exact,
    mp,
    mpf_array,
    mpfr,
    to_mpf,
    to_mpfr,
)
from irtproof.precise.characteristic import ResponseCharacteristic, SummedScore
from irtproof.precise.cuts import (
    Cut,
    Enclose,
    Enclosure,
    bracket,
    depth,
    enclosed_true_score,
    ends,
    short_ratio,
    true_score_function,
)
from irtproof.precise.definitions import Curve
from irtproof.precise.integrals import End
from irtproof.precise.likelihood import grid
from irtproof.precise.populations import Distribution, distribution_of
from irtproof.precise.regions import Stretch, reaching
from irtproof.precise.roots import Function
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.numbers import Number, as_probability
from irtproof_numeric.data.population import STANDARD_NORMAL, Population

T = TypeVar("T")
Figures: TypeAlias = list[tuple[str, Enclosure]]

BOTTOM: Enclosure = (-math.inf, -math.inf)
TOP: Enclosure = (math.inf, math.inf)
ANYWHERE: Enclosure = (-math.inf, math.inf)
UNDEFINED: Enclosure = (math.nan, math.nan)
_FROM_ROOTS = (
    *("theta_lower", "theta_upper", "true_score_lower", "true_score_upper"),
    *("consistency_below", "consistency_above", "category_consistency", "category_clear"),
)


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
    """`uncertified` names the figures that are converged, not proved. They lie too near a tie or a
    rounding point, or rest on a user's model, whose rise and limits are seen only numerically.
    """

    intervals: tuple[Interval[Real], ...]
    category_consistency: tuple[Real, ...]
    category_clear: tuple[Real, ...]
    uncertified: tuple[str, ...]


@dataclass(frozen=True)
class Standards:
    """For each cut, the θ at which P(classified above) is ½, 1 − π and π.

    The last two never cross the cut. Each is infinite where P never gets that far, and nan where
    it was seen to get there more than once. Unless `certified`, the values are converged: either a
    tie was assumed, or P is not known to rise and only a grid shows that there is no other root.
    """

    effective_cut: Reals
    theta_lower: Reals
    theta_upper: Reals
    certified: bool


def standards(test: ResponseCharacteristic, certainty: Number, digits: int) -> Standards:
    pi = Fraction(as_probability("certainty", certainty))

    def figures(solver: _Solver) -> Figures:
        named = []
        for k, cut in enumerate(test.cuts):
            theta = solver.theta_cut(cut)
            lower, upper = solver.bounds(k, theta, pi)
            middle = solver.crossing(k, theta, Fraction(1, 2))
            named += [("effective_cut", middle), ("theta_lower", lower), ("theta_upper", upper)]
        return named

    given = [x for cut in test.cuts for x in (cut.theta, cut.score) if x is not None]
    values, uncertified = _certify(test, figures, [pi, *given], digits)
    effective, lower, upper = mpf_array(values, -1, 3).T
    return Standards(effective, lower, upper, test.may_fall_on is None and not uncertified)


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
    pi, people = Fraction(as_probability("certainty", certainty)), distribution_of(population)
    test = SummedScore(bank, cuts, cut_scores, ties)
    values, uncertified = _certify(
        test,
        lambda solver: _Consistency(solver, people, pi).figures(),
        [pi, *cuts, *cut_scores],
        digits,
    )
    if test.may_fall_on is not None:
        searched = _FROM_ROOTS if cuts else ("cut", *_FROM_ROOTS)
        uncertified = tuple(dict.fromkeys([*uncertified, *searched]))
    size, count = len(fields(Interval)), len(test.cuts)
    intervals = tuple(Interval(*values[size * k : size * (k + 1)]) for k in range(count))
    by_category = tuple(values[size * count :])
    return Intervals(intervals, by_category[::2], by_category[1::2], uncertified)


def _certify(
    test: ResponseCharacteristic,
    figures_of: Callable[["_Solver"], Figures],
    inputs: Sequence[Number],
    digits: int,
) -> tuple[list[Real], tuple[str, ...]]:
    """The figures' values, and the names of those that were not certified.

    An enclosure 16 bits narrower than the digits need seldom holds a rounding point. If one does,
    go to the `depth` at which two values count as equal. What is still in doubt there is a tie.
    """

    def doubtful(figures: Figures) -> tuple[str, ...]:
        names = (name for name, enclosure in figures if not _prints_alike(enclosure, digits))
        return tuple(dict.fromkeys(names))

    goal = max(64, bits_for(digits) + 16)
    figures = figures_of(_Solver(test, goal))
    if doubtful(figures):
        goal += depth(test.models, *inputs)
        figures = figures_of(_Solver(test, goal))
    if uncertified := doubtful(figures):
        figures = figures_of(_Solver(test, goal, assume_ties=True))
    return [_as_mpf(high, goal) for _, (_, high) in figures], uncertified


class _Solver:
    """Roots in enclosures about 2^−goal wide. With `assume_ties`, what seems equal is equal.

    Functions are enclosed to 2^−(goal + 32). One that rises faster than 2^−32 therefore moves by
    more than its own error across such an enclosure, and the change of sign can be seen.
    """

    def __init__(
        self, test: ResponseCharacteristic, goal: int, *, assume_ties: bool = False
    ) -> None:
        self.test, self.goal, self.assume_ties = test, goal, assume_ties
        self.evaluator = test.evaluators(goal + 32)
        self.true_score = partial(enclosed_true_score, test.models, goal=goal + 32)
        self.event = cache(self._event)

    def theta_cut(self, cut: Cut) -> Enclosure:
        if cut.theta is not None:
            return cut.theta, cut.theta
        assert cut.score is not None
        return self._root(true_score_function(self.evaluator), self.true_score, cut.score, 0)

    def bounds(self, k: int, cut: Enclosure, pi: Fraction) -> tuple[Enclosure, Enclosure]:
        """θ_l and θ_u of cut k, which lies in the enclosure `cut`."""
        lower, upper = self.crossing(k, cut, 1 - pi), self.crossing(k, cut, pi)
        return (
            lower if lower is UNDEFINED else _lower(lower, cut),
            upper if upper is UNDEFINED else _higher(upper, cut),
        )

    def crossing(self, k: int, cut: Enclosure, target: Fraction) -> Enclosure:
        """Where P(classified above cut k | θ) meets the target, if it does so only once."""
        above, enclose = self.event(k + 1, None)
        root = self._root(above, enclose, target, 0 if cut == ANYWHERE else cut[0])
        if self.test.may_fall_on is not None:
            with mpfr(self.goal + 64):
                level, slack = to_mpfr(target), gmpy2.exp2(-self.goal)
                for theta in grid(self.test.models, self.test.may_fall_on):
                    side = (exact(theta) > root[1]) - (exact(theta) < root[0])
                    if side * (above(theta) - level) < -slack:
                        return UNDEFINED
        return root

    def _event(self, start: int, stop: int | None) -> tuple[Function, Enclose]:
        """P(start ≤ category < stop | θ), as a value and as an enclosure."""
        test, goal = self.test, self.evaluator.goal

        def value(theta: Real) -> Real:
            return sum(test.chances(self.evaluator.values(Curve.probabilities, theta))[start:stop])

        def enclose(theta: End) -> Enclosure:
            enclosures = [list(map(ends, item)) for item in test.enclosed_items(theta, goal)]

            # The sum rises with every P_jk, so each of its ends needs only that end of theirs.
            def end(side: int, rounding: int) -> Fraction:
                with mpfr(goal + 32, rounding):
                    bounds = [[to_mpfr(max(0, p[side])) for p in item] for item in enclosures]
                    return exact(sum(test.chances(bounds)[start:stop]))

            return end(0, gmpy2.RoundDown), end(1, gmpy2.RoundUp)

        return value, cache(enclose)

    def _root(self, f: Function, enclose: Enclose, target: Fraction, start: End) -> Enclosure:
        """Where the rising f meets the target, or the infinity on the side where it would."""
        least, most = enclose(-math.inf), enclose(math.inf)
        # A limit that may equal the target counts as beyond it only when ties are assumed.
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


class _Consistency:
    """A fixed form's intervals on both scales, and the shares of a population outside them."""

    def __init__(self, solver: _Solver, population: Distribution, pi: Fraction) -> None:
        self.solver, self.population, self.pi = solver, population, pi

    def figures(self) -> Figures:
        solver = self.solver
        intervals = [self._interval(k, cut) for k, cut in enumerate(solver.test.cuts)]
        starts = [(BOTTOM, BOTTOM), *((i.theta_upper, i.cut) for i in intervals)]
        stops = [*((i.theta_lower, i.cut) for i in intervals), (TOP, TOP)]
        named = [figure for interval in intervals for figure in vars(interval).items()]
        for k, ((first, low), (last, high)) in enumerate(zip(starts, stops, strict=True)):
            consistent = clear = self._share([(first, last)], (low, high))
            # A middle category loses people on both sides at once, so it needs its own P.
            if 0 < k < len(intervals) and clear[1] > 0 and ANYWHERE not in (low, high):
                span = low[0], high[1]
                parts = reaching(*solver.event(k, k + 1), self.pi, span, solver.evaluator)
                inside = [(_higher(start, low), _lower(stop, high)) for start, stop in parts]
                consistent = self._share(inside, (low, high))
            named += [("category_consistency", consistent), ("category_clear", clear)]
        return named

    def _interval(self, k: int, cut: Cut) -> Interval[Enclosure]:
        theta, true_score = self.solver.theta_cut(cut), self.solver.true_score
        lower, upper = self.solver.bounds(k, theta, self.pi)
        if lower is UNDEFINED or upper is UNDEFINED:
            raise UnconfirmedError(
                "the chance of a score above the cut does not rise with θ, so there is no interval"
            )
        given = None if cut.score is None else (cut.score, cut.score)
        true_score_cut = given if given and cut.theta is None else true_score(theta[0])
        boundary = len(cut.above) - sum(cut.above) - Fraction(1, 2)
        return Interval(
            cut=theta,
            true_score_cut=true_score_cut,
            cut_score=given or true_score_cut,
            theta_lower=lower,
            theta_upper=upper,
            true_score_lower=(true_score(lower[0])[0], true_score(lower[1])[1]),
            true_score_upper=(true_score(upper[0])[0], true_score(upper[1])[1]),
            consistency_below=self._share([(BOTTOM, lower)], (BOTTOM, theta)),
            consistency_above=self._share([(upper, TOP)], (theta, TOP)),
            boundary=(boundary, boundary),
        )

    def _share(self, parts: Sequence[Stretch], whole: Stretch) -> Enclosure:
        """The share of the people in `whole` who are in `parts`."""
        with mpfr(self.solver.goal + 64):
            (least, most), (least_whole, most_whole) = self._people(parts), self._people([whole])
            if not most_whole:
                return UNDEFINED
            return least / most_whole, most / least_whole if most < least_whole else int(most > 0)

    def _people(self, stretches: Sequence[Stretch]) -> tuple[Real, Real]:
        least = sum(self._mass(start[1], stop[0])[0] for start, stop in stretches)
        return least, sum(self._mass(start[0], stop[1])[1] for start, stop in stretches)

    def _mass(self, low: End, high: End) -> tuple[Real, Real]:
        return self.population.mass(low, high, self.solver.goal) if low < high else (0, 0)


def _lower(x: Enclosure, y: Enclosure) -> Enclosure:
    return min(x[0], y[0]), min(x[1], y[1])


def _higher(x: Enclosure, y: Enclosure) -> Enclosure:
    return max(x[0], y[0]), max(x[1], y[1])


def _as_mpf(x: End, bits: int) -> Real:
    return to_mpf(mp(bits + 64).number(x) if isinstance(x, Fraction) else x)


def _prints_alike(enclosure: Enclosure, digits: int) -> bool:
    low, high = (mpmath.nstr(_as_mpf(end, bits_for(digits)), digits) for end in enclosure)
    return bool(low == high)
