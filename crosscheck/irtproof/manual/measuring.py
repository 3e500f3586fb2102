"""From any test's operating characteristic, and any way to score it, to a manual's records."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from irtproof.levels import cut_name
from irtproof.manual.records import Classification, CutFigures, LevelFigures, ScoreError, Scoring
from irtproof.measured import stated
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.classification.characteristic import CategoryMeans
from irtproof_numeric.classification.errors import Errors
from irtproof_numeric.classification.figures import Figures, population_figures
from irtproof_numeric.classification.levels import at_one_cut, by_level
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import as_numbers, show
from irtproof_numeric.data.population import Population
from irtproof_numeric.populations import distribution_of
from irtproof_numeric.uncertainty import Value

USUAL_LIMIT = 4
_STEPS_EACH_WAY = 6
_RARE = 1e-12


class Scores(Protocol):
    def at(self, theta: Sequence[float]) -> Sequence[Errors]: ...

    def over(self, population: Population) -> Errors: ...


@dataclass(frozen=True)
class Setting:
    """What a manual is asked for. `cuts` and `theta` are on θ; `given_range` is as it was given."""

    cuts: Sequence[float]
    levels: Sequence[str]
    population: Population
    scale: ReportingScale
    theta: Sequence[float] = ()
    given_range: object = None

    @cached_property
    def usual_theta(self) -> list[float]:
        """Round scores about half an SD apart, around the middle of the population."""
        shares = np.array([0.16, 0.5, 0.84])
        low, middle, high = self.scale.score(distribution_of(self.population).quantiles(shares))
        origin, unit = float(self.scale.origin), float(self.scale.unit)
        wanted = (high - low) / 4 or unit / 2
        steps = np.array([1, 2, 2.5, 5, 10]) * 10.0 ** math.floor(math.log10(wanted))
        step = steps[np.abs(np.log(steps / wanted)).argmin()]
        scores = step * (round(middle / step) + np.arange(-_STEPS_EACH_WAY, _STEPS_EACH_WAY + 1))
        return [float(f"{theta:z.12g}") for theta in (scores - origin) / unit]

    @cached_property
    def theta_range(self) -> tuple[float, float]:
        """The lowest and highest obtainable scores."""
        if self.given_range is None:
            shown = [*self.usual_theta, *self.cuts]
            low, high = math.floor(min(shown)) - 1, math.ceil(max(shown)) + 1
            return min(low, -USUAL_LIMIT), max(high, USUAL_LIMIT)
        given = self.given_range
        ends = as_numbers("the score range", given.split(",") if isinstance(given, str) else given)
        theta = [float(self.scale.to_theta(end)) for end in ends]
        if len(ends) != 2 or not theta[0] < min(self.cuts) <= max(self.cuts) < theta[1]:
            raise InputError(
                "the score range is the lowest and the highest score, as in 100,500, with every cut"
                f" between them; got {','.join(map(show, ends))}"
            )
        return theta[0], theta[1]

    @cached_property
    def _has_heavy_tails(self) -> bool:
        """Whether people too rare to integrate over would move the variance of θ."""
        shares = np.array([_RARE, 0.16, 0.84, 1 - _RARE])
        least, low, high, most = distribution_of(self.population).quantiles(shares)
        return bool(_RARE * (most - least) ** 2 > 1e-6 * max((high - low) ** 2, 1))

    def span(self, ends: Sequence[float]) -> str:
        return " to ".join(self.scale.text(end) for end in ends)

    def classification(self, table: CategoryMeans) -> Classification:
        def shared(figures: Figures) -> dict[str, Value]:
            return {name: getattr(figures, name) for name in ("accuracy", "consistency", "kappa")}

        two_way = [at_one_cut(table, k) for k in range(len(self.cuts))]
        return Classification(
            **stated(**shared(population_figures(table))),
            levels=tuple(
                LevelFigures(name=name, **stated(**level._asdict()))
                for name, level in zip(self.levels, by_level(table), strict=True)
            ),
            cuts=tuple(
                CutFigures(
                    name=cut_name(self.levels, k),
                    **stated(
                        **shared(cut),
                        pass_rate=cut.cuts[0].pass_rate,
                        wrongly_passed=cut.wrongly_passed,
                        wrongly_failed=cut.wrongly_failed,
                    ),
                )
                for k, cut in enumerate(two_way)
            ),
        )

    def scoring(self, name: str, definition: str, scores: Scores) -> Scoring:
        def scaled(figure: Value) -> Value:
            return Value(*(x and x * float(self.scale.unit) for x in figure))  # type: ignore[arg-type]

        def at(theta: Sequence[float]) -> tuple[ScoreError, ...]:
            return tuple(
                ScoreError(
                    theta=point,
                    **stated(bias=scaled(x.bias), standard_error=scaled(x.sd), rmse=scaled(x.rmse)),
                )
                for point, x in zip(theta, scores.at(theta), strict=True)
            )

        overall = scores.over(self.population)
        if self._has_heavy_tails:
            unknown = overall.bias.through(lambda _: math.nan)
            overall = overall._replace(bias=unknown, rmse=unknown, reliability=unknown)
        return Scoring(
            name=name,
            definition=definition,
            at_cuts=at(self.cuts),
            along_scale=at(self.theta or self.usual_theta),
            **stated(
                marginal_reliability=overall.reliability,
                bias=scaled(overall.bias),
                rmse=scaled(overall.rmse),
                at_limits=overall.at_limits,
            ),
        )
