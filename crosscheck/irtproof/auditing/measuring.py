"""A design's rates, computed or simulated, in one form."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from irtproof.auditing.content import area_shares
from irtproof.auditing.rates import CutRates, Point, PopulationRates, Rates, joined, stated
from irtproof.reporting_scale import THETA, ReportingScale
from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import require_choice
from irtproof_numeric.data.population import Population
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.exact.population import average
from irtproof_numeric.sequential.exact.solver import Solver, exact_solver, required_solver
from irtproof_numeric.sequential.exposure import ExposureControl, exposure_control
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.order import item_order
from irtproof_numeric.sequential.simulation import simulate
from irtproof_numeric.sequential.tally import Tally
from irtproof_numeric.uncertainty import Value, proportion

# A length that is rarer than this is not counted as one that tests have.
UNSEEN = 1e-9


@dataclass(frozen=True)
class Endings:
    """How the test ends for some examinees: `shares` has the axes [..., decision, ..., forced].

    A simulation gives `examinees`. A computation gives the margins of a category's probability,
    of the forced share and of the mean length, and the first of them within each true category.
    `exposure` is the share of them who are given each item of the bank.
    """

    shares: Floats
    p_length: Floats
    exposure: Floats
    examinees: int = 0
    margins: Sequence[float] = (0, 0, 0)
    quadrature_errors: dict[str, float] = field(default_factory=dict)
    margin_by_category: Floats = field(default_factory=lambda: np.zeros(0))

    def decided(self, shares: Floats) -> Value:
        """The sum of shares that make up whole decisions."""
        return self._proportion(shares, self.margins[0])

    def within(self, true: slice, decided: slice) -> Value:
        """Of the population in these true categories, the share put in those; NaN if it is none."""
        size = float(self.shares[true].sum()) or math.nan
        share = min(float(self.shares[true, decided].sum()) / size, 1)
        margin = float(self.margin_by_category[true].sum()) / size
        return proportion(share, size * self.examinees, margin)

    def part(self, shares: Floats) -> Value:
        """The sum of shares that also tell forced decisions from the others."""
        return self._proportion(shares, self.margins[0] + self.margins[1])

    @property
    def forced(self) -> Value:
        return self._proportion(self.shares[..., 1], self.margins[1])

    @property
    def mean_length(self) -> Value:
        lengths = np.arange(1, len(self.p_length) + 1)
        mean = float(self.p_length @ lengths)
        return self._value(mean, float(self.p_length @ (lengths - mean) ** 2), self.margins[2])

    def _proportion(self, shares: Floats, margin: float) -> Value:
        return proportion(shares.sum(), self.examinees, margin)

    def _value(self, mean: float, variance: float, margin: float) -> Value:
        if self.examinees:
            return Value(mean, standard_error=math.sqrt(variance / self.examinees))
        return Value(mean, margin=float(margin))


@dataclass(frozen=True)
class Computation:
    bank: Bank
    solver: Solver
    tolerance: float
    true_bank: Bank | None = None

    @property
    def design(self) -> Design:
        return self.solver.design

    def at(self, theta: Sequence[float]) -> list[Endings]:
        """At each θ, with shares by [decision, forced]."""
        with step("Computing the operating characteristic"):
            found = self.solver.outcomes(theta, self.tolerance)
        margins = np.stack([found.margin, found.forced_margin, found.length_margin], axis=1)
        return [
            Endings(shares, p_length, self._exposure(p_length), margins=margin)
            for shares, p_length, margin in zip(found.shares, found.p_length, margins, strict=True)
        ]

    def over(self, population: Population) -> Endings:
        """With shares by [true category, decision, inside, forced]."""
        with step("Averaging over the population"):
            found = average(self.solver, population, self.tolerance)
        return Endings(
            found.shares,
            found.p_length,
            self._exposure(found.p_length),
            margins=(found.margin, found.forced_margin, found.length_margin),
            margin_by_category=found.margin_by_category,
            quadrature_errors={
                "accuracy": found.accuracy_quadrature_error,
                "mean_length": found.length_quadrature_error,
            },
        )

    @cached_property
    def _order(self) -> Integers:
        return item_order(self.bank, self.design)

    def _exposure(self, p_length: Floats) -> Floats:
        exposure = np.zeros(len(self.bank))
        exposure[self._order] = np.cumsum(p_length[::-1])[::-1]
        return exposure


@dataclass(frozen=True)
class Simulation:
    """Every θ is simulated from the same draws, so a point does not depend on its neighbours."""

    bank: Bank
    design: Design
    examinees: int
    per_point: int
    seed: int
    true_bank: Bank | None = None
    control: ExposureControl | None = None

    def __post_init__(self) -> None:
        limits.require_count("examinees", self.examinees, most=limits.EXAMINEES)
        limits.require_count("per_point", self.per_point, most=limits.EXAMINEES)
        limits.require_seed(self.seed)

    def with_exposure_control(self, population: Population) -> "Simulation":
        with step("Setting exposure control"):
            control = exposure_control(
                self.bank, self.design, population, seed=self.seed, true_bank=self.true_bank
            )
        return replace(self, control=control)

    def at(self, theta: Sequence[float]) -> list[Endings]:
        with step("Simulating at fixed θ", len(theta) * self.per_point) as advance:
            tallies = [self._run(one, self.per_point, 1, advance) for one in theta]
        return [self._endings(tally, tally.counts.sum(axis=(0, 2))) for tally in tallies]

    def over(self, population: Population) -> Endings:
        with step("Simulating the population", self.examinees) as advance:
            tally = self._run(population, self.examinees, 0, advance)
        return self._endings(tally, tally.counts)

    def _run(
        self, who: Population | float, examinees: int, stream: int, advance: Callable[[int], None]
    ) -> Tally:
        return simulate(
            self.bank,
            self.design,
            who,
            examinees=examinees,
            seed=self.seed,
            stream=stream,
            true_bank=self.true_bank,
            admission=self.control.admission if self.control else None,
            advance=advance,
        )

    @staticmethod
    def _endings(tally: Tally, counts: Integers) -> Endings:
        size = tally.examinees
        return Endings(counts / size, tally.lengths[1:] / size, tally.exposure_rates, size)


Method: TypeAlias = Computation | Simulation


def choose_method(
    sample: Simulation, method: str, population: Population, tolerance: float
) -> Method:
    """A computation of the sample's design, or the sample itself, as `method` allows."""
    require_choice("method", method, ("auto", "exact", "simulate"))
    if method != "simulate":
        find = required_solver if method == "exact" else exact_solver
        with step("Laying out the test's states"):
            solver = find(sample.bank, sample.design, true_bank=sample.true_bank)
        if solver:
            return Computation(sample.bank, solver, tolerance, sample.true_bank)
    return sample.with_exposure_control(population)


