"""When a test stops, and what it decides."""

from functools import reduce
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from irtproof.plain.estimators import Sharpness, estimator_of
from irtproof.plain.items import Flags, Floats, Ints, floats, log
from irtproof.plain.likelihood import Sums, indifference_edges
from irtproof.plain.statistics import OF_ESTIMATE, statistic_of, wald_bounds
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.rules import TunedSPRT
from irtproof_numeric.data.score_rules import SummedScore

TIE = 1e-10
TOO_NEAR = 1e-4
"""A statistic this near a bound may be on its other side, for all that the grids can tell."""


class Ending(NamedTuple):
    """The examinees who stop now, with their decisions and whether those were forced."""

    rows: Ints
    decision: Ints
    forced: Flags


class Stopping:
    def __init__(
        self, bank: Bank, design: Design, sharpness: Sharpness, at_edges: list[Floats]
    ) -> None:
        """`at_edges` has P[(θ₁, θ₂), category] of the items in order, if the test is curtailed."""
        rule, self.design = design.rule, design
        self.statistic = statistic_of(design, bank, sharpness)
        self.lower = np.broadcast_to(self.statistic.lower, design.max_items)
        self.upper = np.broadcast_to(self.statistic.upper, design.max_items)
        self.grids = {"edges": indifference_edges(rule), **self.statistic.grids}
        self.sums = set(self.statistic.sums)
        self.estimator = None
        # With every item answered, a summed score is never forced.
        by_estimate = design.forced == "estimate" and type(rule) is not SummedScore
        if by_estimate or type(rule) in OF_ESTIMATE:
            self.estimator = estimator_of(design, sharpness)
            self.grids |= self.estimator.grids
            self.sums.update(self.estimator.sums)
        self.guarded = design.guards_extremes
        if self.guarded:
            self.sums.add("moderate")
        if design.curtailment is not None:
            self.fails_below, self.passes_from = _curtailment(design, at_edges)
            self.sums.add("ratio")

    def look(self, n: int, sums: Sums, testing: Flags, closest: Floats | None) -> Ending:
        """After item n. `closest`, if given, is lowered to each examinee's distance from a tie."""

        def note(distance: Floats) -> None:
            if closest is not None:
                np.minimum(closest, abs(distance).min(axis=1), out=closest)

        value, from_jump = self.statistic.value(sums)
        lower, upper = self.lower[n - 1], self.upper[n - 1]
        if closest is not None:
            note(np.c_[value - lower, value - upper, np.broadcast_to(from_jump, len(value))])
        above = value >= upper - TIE
        below = (value <= lower + TIE) & ~above
        rows, decision = self._settled(sums, above, below, testing)
        goes_on = testing.copy()
        goes_on[rows] = False
        is_last = n == self.design.max_items
        if is_last:
            margin, lead = self._forcing_margin(sums, value)
            distance = np.where(above | below, np.inf, np.minimum(abs(margin), lead))
            more = np.flatnonzero(goes_on)
            says_above = above | ~below & (margin >= -TIE)
            decided = self._guard(sums, more, says_above[more].sum(axis=1))
        elif self.design.curtailment is not None:
            ratio = sums["ratio"]
            to_fail, to_pass = ratio - self.fails_below[n - 1], ratio - self.passes_from[n - 1]
            distance = np.minimum(abs(to_fail), abs(to_pass))
            more, decided = self._settled(sums, to_pass >= -TIE, to_fail < -TIE, goes_on)
        else:
            return Ending(rows, decision, np.zeros(len(rows), dtype=bool))
        if closest is not None:
            note(np.where(goes_on[:, None], distance, np.inf))
        forced = np.repeat([False, is_last], [len(rows), len(more)])
        return Ending(np.concatenate([rows, more]), np.concatenate([decision, decided]), forced)

    def _settled(self, sums: Sums, above: Flags, below: Flags, among: Flags) -> tuple[Ints, Ints]:
        """The examinees for whom one category alone is settled and may be given, and which."""
        rows = np.flatnonzero(among & reduce(np.logical_or, (above | below).T))
        settled = np.ones((above.shape[1] + 1, len(rows)), dtype=bool)
        settled[1:] = above[rows].T
        settled[:-1] &= below[rows].T
        is_single = settled.sum(axis=0) == 1
        rows, category = rows[is_single], settled[:, is_single].argmax(axis=0)
        is_allowed = self._guard(sums, rows, category) == category
        return rows[is_allowed], category[is_allowed]

    def _guard(self, sums: Sums, rows: Ints, category: Ints) -> Ints:
        """The category, unless an extreme pattern allows only the lowest or the highest."""
        if not self.guarded:
            return category
        all_lowest, all_highest = sums["moderate"][rows].T == 0
        return np.where(all_lowest, 0, np.where(all_highest, len(self.design.rule.cuts), category))

    def _forcing_margin(self, sums: Sums, value: Floats) -> tuple[Floats, Floats | float]:
        """At least 0 where a forced cut says "above"; and the lead of an estimate that counted."""
        midpoint = (self.lower[-1] + self.upper[-1]) / 2
        margin = value - (midpoint if self.design.forced == "midpoint" else 0)
        if self.estimator is None:
            return margin, np.inf
        estimate, _, lead = (each[:, None] for each in self.estimator(sums))
        at_end = (estimate <= self.estimator.low) | (estimate >= self.estimator.high)
        by_estimate = at_end | (self.design.forced == "estimate")
        return np.where(by_estimate, estimate - floats(self.design.rule.cuts), margin), lead


def _curtailment(design: Design, at_edges: list[Floats]) -> tuple[Floats, Floats]:
    """After each item but the last: the log ratio below which to fail, and from which to pass."""
    rule, gamma = design.rule, float(design.curtailment or 1)
    bounds = (rule.lower[-1], rule.upper[-1]) if type(rule) is TunedSPRT else wald_bounds(rule)
    threshold = sum(bounds) / 2 if design.forced == "midpoint" else 0
    moments = []
    for p in at_edges:
        step = log(p[1]) - log(p[0])
        mean = p @ step
        variance = (p * (step - mean[:, None]) ** 2).sum(axis=1)
        moments.append([step.min(), step.max(), *mean, *variance])
    to_come = np.cumsum(moments[::-1], axis=0)[::-1][1:]
    least, most, mean_1, mean_2, variance_1, variance_2 = to_come.T
    if gamma < 1:
        z = NormalDist().inv_cdf(gamma)
        least = np.maximum(least, np.minimum(0, mean_1 - z * np.sqrt(variance_1)))
        most = np.minimum(most, np.maximum(0, mean_2 + z * np.sqrt(variance_2)))
    return threshold - most, threshold - least
