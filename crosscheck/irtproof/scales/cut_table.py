"""Every raw cut score of a scale, side by side."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Unpack

from irtproof.calibration.keywords import ModelKeywords
from irtproof.calibration.ranges import (
    CalibrationRanges,
    calibration_blocks,
    calibration_fields,
    calibration_verdicts,
)
from irtproof.defaults import CERTAINTY
from irtproof.departures.costs import DepartureCosts
from irtproof.report.blocks import TABLE_ROWS, Axes, Block, Figure, Table, Text, Verdict
from irtproof.report.digits import fixed, percent
from irtproof.report.figures import legend_above
from irtproof.report.result import Result, result
from irtproof.reporting_scale import ScaleLike
from irtproof.scales.calibration import interval_ranges
from irtproof.scales.fixed_test import FixedTest, checked_test
from irtproof.scales.planning import dividing_theta
from irtproof.scales.planning_result import hopeless, share_words
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number, NumberLike, as_probability
from irtproof_numeric.data.population import STANDARD_NORMAL, Population
from irtproof_numeric.fixed_length.characteristic import SummedScore, hit_rates
from irtproof_numeric.fixed_length.cuts import is_true_score, place_cuts
from irtproof_numeric.fixed_length.interval import intervals
from irtproof_numeric.populations.groups import Group
from irtproof_numeric.progress import step

_RATES = ("consistency_below", "consistency_above", "specificity", "sensitivity", "accuracy")


@dataclass(frozen=True, kw_only=True)
class CutScoreRow:
    """The rule "`cut_score` or more". The last three figures are Lee's."""

    cut_score: int
    theta_cut: float
    theta_lower: float
    theta_upper: float
    consistency_below: float
    consistency_above: float
    specificity: float
    sensitivity: float
    accuracy: float


@result
class CutScoreTable(Result):
    """`cut_score` gives the worse true group the highest consistency; of equals, the most accurate.

    It is None unless every row has the same two true groups, divided at `theta_cut`.
    `out_of_reach` lists the cut scores that are the true score of no θ, and so have no row.
    Under `departures` every row is real, and what they cost is for the rule `cut_score`.
    """

    theta_cut: Number | None
    cut_score: int | None
    rows: tuple[CutScoreRow, ...]
    out_of_reach: tuple[int, ...]
    departures: DepartureCosts | None
    with_calibration_error: CalibrationRanges | None
    _certainty: Number
    _test: FixedTest

    _witness = "intervals:cut_scores"
    _about = (
        "How dependably each possible cut score classifies those who are truly below the cut, and"
        " those truly above."
    )
    title = "Every cut score"

    def blocks(self) -> Iterator[Block]:
        yield self._verdict()
        if self._test.departures.truth:
            text = f"Every row is under {self._test.departures}."
            if self.departures:
                text += f' With "{self.cut_score} or more", {self.departures.errors}.'
            yield Verdict(text)
        yield from calibration_verdicts(self, f'With "{self.cut_score} or more" and')
        groups = " Each cut score has its own true groups." * (self.theta_cut is None)
        yield Figure(
            f"Consistency in each true group, by cut score.{groups}",
            self._draw,
            name="consistency-by-cut-score",
        )
        rows = [
            [
                str(row.cut_score),
                self._test.scale.text(row.theta_cut, 2),
                self._test.scale.span(row.theta_lower, row.theta_upper, 2),
                *(fixed(getattr(row, name), 3) for name in _RATES),
            ]
            for row in self.rows
        ]
        header = ["score ≥", f"cut {self._test.scale.name}", f"interval on {self._test.scale.name}"]
        header += [name.replace("_", " ") for name in _RATES]
        yield Table(header, rows, align="r", name="cut-scores")
        if self.theta_cut is None:
            yield Text(
                "A row's true groups divide where the true score equals its cut score; a score that"
                " no θ has as its true score is left out."
            )
        yield from calibration_blocks(self)
        if self.departures:
            yield from self.departures.blocks()

    def _verdict(self) -> Verdict:
        if self.theta_cut is None:
            return Verdict(
                "Each row has its own true groups, so the rules cannot be ranked. To choose a cut"
                " score, say who is truly above the cut, with --cut or --cut-score."
            )
        best = next((row for row in self.rows if row.cut_score == self.cut_score), None)
        if best is None:
            return Verdict("The whole population lies on one side of the cut.")
        sides = best.consistency_below, best.consistency_above
        text = (
            f'The rule "{best.cut_score} or more" does best by the true group that fares worse. It'
            f" classifies {share_words(sides, self._certainty)}."
        )
        accurate = max(best, *self.rows, key=lambda row: row.accuracy)
        if accurate is not best:
            text += (
                f' Its accuracy is {percent(best.accuracy)}; "{accurate.cut_score} or more" has the'
                f" highest, {percent(accurate.accuracy)}."
            )
        return hopeless("This test", sides, self._certainty) or Verdict(text)

    def _draw(self, ax: Axes) -> None:
        scores = [row.cut_score for row in self.rows]
        ax.plot(scores, [row.consistency_below for row in self.rows], label="truly below the cut")
        ax.plot(scores, [row.consistency_above for row in self.rows], label="truly above the cut")
        ax.set(xlabel="cut score", ylabel="consistency", ylim=(0, 1.02))
        legend_above(ax)


