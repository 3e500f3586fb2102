"""What an audit finds."""

from irtproof.auditing.panels import PanelPath
from irtproof.auditing.rates import Performance, Point, Rates, has_indifference_region
from irtproof.auditing.summed_scores import ShortestOrder
from irtproof.calibration.ranges import CalibrationRanges
from irtproof.departures.costs import DepartureCosts
from irtproof.levels import are_named, cut_name
from irtproof.manual.records import Manual
from irtproof.report.result import Result, result
from irtproof.reporting_scale import ReportingScale
from irtproof.scales.retakes import AtCut, Retakes
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population
from irtproof_numeric.sequential.characteristic import SequentialTest, Simulation
from irtproof_numeric.sequential.exact.attainable import Wald

__all__ = ["AuditFindings", "Wald"]


@result
class AuditFindings(Result, Performance):
    """A classification test's real rates (the fields of `Performance`), and what explains them.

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
    as_calibrated: under departures from the model, the rates without them.
    departures: what each of them costs.
    with_calibration_error: each figure's expected real value and 90% range, if that was asked for.
    shortest_order: for the rule `score`, the order of the items that stops soonest on average.
    paths: those of a multistage panel, at one attempt.
    attempts, first_attempt: decisions are those of the best attempt. With several, these are the
        figures without retakes, and the limits, which hold for one attempt, are None.
    """

    levels: tuple[str, ...]
    attempts: int
    first_attempt: Performance | None
    certainty: Number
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
    departures: DepartureCosts | None
    with_calibration_error: CalibrationRanges | None
    shortest_order: ShortestOrder | None
    paths: tuple[PanelPath, ...]
    manual: Manual | None
    curve: tuple[Point, ...]
    design: Design
    true_bank: Bank | None
    _test: SequentialTest
    _sample: Simulation
    _scale: ReportingScale
    _population: Population
    _theta_was_given: bool

    @property
    def cut_names(self) -> list[str]:
        """Each cut on the reporting scale, after the levels above it if those have names."""
        return [
            f"{cut_name(self.levels, k)}: " * are_named(self.levels) + f"{cut.cut:g}"
            for k, cut in enumerate(self.cuts)
        ]

    @property
    def retakes(self) -> Retakes | None:
        def at_cuts(test: Performance) -> list[AtCut]:
            return [
                AtCut(
                    cut.value("pass_rate"),
                    cut.value("specificity"),
                    cut.value("sensitivity"),
                    standard.value("effective_cut"),
                )
                for cut, standard in zip(test.cuts, test.standards, strict=True)
            ]

        if not self.first_attempt:
            return None
        return Retakes(self.attempts, self.cut_names, at_cuts(self.first_attempt), at_cuts(self))

    @property
    def has_indifference_region(self) -> bool:
        return has_indifference_region(self.design.rule)
