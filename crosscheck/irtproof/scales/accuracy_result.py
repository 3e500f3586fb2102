"""The result of `accuracy`, in words and tables."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from irtproof.calibration.ranges import (
    CalibrationRanges,
    calibration_blocks,
    calibration_verdicts,
)
from irtproof.defaults import CERTAINTY
from irtproof.departures.costs import DepartureCosts
from irtproof.levels import are_named, cut_name
from irtproof.manual.records import Classification, Manual
from irtproof.report.blocks import Axes, Block, Facts, Figure, Section, Table, Text, Verdict
from irtproof.report.digits import fixed, percent
from irtproof.report.figures import legend_above
from irtproof.report.result import Result, result
from irtproof.report.summary import Summary
from irtproof.scales.figures import draw_correct, information_figure
from irtproof.scales.fixed_test import (
    FixedTest,
)
from irtproof.scales.form_manual import Scorings
from irtproof.scales.interval_result import OneOrSeveral
from irtproof.scales.retakes import AtCut, Retakes
from irtproof.scales.summary import form_summary, share_within
from irtproof_numeric.data.numbers import Number, show
from irtproof_numeric.uncertainty import Value

METHODS = {"lee": "Lee (summed score)", "rudner": "Rudner (θ estimate)"}
MARGINAL = ("accuracy", "consistency", "kappa")
OF_ONE_CUT = ("sensitivity", "specificity", "pass_rate")
AT_A_CUT = (*MARGINAL, *OF_ONE_CUT)


@dataclass(frozen=True, kw_only=True)
class CutAccuracy:
    """The two-way decision at one cut. Sensitivity is P(classified above | truly above)."""

    theta_cut: Number
    accuracy: Number
    consistency: Number
    kappa: Number
    sensitivity: Number
    specificity: Number
    pass_rate: Number


@dataclass(frozen=True, kw_only=True)
class Conditional:
    """At one θ: each category's probability p_k, that of the true one, and Σ p_k²."""

    theta: Number
    probabilities: tuple[Number, ...]
    accuracy: Number
    consistency: Number


@dataclass(frozen=True, kw_only=True)
class MethodAccuracy:
    """All cuts together. `confusion` holds shares of the population, as [true, observed]."""

    accuracy: Number
    consistency: Number
    kappa: Number
    confusion: tuple[tuple[Number, ...], ...]
    cuts: tuple[CutAccuracy, ...]
    conditional: tuple[Conditional, ...]


@dataclass(frozen=True, kw_only=True)
class FirstAttempt(MethodAccuracy):
    """The leading method's figures without retakes."""

    effective_cut: OneOrSeveral


