"""The operating characteristic of a sequential test, computed or simulated."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from statistics import NormalDist
from typing import Any

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.classification.characteristic import OperatingCharacteristic, Sides
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import require_choice
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.true_model import turned_items
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.exact.population import SHORT_TEST, Averages, average, each_theta
from irtproof_numeric.sequential.exact.solver import Solver, exact_solver, required_solver
from irtproof_numeric.sequential.exposure import ExposureControl, exposure_control
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.outcome_distribution import OutcomeDistribution
from irtproof_numeric.sequential.selection import full_test, item_order
from irtproof_numeric.sequential.simulation import Watch, paths_key, simulate_together
from irtproof_numeric.sequential.tally import Tally
from irtproof_numeric.uncertainty import Value

# A search for a crossing takes the middle of each bracket, which is accurate even on a wide one.
SEARCH_TOLERANCE = 2e-3
_SCAN_POINTS = 26
# A simulated search ends within so many standard errors of its level, and the slope does the rest.
_NEAR_ENOUGH = 1.5


@dataclass(frozen=True)
class SequentialTest(OperatingCharacteristic):
    """Items are chosen and scored by `bank`, and answered by `true_bank` if there is one.

    Decisions are those of the best of `attempts`. Lengths and exposure are those of one attempt.
    """

    bank: Bank
    design: Design
    true_bank: Bank | None = None
    attempts: int = field(default=1, kw_only=True)
    _searched: dict[float, OutcomeDistribution] = field(default_factory=dict, init=False)

    @abstractmethod
    def at(self, theta: Sequence[float]) -> Sequence[OutcomeDistribution]: ...

    @abstractmethod
    def over(self, population: Population, *, retest: bool = False) -> OutcomeDistribution:
        """With `retest`, a simulation gives the test twice, as consistency needs."""

    @abstractmethod
    def exposure(self, outcomes: OutcomeDistribution) -> Floats:
        """The share of examinees who are given each item of the bank."""

    @cached_property
    def theta_cuts(self) -> list[float]:  # type: ignore[override]
        return [float(cut) for cut in self.design.rule.cuts]

    @cached_property
    def scan_points(self) -> int:  # type: ignore[override]
        return _SCAN_POINTS if turned_items(self.bank, self.true_bank) else 0

    @cached_property
    def full_test(self) -> Bank:
        return full_test(self.bank, self.design, self.true_bank)

    def sides(self, theta: Floats, cut: Integers) -> Sides:
        points = theta.clip(-limits.MAGNITUDE, limits.MAGNITUDE).tolist()
        new = sorted(set(points) - self._searched.keys())
        self._searched.update(zip(new, self._for_search.at(new) if new else (), strict=True))
        pairs = [(self._searched[point], k) for point, k in zip(points, cut, strict=True)]
        below = [outcomes.share(outcomes.counts[:, : k + 1]).value for outcomes, k in pairs]
        above = [outcomes.above(k) for outcomes, k in pairs]
        # A limit has no slope to finish the search by.
        near = np.where(np.abs(theta) < limits.MAGNITUDE, _NEAR_ENOUGH, 0.25)
        noise = [
            (x.standard_error or 0) * k + (x.margin or 0) / 50
            for x, k in zip(above, near, strict=True)
        ]
        return Sides(np.array(below), np.array([share.value for share in above]), np.array(noise))

    @property
    def _for_search(self) -> "SequentialTest":
        return self

    def _reach(self, cut: int) -> float:
        """Half the longest test's standard error, over which P(classified above) bends little."""
        return min(float(route.standard_error(self.full_test, self.theta_cuts)[cut]), 2) / 2


