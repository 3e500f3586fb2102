"""What tuning finds, before it is put into words."""

from irtproof.auditing.rates import Difference, Performance
from irtproof.calibration.ranges import CalibrationRanges
from irtproof.departures.costs import DepartureCosts
from irtproof.report.result import Result, result
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import Population
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.sequential.exact.attainable import Limits
from irtproof_numeric.sequential.exact.frontier import FrontierPoint
from irtproof_numeric.uncertainty import Value


@result
class TuningFindings(Result, Performance):
    """A tuned design and its real rates (the fields of `Performance`).

    method: "exact"; or "simulate", where every figure is from examinees that the search never saw.
    feasible: whether `design` meets the target. If not, it is the nearest that was found.
    target_accuracy, max_loss: with the second, the first is the given design's accuracy less it.
    free_standard: whether the search could move the effective cut, by request or by unequal costs.
    given, given_design: the design that tuning started from.
    disagreements: the figures that a new simulation puts further from the computation, or further
        short of the target, than chance allows.
    departures: what each one that was asked for costs the tuned design. All figures are under them.
    with_calibration_error: each figure's expected real value and 90% range. The target, `frontier`
        and `difference` are then of expected values, and the other figures are as calibrated.

    Only where the method is exact:
    simulated: an independent simulation of `design`.
    impossible: whether no test on these items could meet the target, by any rule.
    ceiling, least_error_sum: no test on these items has a higher accuracy, or a lower α + β.
    whole_bank: the same for every item in the bank, when the target is out of reach.
    items_needed: the maximum length at which α and β come within reach. Past the size of the
        bank, it supposes new items like those in the test.

    Only where it is simulation:
    difference: the tuned design's figures less the given one's, on the same examinees.
    """

    method: str
    feasible: bool
    impossible: bool | None = None
    target_accuracy: float | None
    max_loss: float | None
    false_pass_cost: float
    free_standard: bool
    ceiling: float | None = None
    least_error_sum: float | None = None
    whole_bank: Limits | None = None
    items_needed: int | None = None
    levels: tuple[str, ...]
    design: Design
    given: Performance
    given_design: Design
    difference: Difference | None = None
    frontier: tuple[FrontierPoint, ...]
    simulated: Performance | None = None
    disagreements: tuple[str, ...]
    departures: DepartureCosts | None
    with_calibration_error: CalibrationRanges | None = None
    bank: Bank
    _falls_short: bool = False
    _held_in_search: bool = False
    _sample: Simulation
    _given_sample: Simulation
    _population: Population
    _scale: ReportingScale

    def real(self, name: str) -> Value:
        """A figure as the target counts it: with calibration error, its expected value."""
        return real_value(self, self.with_calibration_error, name)

    def real_given(self, name: str) -> float:
        """The same of the given design, for a figure that `Difference` has."""
        return given_value(self.given, self.with_calibration_error, self.difference, name)


def real_value(rates: Performance, ranges: CalibrationRanges | None, name: str) -> Value:
    return Value(ranges[name].mean, ranges[name].mean_error) if ranges else rates.value(name)


def given_value(
    given: Performance, ranges: CalibrationRanges | None, change: Difference | None, name: str
) -> float:
    if ranges and change:
        return ranges[name].mean - change.value(name).value
    return given.value(name).value
