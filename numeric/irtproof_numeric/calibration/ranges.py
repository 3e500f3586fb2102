"""A figure over the draws of the true bank."""

import math
from dataclasses import dataclass

import numpy as np

from irtproof_numeric.arrays import Floats

TAIL = 0.05
BATCHES = 10
# Of a normal figure: the SD of its 5% point among n draws, times √n, over that point's distance
# from the median.
_END_ERROR = 2.113 / 1.645


@dataclass(frozen=True, kw_only=True)
class Range:
    """A figure's expected real value, and the range that holds the real one with a chance of 90%.

    `mean_error` and `end_error` are the standard errors, from Monte Carlo, of `mean` and of the
    less certain end. What is infinite or undefined in any draw has no finite mean.
    """

    as_calibrated: float
    mean: float
    low: float
    high: float
    mean_error: float
    end_error: float


def summary(values: Floats, as_calibrated: float, noise: float = 0) -> Range:
    """Of one figure in each draw. `noise` is the standard error of a simulation that all share.

    The next of n exchangeable draws lies below the k-th with the chance k/(n + 1), which places
    the ends. Neighbouring draws depend on one another, so the mean's error is from batches.
    """
    count = len(values)
    low, median, high = (_quantile(np.sort(values), level) for level in (TAIL, 0.5, 1 - TAIL))
    if np.isnan(values).any():
        low = high = math.nan
    batches = np.arange(count) // 2 * BATCHES // ((count + 1) // 2)
    with np.errstate(invalid="ignore"):
        mean = float(values.mean())
        sums = np.bincount(batches, values - mean)
    error = math.sqrt(sums @ sums * BATCHES / (BATCHES - 1)) / count
    of_ends = max(_END_ERROR * max(median - low, high - median) / math.sqrt(count), 2 * error)
    return Range(
        as_calibrated=as_calibrated,
        mean=mean,
        low=low,
        high=high,
        mean_error=math.hypot(error, noise),
        end_error=math.hypot(of_ends, noise),
    )


def without_noise(halves: Floats) -> tuple[Floats, float]:
    """From a figure by two independent simulations, as [half, draw]; also the noise that was in it.

    The draws are moved towards their mean until only the variance that the halves share is left.
    """
    values = halves.mean(axis=0)
    if not np.isfinite(values).all():
        return values, 0
    noise = (halves[0] - halves[1]) / 2
    kept = math.sqrt(max(1 - noise.var() / values.var(), 0)) if values.var() else 0
    return values.mean() + kept * (values - values.mean()), math.sqrt(np.mean(noise**2))


def _quantile(rising: Floats, level: float) -> float:
    """NumPy's would make NaN of infinite values."""
    place = level * (len(rising) + 1) - 1
    before, part = int(place), place % 1
    below, above = rising[before : before + 2].tolist()
    return float(below if part == 0 or below == above else (1 - part) * below + part * above)