@dataclass(frozen=True, kw_only=True)
class Computation(SequentialTest):
    """`tolerance` is the greatest width of a bracket on a probability."""

    solver: Solver
    tolerance: float

    def at(self, theta: Sequence[float]) -> list[Averages]:
        with step("Computing the operating characteristic"):
            return each_theta(self._retaken, np.array(theta, float), self.tolerance)

    def over(self, population: Population, *, retest: bool = False) -> Averages:
        with step("Averaging over the population"):
            return average(self._retaken, population, self.tolerance)

    def exposure(self, outcomes: OutcomeDistribution) -> Floats:
        if isinstance(outcomes, Averages) and outcomes.exposure is not None:
            return outcomes.exposure
        exposure = np.zeros(len(self.bank))
        exposure[self._order] = np.cumsum(outcomes.lengths[:0:-1])[::-1]
        return exposure

    def locate(self, theta: float, cut: int, level: float) -> Value:
        """Widen until the brackets on P(classified above) lie on either side of the level."""
        if self.solver.algorithm != "lattice":
            return Value(theta, margin=0)
        if theta == self.theta_cuts[cut] and level != 0.5:  # a bound that stopped at its cut
            share = self.at([theta])[0].above(cut)
            if (share.value - level) * math.copysign(1, level - 0.5) > share.uncertainty:
                return Value(theta, margin=0)
        reach = 0.7 * self.tolerance / self._slope(theta, cut, level)
        while reach < 1:
            low, high = (
                outcomes.above(cut) for outcomes in self.at([theta - reach, theta + reach])
            )
            if low.value + low.uncertainty < level < high.value - high.uncertainty:
                return Value(theta, margin=reach)
            reach *= 3
        return Value(theta, margin=math.inf)

    def _slope(self, theta: float, cut: int, level: float) -> float:
        """Of P(classified above), from its log odds to each side."""
        reach = self._reach(cut)
        below, above, _ = self.sides(np.array([theta - reach, theta + reach]), np.array([cut, cut]))
        with np.errstate(divide="ignore", invalid="ignore"):
            rise = float(np.diff(np.log(above) - np.log(below))[0])
        return level * (1 - level) * rise / (2 * reach) if 0 < rise < math.inf else math.nan

    @property
    def _retaken(self) -> Solver:
        return replace(self.solver, attempts=self.attempts)

    @cached_property
    def _order(self) -> Integers:
        return item_order(self.bank, self.design)

    @cached_property
    def _for_search(self) -> "Computation":
        if self.design.max_items <= SHORT_TEST:
            return self
        return replace(self, tolerance=min(10 * self.tolerance, SEARCH_TOLERANCE))


