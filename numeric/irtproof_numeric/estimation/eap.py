"""Posterior means and standard deviations: EAP estimates (Bock & Mislevy 1982)."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.curves import log_probabilities, score_function, total_information
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.population import Population
from irtproof_numeric.estimation.likelihood import (
    PIECE,
    Patterns,
    answer_counts,
    log_likelihood,
    pattern_sums,
)
from irtproof_numeric.estimation.posterior import pattern_summaries
from irtproof_numeric.models.dispatch import pack
from irtproof_numeric.populations import distribution_of
from irtproof_numeric.quadrature import Evidence, summaries_in_pieces
from irtproof_numeric.scores import score_distribution

# A score less likely than this has lost digits to underflow.
_LEAST_PROBABILITY = 1e-290


def pattern_eap(bank: Bank, patterns: Patterns, prior: Population) -> tuple[Floats, Floats]:
    """The posterior mean and standard deviation of θ for each pattern."""
    most_answered = answer_counts(patterns).max(initial=0)

    def likelihood(rows: Integers, theta: Floats) -> Floats:
        return log_likelihood(bank, patterns[rows], theta)

    def summaries(rows: Integers, theta: Floats, nodes: Floats, log_weights: Floats) -> Floats:
        own, ends = patterns.take(rows, axis=0), theta[[0, -1]]
        if len(theta) * (bank.max_score + len(bank)) <= PIECE:
            beyond = _greatest_beyond(bank, ends)
            return pattern_summaries(bank, own, beyond, theta, nodes, log_weights)
        found = summaries_in_pieces(likelihood, PIECE, rows, theta, nodes, log_weights)
        found[:, -1] = pattern_sums(_greatest_beyond, bank, own, ends).max(axis=1)
        return found

    evidence = Evidence(
        rows=len(patterns),
        log_likelihood=likelihood,
        summaries=summaries,
        sharpness=_sharpness(bank, most_answered / len(bank)),
        least_log_marginal=-math.inf,
    )
    mean, sd, _ = distribution_of(prior).posterior(evidence).T.copy()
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

    evidence = Evidence(
        rows=scores,
        log_likelihood=log_pmf,
        summaries=partial(summaries_in_pieces, log_pmf, 8 * PIECE),
        sharpness=_sharpness(bank, 1),
        least_log_marginal=math.log(_LEAST_PROBABILITY),
    )
    mean, sd, log_marginal = distribution_of(prior).posterior(evidence).T.copy()
    lost = log_marginal < evidence.least_log_marginal
    mean[lost] = sd[lost] = np.nan
    return mean, sd, np.exp(log_marginal)


def _greatest_beyond(bank: Bank, ends: Floats) -> Floats:
    """A probability that has one mode and falls outward keeps falling. Others are at most 1."""
    unimodal = pack(bank).items["unimodal"][:, None]
    outward = score_function(bank, ends) * np.array([-1.0, 1.0])[:, None, None]
    return np.where(unimodal & (outward < 0), log_probabilities(bank, ends), 0.0)


def _sharpness(bank: Bank, share: float) -> Callable[[Floats], float]:
    """The steepest item's curvature plus the information in this share of the items."""
    steepest = pack(bank).items["steepness"].max() ** 2
    return lambda theta: float(steepest + share * total_information(bank, theta).max())
