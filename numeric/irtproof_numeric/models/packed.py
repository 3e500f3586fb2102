"""A bank as two record arrays, the form in which kernels take it."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.items import GradedItem, LogisticItem, NominalItem, PartialCreditItem

Record: TypeAlias = Any

LOGISTIC, GRADED, DIVIDE_BY_TOTAL = range(3)

ITEM = np.dtype(
    [
        ("family", np.int64),
        ("first", np.int64),  # the row of category 0 in `Packed.categories`
        ("categories", np.int64),
        ("slope", np.float64),  # s = D a; 1 for a nominal item
        ("steepness", np.float64),  # the most that any log-odds changes per unit of θ
    ],
    align=True,
)

# The families read one category's numbers under their own names.
_FIELDS = (
    # P = floor + width σ(±s(θ − b)), and 1 − P = headroom + width σ(∓s(θ − b)).
    # d² log P/dz² has its one local maximum, `peak`, at z = `peak_at`.
    ("b", "floor", "width", "headroom", "peak_at", "peak"),
    # P = σ(s(θ − lower)) σ(−s(θ − upper)) gap. An end category has one infinite threshold.
    ("lower", "upper", "gap", "log_gap"),
    # P ∝ exp s(score θ + intercept + remainder), where the remainder is the intercept's rounding.
    ("score", "intercept", "remainder"),
)
CATEGORY = np.dtype(
    {
        "names": [name for names in _FIELDS for name in names],
        "formats": [np.float64 for names in _FIELDS for _ in names],
        "offsets": [8 * k for names in _FIELDS for k in range(len(names))],
    },
    align=True,
)

_Rows: TypeAlias = list[tuple[float, float, float, float, float, float]]


class Packed(NamedTuple):
    items: NDArray[np.void]
    categories: NDArray[np.void]


def pack(bank: Bank) -> Packed:
    """The bank's packed form, built on first use and kept with the bank."""
    return bank.derived(_build)


def widest(bank: Bank) -> int:
    """The largest number of categories that an item has."""
    return bank.derived(_widest)


def _widest(bank: Bank) -> int:
    return max(bank.categories)


def _build(bank: Bank) -> Packed:
    items = []
    rows: _Rows = []
    for item in bank:
        slope = 1.0 if isinstance(item, NominalItem) else float(item.D) * float(item.a)
        if isinstance(item, LogisticItem):
            family, spread, own = LOGISTIC, 1.0, _logistic_rows(item)
        elif isinstance(item, GradedItem):
            family, spread, own = GRADED, 1.0, _graded_rows(item, slope)
        else:
            own = _nominal_rows(item) if isinstance(item, NominalItem) else _step_rows(item)
            family, spread = DIVIDE_BY_TOTAL, max(own)[0] - min(own)[0]
        items.append((family, len(rows), len(own), slope, abs(slope) * spread))
        rows += own
    return Packed(np.array(items, dtype=ITEM), np.array(rows).reshape(-1).view(CATEGORY))


def _logistic_rows(item: LogisticItem) -> _Rows:
    b, c, d = float(item.b), float(item.c), float(item.d)
    return [
        (b, 1 - d, d - c, c, *_curvature_peak(1 - d, d - c)),
        (b, c, d - c, 1 - d, *_curvature_peak(c, d - c)),
    ]


def _curvature_peak(floor: float, width: float) -> tuple[float, float]:
    """Where log(floor + width σ(z)) is most convex, and its second derivative there.

    With e^2k = 1 + width/floor and y = −z − k, that derivative is sinh y sinh k/(cosh y + cosh k)²,
    which is stationary where cosh² y − cosh y cosh k = 2.
    """
    if floor == 0:
        return -math.inf, 0.0
    k = math.log1p(width / floor) / 2 if floor > 1e-300 else -math.log(floor / (floor + width)) / 2
    y = math.acosh((math.cosh(k) + math.hypot(math.cosh(k), math.sqrt(8))) / 2)
    total = math.cosh(y) + math.cosh(k)
    return -y - k, (math.sinh(y) / total) * (math.sinh(k) / total)


def _graded_rows(item: GradedItem, slope: float) -> _Rows:
    end = math.copysign(math.inf, slope)
    rows = []
    for lower, upper in zip([-end, *map(float, item.b)], [*map(float, item.b), end], strict=True):
        distance = max(slope * (upper - lower), math.ulp(0))
        gap = -math.expm1(-distance)
        log_gap = math.log(gap) if gap < 0.5 else math.log1p(-math.exp(-distance))
        rows.append((lower, upper, gap, log_gap, 0.0, 0.0))
    return rows


def _step_rows(item: PartialCreditItem) -> _Rows:
    """Sums of steps keep their remainders, so that a difference of two loses nothing."""
    steps = [-float(b) for b in item.b]
    rows = []
    for k in range(item.categories):
        intercept = math.fsum(steps[:k])
        rows.append((float(k), intercept, math.fsum([*steps[:k], -intercept]), 0.0, 0.0, 0.0))
    return rows


def _nominal_rows(item: NominalItem) -> _Rows:
    return [(float(a), float(c), 0.0, 0.0, 0.0, 0.0) for a, c in zip(item.a, item.c, strict=True)]