@dataclass(frozen=True, kw_only=True)
class Simulation(SequentialTest):
    """Every θ is simulated from the same draws, so a point does not depend on its neighbours.

    `rider` differs only in when its design stops, and gets its tallies from this one's passes.
    """

    examinees: int
    per_point: int
    seed: int
    control: ExposureControl | None = None
    watch: Watch | None = None
    rider: "Simulation | None" = None
    _ridden: list[tuple[Population, Tally]] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        limits.require_count("examinees", self.examinees, most=limits.EXAMINEES)
        limits.require_count("per_point", self.per_point, most=limits.EXAMINEES)
        limits.require_count("attempts", self.attempts, most=limits.ATTEMPTS)
        limits.require_seed(self.seed)

    def at(self, theta: Sequence[float]) -> list[Tally]:
        new = [point for point in theta if point not in self._searched]
        run = partial(self._run, examinees=self.per_point, stream=1)
        with step("Simulating at fixed θ", len(new) * self.per_point) as advance:
            self._searched.update({x: run(x, advance=advance) for x in new})
        return [self._searched[point] for point in theta]  # type: ignore[misc]

    def over(self, population: Population, *, retest: bool = False) -> Tally:
        if self._ridden and self._ridden[0][0] is population and not retest:
            return self._ridden[0][1]
        with step("Simulating the population", self.examinees) as advance:
            run = partial(self._run, examinees=self.examinees, watch=self.watch)
            return run(population, retest=retest, advance=advance)

    def exposure(self, outcomes: OutcomeDistribution) -> Floats:
        assert isinstance(outcomes, Tally)
        return outcomes.exposure_rates

    def locate(self, theta: float, cut: int, level: float) -> Value:
        """The search stopped near the level. The slope gives the rest, and the standard error."""
        share, slope = self.at([theta])[0].above(cut), self._slope(theta, cut)
        error, normal = share.uncertainty, NormalDist()
        if slope > 0 and 0 < share.value < 1 and abs(share.value - level) <= _NEAR_ENOUGH * error:
            theta += (normal.inv_cdf(level) - normal.inv_cdf(share.value)) / slope
            if level != 0.5:
                theta = (min if level < 0.5 else max)(theta, self.theta_cuts[cut])
        return Value(theta, standard_error=error / (slope * normal.pdf(normal.inv_cdf(level))))

    def _slope(self, theta: float, cut: int) -> float:
        """Of the probit of P(classified above), by a parabola through a point on each side.

        One that was simulated already serves, if it is at a fair distance and has both outcomes.
        """

        def probit(x: float, fewest: int = 1) -> float:
            share = self.at([x])[0].above(cut).value
            is_known = min(share, 1 - share) * self.per_point > fewest - 0.5
            return NormalDist().inv_cdf(share) if is_known else math.nan

        reach, ends = self._reach(cut), []
        for side in (-1, 1):
            fair = [x for x in self._searched if 0.6 <= side * (x - theta) / reach <= 3]
            fair = [x for x in fair if math.isfinite(probit(x, 25))]
            best = theta + side * reach
            ends.append(min(fair, key=lambda x: abs(x - best), default=best))
        (left, right), here = ends, probit(theta)
        whole = (probit(right) - probit(left)) / (right - left)
        slope = (
            (here - probit(left)) / (theta - left)
            + (probit(right) - here) / (right - theta)
            - whole
        )
        return slope if slope > 0 else whole if whole > 0 else math.nan

    @property
    def simulated_points(self) -> list[float]:
        return sorted(self._searched)

    def highest_exposure(self, found: Mapping[str, float]) -> float:
        """As calibrated: of the rates `found` over the population, if they serve as a check."""
        assert self.control
        is_enough = self.examinees >= self.control.examinees and not self.true_bank
        return max(found.values()) if is_enough else self.control.highest_rate

    def with_rider(self, design: Design) -> "Simulation":
        return replace(self, rider=replace(self, design=design))

    def changed(self, **changes: Any) -> "Simulation":
        """As `replace`, but the rider itself, with its tallies, where that is what is asked for."""
        if self.rider and [*changes] == ["design"] and changes["design"] is self.rider.design:
            return self.rider
        return replace(self, rider=None, **changes)

    def computed(self, tolerance: float, *, required: bool = False) -> Computation | None:
        """The same test without simulation, if there is an algorithm for it."""
        with step("Laying out the test's states"):
            find = required_solver if required else exact_solver
            solver = find(self.bank, self.design, true_bank=self.true_bank)
        if solver is None:
            return None
        return Computation(
            self.bank,
            self.design,
            self.true_bank,
            solver=solver,
            tolerance=tolerance,
            attempts=self.attempts,
        )

    def by_method(self, method: str, population: Population, tolerance: float) -> SequentialTest:
        """A computation, or this simulation with its exposure control set, as `method` allows."""
        require_choice("method", method, ("auto", "exact", "simulate"))
        if method != "simulate" and (exact := self.computed(tolerance, required=method == "exact")):
            return exact
        return self.with_exposure_control(population)

    def with_exposure_control(self, population: Population) -> "Simulation":
        with step("Setting exposure control"):
            control = exposure_control(self.bank, self.design, population, seed=self.seed)
        return replace(self, control=control)

    def _run(self, who: Population | float, **options: Any) -> Tally:
        admission = self.control.admission if self.control else None
        options |= {"seed": self.seed, "true_bank": self.true_bank, "admission": admission}
        rider = self._rider_for(who)
        designs = [self.design, rider.design] if rider else [self.design]
        own, *others = simulate_together(self.bank, designs, who, attempts=self.attempts, **options)
        if rider and isinstance(who, float):
            rider._searched[who] = others[0]
        elif rider:
            rider._ridden.append((who, others[0]))  # type: ignore[arg-type]
        return own

    def _rider_for(self, who: Population | float) -> "Simulation | None":
        """It needs the population, θ₁ and θ₂, from a simulation that is still like itself."""
        rider, alike = (
            self.rider,
            ("bank", "true_bank", "attempts", "examinees", "per_point", "seed", "control"),
        )
        if not rider or any(getattr(self, name) is not getattr(rider, name) for name in alike):
            return None
        if paths_key(self.design) != paths_key(rider.design):
            return None
        if isinstance(who, float):
            return rider if who in indifference_points(rider.design.rule) else None
        return None if rider._ridden else rider
