"""An unreliability interval, in words, tables and figures."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from irtproof.calibration.ranges import (
    CalibrationRanges,
    calibration_blocks,
    calibration_verdicts,
)
from irtproof.departures.costs import DepartureCosts
from irtproof.levels import are_named
from irtproof.report.blocks import Block, Figure, Section, Table, Text, Verdict
from irtproof.report.digits import certainty_words, fixed, percent
from irtproof.report.result import Result, result
from irtproof.report.summary import Summary
from irtproof.reporting_scale import THETA
from irtproof.scales.figures import information_figure, interval_figure
from irtproof.scales.fixed_test import FixedTest
from irtproof.scales.summary import form_summary
from irtproof_numeric.arrays import Floats
from irtproof_numeric.classification.figures import population_figures
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.fixed_length.cuts import true_categories
from irtproof_numeric.uncertainty import Value

OneOrSeveral: TypeAlias = Any
"""A number for one cut and one certainty, and otherwise a tuple in the order of `intervals`."""

LABELS = {
    "theta_cut": "cut θ",
    "theta_lower": "lower bound θ",
    "theta_upper": "upper bound θ",
    "cut_score": "cut score",
    "true_score_cut": "true score at the cut",
    "true_score_lower": "true score at the lower bound",
    "true_score_upper": "true score at the upper bound",
    "consistency_below": "consistency below the cut",
    "consistency_above": "consistency above the cut",
}
CONSISTENCY_NOTE = Text(
    "A true score is a person's mean score over many administrations. Consistency here is that of"
    " Emons, Sijtsma & Meijer (2007): the share of a true group whose members are each classified"
    " correctly with the stated certainty. It is not the agreement of two administrations, which"
    " the accuracy command gives."
)


@dataclass(frozen=True, kw_only=True)
class CutInterval:
    """One cut at one certainty. `rule` says which observed scores are classified above."""

    certainty: Number
    rule: str
    theta_cut: Number
    theta_lower: Number
    theta_upper: Number
    cut_score: Number
    true_score_cut: Number
    true_score_lower: Number
    true_score_upper: Number
    consistency_below: Number
    consistency_above: Number


@dataclass(frozen=True, kw_only=True)
class Category:
    """A true category, counted from 0. `size` is its share of the population, in float64.

    `consistency` is the share of it with P(classified in it | θ) ≥ `certainty`. Between two cuts
    that is less than the share `outside_intervals`, as errors go both ways there.
    """

    certainty: Number
    category: int
    size: float
    consistency: Number
    outside_intervals: Number


@result
class UnreliabilityInterval(Result):
    """`intervals` and `categories` run through the cuts at each certainty in turn.

    `certified` is None on the fast route. On the precise one it says whether interval arithmetic
    guarantees every digit, and `uncertified` names the values for which it could not. With a model
    defined in SymPy the digits are converged, and `certified` is False.
    """

    certainty: OneOrSeveral
    theta_cut: OneOrSeveral
    theta_lower: OneOrSeveral
    theta_upper: OneOrSeveral
    cut_score: OneOrSeveral
    true_score_cut: OneOrSeveral
    true_score_lower: OneOrSeveral
    true_score_upper: OneOrSeveral
    consistency_below: OneOrSeveral
    consistency_above: OneOrSeveral
    levels: tuple[str, ...]
    intervals: tuple[CutInterval, ...]
    categories: tuple[Category, ...]
    certified: bool | None
    uncertified: tuple[str, ...]
    departures: DepartureCosts | None
    with_calibration_error: CalibrationRanges | None
    _test: FixedTest

    _witness = "intervals:interval"

    @property
    def title(self) -> str:
        return f"Unreliability interval: {self._test}"

    def blocks(self) -> Iterator[Block]:
        yield self.verdict()
        if self.departures:
            yield self.departures.verdict()
        yield from calibration_verdicts(self)
        yield Section("The interval")
        yield self.main_table()
        if len(self._test.cuts) > 1:
            yield self._category_table()
        if self.certified is not None:
            yield from self._digits()
        yield CONSISTENCY_NOTE
        yield from calibration_blocks(self)
        yield Section("Along the scale")
        yield from self.figures()
        if self.departures:
            yield Text("True scores here are those that the bank gives each θ.")
            yield from self.departures.blocks()

    @property
    def confusion(self) -> Floats:
        """Shares of the population as [true, observed], in float64, computed on demand."""
        return population_figures(self._test.summed.over(self._test.population)).confusion

    @property
    def _uncertain(self) -> float:
        categories = self.categories[: len(self.levels)]
        return sum(c.size * (1 - float(c.consistency)) for c in categories if c.size)

    def _first_screen(self) -> Summary:
        first = self.intervals[: len(self._test.cuts)]
        return form_summary(
            self._test,
            [interval.rule for interval in first],
            confusion=self.confusion,
            departures=self.departures,
            ranges=self.with_calibration_error,
            certainty=first[0].certainty,
            uncertain=Value(self._uncertain),
        )

    def verdict(self) -> Verdict:
        """In words, at the first certainty."""
        count = len(self._test.cuts)
        categories = self.categories[: count + 1]
        level = certainty_words(categories[0].certainty)
        uncertain = percent(self._uncertain)
        rest = f"For {uncertain} of the population the result is less certain than that."
        if self._test.summed.scan_points:
            rest = rest.replace(" is less", " may be less")
        if self._test.attempts > 1:
            rest += f" These figures are for the best of {self._test.attempts} attempts."
        if count > 1:
            shares = ", ".join(
                percent(category.consistency) + f" ({name})" * are_named(self.levels)
                for category, name in zip(categories, self.levels, strict=True)
            )
            return Verdict(
                f"Of the {count + 1} true categories, lowest first, these shares are classified"
                f" correctly at least {level} of the time: {shares}. {rest}"
            )
        interval = self.intervals[0]
        return Verdict(
            f'The rule "{interval.rule}" is right at least {level} of the time for'
            f" {_whom(interval, self._test)}."
            f" That is {_share(interval.consistency_below, 'below')} and"
            f" {_share(interval.consistency_above, 'above')}. {rest}"
        )

    def main_table(self) -> Table:
        scale = self._test.scale
        header = ["rule", "certainty", f"cut {scale.name}", f"interval on {scale.name}"]
        header.append("interval on true score")
        rows = [
            [
                interval.rule,
                certainty_words(interval.certainty),
                scale.text(interval.theta_cut, 3),
                scale.span(interval.theta_lower, interval.theta_upper, 3),
                THETA.span(interval.true_score_lower, interval.true_score_upper, 2),
                fixed(float(interval.consistency_below)),
                fixed(float(interval.consistency_above)),
            ]
            for interval in self.intervals
        ]
        return Table([*header, "consistency below", "consistency above"], rows, name="intervals")

    def figures(self) -> list[Figure]:
        test = self._test
        first = self.intervals[: len(test.cuts)]
        bounds = [(float(interval.theta_lower), float(interval.theta_upper)) for interval in first]
        return [interval_figure(test, bounds, first[0].certainty), information_figure(test)]

    def _category_table(self) -> Table:
        ends = true_categories(self._test.cuts)
        rows = [
            [
                self.levels[c.category],
                self._test.scale.span(*ends[c.category], 2),
                certainty_words(c.certainty),
                *(fixed(float(x)) for x in (c.size, c.outside_intervals, c.consistency)),
            ]
            for c in self.categories
        ]
        header = ["level", f"true {self._test.scale.name}", "certainty", "share of population"]
        return Table([*header, "outside the intervals", "consistency"], rows, name="categories")

    def _digits(self) -> Iterator[Block]:
        for interval in self.intervals:
            yield Table(
                ["quantity", "value"],
                [[label, fixed(getattr(interval, name))] for name, label in LABELS.items()],
                caption=f"{interval.rule}, at {certainty_words(interval.certainty)}",
                name="digits",
            )
        if len(self._test.cuts) > 1:
            rows = [
                [self.levels[c.category], certainty_words(c.certainty), fixed(c.consistency)]
                for c in self.categories
            ]
            yield Table(["level", "certainty", "consistency"], rows, name="category-digits")
        if self.certified:
            yield Text("Interval arithmetic guarantees each of these digits.")
        elif any(isinstance(item, CustomItem) for item in self._test.bank):
            yield Text(
                "These digits are converged, not certified: the rise and limits of a model defined"
                " in SymPy are seen only numerically."
            )
        else:
            names = ", ".join(self.uncertified)
            yield Text(f"Interval arithmetic could not guarantee the digits of: {names}.")


def one_or_several(rows: Sequence[object], name: str) -> OneOrSeveral:
    values = tuple(getattr(row, name) for row in rows)
    return values if len(values) > 1 else values[0]


def _whom(interval: CutInterval, test: FixedTest) -> str:
    """Under departures a person's mean score is not the bank's true score, so θ alone is named."""
    scale, departs = test.scale, test.departures.truth is not None
    sides = [
        f"{word} {scale.text(theta, 2)}"
        if departs
        else f"{word} {fixed(float(score), 1)} ({scale.name} {sign} {scale.text(theta, 2)})"
        for word, sign, score, theta in (
            ("below", "<", interval.true_score_lower, interval.theta_lower),
            ("at least", "≥", interval.true_score_upper, interval.theta_upper),
        )
        if math.isfinite(theta)
    ]
    measure = scale.name if departs else "true score"
    return f"people whose {measure} is {' or '.join(sides)}" if sides else "nobody"


def _share(consistency: Number, side: str) -> str:
    if math.isnan(consistency):
        return f"no one truly {side} the cut (the population has none)"
    return f"{percent(consistency)} of those truly {side} the cut"
