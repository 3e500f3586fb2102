"""Averages over a population of θ."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np

from irtproof_numeric.arrays import Floats, as_floats
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import (
    Density,
    Discrete,
    Normal,
    Population,
    refuse_population,
)
from irtproof_numeric.populations.polygon import Polygon, polygon_of

# In standard deviations: beyond REACH lies 1e-17 of a normal, and beyond FARTHEST nothing that
# float64 can hold.
REACH = 8.5
FARTHEST = 38.5
_PANEL_WIDTH = 2.2
_PANEL_NODES, _PANEL_WEIGHTS = np.polynomial.legendre.leggauss(10)
# Up to this many point masses are summed one by one.
FEW_POINTS = 256
_MOST_FIRST_PANELS = 16


def nodes_and_weights(
    population: Population, *, breaks: Iterable[Number] = (), level: int = 0
) -> tuple[Floats, Floats]:
    """Nodes and weights such that Σ w f(θ) is the population's mean of f.

    A few point masses are their own nodes, in their own order. Otherwise the nodes rise, in panels
    of ten-point Gauss rules: 80 for a normal at level 0. No panel spans one of `breaks`, where f
    may jump, and a normal's reach far enough past each to give its outer side full relative
    precision. Each level halves every panel, so the change between levels estimates the error.
    """
    if isinstance(population, Normal):
        return _normal_rule(population, breaks, level)
    if isinstance(population, Discrete) and is_summed(population):
        return point_masses(population)
    return _table_rule(population, tuple(map(float, breaks)), level)


def is_summed(population: Population) -> bool:
    """Whether `nodes_and_weights` is exact for this population."""
    return isinstance(population, Discrete) and len(population.nodes) <= FEW_POINTS


def point_masses(population: Discrete) -> tuple[Floats, Floats]:
    weights = as_floats(population.weights)
    return as_floats(population.nodes), weights / math.fsum(weights)


@lru_cache(maxsize=8)
def standard_deviation(population: Population) -> float:
    if isinstance(population, Normal):
        return float(population.sd)
    nodes, weights = _whole_table(population, np.empty(0))
    return math.sqrt(weights @ (nodes - weights @ nodes) ** 2)


def table_edges(table: Discrete | Density, breaks: Iterable[float], level: int) -> Floats:
    """The ends of panels that cover a table."""
    sd = standard_deviation(table)
    nodes = polygon_of(table).knots if isinstance(table, Density) else as_floats(table.nodes)
    low, high = nodes.min(), nodes.max()
    width = max(_PANEL_WIDTH * sd, (high - low) / _MOST_FIRST_PANELS)
    return _edges(sorted({low, *(x for x in breaks if low < x < high), high}), width, level)


def gauss_rules(table: Discrete | Density, edges: Floats) -> tuple[Floats, Floats]:
    """Rising nodes and positive weights: on each panel, Gauss's rule for the table's own measure.

    A point mass on an edge is kept as it is, since f may have a value of its own there.
    """
    nodes, weights = _whole_table(table, edges)
    nodes, weights = nodes[weights > 0], weights[weights > 0]
    ends = np.union1d(np.searchsorted(nodes, edges), np.searchsorted(nodes, edges, side="right"))
    panels = zip(np.split(nodes, ends), np.split(weights, ends), strict=True)
    nodes, weights = np.hstack([_gauss_rule(*panel) for panel in panels])
    return nodes[weights > 0], weights[weights > 0]


def polygon_rule(polygon: Polygon, edges: Floats) -> tuple[Floats, Floats]:
    """Rising nodes, and weights that are exact for degree 18 between each two knots or edges."""
    nodes, weights = gauss_legendre(np.union1d(polygon.knots, edges))
    return nodes, weights * polygon.at(nodes)


@lru_cache(maxsize=8)  # a search asks for the same rule at every step
def _table_rule(
    table: Discrete | Density, breaks: tuple[float, ...], level: int
) -> tuple[Floats, Floats]:
    return gauss_rules(table, table_edges(table, breaks, level))


def _whole_table(table: Discrete | Density, edges: Floats) -> tuple[Floats, Floats]:
    if isinstance(table, Density):
        return polygon_rule(polygon_of(table), edges)
    if not isinstance(table, Discrete):
        refuse_population(table)
    nodes, weights = point_masses(table)
    distinct, places = np.unique(nodes, return_inverse=True)
    return distinct, np.bincount(places, weights).astype(np.float64)


def _gauss_rule(nodes: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Ten nodes with the first 20 moments of these rising ones (Lanczos; Golub & Welsch 1969)."""
    if len(nodes) <= len(_PANEL_NODES):
        return nodes, weights
    width, mass = nodes[-1] - nodes[0], weights.sum()
    if not width:
        return nodes[:1], np.array([mass])
    x = (nodes - nodes[0]) / width
    basis = np.sqrt(weights / mass)[None]
    while len(basis) < len(_PANEL_NODES):
        following = x * basis[-1]
        for _ in range(2):  # once leaves a small remainder short of orthogonal
            following -= (basis @ following) @ basis
        if (size := np.linalg.norm(following)) < 1e-14:  # the weight is all on fewer points
            break
        basis = np.vstack([basis, following / size])
    places, vectors = np.linalg.eigh((basis * x) @ basis.T)
    return np.clip(nodes[0] + width * places, nodes[0], nodes[-1]), mass * vectors[0] ** 2


def _normal_rule(population: Normal, breaks: Iterable[Number], level: int) -> tuple[Floats, Floats]:
    mean, sd = float(population.mean), float(population.sd)
    inner = sorted({at for x in breaks if abs(at := (float(x) - mean) / sd) < FARTHEST})
    low, high = -math.hypot(REACH, min([0, *inner])), math.hypot(REACH, max([0, *inner]))
    z, weights = gauss_legendre(_edges([low, *inner, high], _PANEL_WIDTH, level))
    return mean + sd * z, weights * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def _edges(breaks: list[float], width: float, level: int) -> Floats:
    pieces = [
        np.linspace(start, stop, math.ceil((stop - start) / width) << level, endpoint=False)
        for start, stop in pairwise(breaks)
    ]
    return np.concatenate([*pieces, breaks[-1:]])


def gauss_legendre(edges: Floats) -> tuple[Floats, Floats]:
    """Nodes and weights for ∫ f dθ, with a ten-point panel between each two edges."""
    half = np.diff(edges)[:, None] / 2
    nodes = edges[:-1, None] + half * (1 + _PANEL_NODES)
    return nodes.ravel(), (half * _PANEL_WEIGHTS).ravel()