def measure(
    method: Method,
    population: Population,
    theta: Sequence[float] = (),
    scale: ReportingScale = THETA,
) -> tuple[Rates, tuple[Point, ...]]:
    """The rates at each cut and over the population, and the curve at `theta`."""
    rule = method.design.rule
    pairs = [(float(low), float(high)) for low, high in indifference_points(rule).tolist()]
    wanted = sorted({*theta, *(one for pair in pairs for one in pair)})
    at = dict(zip(wanted, method.at(wanted), strict=True))
    cuts = tuple(
        CutRates(
            cut=float(scale.exact_score(cut)),
            theta_1=low,
            theta_2=high,
            **_cut_figures(k, at[low], at[high]),
        )
        for k, (cut, (low, high)) in enumerate(zip(rule.cuts, pairs, strict=True))
    )
    worst = stated(
        **{
            name: max((rates.value(name) for rates in cuts), key=lambda found: found.value)
            for name in ("false_pass", "false_fail")
        }
    )
    rates = Rates(**joined(vars(population_rates(method, population)), worst), cuts=cuts)
    return rates, tuple(point(method, t, at[t]) for t in theta)


def point(method: Method, theta: float, endings: Endings) -> Point:
    information = route.information(method.true_bank or method.bank, [theta])[0]
    return Point(
        theta=theta,
        information=float(information @ endings.exposure),
        p_category=tuple(endings.shares.sum(axis=1).tolist()),
        p_length=tuple(endings.p_length.tolist()),
        **stated(
            p_pass=endings.decided(endings.shares[1:]),
            mean_length=endings.mean_length,
            forced_share=endings.forced,
        ),
    )


def population_rates(method: Method, population: Population) -> PopulationRates:
    endings = method.over(population)
    is_right = np.eye(len(endings.shares), dtype=bool)
    errors, too_low = endings.shares[~is_right], np.tri(len(is_right), k=-1, dtype=bool)
    bank, design = method.bank, method.design
    exposure = None
    if design.why_order_varies:
        exposure = dict(zip(bank.ids, endings.exposure.tolist(), strict=True))
    longest = int(np.flatnonzero(endings.p_length > UNSEEN)[-1]) + 1
    failing, passing = slice(1), slice(1, None)
    return PopulationRates(
        quadrature_errors=endings.quadrature_errors,
        confusion=tuple(map(tuple, endings.shares.sum(axis=(2, 3)).tolist())),
        p_length=tuple(endings.p_length.tolist()),
        exposure=exposure,
        content=area_shares(bank, design, endings.exposure, longest),
        **stated(
            accuracy=endings.decided(endings.shares[is_right]),
            wrongly_passed=endings.decided(endings.shares[too_low.T]),
            wrongly_failed=endings.decided(endings.shares[too_low]),
            sensitivity=endings.within(passing, passing),
            specificity=endings.within(failing, failing),
            pass_rate=endings.decided(endings.shares[:, passing]),
            mean_length=endings.mean_length,
            forced_share=endings.forced,
            errors_inside_by_bound=endings.part(errors[:, 1, 0]),
            errors_inside_forced=endings.part(errors[:, 1, 1]),
            errors_outside_by_bound=endings.part(errors[:, 0, 0]),
            errors_outside_forced=endings.part(errors[:, 0, 1]),
        ),
    )


def _cut_figures(cut_number: int, low: Endings, high: Endings) -> dict[str, Any]:
    passes, fails = low.shares[cut_number + 1 :], high.shares[: cut_number + 1]
    return stated(
        false_pass=low.decided(passes),
        false_pass_by_bound=low.part(passes[:, 0]),
        false_pass_forced=low.part(passes[:, 1]),
        false_fail=high.decided(fails),
        false_fail_by_bound=high.part(fails[:, 0]),
        false_fail_forced=high.part(fails[:, 1]),
        length_at_theta_1=low.mean_length,
        length_at_theta_2=high.mean_length,
    )
