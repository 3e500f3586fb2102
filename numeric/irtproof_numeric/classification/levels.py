"""A test's figures for each category, and for each cut taken alone."""

import math
from typing import NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.classification.characteristic import CategoryMeans, Moments, moments
from irtproof_numeric.classification.figures import Figures, population_figures
from irtproof_numeric.uncertainty import Value, proportion


class Level(NamedTuple):
    """`accuracy` is among those truly in the category; the last two, among those put in it."""

    true_share: Value
    share: Value
    accuracy: Value
    predictive_value: Value
    consistency: Value


def by_level(table: CategoryMeans) -> list[Level]:
    sizes, means, count = table.sizes, Moments.of(table.means), table.examinees
    margins = np.broadcast_to(table.margins, len(sizes))
    shares, margin = sizes @ means.decided, float(sizes @ margins)
    twice = sizes @ means.twice
    if table.retests is not None:
        with np.errstate(invalid="ignore"):
            twice = shares * (table.retests.diagonal() / table.retests.sum(axis=1))

    def among(part: float, whole: float, reach: float, count: int = count) -> Value:
        if not whole:
            return proportion(math.nan)
        return proportion(part / whole, count * whole, reach / max(whole - margin, reach, 1e-300))

    return [
        Level(
            true_share=proportion(sizes[k], count),
            share=proportion(shares[k], count, margin),
            accuracy=proportion(math.nan if is_empty else right, count * sizes[k], margins[k]),
            predictive_value=among(sizes[k] * right, shares[k], 2 * margin),
            consistency=among(twice[k], shares[k], 3 * margin, table.retested),
        )
        for k, right in enumerate(means.decided.diagonal())
        for is_empty in [np.isinf(table.log_sizes[k])]
    ]


def at_one_cut(table: CategoryMeans, cut: int) -> Figures:
    """As if the categories on each side of it were one."""
    count, means = len(table.log_sizes), Moments.of(table.means)
    sides = np.array([np.arange(count) <= cut, np.arange(count) > cut])
    two_way = moments(np.column_stack([means.below[:, cut], means.above[:, cut]]))
    two_way[:, -1] = means.split[:, cut]
    retests = None if table.retests is None else sides @ table.retests @ sides.T
    if retests is not None:
        two_way[:, -1] = 1 - retests.trace() / table.retested
    logs = np.where(sides, table.log_sizes, -math.inf)
    log_sizes: Floats = np.logaddexp.reduce(logs, axis=1)
    weights = np.exp(logs - np.nan_to_num(log_sizes, neginf=0)[:, None])
    margins = weights @ np.broadcast_to(table.margins, count)
    return population_figures(
        CategoryMeans(log_sizes, weights @ two_way, margins, table.examinees, retests)
    )
