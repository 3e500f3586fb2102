"""A SciPy distribution, whose tails may be heavy and whose density need not be smooth."""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.polynomial import legendre

from irtproof_numeric import quadrature
from irtproof_numeric.arrays import Floats, Integers, as_floats
from irtproof_numeric.data.continuous import Continuous
from irtproof_numeric.data.population import Density
from irtproof_numeric.populations.distribution import Distribution, log_mass
from irtproof_numeric.populations.piecewise import MOST_ERROR, Fit
from irtproof_numeric.quadrature import Evidence, Quadrature

_NODES, _WEIGHTS = legendre.leggauss(17)  # for degree 18 times a panel's series
_LEAST_MASS = 1e-280
_NEGLIGIBLE = 1e-17
_PANEL_WIDTH = 0.35  # at level 0, on the scale of `_squeezed`
_DRAW_STEPS = 256
_TABLE_NODES = 2001


class Piecewise(Distribution):
    def __init__(self, population: Continuous) -> None:
        self.population, self.panels = population, Fit(population).panels()
        self.knots, self.masses = np.r_[self.panels.left, self.panels.right[-1]], self.panels.masses
        self.span = self.knots[0], self.knots[-1]
        least, low, self.centre, high, most = self.quantiles(
            np.array([2e-4, 0.16, 0.5, 0.84, 1 - 2e-4])
        )
        # For a normal both terms are its SD, which others may lack. The second allows for a spike.
        self.sd = max((high - low) / 2, min((most - least) / 7, 1))
        self.bulk = max(least, self.centre - 5 * self.sd), min(most, self.centre + 5 * self.sd)

    def fine_rule(self, edges: Floats) -> Quadrature:
        edges = np.clip(edges, *self.span)
        edges = np.union1d(edges, self.knots[(edges[0] < self.knots) & (self.knots < edges[-1])])
        nodes, weights = self._rules(edges[:-1], edges[1:])
        return nodes.ravel(), weights.ravel()

    def log_weight(self, low: float, high: float) -> float:
        return log_mass(self._parts(low, high)[1].sum())

    def require_resolved(self, low: float, high: float) -> None:
        for end in (low, high):
            left, right, *_ = around = self.panels.take(self._panel(np.clip([end], *self.span)))
            if left < end < right < left + 1e-12 * (1 + abs(end)) and around.masses > MOST_ERROR:
                raise self.population.refusal(
                    f"has a pole at the cut {self.population.from_theta(end):.6g}, so rounding"
                    " would decide who is above it; move the cut a little"
                )
        edges, masses = self._parts(low, high)
        if masses.sum() < _LEAST_MASS:
            ends = as_floats([end for end in (low, high) if math.isfinite(end)])
            just_inside = ends + np.where(ends == low, 1e-9, -1e-9)
            with np.errstate(all="ignore"):
                logs = self.population.call("logpdf", self.population.from_theta(just_inside))
            if not masses.any() and (logs == -np.inf).all():
                return
        elif self.panels.errors[self._panel(edges[:-1])].sum() <= 1e3 * MOST_ERROR * masses.sum():
            return
        start, stop = map(self.population.from_theta, (low, high))
        raise self.population.refusal(
            f"has so little of its mass from {start:.6g} to {stop:.6g} that figures for those"
            " people cannot be computed; move the cut nearer to the population"
        )

    def quantiles(self, shares: Floats, low: float = -np.inf, high: float = np.inf) -> Floats:
        edges, masses = self._parts(low, high)
        if low > -np.inf:
            edges, masses = edges[::-1], masses[::-1]
        before = np.r_[0, np.cumsum(masses)]
        k = np.maximum(np.searchsorted(before, shares * before[-1]) - 1, 0)
        wanted, start, short, past = (
            shares * before[-1] - before[k],
            edges[k],
            edges[k],
            edges[k + 1],
        )
        for _ in range(52):
            middle = (short + past) / 2
            reached = self._rules(*np.sort([start, middle], axis=0))[1].sum(axis=1) >= wanted
            short, past = np.where(reached, short, middle), np.where(reached, middle, past)
        return np.asarray(past)

    def outline(self, theta: Floats) -> tuple[Floats, Floats]:
        """Means between the θ, so that a pole has a height and a narrow peak is not missed."""
        edges = np.r_[theta[0], (theta[:-1] + theta[1:]) / 2, theta[-1]]
        heights = self._masses(edges) / np.maximum(np.diff(edges), 1e-300)
        return theta, heights / heights.max()

    def draw(self, uniforms: Callable[[int], Floats]) -> Floats:
        return np.interp(uniforms(0), *self._inverse_cdf)

    def posterior(self, evidence: Evidence) -> Floats:
        def sharpness(squeezed: Floats) -> float:
            return evidence.sharpness(self._stretched(squeezed)) * (4 * self.sd) ** 2

        def rule(squeezed: Floats) -> Quadrature:
            return self._gauss_panels(np.r_[low, self._stretched(squeezed[1:-1]), high])

        low, high = self.span
        first, last = self._squeezed(np.array(self.span))
        moments = quadrature.posterior_by_gauss_panels(
            evidence._replace(sharpness=sharpness), first, last, rule
        )
        self._require_contained(evidence, moments)
        return moments

    def table(self) -> Density:
        """A stand-in that can be stored. The last 1e-6 of each tail is moved to its end node."""
        ends = np.clip(self.quantiles(np.array([1e-6, 1 - 1e-6])), -1e6, 1e6)
        low, high = self._squeezed(ends)
        edges = self._stretched(np.linspace(low, high, _TABLE_NODES + 1))
        weights = self._masses(np.r_[self.span[0], edges[1:-1], self.span[1]])
        return Density(((edges[:-1] + edges[1:]) / 2).tolist(), weights.tolist())

    def _require_contained(self, evidence: Evidence, moments: Floats) -> None:
        """Where an endless tail was cut off, it must add nothing more to a posterior's variance."""
        rows = np.flatnonzero(moments[:, 2] >= evidence.least_log_marginal)
        support = self.population.to_theta(as_floats(self.population.call("support")))
        cut_off = np.array([0, -1])[np.isinf(support)]
        if not (len(rows) and len(cut_off)):
            return
        ends, (mean, sd, log_marginal) = self.knots[cut_off], moments[rows].T[:, :, None]
        heights = legendre.legval(2.0 * (cut_off < 0) - 1, self.panels.series[cut_off].T, False)
        # A density that falls to 0 at once has ended, whatever its declared support.
        heights[self.panels.right[cut_off] - self.panels.left[cut_off] < 1e-6] = 0
        with np.errstate(divide="ignore"):
            beyond = np.log(abs(heights * (ends - self.centre))) + 2 * np.log(abs(ends - mean) / sd)
        if (beyond + evidence.log_likelihood(rows, ends) - log_marginal > np.log(MOST_ERROR)).any():
            raise self.population.refusal(
                "cannot be the prior here: a posterior's mean and SD do not converge in its tails."
                " As a rule they are too heavy, as are Cauchy's and those of t with 2 df"
            )

    def _edges(self, breaks: tuple[float, ...], level: int) -> Floats:
        """They widen outwards, until next to nothing is left of the tail past the last break."""
        inner = sorted({x for x in breaks if self.span[0] < x < self.span[1]})
        last = np.array([_NEGLIGIBLE])
        low = self.quantiles(last, high=min([self.centre, *inner]))
        high = self.quantiles(last, low=max([self.centre, *inner]))
        # Out to the knots, since beside a pole even the last digit of θ holds some mass.
        first, final = np.searchsorted(self.knots, low) - 1, self._panel(high) + 1
        ends = np.r_[self.knots[np.maximum(first, 0)], inner, self.knots[final]]
        squeezed = self._squeezed(ends)
        between = quadrature.panel_edges(squeezed.tolist(), _PANEL_WIDTH, level)
        return np.union1d(ends, self._stretched(np.setdiff1d(between, squeezed)))

    def _first_panels(self, ends: Floats) -> Floats:
        low, high = self._squeezed(ends)
        steps = self._stretched(np.arange(low, high, 2 * _PANEL_WIDTH)[1:])
        return np.union1d(ends, np.clip(steps, *ends))

    def _squeezed(self, theta: Floats) -> Floats:
        """Nearly linear for 4 SDs each way, and below 5 at θ = 1e15."""
        return np.asarray(np.arcsinh(np.arcsinh((theta - self.centre) / (4 * self.sd))))

    def _stretched(self, squeezed: Floats) -> Floats:
        return np.asarray(self.centre + 4 * self.sd * np.sinh(np.sinh(squeezed)))

    @cached_property
    def _inverse_cdf(self) -> tuple[Floats, Floats]:
        """At steps so short that the density is all but constant across one."""
        held = self.panels.take(self.masses > _NEGLIGIBLE)
        x = np.linspace(-1, 1, _DRAW_STEPS + 1)
        half = (held.right - held.left)[:, None] / 2
        within = half * legendre.legval(x, legendre.legint(held.series.T, lbnd=-1))
        below = (np.cumsum(held.masses) - held.masses)[:, None] + within
        return np.maximum.accumulate(below.ravel()), (held.left[:, None] + half * (1 + x)).ravel()

    def _masses(self, edges: Floats) -> Floats:
        return as_floats([self._parts(*ends)[1].sum() for ends in pairwise(edges)])

    def _parts(self, low: float, high: float) -> tuple[Floats, Floats]:
        """The edges and masses of the panels from `low` to `high`, the outer two cut to fit."""
        low, high = np.clip([low, high], *self.span)
        first = np.searchsorted(self.knots, low, "right")
        edges = np.r_[low, self.knots[first : np.searchsorted(self.knots, high)], high]
        masses = self.masses[self._panel(edges[:-1])]
        masses[[0, -1]] = self._rules(edges[[0, -2]], edges[[1, -1]])[1].sum(axis=1)
        return edges, masses

    def _panel(self, left: Floats) -> Integers:
        return np.minimum(np.searchsorted(self.knots, left, "right"), len(self.masses)) - 1

    def _rules(self, left: Floats, right: Floats) -> Quadrature:
        """As [range, node], for ranges that each lie within a panel."""
        start, stop, series, _ = self.panels.take(self._panel(left))
        half = (right - left)[:, None] / 2
        along = half * (1 + _NODES)
        x = 2 * ((left - start)[:, None] + along) / (stop - start)[:, None] - 1
        heights = np.einsum("rnk,rk->rn", legendre.legvander(x, series.shape[1] - 1), series)
        return left[:, None] + along, half * _WEIGHTS * np.maximum(heights, 0)
