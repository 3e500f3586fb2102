"""Integrals over θ. There are three schemes, and the integrand decides between them.

Fixed Gauss panels (`gauss_legendre`, `condensed`) are for a costly f whose steps lie at known
breaks, such as a sequential test's outcomes. The caller halves every panel to estimate the error.

Adaptive Lobatto panels (`integral`) are for a cheap f that may have a step anywhere, such as a
fixed test's P(pass | θ). Gauss's nodes keep away from a panel's ends, so two levels can both miss
a step there and agree. Lobatto's include the ends.

The `posterior_by` rules, EAP's trapezoid among them, are for many smooth likelihoods at once, kept
as logs. Each gives the posterior's mean, its SD and the log marginal likelihood, as [row, 3].
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.curves import THREAD_WORTH
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.jit.generated import pointer
from irtproof_numeric.jit.kernels import by_rows, formula, kernel
from irtproof_numeric.jit.simd_math import add_in_any_order, exp, larger

Quadrature: TypeAlias = tuple[Floats, Floats]
"""Nodes and their weights."""
Integrand: TypeAlias = Callable[[Floats], Floats]
"""Takes θ and gives [theta, column]."""
RuleForEdges: TypeAlias = Callable[[Floats], Quadrature]
# A function of (rows, θ) that gives [row, θ].
_ByRow: TypeAlias = Callable[[Integers, Floats], Floats]

PANEL_WIDTH = 2.2  # at level 0, in standard deviations of the population
_PANEL_NODES, _PANEL_WEIGHTS = np.polynomial.legendre.leggauss(10)

TOLERANCE = 1e-12
_MOST_VALUES = 50_000_000
_BLOCK = 256  # θ values a call, which bounds the memory that score distributions take
_LEGENDRE = np.polynomial.Legendre.basis(12)
_LOBATTO_NODES = np.array([-1, *_LEGENDRE.deriv().roots().real, 1])
_LOBATTO_WEIGHTS = 2 / (12 * 13 * _LEGENDRE(_LOBATTO_NODES) ** 2)
_TO_LEGENDRE = np.linalg.inv(np.polynomial.legendre.legvander(_LOBATTO_NODES, 12))

SUMMARY = 5  # the numbers that sum up one posterior
_FIRST_REACH = 10.0  # prior standard deviations
_HALF_PRECISION = 1e-8
_SETTLED = 1e-11
_LOG_NEGLIGIBLE = -44.0
_MOST_NODES = 2**22


def panel_edges(breaks: list[float], width: float, level: int) -> Floats:
    """Panels of at most `width` between each two breaks, halved `level` times."""
    pieces = [
        np.linspace(start, stop, math.ceil((stop - start) / width) << level, endpoint=False)
        for start, stop in pairwise(breaks)
    ]
    return np.concatenate([*pieces, breaks[-1:]])


def gauss_legendre(edges: Floats) -> Quadrature:
    """Nodes and weights for ∫ f dθ, with a ten-point panel between each two edges."""
    half = np.diff(edges)[:, None] / 2
    nodes = edges[:-1, None] + half * (1 + _PANEL_NODES)
    return nodes.ravel(), (half * _PANEL_WEIGHTS).ravel()


def condensed(nodes: Floats, weights: Floats, edges: Floats) -> Quadrature:
    """Rising nodes and positive weights: on each panel, Gauss's rule for the given rising masses.

    A point mass on an edge is kept as it is, since f may have a value of its own there.
    """
    nodes, weights = nodes[weights > 0], weights[weights > 0]
    ends = np.union1d(np.searchsorted(nodes, edges), np.searchsorted(nodes, edges, side="right"))
    panels = zip(np.split(nodes, ends), np.split(weights, ends), strict=True)
    nodes, weights = np.hstack([_gauss_rule(*panel) for panel in panels])
    return nodes[weights > 0], weights[weights > 0]


def _gauss_rule(nodes: Floats, weights: Floats) -> Quadrature:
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


def in_blocks(f: Integrand, theta: Floats) -> Floats:
    return np.concatenate([f(theta[k : k + _BLOCK]) for k in range(0, len(theta), _BLOCK)])


def weighted_sum(f: Integrand, nodes: Floats, weights: Floats) -> Floats:
    blocks = (slice(k, k + _BLOCK) for k in range(0, len(nodes), _BLOCK))
    return np.asarray(sum(weights[block] @ f(nodes[block]) for block in blocks))


def integral(
    f: Integrand, edges: Floats, *, floor: float | Floats, density: RuleForEdges | None = None
) -> Floats:
    """∫ f over the edges' span, times a density if its rule is given.

    Each panel is halved until that no longer moves any column.
    """
    left, right = edges[:-1], edges[1:]
    whole = _panels(f, left, right, density)
    total, size = np.zeros((2, whole.shape[1]))
    while len(left):
        if whole.size * len(_LOBATTO_NODES) > _MOST_VALUES:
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


def _panels(f: Integrand, left: Floats, right: Floats, density: RuleForEdges | None) -> Floats:
    half = (right - left)[:, None] / 2
    values = in_blocks(f, (left[:, None] + half * (1 + _LOBATTO_NODES)).ravel())
    values = values.reshape(len(left), len(_LOBATTO_NODES), -1)
    if density is None:
        return np.asarray(half * (_LOBATTO_WEIGHTS @ values))
    weights = [_weights(density, *ends) for ends in zip(left, right, strict=True)]
    return np.asarray(np.einsum("pn,pnc->pc", weights, values))


def _weights(density: RuleForEdges, left: float, right: float) -> Floats:
    """They integrate the density times the polynomial through f, so its knots cost no more f."""
    theta, weights = density(np.array([left, right]))
    x = 2 * (theta - left) / (right - left) - 1
    return np.asarray(weights @ np.polynomial.legendre.legvander(x, 12) @ _TO_LEGENDRE)


class Evidence(NamedTuple):
    """The likelihoods whose posteriors are wanted, one to a row."""

    rows: int
    log_likelihood: _ByRow
    # Takes rows, θ, the same nodes on the scale that the mean and SD are wanted on, and their log
    # weights. Gives what `summarise` does and a bound on ℓ beyond the nodes, as [row, SUMMARY].
    summaries: Callable[[Integers, Floats, Floats, Floats], Floats]
    # About the greatest curvature that an ℓ has at the given θ. It sets the first step.
    sharpness: Callable[[Floats], float]
    # A marginal likelihood below this need not be resolved.
    least_log_marginal: float


def posterior_by_sum(evidence: Evidence, rows: Integers, nodes: Floats, weights: Floats) -> Floats:
    """Under a prior of point masses."""
    nodes, weights = nodes[weights > 0], weights[weights > 0]
    return evidence.summaries(rows, nodes, nodes, np.log(weights))[:, :3]


def posterior_by_gauss_panels(
    evidence: Evidence, low: float, high: float, rule: RuleForEdges
) -> Floats:
    """Under a prior with this `rule` for given edges. Panels are halved until nothing changes."""
    sharpness = evidence.sharpness(np.linspace(low, high, 25))
    panels = 1 + int((high - low) * math.sqrt(sharpness) / 4)
    rows, moments = np.arange(evidence.rows), np.full((evidence.rows, 3), np.nan)
    while len(rows):
        _require_few_nodes(10 * panels)
        finer = posterior_by_sum(evidence, rows, *rule(np.linspace(low, high, panels + 1)))
        mean, sd, log_marginal = finer.T
        sizes = np.column_stack([abs(mean) + sd, abs(mean) + sd, 1 + abs(log_marginal)])
        settled = (abs(finer - moments[rows]) <= _SETTLED * sizes).all(axis=1)
        lost = np.maximum(log_marginal, moments[rows, 2]) < evidence.least_log_marginal
        moments[rows] = finer
        rows, panels = rows[~(settled | lost)], 2 * panels
    return moments


def posterior_by_trapezoid(evidence: Evidence, mean: float, sd: float) -> Floats:
    """Under a normal prior, where the integrand is analytic and dies away on both sides.

    Halving the step then squares the error. It is halved until the rule on every other node is good
    to 1e-8, and the nodes reach out until a bound on the rest is negligible.
    """

    def in_sds(rows: Integers, reach: float, step: float) -> Floats:
        half = math.ceil(reach / step)
        _require_few_nodes(2 * half)
        z: Floats = step * np.arange(-half, half + 1, dtype=np.float64)
        theta, log_weights = mean + sd * z, math.log(step / math.sqrt(2 * math.pi)) - z * z / 2
        moments = evidence.summaries(rows, theta, z, log_weights)
        _, _, log_marginal, coarse_error, log_beyond = moments.T
        least = evidence.least_log_marginal
        short = log_beyond - reach**2 / 2 > np.maximum(log_marginal, least) + _LOG_NEGLIGIBLE
        rough = ~short & (coarse_error > _HALF_PRECISION) & (log_marginal > least)
        if short.any():
            moments[short] = in_sds(rows[short], 1.6 * reach, step)
        if rough.any():
            moments[rough] = in_sds(rows[rough], reach, step / 2)
        return moments

    sharpness = evidence.sharpness(mean + sd * np.linspace(-3, 3, 13))
    first_step = 0.45 / math.sqrt(1 + sharpness * sd**2)
    z, spread, log_marginal, _, _ = in_sds(np.arange(evidence.rows), _FIRST_REACH, first_step).T
    return np.array([mean + sd * z, sd * spread, log_marginal]).T


def _require_few_nodes(count: int) -> None:
    if count > _MOST_NODES:
        raise InputError(
            f"the posterior needs more than {_MOST_NODES:,} nodes, as the items are very steep for"
            " a prior this wide or this far from them; give a narrower prior, or point masses"
        )


def summaries_in_pieces(
    log_likelihood: _ByRow,
    piece: int,
    rows: Integers,
    theta: Floats,
    nodes: Floats,
    log_weights: Floats,
) -> Floats:
    """`Evidence.summaries` from `piece` values of ℓ at a time. Beyond the nodes, ℓ is at most 0."""
    out = np.zeros((len(rows), SUMMARY))
    at_once = max(1, piece // len(nodes))
    work = partial(_summarise_rows, log_weights, nodes)
    for first in range(0, len(rows), at_once):
        some = slice(first, first + at_once)
        by_rows(
            work, log_likelihood(rows[some], theta), out[some], grain=THREAD_WORTH // len(nodes)
        )
    return out


@kernel
def _summarise_rows(log_weights: Floats, nodes: Floats, logs: Floats, out: Floats) -> None:
    for n in range(len(out)):
        own = pointer(logs, n * len(nodes))
        for t in range(len(nodes)):
            own[t] += log_weights[t]
        summarise(own, pointer(nodes, 0), len(nodes), pointer(out, n * SUMMARY))


@formula
def summarise(weights: Floats, nodes: Floats, count: int, out: Floats) -> None:
    """The mean, SD, log of the mass, and the error of the rule on every other node.

    `weights` comes in logs, and is overwritten.
    """
    top = mode = -math.inf
    for t in range(count):
        top = larger(top, weights[t])
    for t in range(count):
        mode = larger(mode, nodes[t] if weights[t] == top else -math.inf)
    mass = moment = 0.0
    for t in range(count):
        weights[t] = exp(weights[t] - top)
        mass = add_in_any_order(mass, weights[t])
        moment = add_in_any_order(moment, weights[t] * (nodes[t] - mode))
    # Even nodes less odd ones: what dropping either set would change.
    squares = mass_change = moment_change = 0.0
    for t in range(count):
        deviation = (nodes[t] - mode) - moment / mass
        signed = -weights[t] if t & 1 else weights[t]
        squares = add_in_any_order(squares, weights[t] * deviation * deviation)
        mass_change = add_in_any_order(mass_change, signed)
        moment_change = add_in_any_order(moment_change, signed * deviation)
    out[0], out[1] = mode + moment / mass, math.sqrt(squares / mass)
    out[2] = top + math.log(mass)
    out[3] = math.sqrt(mass_change**2 + (moment_change / out[1]) ** 2) / mass if squares else 1.0
