"""Posterior means and standard deviations: EAP estimates (Bock & Mislevy 1982).

Under a normal prior the integrand is analytic and dies away on both sides, so the trapezoid rule
converges exponentially: halving its step squares the error. The step is halved until the rule on
every other node is good to 1e-8, and the nodes reach out until a bound on the rest is negligible.
Under a tabled density, panels of Gauss rules are halved until that changes nothing.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.curves import (
    THREAD_WORTH,
    log_probabilities,
    score_function,
    total_information,
)
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.population import (
    Density,
    Discrete,
    Normal,
    Population,
    refuse_population,
)
from irtproof_numeric.estimation.likelihood import PIECE, Patterns, log_likelihood, pattern_sums
from irtproof_numeric.jit.kernels import in_threads, kernel
from irtproof_numeric.jit.simd_math import add_in_any_order, decay
from irtproof_numeric.models.packed import pack
from irtproof_numeric.populations.polygon import polygon_of
from irtproof_numeric.quadrature import gauss_rules, point_masses
from irtproof_numeric.scores import score_distribution

_FIRST_REACH = 10.0  # prior standard deviations
_HALF_PRECISION = 1e-8
_SETTLED = 1e-11
_LOG_NEGLIGIBLE = -44.0
_MOST_NODES = 2**22
# A score less likely than this has lost digits to underflow.
_LEAST_PROBABILITY = 1e-290

# A function of (rows, θ) that gives [row, θ].
_ByRow: TypeAlias = Callable[[Integers, Floats], Floats]


class _Evidence(NamedTuple):
    """The likelihoods whose posteriors are wanted, one to a row."""

    rows: int
    log_likelihood: _ByRow
    # Upper bounds on ℓ below the first of two θ, and above the second.
    tail_bound: _ByRow
    # The greatest share of the bank's items that a row depends on.
    share: float
    # A marginal likelihood below this need not be resolved.
    least_log_marginal: float
    # How many values of ℓ to ask for at once.
    piece: int


def pattern_eap(bank: Bank, patterns: Patterns, prior: Population) -> tuple[Floats, Floats]:
    """The posterior mean and standard deviation of θ for each pattern."""
    evidence = _Evidence(
        rows=len(patterns),
        log_likelihood=lambda rows, theta: log_likelihood(bank, patterns[rows], theta),
        tail_bound=lambda rows, ends: pattern_sums(_greatest_beyond, bank, patterns[rows], ends),
        share=np.count_nonzero(patterns != MISSING, axis=1).max(initial=0) / len(bank),
        least_log_marginal=-math.inf,
        piece=PIECE,
    )
    mean, sd, _ = _posterior(bank, evidence, prior).T.copy()
    return mean, sd


def summed_score_eap(bank: Bank, *, prior: Population) -> tuple[Floats, Floats, Floats]:
    """For each summed score: the posterior mean and SD of θ, and the score's probability.

    The likelihood is P(S = s | θ) (Thissen, Pommerich, Billeaud & Williams 1995). The mean and SD
    are NaN for a score whose probability is below 1e-290.
    """
    bank.require_test_length()
    scores = bank.max_score + 1

    def log_pmf(rows: Integers, theta: Floats) -> Floats:
        pmf, step = np.empty((len(rows), len(theta))), PIECE // scores
        for first in range(0, len(theta), step):
            piece = slice(first, first + step)
            pmf[:, piece] = score_distribution(bank, theta[piece])[:, rows].T
        return np.log(np.maximum(pmf, math.ulp(0), out=pmf), out=pmf)

    evidence = _Evidence(
        rows=scores,
        log_likelihood=log_pmf,
        tail_bound=lambda rows, _: np.zeros((len(rows), 2)),
        share=1.0,
        least_log_marginal=math.log(_LEAST_PROBABILITY),
        piece=8 * PIECE,
    )
    mean, sd, log_marginal = _posterior(bank, evidence, prior).T.copy()
    lost = log_marginal < evidence.least_log_marginal
    mean[lost] = sd[lost] = np.nan
    return mean, sd, np.exp(log_marginal)


def _greatest_beyond(bank: Bank, ends: Floats) -> Floats:
    """Each category's probability has one mode, so once it falls outward it keeps falling."""
    outward = score_function(bank, ends) * np.array([-1.0, 1.0])[:, None, None]
    return np.where(outward < 0, log_probabilities(bank, ends), 0.0)


def _posterior(bank: Bank, evidence: _Evidence, prior: Population) -> Floats:
    """The mean, the SD and the log marginal likelihood, as [row, 3]."""
    rows = np.arange(evidence.rows)
    if isinstance(prior, Discrete):
        nodes, weights = point_masses(prior)
        nodes, log_weights = nodes[weights > 0], np.log(weights[weights > 0])
        return _moments(evidence, rows, nodes, nodes, log_weights)[:, :3]
    if isinstance(prior, Density):
        return _under_density(bank, evidence, prior)
    if not isinstance(prior, Normal):
        refuse_population(prior)
    found = _integrate(evidence, rows, prior, _FIRST_REACH, _first_step(bank, evidence, prior))
    found[:, :2] *= float(prior.sd)
    found[:, 0] += float(prior.mean)
    return found


