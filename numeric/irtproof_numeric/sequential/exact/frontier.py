"""The shortest bounds for an accuracy. Every candidate's rates are computed exactly."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

import numpy as np
from scipy.optimize import brentq

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design, needs_prior
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.rules import Rule, TunedSPRT
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.bounds import TIE
from irtproof_numeric.sequential.exact.induction import population_chain
from irtproof_numeric.sequential.exact.outcomes import Tolerance
from irtproof_numeric.sequential.exact.population import average, average_at, population_nodes
from irtproof_numeric.sequential.exact.solver import TOLERANCE, Solver, required_solver
from irtproof_numeric.sequential.exact.walk import in_order, ratio_steps, walk_of
from irtproof_numeric.sequential.indifference import indifference_points

# An item's price, as the logarithm of its share of the cheaper error's cost.
MIN_LOG_PRICE, MAX_LOG_PRICE = math.log(1e-9), 0.0
PRICE_STEP = 0.005
FRONTIER_PRICES = np.log(10) * np.arange(-1, -6.25, -0.5)
FRONTIER_TOLERANCE = Tolerance.of(1e-3)
# Neighbours on the frontier whose lengths are further apart than this share leave a gap to search.
GAP = 0.005
# The standard is held when P(pass) at the cut is within HELD of ½. Searches aim nearer.
HELD, AIM = 0.005, 0.0005
# P(pass) at the cut can jump over ½ as one item's bounds move. Those are then fixed and the search
# is repeated, at most this many times.
BALANCING_ROUNDS = 6
LEAST_TILT, MOST_TILT = 0.004, 20


def departure(p_pass_at_cut: float) -> int:
    """How far from the standard a design is, in steps of HELD. It is 1 if the standard is held."""
    return max(math.ceil(abs(p_pass_at_cut - 0.5) / HELD), 1)


@dataclass(frozen=True)
class FrontierPoint:
    mean_length: float
    accuracy: float
    _design: Design = field(repr=False, compare=False)
    standard_errors: Mapping[str, float] = field(default_factory=dict, repr=False, hash=False)


def with_bounds(
    design: Design, lower: Iterable[float], upper: Iterable[float], digits: int = 6
) -> Design:
    """The design with these bounds on the log ratio, rounded so that a table shows them whole."""
    rule = design.rule
    tuned = TunedSPRT(
        cut=rule.cut,
        delta=rule.delta or Rule.delta,
        alpha=rule.alpha,
        beta=rule.beta,
        theta_range=rule.theta_range,
        lower=tuple(float(f"{bound:.{digits}g}") for bound in lower),
        upper=tuple(float(f"{bound:.{digits}g}") for bound in upper),
    )
    # Only selection has a use for an estimate now.
    estimator = design.estimator if design.built_in_selection.needs_estimate else None
    prior = design.estimator_prior if needs_prior(estimator, design.selection) else None
    return replace(
        design, rule=tuned, forced="midpoint", curtailment=None, estimator=estimator, prior=prior
    )


def as_tuned(bank: Bank, design: Design) -> Design:
    """A design that rests on one log ratio, with its curtailment and forcing written as bounds."""
    test, plain, _ = in_order(bank, design, None)
    walk = walk_of(test, plain)
    # A walk's bounds are already moved by TIE. Undo that, as running the rule moves them again.
    last = walk.threshold + TIE
    lower, upper = np.r_[walk.lower[:-1] - TIE, last], np.r_[walk.upper[:-1] + TIE, last]
    return with_bounds(design, lower, upper, digits=17)


class Frontier:
    """The designs that trade errors against length at the best rate, one for each item price.

    With `hold`, each has P(pass) at the cut as near ½ as could be found. People answer by
    `true_bank`, if there is one, and `truth` has the test's items as they answer them.
    """

    def __init__(
        self,
        bank: Bank,
        design: Design,
        population: Population,
        cost: float,
        *,
        hold: bool,
        true_bank: Bank | None = None,
    ) -> None:
        self.population, self.cost, self.hold = population, cost, hold
        self.design = with_bounds(design, *np.zeros((2, design.max_items)))
        self.test, self._in_order, self.truth = in_order(bank, self.design, true_bank)
        rule = self.design.rule
        self.cut, (low, high) = float(rule.cuts[0]), indifference_points(rule)[0].tolist()
        theta, weights = population_nodes(self.truth, rule, population)
        chances = route.probabilities(self.truth, np.r_[self.cut, theta])
        steps = ratio_steps(self.test, low, high)
        self.chain = population_chain(steps, chances[0], chances[1:], weights, theta >= self.cut)
        self._free = np.full((2, design.max_items), np.nan)
        self._free[:, : design.min_items - 1] = [[-np.inf], [np.inf]]
        self._tilts: dict[float, float] = {}
        self._tried: dict[Design, FrontierPoint] = {}
        self.at, self._p_pass = cache(self._at), cache(self._p_pass_at_cut)
        self._solver = lru_cache(maxsize=2)(self._solver_of)

    def points(self) -> tuple[FrontierPoint, ...]:
        """From the shortest test to the most accurate, as long as accuracy visibly rises."""
        points: list[FrontierPoint] = []
        with step("Tracing the frontier", len(FRONTIER_PRICES)) as advance:
            for design in map(self.at, FRONTIER_PRICES):
                point = self._roughly(design)
                rises = not points or round(point.accuracy, 4) > round(points[-1].accuracy, 4)
                if rises and self._is_allowed(design):
                    points = [p for p in points if point.mean_length - p.mean_length > 0.05]
                    points.append(point)
                advance(1)
        return tuple(points)

    def shortest(self, target: float) -> Design:
        """The shortest design found whose whole bracket on accuracy reaches the target.

        It is the most accurate one if there is none.
        """
        goal, extra = target, 1e-6
        while design := self._shortest_roughly(goal):
            accuracy = average(self._solver(design), self.population, TOLERANCE).accuracy
            shortfall = target - (accuracy.value - accuracy.uncertainty)
            if shortfall <= 0:
                return design
            goal, extra = self._roughly(design).accuracy + shortfall + extra, 3 * extra
        return self.at(MIN_LOG_PRICE)

    def _shortest_roughly(self, goal: float) -> Design | None:
        def surplus(log_price: float) -> float:
            return self._roughly(self.at(log_price)).accuracy - goal

        def best() -> Design | None:
            enough = [d for d, found in self._tried.items() if found.accuracy >= goal]
            return min(
                filter(self._is_allowed, enough),
                key=lambda design: (self._departure(design), self._tried[design].mean_length),
                default=None,
            )

        prices = [MIN_LOG_PRICE, *FRONTIER_PRICES[::-1], MAX_LOG_PRICE]
        reaching = [k for k, log_price in enumerate(prices) if surplus(log_price) >= 0]
        if reaching and prices[k := reaching[-1]] < MAX_LOG_PRICE:
            log_price = brentq(surplus, prices[k], prices[k + 1], xtol=PRICE_STEP)
            self._search_gap(log_price, goal)
            # A slightly longer test may hold the standard where this one does not.
            for lower in np.arange(0.1, 2, 0.1):
                if (found := best()) and self._departure(found) == 1:
                    break
                surplus(max(log_price - lower, MIN_LOG_PRICE))
        return best()

    def _search_gap(self, log_price: float, goal: float) -> None:
        """Where the frontier jumps over the goal, trade the surplus for length.

        The jump comes from one item's bounds. They and those before stay as on its accurate side,
        and the price of the items after it rises until accuracy falls to the goal.
        """
        longer, shorter = (self.at(log_price + step) for step in (-PRICE_STEP, PRICE_STEP))
        if self._roughly(longer).mean_length <= (1 + GAP) * self._roughly(shorter).mean_length:
            return
        cheap, dear = _bounds_of(longer), _bounds_of(shorter)
        is_early = np.arange(cheap.shape[1]) <= (cheap != dear).any(axis=0).argmax()
        low, high = log_price, MAX_LOG_PRICE
        while high - low > PRICE_STEP:
            middle = (low + high) / 2
            spliced = self._at(middle, np.where(is_early, cheap, self._free))
            low, high = (middle, high) if self._roughly(spliced).accuracy >= goal else (low, middle)

    def _at(self, log_price: float, fixed: Floats | None = None) -> Design:
        price = math.exp(log_price) * min(self.cost, 1)
        kept = (self._free if fixed is None else fixed).copy()

        def tilted(tilt: float) -> Design:
            return with_bounds(self.design, *self.chain.bounds(price, self.cost, tilt, kept))

        if not self.hold:
            return tilted(0)
        tried: list[Design] = []
        last_on_side: dict[bool, Design] = {}

        def excess(tilt: float) -> float:
            tried.append(design := tilted(tilt))
            over = self._p_pass(design) - 0.5
            last_on_side[over > 0] = design
            return 0 if abs(over) <= AIM else over

        def distance(design: Design) -> float:
            return abs(self._p_pass(design) - 0.5)

        nearest_price = min(self._tilts, key=lambda other: abs(other - log_price), default=None)
        tilt = 0.0 if nearest_price is None else self._tilts[nearest_price]
        for _ in range(BALANCING_ROUNDS):
            last_on_side.clear()
            tilt = falling_root(cache(excess), tilt)
            self._tilts.setdefault(log_price, tilt)
            if min(map(distance, tried)) <= AIM or len(last_on_side) < 2:
                break
            # One item's bounds jump over ½. Fix them on the nearer side, and let others make up.
            near, far = map(_bounds_of, sorted(last_on_side.values(), key=distance))
            item = (near != far).any(axis=0).argmax()
            kept[:, item] = near[:, item]
        return min(tried, key=distance)

    def _solver_of(self, design: Design) -> Solver:
        ordered = replace(self._in_order, rule=design.rule)
        return required_solver(self.test, ordered, true_bank=self.truth)

    def _p_pass_at_cut(self, design: Design) -> float:
        return float(self._solver(design).outcomes([self.cut], HELD).p_pass[0])

    def _departure(self, design: Design) -> int:
        return departure(self._p_pass(design)) if self.hold else 1

    def _is_allowed(self, design: Design) -> bool:
        """Whether P(pass) at the cut is as near ½ as in the frontier's most accurate design."""
        return self._departure(design) <= self._departure(self.at(MIN_LOG_PRICE))

    def _roughly(self, design: Design) -> FrontierPoint:
        if design not in self._tried:
            rough = average_at(self._solver(design), self.population, FRONTIER_TOLERANCE, 0)
            self._tried[design] = FrontierPoint(
                rough.mean_length.value, rough.accuracy.value, design
            )
        return self._tried[design]


def _bounds_of(design: Design) -> Floats:
    assert isinstance(design.rule, TunedSPRT)
    return np.array([design.rule.lower, design.rule.upper])


def falling_root(excess: Callable[[float], float], start: float) -> float:
    """The tilt at which `excess` is 0 or changes sign; or `start`, if none in reach is."""
    near, step = start, math.copysign(LEAST_TILT, excess(start))
    while excess(near) and abs(step) < MOST_TILT:
        if excess(near) * excess(near + step) < 0:
            return float(brentq(excess, near, near + step, xtol=abs(step) / 500))
        near, step = near + step, 3 * step
    return start if excess(near) else near
