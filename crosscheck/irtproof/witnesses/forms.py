"""A fixed form's chance of each classification, over again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from irtproof import plain
from irtproof.compare.checks import CONVERGED, Check, Finding
from irtproof.precise import route as precise
from irtproof.precise.cuts import resolve_cuts
from irtproof.scales.fixed_test import FixedTest
from irtproof.witnesses.crossings import check_consistency, check_crossings
from irtproof.witnesses.figures import Figures, Truth
from irtproof.witnesses.items import SUMS, curves
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population

DIGITS = 15
# The most items × points that the precise route is asked for.
REACH = 3_000
BOUNDS = "P(above the cut) at the bounds"
TRUE_SCORES = "true scores (relative)"


@dataclass(frozen=True)
class Form:
    """`above` is the part of each summed score that is classified above, as [cut, score]."""

    bank: Bank
    above: Floats
    is_precise: bool
    attempts: int = 1
    truth: Bank | None = None
    _known: dict[float, Floats] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls,
        bank: Bank,
        cuts: Sequence[Number],
        cut_scores: Sequence[Number],
        ties: str,
        *,
        points: float,
        attempts: int = 1,
        truth: Bank | None = None,
    ) -> "Form":
        """The precise route serves if it is quick enough for this many points."""
        above = [cut.above for cut in resolve_cuts(bank, cuts, cut_scores, ties)]
        is_quick = not truth and not any(isinstance(item, CustomItem) for item in bank)
        return cls(
            bank, np.array(above, float), is_quick and points * len(bank) <= REACH, attempts, truth
        )

    @classmethod
    def of_test(cls, test: FixedTest, truth: Bank | None, *, points: float) -> "Form":
        given = test.bank, test.theta_cuts, test.cut_scores, test.ties
        return cls.of(*given, points=points, attempts=test.attempts, truth=truth)

    @property
    def against(self) -> str:
        return "precise" if self.is_precise else SUMS

    def scores(self, theta: Any) -> Floats:
        """P(summed score | θ) at a few θ, as [θ, score]."""
        if self.is_precise:
            return precise.score_distribution(self.bank, list(theta), digits=DIGITS).astype(float)
        return plain.true_score_distribution(self.truth or self.bank, theta, curves)

    def p_above(self, theta: Floats) -> Floats:
        """At any number of θ, as [θ, cut]. They are kept, since every average asks for the same."""
        points = np.ravel(theta).tolist()
        if new := sorted(set(points).difference(self._known)):
            scores = plain.true_score_distribution(self.truth or self.bank, np.array(new), curves)
            self._known.update(zip(new, scores @ self.above.T, strict=True))
        rows = np.reshape([self._known[point] for point in points], (-1, len(self.above)))
        return self.retaken(rows)

    def retaken(self, p_above: Floats) -> Floats:
        """From one attempt's chance to that of any."""
        return 1 - (1 - p_above) ** self.attempts if self.attempts > 1 else p_above

    def true_score(self, theta: float) -> float:
        (pmf,) = replace(self, truth=None).scores([theta])
        return float(pmf @ np.arange(len(pmf)))

    def check_crossings(
        self, figures: Figures[Any], k: int, found: dict[str, float], cut: float, certainty: float
    ) -> Iterator[Check]:
        def above(theta: float, level: float, name: str) -> Truth:
            return Truth(float(self.retaken(self.scores([theta])[0] @ self.above[k])), self.against)

        return check_crossings(figures, BOUNDS, found, cut, certainty, above)

    def check_interval(
        self, row: Figures[Any], k: int, cut: float, certainty: float, population: Population
    ) -> Iterator[Finding]:
        found = {name: float(row[name]) for name in ("theta_lower", "theta_upper")}
        yield from self.check_crossings(row, k, found, cut, certainty)
        yield from check_consistency(row, cut, population)

    def check_true_score(
        self, figures: Figures[Any], name: str, theta: float, stated: float
    ) -> Check:
        """`stated` counts from 0. At an infinite θ it is a limit, beyond every true score."""
        highest = self.bank.max_score
        if np.isinf(theta):
            near = self.true_score(np.sign(theta) * 30)
            return figures.holds(
                name, 0 <= stated <= highest and np.sign(theta) * (stated - near) >= -1e-9
            )
        truth = Truth(self.true_score(theta) / highest, self.against, CONVERGED)
        return figures.compare(TRUE_SCORES, name, truth, stated / highest)

    def check_cut(
        self, figures: Figures[Any], name: str, theta: float, given: Sequence[Number], score: Any
    ) -> Check:
        """The cut on θ is the one `given`, if any, or else that with the true score `score`."""
        if given:
            return figures.follows(name, float(given[0]), theta)
        return self.check_true_score(figures, name, theta, float(score[0]))

    def check_rule(self, figures: Figures[Any], name: str, rule: str, k: int, least: int) -> Check:
        """The words, such as "10 or more, and half of those at 9", on scores from `least`."""
        words = rule.split()
        scores = least + np.arange(self.above.shape[1])
        worded = (scores >= int(words[0])) + ("half" in words) * (
            words[-1] == scores.astype(str)
        ) / 2
        return figures.follows(name, self.above[k], worded)