def _most_consistent(rows: list[CutScoreRow]) -> int | None:
    """Of rows with the same true groups. An empty group has no consistency."""
    if math.isnan(rows[0].consistency_below + rows[0].consistency_above):
        return None
    best = max(rows, key=lambda r: (min(r.consistency_below, r.consistency_above), r.accuracy))
    return best.cut_score


def cut_score_table(
    bank: Bank,
    *,
    cut: NumberLike | None = None,
    cut_score: NumberLike | None = None,
    certainty: NumberLike = CERTAINTY,
    lowest_score: int = 0,
    population: Population = STANDARD_NORMAL,
    scale: ScaleLike = None,
    **departures: Unpack[ModelKeywords],
) -> CutScoreTable:
    """The interval, its consistencies and Lee's accuracy under each rule "s or more".

    The true groups of every row divide at the θ `cut`, or at the θ whose true score is
    `cut_score`. With neither, each row has its own, at the θ whose true score is s.
    """
    level = as_probability("the certainty", certainty)
    test = checked_test(
        bank, cut, cut_score, "pass", lowest_score, population, scale, departures=departures
    )
    truth = test.departures.truth
    population = test.population
    theta = None if cut is None and cut_score is None else dividing_theta(test)
    if theta is None and test.calibration:
        raise InputError("calibration error is for the best cut score; give --cut or --cut-score")
    if bank.max_score > TABLE_ROWS:
        raise InputError(
            f"the table has at most {TABLE_ROWS:,} cut scores and this test has"
            f" {bank.max_score:,}; give those you want to the interval command"
        )
    every = range(1, bank.max_score + 1)
    scores = [s for s in every if theta is not None or is_true_score(bank, s)]
    if not scores:
        raise InputError("no θ has a whole number as its true score here, so give --cut")
    with step("Trying each cut score"):
        cuts = place_cuts(bank, [] if theta is None else [theta] * len(scores), scores, "pass")
        by_score = intervals(bank, cuts, [level] * len(cuts), population, truth=truth)
        sensitivities, specificities = hit_rates(SummedScore(bank, cuts, truth=truth), population)
    rows = []
    for score, interval, sensitivity, specificity in zip(
        scores, by_score, sensitivities.tolist(), specificities.tolist(), strict=True
    ):
        above = Group(population, low=interval.cut).size
        parts = (above, sensitivity), (1 - above, specificity)
        rows.append(
            CutScoreRow(
                cut_score=test.scores[score],
                theta_cut=interval.cut,
                theta_lower=interval.theta_lower,
                theta_upper=interval.theta_upper,
                consistency_below=interval.consistency_below,
                consistency_above=interval.consistency_above,
                specificity=specificity,
                sensitivity=sensitivity,
                accuracy=sum(size * rate for size, rate in parts if size),
            )
        )
    best, costs, ranges = None if theta is None else _most_consistent(rows), None, None
    if theta is not None and best is not None:
        chosen = replace(test, theta_cuts=(theta,), cut_scores=(best - test.scores.start,))
        costs, ranges = chosen.costs(), interval_ranges(chosen, [level])
    return CutScoreTable(
        theta_cut=test.theta_cuts[0] if test.theta_cuts else theta,
        cut_score=best,
        **calibration_fields(ranges, costs),
        rows=tuple(rows),
        out_of_reach=tuple(test.scores[s] for s in sorted(set(every) - set(scores))),
        _certainty=level,
        _test=test,
        conventions={"certainty": level, **test.conventions},
        bank=bank,
    )
