"""The result of an audit, and its tables."""

import math
from collections.abc import Iterator

from irtproof.auditing import explanation, figures
from irtproof.auditing.attainable import Wald
from irtproof.auditing.content import content_tables
from irtproof.auditing.measuring import Computation, Method
from irtproof.auditing.rates import Measured, Point, Rates
from irtproof.report.blocks import Block, Facts, Figure, Table, Verdict
from irtproof.report.digits import fixed, significant
from irtproof.report.result import Result, result
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.numbers import Default, show
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.rules import TunedSPRT

_AT_ONE_CUT = {
    "accuracy": "accuracy",
    "wrongly_passed": "wrongly passed",
    "wrongly_failed": "wrongly failed",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "pass_rate": "pass rate",
    "mean_length": "mean length",
    "forced_share": "forced",
}
_AT_SEVERAL_CUTS = {
    "accuracy": "accuracy",
    "wrongly_passed": "placed too high",
    "wrongly_failed": "placed too low",
    "mean_length": "mean length",
    "forced_share": "forced",
}


@result
class Audit(Result, Rates):
    """A classification test's real rates (the fields of `Rates`), and what explains them.

    method, algorithm, why: "exact" or "simulate"; by which algorithm; and the reason, in words.
    tolerance_met: false if a bracket on a probability is wider than was asked. It still holds.
    promises: whether α and β at θ₁ and θ₂ are a claim: the rule's own, or the user's.
    promise_kept: whether every real rate is within α and β. None if it is too near to tell, or if
        nothing was promised.
    test_could_keep, bank_could_keep: whether any rule could keep the promise on the test's items
        (the most informative ones, where the order varies), and on the whole bank.
    least_error_sum, ceiling: no decision that rests on the `limits_cover` items that this design
        can give has a lower α + β, or a higher accuracy. None for over 10,000 items.
    without_minimum: the rates if the test could stop from its first item on. None if it
        already can, or if its bounds were tuned for this minimum.
    as_calibrated: with a `true_bank`, the rates if the bank's own parameters were the true ones.
    """

    method: str
    algorithm: str
    why: str
    tolerance_met: bool
    promises: bool
    promise_kept: bool | None
    test_could_keep: bool | None
    bank_could_keep: bool | None
    least_error_sum: float | None
    ceiling: float | None
    limits_cover: int
    wald: Wald | None
    without_minimum: Rates | None
    as_calibrated: Rates | None
    curve: tuple[Point, ...]
    design: Design
    true_bank: Bank | None
    _method: Method
    _scale: ReportingScale
    _population: Population
    _theta_was_given: bool

    @property
    def title(self) -> str:
        rule = self.design.rule
        cuts = ", ".join(show(self._scale.exact_score(cut)) for cut in rule.cuts)
        return f"Audit of the {rule.name} rule at {self._scale.name} = {cuts}"

    @property
    def has_indifference_region(self) -> bool:
        """Whether θ₁ and θ₂ are points that the rule or the user chose."""
        rule = self.design.rule
        is_chosen = isinstance(rule, TunedSPRT) or not isinstance(rule.delta, Default)
        return self.promises or (is_chosen and rule.delta > 0)

    def blocks(self) -> Iterator[Block]:
        yield from self._findings()
        if self._theta_was_given and self.curve:
            yield self._curve_table()

    def page_blocks(self) -> Iterator[Block]:
        yield from self._findings()
        yield self._curve_table()
        yield from self.figures()

    def _findings(self) -> Iterator[Block]:
        yield self.verdict()
        yield self.main_table()
        yield Facts(explanation.reasons(self))
        if self.has_indifference_region:
            yield self._error_table()
        if len(self.cuts) > 1:
            yield self._confusion_table()
        yield from content_tables(self.content)

    def verdict(self) -> Verdict:
        """How the test does by what it claims, and the targets that it misses."""
        return explanation.verdict(self)

    def figures(self) -> list[Figure]:
        """P(pass) and length against θ, the sources of error, and information with the cut."""
        return figures.audit_figures(self)

    def main_table(self) -> Table:
        """The real figures, beside the nominal ones where there is a promise."""
        rule = self.design.rule
        columns = {
            "Real": self,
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
        rows = at_points + overall if self.promises else overall + at_points
        header = ["", *["Nominal"] * self.promises, *["Wald"] * bool(self.wald), *shown]
        return Table(header, rows, caption=explanation.uncertainty_caption(self))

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
        return Table(["Errors", "By a bound", "Forced"], rows)

    def _confusion_table(self) -> Table:
        names = [str(k) for k in range(len(self.confusion))]
        rows = [[name, *map(fixed, row)] for name, row in zip(names, self.confusion, strict=True)]
        header = ["True category", *(f"Decided {name}" for name in names)]
        return Table(header, rows, caption="Shares of the population; category 0 is the lowest")

    def _curve_table(self) -> Table:
        several = len(self.cuts) > 1
        decisions = [f"P({k})" for k in range(len(self.cuts) + 1)] if several else ["P(pass)"]
        rows = [
            [
                self._scale.text(point.theta),
                *(map(fixed, point.p_category) if several else [self._text(point, "p_pass")]),
                self._text(point, "mean_length"),
                self._text(point, "forced_share"),
            ]
            for point in self.curve
        ]
        return Table([self._scale.name, *decisions, "Mean length", "Forced"], rows, align="r")

    def _text(self, source: Measured, name: str) -> str:
        way = self._method
        if isinstance(way, Computation):
            return source.text(name, way.tolerance)
        return source.text(name, 0.1 / math.sqrt(max(way.examinees, way.per_point)))
