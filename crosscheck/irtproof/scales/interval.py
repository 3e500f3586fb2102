"""Whom a fixed-length scale classifies with a given certainty."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Unpack

from irtproof.calibration.keywords import ModelKeywords
from irtproof.calibration.ranges import (
    calibration_fields,
)
from irtproof.defaults import CERTAINTY
from irtproof.levels import LevelsLike
from irtproof.reporting_scale import ScaleLike
from irtproof.routes import Route, RouteName
from irtproof.scales.calibration import interval_ranges
from irtproof.scales.fixed_test import (
    FixedTest,
    Several,
    Ties,
    checked_test,
    rule_words,
    two_routes,
)
from irtproof.scales.interval_result import (
    LABELS,
    Category,
    CutInterval,
    UnreliabilityInterval,
    one_or_several,
)
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.numbers import Number, as_numbers, as_probability
from irtproof_numeric.data.population import STANDARD_NORMAL, Population
from irtproof_numeric.fixed_length import interval as fast
from irtproof_numeric.fixed_length.cuts import true_categories
from irtproof_numeric.populations.groups import Group
from irtproof_numeric.progress import step

_MOST_CERTAINTIES = 100
_ON_SCORE_SCALE = ("cut_score", "true_score_cut", "true_score_lower", "true_score_upper")


class _AtCertainty(NamedTuple):
    """A route's interval and score boundary at each cut, and two shares of each true category."""

    intervals: Sequence[Any]
    boundaries: Sequence[float]
    outside_intervals: Sequence[Any]
    consistency: Sequence[Any]
    uncertified: Sequence[str] = ()


def _at_certainty(test: FixedTest, certainty: Number, route: Route) -> _AtCertainty:
    bank, cuts, population = test.bank, test.cuts, test.population
    if not route.digits:
        taken = test.attempts, test.departures.truth
        intervals = fast.intervals(bank, cuts, [certainty] * len(cuts), population, *taken)
        shares = fast.category_shares(bank, cuts, intervals, certainty, population, *taken)
        return _AtCertainty(intervals, [cut.boundary for cut in cuts], *shares)
    from irtproof.precise.interval import unreliability_intervals

    options = test.precise_options(route)
    exact = unreliability_intervals(bank, certainty=certainty, population=population, **options)
    boundaries = [interval.boundary for interval in exact.intervals]
    shares_by_category = exact.category_clear, exact.category_consistency
    return _AtCertainty(exact.intervals, boundaries, *shares_by_category, exact.uncertified)


def _cut_interval(
    interval: Any, boundary: float, certainty: Number, least_score: int, route: Route
) -> CutInterval:
    """A route's interval on the form's own scale, whose scores start at `least_score`."""
    values = {
        name: route.shown(
            interval.cut if name == "theta_cut" else getattr(interval, name),
            offset=least_score if name in _ON_SCORE_SCALE else 0,
        )
        for name in LABELS
    }
    return CutInterval(certainty=certainty, rule=rule_words(boundary + least_score), **values)


def unreliability_interval(
    bank: Bank,
    *,
    cut: Several | None = None,
    cut_score: Several | None = None,
    certainty: Several = CERTAINTY,
    ties: Ties = "pass",
    lowest_score: int = 0,
    population: Population = STANDARD_NORMAL,
    scale: ScaleLike = None,
    levels: LevelsLike = None,
    attempts: int = 1,
    route: RouteName | None = None,
    digits: int | None = None,
    **departures: Unpack[ModelKeywords],
) -> UnreliabilityInterval:
    """The θ around each cut at which the summed score is right less often than `certainty`.

    With p(θ) = P(classified above | θ) and certainty π, θ_l solves p = 1 − π and θ_u solves p = π.
    Consistency is P(θ < θ_l)/P(θ < θ_c) below the cut and P(θ ≥ θ_u)/P(θ ≥ θ_c) above it (Emons,
    Sijtsma & Meijer 2007, Equations 9 to 11). A bound never crosses θ_c, and may be infinite.

    `cut` is θ_c and `cut_score` the observed cut. Either alone gives the other, as the true score
    at θ_c. A score equal to the cut score is above it ("pass"), below it ("fail"), or half each
    way ("split"). With `digits`, interval arithmetic certifies the result; with a model
    defined in SymPy it is converged.

    With `scale=(A, B)`, `cut` and a normal or SciPy population are on the scale A + B θ, and so is
    what the result prints. Fields that say `theta` hold θ. `levels` names the categories, lowest
    first. Of several independent `attempts`, the best counts. Under `departures` the cuts and
    true scores are the bank's, and people answer as those say.
    """
    chosen = two_routes(route, digits)
    certainties = [
        as_probability("the certainty", p) for p in as_numbers("the certainty", certainty)
    ]
    limits.require_count("the number of certainties", len(certainties), most=_MOST_CERTAINTIES)
    test = checked_test(
        bank,
        cut,
        cut_score,
        ties,
        lowest_score,
        population,
        scale,
        levels=levels,
        attempts=attempts,
        departures=departures,
    )
    sizes = [Group(test.population, *ends).size for ends in true_categories(test.cuts)]
    intervals: list[CutInterval] = []
    categories: list[Category] = []
    uncertified: list[str] = []
    with step("Finding the interval", len(certainties)) as advance:
        for p in certainties:
            level = _at_certainty(test, p, chosen)
            intervals += [
                _cut_interval(interval, boundary, p, test.scores.start, chosen)
                for interval, boundary in zip(level.intervals, level.boundaries, strict=True)
            ]
            categories += [
                Category(
                    certainty=p,
                    category=k,
                    size=size,
                    consistency=chosen.shown(level.consistency[k]),
                    outside_intervals=chosen.shown(level.outside_intervals[k]),
                )
                for k, size in enumerate(sizes)
            ]
            uncertified += level.uncertified
            advance(1)
    return UnreliabilityInterval(
        **{name: one_or_several(intervals, name) for name in ["certainty", *LABELS]},
        levels=test.levels,
        intervals=tuple(intervals),
        categories=tuple(categories),
        certified=not uncertified if chosen.digits else None,
        uncertified=tuple(dict.fromkeys(uncertified)),
        **calibration_fields(interval_ranges(test, certainties), test.costs()),
        _test=test,
        conventions=test.conventions | chosen.conventions,
        bank=bank,
    )
