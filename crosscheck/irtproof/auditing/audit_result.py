"""The result of an audit, and its tables."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from irtproof.auditing import explanation, figures, summary
from irtproof.auditing.content import content_tables
from irtproof.auditing.findings import AuditFindings
from irtproof.auditing.item_use import item_use
from irtproof.auditing.panels import path_tables
from irtproof.auditing.rates import Point
from irtproof.calibration.ranges import (
    calibration_blocks,
    calibration_verdicts,
)
from irtproof.levels import are_named, error_words
from irtproof.manual import tables as manual_tables
from irtproof.measured import Measured
from irtproof.report.blocks import Block, Facts, Figure, Section, Table, Verdict
from irtproof.report.digits import certainty_words, fixed, significant
from irtproof.report.result import result
from irtproof.report.summary import Summary
from irtproof_numeric.data.numbers import show
from irtproof_numeric.data.score_rules import Multistage, SummedScore
from irtproof_numeric.sequential.characteristic import Computation, Simulation

_AT_ONE_CUT = {
    "accuracy": "accuracy",
    **error_words(cuts=1),
    "mean_length": "mean length",
    "forced_share": "forced",
}
_AT_SEVERAL_CUTS = _AT_ONE_CUT | error_words(cuts=2)


@result
class Audit(AuditFindings):
    """An audit's findings, in words, tables and figures."""

    _witness = "sequential:audit"

    @property
    def title(self) -> str:
        rule = self.design.rule
        cuts = ", ".join(show(self._scale.exact_score(cut)) for cut in rule.cuts)
        if isinstance(rule, SummedScore):
            cuts = ", ".join(map(self._scale.text, rule.cuts))
        test = f"panel {rule.panel}" if isinstance(rule, Multistage) else f"{rule.name} rule"
        return f"Audit of the {test} at {self._scale.name} = {cuts}"

    def blocks(self) -> Iterator[Block]:
        yield from self._findings()
        if self._theta_was_given and self.curve:
            yield self._curve_table()
        if self.manual:
            yield from manual_tables.summary(self.manual, self._scale, self._sample.attempts)

    def page_blocks(self) -> Iterator[Block]:
        yield from self._findings()
        drawn = self.figures()
        yield from (figure for figure in drawn if figure.name == "errors")
        yield Section("Along the scale")
        yield from (figure for figure in drawn if figure.name != "errors")
        caption = f"At fixed {self._scale.name}. {explanation.uncertainty_caption(self)}"
        yield replace(self._curve_table(), caption=caption)
        if self.manual:
            yield from manual_tables.sections(self.manual, self._scale, self._sample.attempts)
            yield from item_use(self)

    def _drawings(self) -> list[Figure]:
        own = {figure.name: figure for figure in self.figures()}
        return [*own.values(), *(x for x in super()._drawings() if x.name not in own)]

    def _first_screen(self) -> Summary:
        return summary.of_audit(self)

    def _findings(self) -> Iterator[Block]:
        yield self.verdict()
        if self.departures:
            yield self.departures.verdict()
        yield from calibration_verdicts(self)
        yield Section("Accuracy and length")
        yield self.main_table()
        yield Section("The standard that the test applies")
        yield self._standard_table()
        if retakes := self.retakes:
            yield retakes.table(self._scale)
        yield from path_tables(self.paths)
        yield Section("What explains these figures")
        yield Facts(explanation.reasons(self))
        if self.has_indifference_region:
            yield self._error_table()
        if len(self.cuts) > 1:
            yield self._confusion_table()
        yield from content_tables(self.content)
        yield from calibration_blocks(self)
        if self.departures:
            yield from self.departures.blocks()

    def verdict(self) -> Verdict:
        """How the test does by what it claims, and the targets that it misses."""
        return explanation.verdict(self)

    def figures(self) -> list[Figure]:
        """P(pass) and length against θ, the sources of error, and information with the cut."""
        return figures.audit_figures(self, lambda: self._drawn_curve)

    @cached_property
    def _drawn_curve(self) -> list[Point]:
        return figures.dense_curve(self._test)

    def main_table(self) -> Table:
        """The real figures, beside the nominal ones where there is a promise."""
        rule = self.design.rule
        columns = {
            "Real": self,
            "One attempt": self.first_attempt,
            "If calibrated": self.as_calibrated,
            "No minimum length": self.without_minimum,
        }
        shown = {header: rates for header, rates in columns.items() if rates}

        def row(label: str, name: str, cut: int | None = None, nominal: str = "") -> list[str]:
            wald = getattr(self.wald, name, None)
            sources = [rates if cut is None else rates.cuts[cut] for rates in shown.values()]
            expected = [significant(wald, 4) if wald else ""] if self.wald else []
            real = (self._text(source, name) for source in sources)
            return [label, *[nominal] * self.promises, *expected, *real]

        at_points = []
        for k, cut in enumerate(self.cuts if self.has_indifference_region else ()):
            labels = explanation.point_labels(self._scale, cut)
            at_points.append(row(labels["false_pass"], "false_pass", k, show(rule.alpha)))
            at_points.append(row(labels["false_fail"], "false_fail", k, show(rule.beta)))
        if self.wald:
            low, high = self._scale.point_names
            at_points.append(row(f"Mean length at {low}", "length_at_theta_1", 0))
            at_points.append(row(f"Mean length at {high}", "length_at_theta_2", 0))
        labels = _AT_ONE_CUT if len(self.cuts) == 1 else _AT_SEVERAL_CUTS
        overall = [row(f"Population: {label}", name) for name, label in labels.items()]
        blanks = [""] * (self.promises + bool(self.wald))
        for name in ("consistency", "kappa"):
            real = (self._text(x, name) if hasattr(x, name) else "" for x in shown.values())
            overall.append([f"Population: {name}", *blanks, *real])
        rows = at_points + overall if self.promises else overall + at_points
        header = ["", *["Nominal"] * self.promises, *["Wald"] * bool(self.wald), *shown]
        return Table(header, rows, caption=explanation.uncertainty_caption(self), name="rates")

    def _standard_table(self) -> Table:
        score, name = self._scale.score, self._scale.name
        columns = [
            [
                self._text(cut, "sensitivity"),
                self._text(cut, "specificity"),
                self._text(cut, "pass_rate"),
                self._text(standard, "effective_cut"),
                self._text(standard, "theta_lower", score),
                self._text(standard, "theta_upper", score),
                self._text(standard, "consistency_below"),
                self._text(standard, "consistency_above"),
            ]
            for cut, standard in zip(self.cuts, self.standards, strict=True)
        ]
        sure = f"right {certainty_words(self.certainty)} of the time"
        labels = [
            *("Sensitivity", "Specificity", "Pass rate", "Effective cut, where P(pass) is ½"),
            *(f"Unreliability interval: {end} {name}" for end in ("lower", "upper")),
            *(
                f"Share of those truly {side} who are classified {sure}"
                for side in ("below", "above")
            ),
        ]
        header = ["", *("Cut " * (not are_named(self.levels)) + name for name in self.cut_names)]
        return Table(
            header, list(zip(labels, *columns, strict=True)), "At each cut", name="standard"
        )

    def _error_table(self) -> Table:
        sources: list[tuple[str, Measured, str]] = []
        for cut in self.cuts:
            labels = explanation.point_labels(self._scale, cut)
            sources += [(label, cut, name) for name, label in labels.items()]
        sources.append(("Population, inside the indifference region", self, "errors_inside"))
        sources.append(("Population, outside it", self, "errors_outside"))
        rows = [
            [label, self._text(source, f"{name}_by_bound"), self._text(source, f"{name}_forced")]
            for label, source, name in sources
        ]
        return Table(
            ["Errors", "By a bound", "Forced"], rows, "Errors by their source", name="errors"
        )

    def _confusion_table(self) -> Table:
        names = self.levels
        rows = [[name, *map(fixed, row)] for name, row in zip(names, self.confusion, strict=True)]
        header = ["True level", *(f"Decided {name}" for name in names)]
        return Table(
            header,
            rows,
            caption="Shares of the population",
            name="confusion",
        )

    def _curve_table(self) -> Table:
        several = len(self.cuts) > 1
        decisions = [f"P({name})" for name in self.levels] if several else ["P(pass)"]
        rows = [
            [
                self._scale.text(point.theta),
                *(map(fixed, point.p_category) if several else [self._text(point, "p_pass")]),
                self._text(point, "mean_length"),
                self._text(point, "forced_share"),
            ]
            for point in self.curve
        ]
        return Table(
            [self._scale.name, *decisions, "Mean length", "Forced"], rows, align="r", name="curve"
        )

    def _text(self, source: Measured, name: str, shown: Callable[[float], float] = float) -> str:
        test = self._test
        if isinstance(test, Simulation):
            return source.text(name, 0.1 / math.sqrt(max(test.examinees, test.per_point)), shown)
        assert isinstance(test, Computation)
        return source.text(name, test.tolerance, shown)
