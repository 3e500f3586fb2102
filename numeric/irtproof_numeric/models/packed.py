"""A bank as two record arrays, the form in which kernels take it."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Record: TypeAlias = Any
Records: TypeAlias = NDArray[np.void]

ROW = 8  # the numbers in a category's record


class Traits(NamedTuple):
    """What a family states about one item. Each bound holds for every category and every θ."""

    slope: float  # for the family's own formulas
    steepness: float  # no log P changes faster than this, and no log information twice as fast
    curvature: float  # the most that −d² log P/dθ² can be
    cumulative_curvature: float  # the most that |d² P(X ≤ k)/dθ²| can be
    logit_slope: float  # no logit is larger than logit_slope |θ| + logit_intercept
    logit_intercept: float
    concave: bool  # every log P is concave
    unimodal: bool  # no P rises again once it has fallen
    low: float = 0.0  # the asymptotes of a binary item's P
    high: float = 1.0
    code: int = 0  # where its generated code lies, if it has any; its traits are then measured
    everywhere: bool = True  # if not, `steepness` and `curvature` hold only where P ≥ 0.01
    # (and `curvature` also bounds the mean over the categories of max(−d² log P/dθ², 0))


# The traits, and a row for each category: its direction, and then the family's FIELDS. The
# direction is 1 if P never falls, −1 if it never rises, and otherwise 0. Further rows are the
# family's own.
Packing: TypeAlias = tuple[Traits, list[tuple[float, ...]]]


class Packed(NamedTuple):
    items: Records  # family, first (the row of category 0), categories, and the traits
    categories: Records
