"""What tuning finds, before it is put into words."""

from irtproof.auditing.rates import Difference, Performance
from irtproof.report.result import Result, result
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import Population
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.sequential.exact.attainable import Limits
from irtproof_numeric.sequential.exact.frontier import FrontierPoint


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
    design: Design
    given: Performance
    given_design: Design
    difference: Difference | None = None
    frontier: tuple[FrontierPoint, ...]
    simulated: Performance | None = None
    disagreements: tuple[str, ...]
    bank: Bank
    _sample: Simulation
    _given_sample: Simulation
    _population: Population
    _scale: ReportingScale
