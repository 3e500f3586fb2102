"""Adaptive integrals of many functions at once.

A steep item or a long test makes P(pass | θ) a step, often right at a cut. Gauss's nodes keep away
from a panel's ends, so two levels can both miss such a step and agree. Lobatto's include the ends.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.populations.polygon import Polygon
from irtproof_numeric.quadrature import polygon_rule

Integrand: TypeAlias = Callable[[Floats], Floats]
"""Takes θ and gives [theta, column]."""

TOLERANCE = 1e-12
_MOST_VALUES = 50_000_000
_BLOCK = 256  # θ values a call, which bounds the memory that score distributions take

_LEGENDRE = np.polynomial.Legendre.basis(12)
_NODES = np.array([-1, *_LEGENDRE.deriv().roots().real, 1])
_WEIGHTS = 2 / (12 * 13 * _LEGENDRE(_NODES) ** 2)
_TO_LEGENDRE = np.linalg.inv(np.polynomial.legendre.legvander(_NODES, 12))


def in_blocks(f: Integrand, theta: Floats) -> Floats:
    return np.concatenate([f(theta[k : k + _BLOCK]) for k in range(0, len(theta), _BLOCK)])


def weighted_sum(f: Integrand, nodes: Floats, weights: Floats) -> Floats:
    blocks = (slice(k, k + _BLOCK) for k in range(0, len(nodes), _BLOCK))
    return np.asarray(sum(weights[block] @ f(nodes[block]) for block in blocks))


def integral(
    f: Integrand, edges: Floats, *, floor: float | Floats, density: Polygon | None = None
) -> Floats:
    """∫ f over the edges' span, times `density` if there is one.

    Each panel is halved until that no longer moves any column.
    """
    left, right = edges[:-1], edges[1:]
    whole = _panels(f, left, right, density)
    total, size = np.zeros((2, whole.shape[1]))
    while len(left):
        if whole.size * len(_NODES) > _MOST_VALUES:
            raise InputError("the items are too steep for the population's integrals to converge")
        middle = (left + right) / 2
        left, right = np.concatenate([left, middle]), np.concatenate([middle, right])
        halves = _panels(f, left, right, density)
        both = halves[: len(middle)] + halves[len(middle) :]
        allowed = TOLERANCE * (size + abs(both).sum(axis=0)) + floor
        done = (abs(both - whole) <= allowed).all(axis=1)
        total += both[done].sum(axis=0)
        size += abs(both[done]).sum(axis=0)
        again = np.tile(~done, 2)
        left, right, whole = left[again], right[again], halves[again]
    return np.asarray(total)


def _panels(f: Integrand, left: Floats, right: Floats, density: Polygon | None) -> Floats:
    half = (right - left)[:, None] / 2
    values = in_blocks(f, (left[:, None] + half * (1 + _NODES)).ravel())
    values = values.reshape(len(left), len(_NODES), -1)
    if density is None:
        return np.asarray(half * (_WEIGHTS @ values))
    weights = [_weights(density.between(*ends), *ends) for ends in zip(left, right, strict=True)]
    return np.asarray(np.einsum("pn,pnc->pc", weights, values))


def _weights(density: Polygon, left: float, right: float) -> Floats:
    """They integrate the density times the polynomial through f, so its knots cost no more f."""
    theta, weights = polygon_rule(density, density.knots)
    x = 2 * (theta - left) / (right - left) - 1
    return np.asarray(weights @ np.polynomial.legendre.legvander(x, 12) @ _TO_LEGENDRE)
