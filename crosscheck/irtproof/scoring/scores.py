"""The summed score at given values of θ."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from irtproof.quantities import Values
from irtproof.report.blocks import Axes, Block, Figure, Table
from irtproof.report.digits import significant
from irtproof.report.result import Result, result
from irtproof.reporting_scale import ReportingScale, ScaleLike, as_scale
from irtproof.routes import Route, RouteName
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.numbers import Number, as_numbers, show
from irtproof_numeric.progress import step

_QUANTITIES = (
    "score_distribution",
    "score_tails",
    "expected_score",
    "total_information",
    "standard_error",
)


@result
class Scores(Result):
    """`pmf`, `at_most` and `at_least` are [theta, score], for the scores in `score`."""

    theta: tuple[Number, ...]
    score: tuple[int, ...]
    pmf: Values
    at_most: Values
    at_least: Values
    expected_score: Values
    information: Values
    standard_error: Values
    _scale: ReportingScale

    _witness = "scoring:scores"
    _about = (
        "The summed scores that a person gets over many administrations, at each given level of"
        " what the test measures."
    )

    @property
    def title(self) -> str:
        return f"Summed score, {self.score[0]} to {self.score[-1]}"

    def blocks(self) -> Iterator[Block]:
        scale, points = self._scale, self._points
        header = [scale.name, "expected score", "information", "standard error"]
        errors = self.standard_error
        if not scale.is_theta:
            header[2], errors = "information about θ", float(scale.unit) * errors.astype(float)
        summary = zip(points, self.expected_score, self.information, errors, strict=True)
        yield Table(
            header,
            [[at, *map(significant, row)] for at, *row in summary],
            align="r",
            name="expected-scores",
        )
        yield Figure(
            f"The distribution of the summed score at each {scale.name}.",
            self._draw,
            name="score-distribution",
        )
        for t, point in enumerate(points):
            rows = zip(self.score, self.pmf[t], self.at_most[t], self.at_least[t], strict=True)
            yield Table(
                ["score s", "P(score = s)", "P(score ≤ s)", "P(score ≥ s)"],
                [[str(score), *map(significant, row)] for score, *row in rows],
                caption=f"At {scale.name} = {point}",
                align="r",
                name="score-distribution",
            )

    @property
    def _points(self) -> list[str]:
        return [show(self._scale.exact_score(theta)) for theta in self.theta]

    def _draw(self, ax: Axes) -> None:
        for point, pmf in zip(self._points, self.pmf, strict=True):
            label = f"{self._scale.name} = {point}"
            ax.step(self.score, pmf.astype(float), where="mid", label=label)
        ax.set(xlabel="summed score", ylabel="probability", ylim=(0, None))
        ax.legend()


def _quantities(route: Route, bank: Bank, points: Any) -> list[list[Any]]:
    """Each quantity, in parts. The precise route takes one θ at a time, and reuses its work."""
    parts = [[point] for point in points] if route.digits and len(points) else [points]
    quantities: list[list[Any]] = [[] for _ in _QUANTITIES]
    with step("Computing the summed score", len(parts) * len(_QUANTITIES)) as advance:
        for part in parts:
            for name, values in zip(_QUANTITIES, quantities, strict=True):
                values.append(route.call(name, bank, part))
                advance(1)
    return quantities


def scores(
    bank: Bank,
    theta: ArrayLike,
    *,
    lowest_score: int = 0,
    scale: ScaleLike = None,
    route: RouteName | None = None,
    digits: int | None = None,
) -> Scores:
    """The score distribution with both tails, its mean, and the test information at each θ.

    With `lowest_score=1`, scores are those of a form whose items are scored from 1. With
    `scale=(A, B)`, `theta` is given and shown on the scale A + B θ; the result's fields are on θ.
    """
    chosen, reporting = Route(route, digits), as_scale(scale)
    given = tuple(map(reporting.to_theta, as_numbers("θ", theta)))
    points = chosen.theta(given)
    pmf, tails, expected, information, error = _quantities(chosen, bank, points)
    at_most, at_least = np.concatenate(tails, axis=1)
    possible = bank.scores(lowest_score)
    return Scores(
        theta=given,
        score=tuple(possible),
        pmf=chosen.shown(np.concatenate(pmf)),
        at_most=chosen.shown(at_most),
        at_least=chosen.shown(at_least),
        expected_score=chosen.shown(np.concatenate(expected), offset=possible.start),
        information=chosen.shown(np.concatenate(information)),
        standard_error=chosen.shown(np.concatenate(error)),
        _scale=reporting,
        conventions={**chosen.conventions, **reporting.conventions, "lowest_score": lowest_score},
        bank=bank,
    )
