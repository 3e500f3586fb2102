"""A SciPy density as a polynomial on each of many panels, so that SciPy is asked only once."""

from typing import NamedTuple, NoReturn

import numpy as np
from numpy.polynomial import legendre

from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.data.continuous import Continuous

FARTHEST = 2.0**50  # in θ
# How far from 1 the total may be, and how large the estimated error of a group's size.
MOST_ERROR = 1e-9

_DEGREE = 15  # odd, so that no node is at a panel's middle, where a density may be infinite
# The ends are nodes, so a jump cannot hide beside one.
_NODES = -np.cos(np.pi * np.arange(_DEGREE + 1) / _DEGREE)
_TO_LEGENDRE = np.linalg.inv(legendre.legvander(_NODES, _DEGREE)).T
_OUTER = 2.0 ** np.arange(4, 51)
_FIRST_EDGES = np.r_[-_OUTER[::-1], np.arange(-8, 8.5, 0.5), _OUTER]
_TOLERANCE = 1e-13
_UNDERFLOW = 1e-300
# With more unfinished panels than this, the density is taken to be noisy.
_MANY_PANELS = 2000
_MOST_SEARCHES = 100


class Panels(NamedTuple):
    """Rising and adjacent, with the density's Legendre series and the error of its integral."""

    left: Floats
    right: Floats
    series: Floats
    errors: Floats

    @property
    def masses(self) -> Floats:
        return self.series[:, 0] * (self.right - self.left)

    def take(self, rows: object) -> "Panels":
        return Panels(*(column[rows] for column in self))  # type: ignore[call-overload]


def _joined(parts: list[Panels]) -> Panels:
    whole = Panels(*map(np.concatenate, zip(*parts, strict=True)))
    return whole.take(np.argsort(whole.left))


class Fit:
    def __init__(self, population: Continuous) -> None:
        self.population = population
        self.support = population.to_theta(as_floats(population.call("support")))
        self.undefined = np.empty(0)  # the θ at which SciPy gave no density

    def panels(self) -> Panels:
        """They hold a mass of 1, and the first and the last hold some of it."""
        inner = np.r_[_FIRST_EDGES, self.population.to_theta(as_floats(self.population.jumps()))]
        edges = np.unique(np.clip(inner, *np.clip(self.support, -FARTHEST, FARTHEST)))
        if len(edges) < 2:
            self._refuse("lies on a range that float64 cannot resolve")
        panels = self._resolved(edges[:-1], edges[1:])
        self._require_defined(panels)
        panels = self._completed(panels)
        self._require_defined(panels)
        total = panels.masses.sum()
        if panels.errors.sum() > MOST_ERROR:
            self._refuse(f"has a density too rough or noisy to integrate to {MOST_ERROR:g}")
        if not abs(total - 1) <= MOST_ERROR:
            self._refuse(
                f"has a density whose integral over |θ| < {FARTHEST:.0e} comes to {total:.10g},"
                " not 1"
            )
        held = np.flatnonzero(panels.masses > 0)
        return panels._replace(series=panels.series / total).take(slice(held[0], held[-1] + 1))

    def _resolved(self, left: Floats, right: Floats) -> Panels:
        """Halve each panel until its series has converged, or rounding θ accounts for the rest."""
        parts, many = [], _MANY_PANELS + 4 * len(left)
        while len(left):
            width = right - left
            grain = np.finfo(float).eps * (
                np.maximum(-left, right) + abs(float(self.population.shift)) + 1
            )
            theta = left[:, None] + width[:, None] * (1 + _NODES) / 2
            inset = np.minimum(2 * grain, width / 200)  # an end itself may be past a jump
            theta[:, 0], theta[:, -1] = left + inset, right - inset
            heights = self._density(theta)
            series = heights @ _TO_LEGENDRE
            error = abs(series[:, -3:]).max(axis=1)
            rounding = 8 * grain * np.ptp(heights, axis=1) / width
            is_least = width <= 256 * grain
            done = is_least | (error <= _TOLERANCE * series[:, 0] + rounding + _UNDERFLOW)
            if np.count_nonzero(~done) > many:
                done |= error * width < 1e-16
            if np.count_nonzero(~done) > 2 * many:
                done[:] = True
            series[is_least, 1:] = 0
            series[series[:, 0] < _UNDERFLOW] = 0
            parts.append(Panels(left, right, series, error * width).take(done))
            middle = (left + right)[~done] / 2
            left, right = np.r_[left[~done], middle], np.r_[middle, right[~done]]
        return _joined(parts)

    def _completed(self, panels: Panels) -> Panels:
        """Mass that is missing is in a narrow peak or at a pole, and the cdf shows where.

        The cdf is a last resort: SciPy's generic one is slow and has few digits.
        """
        known = {float(self.support[0]): 0.0, float(self.support[1]): 1.0}
        for _ in range(_MOST_SEARCHES):
            if abs(panels.masses.sum() - 1) <= 10 * _TOLERANCE:
                break
            edges = np.r_[panels.left, panels.right[-1]].tolist()
            if new := [edge for edge in edges if edge not in known]:
                below = self.population.call("cdf", self.population.from_theta(as_floats(new)))
                known |= zip(new, below, strict=True)
            masses = np.diff([known[edge] for edge in edges])
            width = panels.right - panels.left
            # Beside a pole, rounding θ spoils the density, but only the mass matters there.
            at_pole = (width < 1e-4) & (panels.errors > 1e-16) & (masses > 0) & (panels.masses > 0)
            panels.series[at_pole] *= (masses[at_pole] / panels.masses[at_pole])[:, None]
            panels.errors[at_pole] = 0
            missing = np.nan_to_num(masses - panels.masses)
            if min(missing.max(), 1 - panels.masses.sum()) <= 10 * _TOLERANCE:
                break
            hiding = np.arange(len(missing)) == missing.argmax()
            left, right = panels.left[hiding][0], panels.right[hiding][0]
            parts = np.unique(np.linspace(left, right, 17))
            panels = _joined([panels.take(~hiding), self._resolved(parts[:-1], parts[1:])])
        return panels

    def _density(self, theta: Floats) -> Floats:
        with np.errstate(all="ignore"):
            given = self.population.call("pdf", self.population.from_theta(theta.ravel()))
        heights = np.reshape(given, theta.shape) / float(self.population.stretch)
        self.undefined = np.r_[self.undefined, theta[~(heights > -1e-15)]]
        return np.where(np.isfinite(heights) & (heights > 0), heights, 0)

    def _require_defined(self, panels: Panels) -> None:
        """A formula may overflow to NaN far out, but only where its tail has died away."""
        held = panels.take(panels.masses >= 1e-30 * panels.masses.sum())
        low, high = held.left[0], held.right[-1]
        slack = 1e-6 * (1 + abs(self.undefined))
        near = self.undefined[(low - slack <= self.undefined) & (self.undefined <= high + slack)]
        if len(near):
            x = self.population.from_theta(near[abs(near).argmin()])
            self._refuse(f"gives NaN or a negative number for its density at {x:.6g}")

    def _refuse(self, fault: str) -> NoReturn:
        raise self.population.refusal(fault)