@result
class Accuracy(Result):
    """The figures at the top are those of `method`; `lee` and `rudner` hold both in full.

    `effective_cut` (on the reporting scale) and the interval at 90% are the summed score's.
    Decisions are those of the best of `attempts`. Under `departures`, `rudner` is None.
    """

    method: str
    accuracy: Number
    consistency: Number
    kappa: Number
    sensitivity: OneOrSeveral
    specificity: OneOrSeveral
    pass_rate: OneOrSeveral
    effective_cut: OneOrSeveral
    theta_lower: OneOrSeveral
    theta_upper: OneOrSeveral
    confusion: tuple[tuple[Number, ...], ...]
    alpha: Number
    reliability: Number
    theta_cut: OneOrSeveral
    rules: tuple[str, ...]
    levels: tuple[str, ...]
    attempts: int
    lee: MethodAccuracy
    rudner: MethodAccuracy | None
    departures: DepartureCosts | None
    with_calibration_error: CalibrationRanges | None
    first_attempt: FirstAttempt | None
    by_pattern: Classification | None
    manual: Manual | None
    _test: FixedTest
    _scorings: Scorings

    _witness = "accuracy:accuracy"

    @property
    def title(self) -> str:
        return f"Classification accuracy: {self._test}"

    def blocks(self) -> Iterator[Block]:
        yield from self._findings()
        yield from self._scorings.summary(self.by_pattern, self.manual)

    def page_blocks(self) -> Iterator[Block]:
        yield from self._findings()
        yield from self._scorings.sections(self.by_pattern, self.manual)

    def _findings(self) -> Iterator[Block]:
        yield self._verdict()
        if self.departures:
            yield self.departures.verdict()
        yield from calibration_verdicts(self)
        yield Section("Accuracy and consistency")
        yield from self._marginal_tables()
        yield self._standard_table()
        if retakes := self._retakes:
            yield retakes.table(self._test.scale)
        yield self._confusion_table()
        yield Section("Along the scale")
        caption = f"The chance of a correct classification at each {self._test.scale.name}."
        yield Figure(caption, self._draw, name="correct-classification")
        yield information_figure(self._test)
        yield self._conditional_table()
        yield Section("Reliability of the summed score")
        yield Facts({"Cronbach's alpha": fixed(self.alpha), "reliability": fixed(self.reliability)})
        yield Text(
            "Consistency here is the classical one: the chance that two administrations agree."
            " That of Emons, Sijtsma & Meijer (2007), the share of people who are each classified"
            " with a given certainty, is another quantity, which the interval command gives."
        )
        yield from calibration_blocks(self)
        if self.departures:
            yield from self.departures.blocks()

    @property
    def _methods(self) -> dict[str, MethodAccuracy]:
        return {name: figures for name in METHODS if (figures := getattr(self, name))}

    @property
    def share_in_intervals(self) -> float:
        """The share of the population that lies in the unreliability interval of any cut."""
        return share_within(self._test.population, self.theta_lower, self.theta_upper)

    def _first_screen(self) -> Summary:
        by_sum = self.method == "lee"  # the intervals are the summed score's
        return form_summary(
            self._test,
            self.rules,
            by_estimate=not by_sum,
            confusion=self.confusion,
            departures=self.departures,
            ranges=self.with_calibration_error,
            certainty=CERTAINTY,
            uncertain=Value(self.share_in_intervals) if by_sum else None,
            may_miss_some=len(self.rules) > 1,
        )

    def _verdict(self) -> Verdict:
        one_cut = len(self.rules) == 1
        subject = f'The rule "{self.rules[0]}"' if one_cut else "The summed score"
        subject = subject if self.method == "lee" else "The estimate of θ"
        text = f"{subject} puts {percent(self.accuracy)} of people in their true category."
        if one_cut and not math.isnan(float(self.sensitivity) + float(self.specificity)):
            text += (
                f" It finds {percent(self.sensitivity)} of those truly above the cut and"
                f" {percent(self.specificity)} of those truly below."
            )
        text += f" Two administrations agree for {percent(self.consistency)}."
        if self.by_pattern:
            text += f" {self._scorings.sentence(self.by_pattern)}"
        return Verdict(f"{text} {self._retakes.sentence}" if self._retakes else text)

    @property
    def _cut_names(self) -> list[str]:
        if not are_named(self.levels):
            return list(self.rules)
        return [f"{cut_name(self.levels, k)}: {rule}" for k, rule in enumerate(self.rules)]

    @property
    def _retakes(self) -> Retakes | None:
        def at_cuts(cuts: Sequence[CutAccuracy], effective: OneOrSeveral) -> list[AtCut]:
            return [
                AtCut(
                    *(
                        Value(float(x))
                        for x in (cut.pass_rate, cut.specificity, cut.sensitivity, at)
                    )
                )
                for cut, at in zip(cuts, np.atleast_1d(effective), strict=True)
            ]

        if not (first := self.first_attempt):
            return None
        best = at_cuts(getattr(self, self.method).cuts, self.effective_cut)
        return Retakes(
            self.attempts, self._cut_names, at_cuts(first.cuts, first.effective_cut), best
        )

    def _marginal_tables(self) -> Iterator[Table]:
        def table(name: str, caption: str, names: Sequence[str], *sources: object) -> Table:
            rows = [
                [field.replace("_", " "), *(fixed(getattr(s, field)) for s in sources)]
                for field in names
            ]
            return Table(
                ["", *map(METHODS.__getitem__, self._methods)], rows, caption=caption, name=name
            )

        scale = self._test.scale
        if len(self.rules) > 1:
            yield table("all-cuts", "All cuts together", MARGINAL, *self._methods.values())
        for k, (rule, lee) in enumerate(zip(self._cut_names, self.lee.cuts, strict=True)):
            at_cut = (method.cuts[k] for method in self._methods.values())
            cut = fixed(lee.theta_cut) if scale.is_theta else scale.text(lee.theta_cut, 4)
            yield table("cut", f"{rule}; cut {scale.name} = {cut}", AT_A_CUT, *at_cut)

    def _standard_table(self) -> Table:
        scale = self._test.scale
        columns = map(np.atleast_1d, (self.effective_cut, self.theta_lower, self.theta_upper))
        rows = [
            [rule, fixed(float(effective), scale.places(3)), scale.span(lower, upper, 3)]
            for rule, effective, lower, upper in zip(self._cut_names, *columns, strict=True)
        ]
        header = ["rule", "effective cut, where P(above) is ½", "unreliability interval at 90%"]
        return Table(header, rows, caption=f"As {scale.name}", name="standard")

    def _confusion_table(self) -> Table:
        names = self.levels
        return Table(
            ["", *(f"classified {name}" for name in names)],
            [
                [f"truly {n}", *map(fixed, row)]
                for n, row in zip(names, self.confusion, strict=True)
            ],
            caption=f"Shares of the population, by {METHODS[self.method]}",
            name="confusion",
        )

    def _conditional_table(self) -> Table:
        scale = self._test.scale
        rows = [
            [
                show(scale.exact_score(points[0].theta)),
                *(fixed(x) for point in points for x in (point.accuracy, point.consistency)),
            ]
            for points in zip(*(x.conditional for x in self._methods.values()), strict=True)
        ]
        header = [f"{name.title()} {x}" for name in self._methods for x in MARGINAL[:2]]
        return Table(
            [scale.name, *header],
            rows,
            caption=f"At fixed {scale.name}",
            align="r",
            name="conditional-accuracy",
        )

    def _draw(self, ax: Axes) -> None:
        draw_correct(ax, self._test, {name: METHODS[name] for name in self._methods})
        legend_above(ax)
