"""The Appendix's search for the bounds: four steps of 0.5, then eight that halve."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from irtproof.papers.emons2007.design import CERTAINTIES, Condition, Results
from irtproof_numeric import route
from irtproof_numeric.arrays import as_floats
from irtproof_numeric.fixed_length.cuts import score_boundary, sides

_STRIDE, _STRIDES, _HALVINGS = 0.5, 4, 8
PRECISION = _STRIDE / 2**_HALVINGS


class _Reading(NamedTuple):
    """Each bound's tie rule, and which side's probability the lower bound's four strides test."""

    name: str
    lower_ties: str
    upper_ties: str
    first_side: int


_BELOW, _ABOVE = 0, 1
_READINGS = (
    _Reading("as printed", "fail", "pass", _ABOVE),
    _Reading("first inequality turned", "fail", "pass", _BELOW),
    _Reading("turned, and ties split", "split", "split", _BELOW),
)


@dataclass(frozen=True, kw_only=True)
class SearchReading:
    """One reading of the search. The bounds are those of the first condition.

    `greatest_error` is the farthest that any bound ends from the exact one with ties split.
    """

    reading: str
    theta_lower: float
    theta_upper: float
    greatest_error: float


def searches(conditions: list[Condition], results: Results) -> Iterator[SearchReading]:
    exact = [results[condition, CERTAINTIES[0], "split"] for condition in conditions]
    for reading in _READINGS:
        bounds = [_bounds(c, e.cut_score, reading) for c, e in zip(conditions, exact, strict=True)]
        error = max(
            max(abs(lower - interval.theta_lower), abs(upper - interval.theta_upper))
            for (lower, upper), interval in zip(bounds, exact, strict=True)
        )
        lower, upper = bounds[0]
        yield SearchReading(
            reading=reading.name, theta_lower=lower, theta_upper=upper, greatest_error=error
        )


def _bounds(condition: Condition, cut_score: float, reading: _Reading) -> tuple[float, float]:
    bank = condition.bank()

    def falls_short(side: int, ties: str) -> Callable[[float], bool]:
        boundary = as_floats([score_boundary(cut_score, ties)])
        return lambda theta: bool(
            sides(route.score_distribution(bank, [theta]), boundary)[side][0] < CERTAINTIES[0]
        )

    first = falls_short(reading.first_side, reading.lower_ties)
    below, above = falls_short(_BELOW, reading.lower_ties), falls_short(_ABOVE, reading.upper_ties)
    return _walk(condition.cut, -_STRIDE, first, below), _walk(condition.cut, _STRIDE, above, above)


def _walk(
    theta: float, stride: float, first: Callable[[float], bool], then: Callable[[float], bool]
) -> float:
    for _ in range(_STRIDES):
        theta += stride if first(theta) else 0
    for _ in range(_HALVINGS):
        stride /= 2
        theta += stride if then(theta) else -stride
    return theta
