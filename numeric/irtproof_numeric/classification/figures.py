"""A test's figures over a population (Lee 2010), whatever kind of test it is."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats
from irtproof_numeric.classification.characteristic import CategoryMeans, Moments, moments
from irtproof_numeric.uncertainty import Value, proportion, sample_mean


class CutFigures(NamedTuple):
    """The two-way decision at one cut. Sensitivity is P(classified above | truly above)."""

    sensitivity: Value
    specificity: Value
    pass_rate: Value


class Figures(NamedTuple):
    """All cuts together. `confusion` holds shares of the population, as [true, decided]."""

    accuracy: Value
    consistency: Value
    kappa: Value
    wrongly_passed: Value
    wrongly_failed: Value
    confusion: Floats
    cuts: list[CutFigures]


def population_figures(table: CategoryMeans) -> Figures:
    """Consistency is the chance that two administrations agree."""
    count = len(table.log_sizes)
    decided, below, above, _, _, disagreeing = Moments.of(table.means)
    sizes, margins = table.sizes, np.broadcast_to(table.margins, count)
    margin, disagreement = float(sizes @ margins), float(sizes @ disagreeing[:, 0])
    confusion = sizes[:, None] * decided

    def overall(share: float) -> Value:
        return proportion(share, table.examinees, margin)

    def among(members: NDArray[np.bool_], rates: Floats) -> Value:
        rate, error = pooled(table.log_sizes, members, np.stack([rates, margins]))
        return proportion(rate, table.examinees * sizes[members].sum(), error)

    cuts = [
        CutFigures(
            sensitivity=among(np.arange(count) > k, above[:, k]),
            specificity=among(np.arange(count) <= k, below[:, k]),
            pass_rate=overall(float(sizes @ above[:, k])),
        )
        for k in range(count - 1)
    ]
    by_chance = float(moments(confusion.sum(axis=0)[None])[0, -1])
    return Figures(
        accuracy=overall(confusion.trace()),
        # Σ p² moves by at most twice what moves p.
        consistency=proportion(1 - disagreement, table.retested, 2 * margin),
        kappa=_kappa(disagreement, by_chance, 2 * margin, table),
        wrongly_passed=overall(np.triu(confusion, 1).sum()),
        wrongly_failed=overall(np.tril(confusion, -1).sum()),
        confusion=confusion,
        cuts=cuts,
    )


def pooled(log_sizes: Floats, members: NDArray[np.bool_], rates: Floats) -> Floats:
    """The mean of rates[..., group] over members[..., group]; NaN where those are all empty."""
    logs = np.where(members, log_sizes, -math.inf)
    with np.errstate(invalid="ignore"):
        weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.minimum((weights * rates).sum(axis=-1) / weights.sum(axis=-1), 1)  # type: ignore[no-any-return]


def _kappa(disagreement: float, by_chance: float, margin: float, table: CategoryMeans) -> Value:
    """A standard error is by the delta method, with the chance term from the first decisions."""
    if by_chance <= margin:
        return Value(1 - disagreement / by_chance if by_chance else math.nan, margin=math.inf)
    kappa = 1 - disagreement / by_chance
    if table.retests is None:
        return Value(
            kappa,
            margin=(disagreement + margin) / (by_chance - margin) - (1 - kappa) if margin else 0,
        )
    shares = table.retests / table.retested

    def spread(influence: Floats) -> float:
        return float((shares * (influence - (shares * influence).sum()) ** 2).sum()) / by_chance**2

    # Disagreement is seen in those who were retested, and the chance term in everyone.
    differs, part = 1 - np.eye(len(shares)), table.retested / table.examinees
    together = spread(differs + 2 * (1 - kappa) * shares.sum(axis=1)[:, None])
    return sample_mean(kappa, part * together + (1 - part) * spread(differs), table.retested)
