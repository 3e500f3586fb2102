"""The shortest bounds for a target, with every candidate tried on the same simulated examinees.

An induction proposes the bounds' shape. Two numbers are fitted to the simulation: the price of an
item, which sets their width, and the threshold, which sets their middle.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import Discrete, Population
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.sequential.exact.frontier import (
    AIM,
    FRONTIER_PRICES,
    MAX_LOG_PRICE,
    MIN_LOG_PRICE,
    FrontierPoint,
    departure,
    falling_root,
    with_bounds,
)
from irtproof_numeric.sequential.exact.population import population_nodes
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.tuning import evidence
from irtproof_numeric.sequential.tuning.diffusion import Diffusion
from irtproof_numeric.sequential.tuning.traces import Cohort, Traces, mean_of
from irtproof_numeric.uncertainty import proportion

# A target counts as reached when the search's own figure clears it by this many standard errors.
MARGIN = 2
_PRICE_STEP = 0.03


class Found(NamedTuple):
    """If the target is not `reached`, the design is the most careful one."""

    design: Design
    reached: bool


class Search:
    """Sets the bounds of `sample`'s design, which is on the log ratio.

    With `hold`, P(pass) at the cut is as near ½ as could be found. With `truths`, every figure is
    the mean over those true banks. The search runs on `people`, and never sees `fresh`, who are
    `sample`'s own examinees.
    """

    def __init__(
        self,
        sample: Simulation,
        population: Population,
        cost: float,
        *,
        hold: bool,
        truths: Sequence[Bank] = (),
    ) -> None:
        self._cost, self._hold, self._cut = cost, hold, sample.theta_cuts[0]
        self._design = sample.design
        self._points = indifference_points(self._design.rule)[0]
        test = replace(sample, true_bank=None).full_test
        self._error = min(float(route.standard_error(test, [self._cut])[0]), 2)
        nodes = population_nodes(test, self._design.rule, population)
        self._theta, self._weights = evidence.merged(*nodes, self._cut, self._error)
        known = evidence.of_population(self._theta, self._weights, self._cut, self._error)
        self.fresh = Cohort(sample, population, truths, known)
        self.people = replace(self.fresh, sample=replace(sample, seed=sample.seed ^ 2**62))
        self._at = cache(self._traces_at)

    def for_accuracy(self, least: float | Floats) -> Found:
        """`least` is a share, or its terms among `people`."""
        return self._shortest(self._by_accuracy, lambda design: -_high(least - self._right(design)))

    def for_rates(self) -> Found:
        """The design's α and β."""
        targets = np.array([self._design.rule.alpha, self._design.rule.beta], float)

        def multiples(design: Design) -> Floats:
            low, high = (self._passes(theta, design) for theta in self._points)
            return np.array([_high(low), _high(1 - high)] / targets).clip(1e-3)

        def imbalance(design: Design) -> float:
            excess = float(np.log(multiples(design)) @ [1, -1])
            return excess * (abs(excess) > 0.003)

        weights = np.zeros((3, 2 + len(self._theta)))
        weights[:2, :2], weights[2, 2:] = np.eye(2), self._weights
        theta = np.r_[self._points, self._theta]
        family = self._family(theta, weights, self._off_standard if self._hold else imbalance)
        return self._shortest(family, lambda design: 1 - multiples(design).max())

    def holds_standard(self, design: Design) -> bool:
        return self._hold and self._departure(design) == 1

    def mean_length(self, design: Design) -> float:
        return float(self.people.traces.endings(design).length.mean())

    def frontier(self, cohort: Cohort) -> tuple[FrontierPoint, ...]:
        """From the shortest test to the most accurate, as long as accuracy visibly rises."""
        points: list[FrontierPoint] = []
        prices = [*FRONTIER_PRICES, MIN_LOG_PRICE]
        with step("Tracing the frontier", len(prices)) as advance:
            for design in map(self._by_accuracy, prices):
                point = _point(design, cohort.traces)
                rises = not points or round(point.accuracy, 4) > round(points[-1].accuracy, 4)
                if rises and self._is_allowed(self._by_accuracy, design):
                    points = [p for p in points if point.mean_length - p.mean_length > 0.05]
                    points.append(point)
                advance(1)
        return tuple(points)

    def _shortest(
        self, family: Callable[[float], Design], surplus: Callable[[Design], float]
    ) -> Found:
        tried: dict[Design, float] = {}

        def at(log_price: float) -> float:
            if (design := family(log_price)) not in tried:
                tried[design] = surplus(design)
            return tried[design]

        def best() -> Design | None:
            enough = [d for d in tried if tried[d] >= 0 and self._is_allowed(family, d)]
            return min(
                enough, key=lambda d: (self._departure(d), self.mean_length(d)), default=None
            )

        prices = [MAX_LOG_PRICE, *FRONTIER_PRICES, MIN_LOG_PRICE]
        with step("Searching for bounds"):
            k = next((k for k, log_price in enumerate(prices) if at(log_price) >= 0), None)
            if k is None:
                return Found(family(MIN_LOG_PRICE), False)
            log_price = brentq(at, prices[k], prices[k - 1], xtol=_PRICE_STEP) if k else prices[0]
            # On a short test P(pass) moves in jumps, and a longer one may hold the standard.
            for lower in [*(log_price - np.arange(0.1, 2, 0.1)), *prices[k:]]:
                if (found := best()) and self._departure(found) == 1:
                    break
                at(max(lower, MIN_LOG_PRICE))
        return Found(found, True) if (found := best()) else Found(family(MIN_LOG_PRICE), False)

    @cached_property
    def _by_accuracy(self) -> Callable[[float], Design]:
        is_above = self._theta >= self._cut
        costs = np.array([self._cost * ~is_above, is_above]) / min(self._cost, 1)
        weights = np.vstack([costs * self._weights, self._weights])
        return self._family(self._theta, weights, self._off_standard if self._hold else None)

    def _family(
        self, theta: Floats, weights: Floats, excess: Callable[[Design], float] | None
    ) -> Callable[[float], Design]:
        """A design for each log price. `excess` falls as the threshold rises, and is to be 0."""
        at_cut, least = self._at(self._cut), self._design.min_items
        diffusion = Diffusion(at_cut.information, theta - self._cut, weights, least)
        # Where the model is wrong, the ratio of an examinee at the cut drifts.
        drift = np.r_[np.zeros(least - 1), at_cut.ratios.mean(axis=0, dtype=float)]
        width = float(np.diff(self._points)[0])
        thresholds = {MIN_LOG_PRICE: 0.0}

        @cache
        def at(log_price: float) -> Design:
            def proposed(threshold: float | None) -> Design:
                bounds = diffusion.bounds(math.exp(log_price), threshold, hold=self._hold)
                return with_bounds(self._design, *(drift + width * bounds))

            if excess is None:
                return proposed(None)
            tried: dict[Design, float] = {}

            @cache
            def off(threshold: float) -> float:
                design = proposed(threshold)
                return tried.setdefault(design, excess(design))

            start = thresholds[min(thresholds, key=lambda other: abs(other - log_price))]
            thresholds[log_price] = falling_root(off, start)
            return min(tried, key=lambda design: abs(tried[design]))

        return at

    def _traces_at(self, theta: float) -> Traces:
        sample, known = self.people.sample, evidence.at_point(theta, self._cut, self._error)
        sample = replace(sample, examinees=max(sample.examinees // 2, sample.per_point))
        return Cohort(sample, Discrete((theta,), (1,)), self.people.truths, known).traces

    def _right(self, design: Design) -> Floats:
        traces = self.people.traces
        return traces.sharp(traces.endings(design), "accuracy")

    def _passes(self, theta: float, design: Design) -> Floats:
        traces = self._at(float(theta))
        return traces.sharp(traces.endings(design), "pass_rate")

    def _off_standard(self, design: Design) -> float:
        over = float(self._passes(self._cut, design).mean()) - 0.5
        return over * (abs(over) > AIM)

    def _departure(self, design: Design) -> int:
        return departure(0.5 + self._off_standard(design)) if self._hold else 1

    def _is_allowed(self, family: Callable[[float], Design], design: Design) -> bool:
        """Whether P(pass) at the cut is as near ½ as in the family's most careful design."""
        return self._departure(design) <= self._departure(family(MIN_LOG_PRICE))


def _high(values: Floats) -> float:
    mean = mean_of(values)
    return mean.value + MARGIN * mean.uncertainty


def _point(design: Design, traces: Traces) -> FrontierPoint:
    terms = traces.endings(design).terms(traces.above)
    length, right = (
        mean_of(terms["mean_length"]),
        proportion(terms["accuracy"].mean(), len(traces.above)),
    )
    errors = {"mean_length": length.uncertainty, "accuracy": right.uncertainty}
    return FrontierPoint(length.value, right.value, design, errors)