def _first_step(bank: Bank, evidence: _Evidence, prior: Normal) -> float:
    """A step, in prior SDs, that resolves the steepest item and the usual posterior."""
    mean, sd = float(prior.mean), float(prior.sd)
    sharpness = _sharpness(bank, evidence, mean + sd * np.linspace(-3, 3, 13))
    return 0.45 / math.sqrt(1 + sharpness * sd**2)


def _sharpness(bank: Bank, evidence: _Evidence, theta: Floats) -> float:
    information = total_information(bank, theta).max()
    return float(pack(bank).items["steepness"].max() ** 2 + evidence.share * information)


def _under_density(bank: Bank, evidence: _Evidence, prior: Density) -> Floats:
    low, high = polygon_of(prior).knots[[0, -1]]
    sharpness = _sharpness(bank, evidence, np.linspace(low, high, 25))
    panels = 1 + int((high - low) * math.sqrt(sharpness) / 4)
    rows, found = np.arange(evidence.rows), np.full((evidence.rows, 3), np.nan)
    while len(rows):
        _require_few_nodes(10 * panels)
        nodes, weights = gauss_rules(prior, np.linspace(low, high, panels + 1))
        finer = _moments(evidence, rows, nodes, nodes, np.log(weights))[:, :3]
        mean, sd, log_marginal = finer.T
        sizes = np.column_stack([abs(mean) + sd, abs(mean) + sd, 1 + abs(log_marginal)])
        settled = (abs(finer - found[rows]) <= _SETTLED * sizes).all(axis=1)
        lost = np.maximum(log_marginal, found[rows, 2]) < evidence.least_log_marginal
        found[rows] = finer
        rows, panels = rows[~(settled | lost)], 2 * panels
    return found


def _require_few_nodes(count: int) -> None:
    if count > _MOST_NODES:
        raise InputError(
            f"the posterior needs more than {_MOST_NODES:,} nodes, as the items are very steep for"
            " a prior this wide or this far from them; give a narrower prior, or point masses"
        )


def _integrate(
    evidence: _Evidence, rows: Integers, prior: Normal, reach: float, step: float
) -> Floats:
    """As `_posterior` for some rows, with θ, the first reach and the first step in prior SDs."""
    half = math.ceil(reach / step)
    _require_few_nodes(2 * half)
    z: Floats = step * np.arange(-half, half + 1, dtype=np.float64)
    nodes = float(prior.mean) + float(prior.sd) * z
    log_weights = math.log(step / math.sqrt(2 * math.pi)) - z * z / 2
    found = _moments(evidence, rows, nodes, z, log_weights)
    log_marginal, coarse_error, found = found[:, 2], found[:, 3], found[:, :3]
    log_beyond = evidence.tail_bound(rows, nodes[[0, -1]]).max(axis=1) - reach**2 / 2
    short = log_beyond > np.maximum(log_marginal, evidence.least_log_marginal) + _LOG_NEGLIGIBLE
    rough = ~short & (coarse_error > _HALF_PRECISION) & (log_marginal > evidence.least_log_marginal)
    if short.any():
        found[short] = _integrate(evidence, rows[short], prior, 1.6 * reach, step)
    if rough.any():
        found[rough] = _integrate(evidence, rows[rough], prior, reach, step / 2)
    return found


def _moments(
    evidence: _Evidence, rows: Integers, theta: Floats, nodes: Floats, log_weights: Floats
) -> Floats:
    """The mean, SD, log marginal and the error of the rule on every other node, as [row, 4].

    `nodes` is `theta` on the scale that the mean and SD are wanted on.
    """
    out = np.empty((len(rows), 4))
    at_once = max(1, evidence.piece // len(nodes))
    for first in range(0, len(rows), at_once):
        piece = slice(first, first + at_once)
        logs = evidence.log_likelihood(rows[piece], theta)
        _summarise_in_threads(logs, log_weights, nodes, out[piece])
    return out


def _summarise_in_threads(logs: Floats, log_weights: Floats, nodes: Floats, out: Floats) -> None:
    in_threads(
        lambda start, stop: _summarise(logs[start:stop], log_weights, nodes, out[start:stop]),
        len(out),
        grain=THREAD_WORTH // len(nodes),
    )


@kernel
def _summarise(log_likelihoods: Floats, log_weights: Floats, nodes: Floats, out: Floats) -> None:
    weights = np.empty(len(nodes))
    for n in range(len(out)):
        top, mode = -math.inf, 0.0
        for t in range(len(nodes)):
            weights[t] = log_likelihoods[n, t] + log_weights[t]
            if weights[t] > top:
                top, mode = weights[t], nodes[t]
        mass = moment = 0.0
        for t in range(len(nodes)):
            weights[t] = decay(weights[t] - top)
            mass = add_in_any_order(mass, weights[t])
            moment = add_in_any_order(moment, weights[t] * (nodes[t] - mode))
        # Even nodes less odd ones: what dropping either set would change.
        squares = mass_change = moment_change = 0.0
        for t in range(len(nodes)):
            deviation = (nodes[t] - mode) - moment / mass
            signed = -weights[t] if t & 1 else weights[t]
            squares = add_in_any_order(squares, weights[t] * deviation * deviation)
            mass_change = add_in_any_order(mass_change, signed)
            moment_change = add_in_any_order(moment_change, signed * deviation)
        out[n, 0], out[n, 1] = mode + moment / mass, math.sqrt(squares / mass)
        out[n, 2] = top + math.log(mass)
        out[n, 3] = math.hypot(mass_change, moment_change / out[n, 1]) / mass if squares else 1.0
