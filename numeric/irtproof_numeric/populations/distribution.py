"""What the fast route asks of a population, and how most of it follows from a few primitives."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache

import numpy as np

from irtproof_numeric import quadrature
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.quadrature import Evidence, Integrand, Quadrature

_MOST_FIRST_PANELS = 16
_UNSEEN = 2e-4  # the share of a normal that lies 3.5 SDs or more above its mean


class Distribution(ABC):
    """A kind gives `span` and the abstract methods, and overrides what it can do better."""

    span: tuple[float, float]  # no θ lies outside it
    is_summed = False  # whether `rule` is exact

    @abstractmethod
    def fine_rule(self, edges: Floats) -> Quadrature:
        """Rising nodes, however many, for the mass between the edges. Good to degree 18 on each."""

    @abstractmethod
    def log_weight(self, low: float, high: float) -> float:
        """The log of the mass with low ≤ θ < high, up to a constant of the population."""

    @abstractmethod
    def quantiles(self, shares: Floats, low: float = -np.inf, high: float = np.inf) -> Floats:
        """The θ that cut off these shares of a tail, from its infinite end (the lower of two)."""

    @abstractmethod
    def outline(self, theta: Floats) -> tuple[Floats, Floats]:
        """The shape to draw across a figure's grid of θ: its corners' θ, and heights up to 1."""

    @cached_property
    def centre(self) -> float:
        """The mean; or the median, for a kind that may have no mean."""
        nodes, weights = self.rule((), 0)
        return float(nodes @ weights)

    @cached_property
    def sd(self) -> float:
        nodes, weights = self.fine_rule(np.array(self.span))
        return float(np.sqrt(weights @ (nodes - weights @ nodes) ** 2))

    @cached_property
    def bulk(self) -> Iterable[float]:
        """The least and the greatest θ that a figure should show."""
        return tuple(self.quantiles(np.array([_UNSEEN, 1 - _UNSEEN])))

    def require_resolved(self, low: float, high: float) -> None:  # noqa: B027
        """Refuse a group of people whom `log_weight` would miss, or weigh to few digits."""

    def draw(self, uniforms: Callable[[int], Floats]) -> Floats:
        """A θ for each examinee, from their independent `uniforms(0)`, `uniforms(1)`, ..."""
        return self.quantiles(1 - uniforms(0))

    def rule(self, breaks: tuple[float, ...], level: int) -> Quadrature:
        """Rising nodes in Gauss panels, none of which spans a break, where f may jump.

        Each level halves every panel, so the change between levels estimates the error.
        """
        return _cached_rule(self, breaks, level)

    def mean(self, f: Integrand, low: float, high: float, floor: float | Floats) -> Floats:
        """The mean of each column of f(θ) for low ≤ θ < high, to 12 digits or within `floor`."""
        ends = np.clip([low, high], *self.span)
        mass = float(self.fine_rule(ends)[1].sum())

        def conditional(panel: Floats) -> Quadrature:
            nodes, weights = self.fine_rule(panel)
            return nodes, weights / mass

        return quadrature.integral(f, self._first_panels(ends), floor=floor, density=conditional)

    def posterior(self, evidence: Evidence) -> Floats:
        return quadrature.posterior_by_gauss_panels(evidence, *self.span, self._gauss_panels)

    def mean_and_precision(self) -> tuple[float, float]:
        """As the prior of a MAP estimate."""
        raise InputError(
            "the MAP estimate needs a normal prior, given as Normal; with any other, use eap"
        )

    def _edges(self, breaks: tuple[float, ...], level: int) -> Floats:
        low, high = self.span
        width = max(quadrature.PANEL_WIDTH * self.sd, (high - low) / _MOST_FIRST_PANELS)
        ends = sorted({low, *(x for x in breaks if low < x < high), high})
        return quadrature.panel_edges(ends, width, level)

    def _first_panels(self, ends: Floats) -> Floats:
        """The edges from which `mean` starts halving."""
        return ends

    def _gauss_panels(self, edges: Floats) -> Quadrature:
        return quadrature.condensed(*self.fine_rule(edges), edges)


@lru_cache(maxsize=8)  # a search asks for the same rule at every step
def _cached_rule(distribution: Distribution, breaks: tuple[float, ...], level: int) -> Quadrature:
    return distribution._gauss_panels(distribution._edges(breaks, level))


def log_mass(mass: float) -> float:
    return math.log(mass) if mass > 0 else -math.inf
