"""Estimates of θ from response patterns."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from irtproof_numeric.arrays import Floats
from irtproof_numeric.curves import THREAD_WORTH
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.errors import require_choice
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population
from irtproof_numeric.estimation.eap import pattern_eap
from irtproof_numeric.estimation.likelihood import Patterns, as_patterns
from irtproof_numeric.estimation.ml import maximise
from irtproof_numeric.estimation.patterns import gather
from irtproof_numeric.estimation.wle import fill_weighted_estimates
from irtproof_numeric.jit.kernels import by_rows, kernel
from irtproof_numeric.models.dispatch import block_information, pack
from irtproof_numeric.models.packed import Packed
from irtproof_numeric.populations import distribution_of


def estimate(
    bank: Bank,
    responses: ArrayLike,
    *,
    method: str,
    theta_range: tuple[Number, Number],
    prior: Population,
) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """For each pattern: θ, its standard error, and whether it lies at an end of the range.

    "ml" and "map" are the global maxima of ℓ and of ℓ + log prior on the range, and "wle" is Warm's
    estimate there; their standard error is (I + the prior's precision, for "map")^(−1/2). "eap" is
    the posterior mean over the whole prior, with the posterior SD. A pattern with no response has
    NaN for "ml" and "wle".
    """
    require_choice("the method", method, ("ml", "wle", "map", "eap"))
    patterns = as_patterns(responses)
    if method == "eap":
        return *pattern_eap(bank, patterns, prior), np.zeros(len(patterns), dtype=np.bool_)
    packed, (low, high) = pack(bank), map(float, theta_range)
    mean, precision = distribution_of(prior).mean_and_precision() if method == "map" else (0.0, 0.0)
    theta, errors = np.empty(len(patterns)), np.empty(len(patterns))
    if method == "wle":
        fill_weighted_estimates(bank, patterns, low, high, theta)

    def work(patterns: Patterns, theta: Floats, errors: Floats) -> None:
        if method != "wle":
            _maxima(packed, patterns, low, high, mean, precision, theta)
        _standard_errors(packed, patterns, theta, precision, errors)

    by_rows(work, patterns, theta, errors, grain=THREAD_WORTH // (200 * len(bank)))
    if method != "map":
        unanswered = patterns.max(axis=1) == MISSING
        theta[unanswered] = errors[unanswered] = np.nan
    return theta, errors, (theta == low) | (theta == high)


@kernel
def _maxima(
    packed: Packed,
    patterns: Patterns,
    low: float,
    high: float,
    mean: float,
    precision: float,
    out: Floats,
) -> None:
    items, responses = np.empty(patterns.shape[1], np.int64), np.empty(patterns.shape[1], np.int64)
    for n in range(len(patterns)):
        count = 0
        for j in range(patterns.shape[1]):
            if patterns[n, j] != MISSING:
                items[count], responses[count] = j, patterns[n, j]
                count += 1
        pattern = gather(packed, items[:count], responses[:count], mean, precision)
        out[n] = maximise(packed, pattern, low, high)[0]


@kernel
def _standard_errors(
    packed: Packed, patterns: Patterns, theta: Floats, precision: float, out: Floats
) -> None:
    information = np.empty(1)
    for n in range(len(patterns)):
        total, point = precision, theta[n : n + 1]
        for j in range(patterns.shape[1]):
            if patterns[n, j] != MISSING:
                block_information(packed, j, point, information)
                total += information[0]
        out[n] = 1.0 / math.sqrt(total)
