"""What `tune` is asked for, checked."""

from dataclasses import dataclass, replace
from decimal import Decimal

from irtproof import defaults
from irtproof.auditing.departing import sequential_costs, with_its_leak
from irtproof.auditing.measuring import measure_performance
from irtproof.auditing.rates import Performance
from irtproof.departures.asked import Departures
from irtproof.departures.costs import DepartureCosts, outcome_in
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.data.calibration import Calibration
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Default, NumberLike, as_number, as_probability, show
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.rules import ConfidenceInterval, Rule, TunedSPRT
from irtproof_numeric.data.score_rules import Multistage
from irtproof_numeric.sequential.characteristic import SequentialTest, Simulation
from irtproof_numeric.sequential.exact.frontier import with_bounds
from irtproof_numeric.sequential.exact.solver import TOLERANCE

# Brackets on rates below this cannot be narrow enough to tune by.
SMALLEST_TARGET = 1e-8
# A larger loss is more likely a number of percentage points.
MOST_LOSS = 0.04


@dataclass(frozen=True, kw_only=True)
class Problem:
    """`sample` has the given design, and `min_items` is the tuned one's.

    The target is `accuracy`, or else the given design's less `max_loss`, or else its α and β.
    """

    sample: Simulation
    min_items: int
    population: Population
    scale: ReportingScale
    accuracy: float | None
    max_loss: float | None
    cost: float
    free_standard: bool
    departures: Departures
    calibration: Calibration | None

    def __post_init__(self) -> None:
        rule = self.sample.design.rule
        if isinstance(rule, Multistage):
            raise InputError("a panel has no bounds to tune: it stops where its modules end")
        if len(rule.cuts) > 1:
            raise InputError("tune sets the bounds of a test with one cut")
        if self.cost <= 0:
            raise InputError(f"the cost of a false pass must be positive; got {self.cost:g}")
        if self.calibration and self.departures.each_alone():
            raise InputError(
                "tune allows for calibration error or for other departures, not for both at once;"
                " tune for one, and audit the saved design with both"
            )
        if self.is_for_rates:
            _require_rates(rule, self.cost)

    @property
    def start(self) -> Design:
        """The tuned design, but for its bounds."""
        given = self.sample.design
        unset = [0.0] * given.max_items
        return replace(with_bounds(given, unset, unset), min_items=self.min_items)

    @property
    def is_for_rates(self) -> bool:
        return self.accuracy is None and self.max_loss is None

    @property
    def rates(self) -> dict[str, float]:
        rule = self.sample.design.rule
        return {"false_pass": float(rule.alpha), "false_fail": float(rule.beta)}

    @property
    def hold(self) -> bool:
        equal_costs = len({*self.rates.values()}) == 1 if self.is_for_rates else self.cost == 1
        return equal_costs and not self.free_standard

    def least_accuracy(self, given: float) -> float | None:
        return self.accuracy if self.max_loss is None else given - self.max_loss

    def prepared(self, design: Design) -> tuple[Simulation, Departures]:
        """As `audit` would run it: with its own leaked items and its own exposure control."""
        sample = replace(self.sample, design=design)
        departures = with_its_leak(self.departures, sample, self.population)
        sample = replace(sample, true_bank=departures.truth)
        return sample.with_exposure_control(self.population), departures

    def costs(
        self, departures: Departures, sample: Simulation, rates: Performance
    ) -> DepartureCosts | None:
        """What the departures cost the design of `sample`, which has these rates under them."""
        if not departures.truth:
            return None
        test = sample if rates.standard_errors else sample.computed(TOLERANCE) or sample
        known = {departures: outcome_in(rates)}
        return sequential_costs(departures, test, sample, self.population, known)

    def measured(self, test: SequentialTest) -> Performance:
        return measure_performance(test, self.population, self.scale, defaults.CERTAINTY)

    def with_its_claims(self, design: Design) -> Design:
        """The design promises α and β only if they were the target."""
        rule = design.rule
        assert isinstance(rule, TunedSPRT)
        alpha, beta = Rule.alpha, Rule.beta
        if self.is_for_rates:
            alpha, beta = (
                Decimal(show(rate)) if isinstance(rate, Default) else rate
                for rate in (rule.alpha, rule.beta)
            )
        claiming = replace(rule, alpha=alpha, beta=beta, population=self.population)
        return replace(design, rule=claiming)


def accuracy_target(
    rule: Rule, accuracy: NumberLike | None, max_loss: NumberLike | None
) -> tuple[float | None, float | None]:
    """A `Problem`'s `accuracy` and `max_loss`."""
    is_relative = isinstance(accuracy, str) and accuracy.strip().lower() == "given"
    if accuracy is not None and not is_relative:
        if max_loss is not None:
            raise InputError("--max-loss counts from the given design's accuracy; drop --accuracy")
        return float(as_probability("accuracy", accuracy)), None
    if max_loss is None:
        return None, float(defaults.TUNE_MAX_LOSS) if is_relative or _has_no_rates(rule) else None
    loss = float(as_number("the loss of accuracy", max_loss))
    if not 0 <= loss <= MOST_LOSS:
        raise InputError(
            f"the loss of accuracy is a proportion from 0 to {MOST_LOSS}, as in 0.0005 for 0.05"
            f" percentage points; got {max_loss}"
        )
    return None, loss


def _has_no_rates(rule: Rule) -> bool:
    """Whether its α and β are neither the user's, nor those that set its bounds."""
    if isinstance(rule, ConfidenceInterval):
        return rule.confidence is not None
    left_out = isinstance(rule.alpha, Default) and isinstance(rule.beta, Default)
    return left_out and (rule.is_users or not rule.rates_set_bounds)


def _require_rates(rule: Rule, cost: float) -> None:
    if cost != 1:
        raise InputError("a cost goes with --accuracy; without it, set --alpha and --beta apart")
    if rule.is_users and not rule.promises:
        raise InputError("this design promises no rates; give --accuracy, or --alpha and --beta")
    if rule.delta == 0:
        raise InputError("α and β are rates at cut ± delta, so give delta above 0")
    if min(float(rule.alpha), float(rule.beta)) < SMALLEST_TARGET:
        raise InputError(f"tune resolves rates down to {SMALLEST_TARGET:g}; raise alpha or beta")
