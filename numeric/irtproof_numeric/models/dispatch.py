"""The only switch over item families. A family is a module with these names:

FIELDS, PACKERS: the names of a category's numbers, and each item type's function for its `Packing`.
terms: log P, P, score (d log P/dθ) and curvature (d² log P/dθ²) of one category at one θ.
log_ratio: log P(end) − log P(start), or NaN where the difference of the logs is as accurate.
probabilities, log_probabilities, information: one item at a block of θ, in loops that vectorise.
add_factors or greatest_curvature: P as logistic factors, or else a bound on (log P)'' on a range.
    Custom items have neither: a pattern's are summed in batches, by their generated code.
table_columns, fill_table (optional): the probability table, vectorised across items.
without_asymptotes (if its traits give any): the same item, with P running from 0 to 1.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.items import Item, known_type
from irtproof_numeric.jit.kernels import formula, kernel
from irtproof_numeric.jit.simd_math import PASS
from irtproof_numeric.models import custom, divide_by_total, graded, logistic
from irtproof_numeric.models.packed import Packed, Record, Records, Traits

_FAMILIES: tuple[Any, ...] = logistic, graded, divide_by_total, custom
_CODES = {kind: code for code, family in enumerate(_FAMILIES) for kind in family.PACKERS}

_ITEM = np.dtype(
    [("family", int), ("first", int), ("categories", int), *Traits.__annotations__.items()],
    align=True,
)
# The families' fields overlap: each reads a category's numbers under its own names.
_FIELDS = [(name, 8 * k) for family in _FAMILIES for k, name in enumerate(family.FIELDS, 1)]
_NAMES, _OFFSETS = zip(("direction", 0), *_FIELDS, strict=True)
_FORMATS = [float] * len(_NAMES)
_CATEGORY = np.dtype({"names": _NAMES, "formats": _FORMATS, "offsets": _OFFSETS}, align=True)


def _switch(name: str, absent: Any = None) -> Callable[..., Any]:
    """The function of (packed, j, ...) that calls item j's `name` with (categories, item, ...)."""
    first, second, third, fourth = (getattr(family, name, absent) for family in _FAMILIES)

    def switch(packed: Packed, j: int, *arguments: Any) -> Any:
        item = packed.items[j]
        if item.family == 0:
            return first(packed.categories, item, *arguments)
        if item.family == 1:
            return second(packed.categories, item, *arguments)
        if item.family == 2:
            return third(packed.categories, item, *arguments)
        return fourth(packed.categories, item, *arguments)

    switch.__qualname__ = name  # machine code is linked by name, so each switch needs its own
    return formula(switch)


@formula
def _no_factors(_: Records, item: Record, k: int, factors: Floats, count: int) -> tuple[int, float]:
    return count, 0.0


@formula
def _unbounded(_: Records, item: Record, k: int, low: float, high: float) -> float:
    return math.inf


response_terms = _switch("terms")
block_probabilities = _switch("probabilities")  # fills out[category, θ]
block_log_probabilities = _switch("log_probabilities")  # fills out[category, θ]
block_information = _switch("information")  # fills out[θ]
add_factors = _switch("add_factors", _no_factors)  # gives the new count, and log(P / the factors)
response_curvature = _switch("greatest_curvature", _unbounded)
_log_ratio = _switch("log_ratio")


@kernel
def category_terms(packed: Packed, j: int, k: int, theta: float) -> tuple[float, float, float]:
    """P, d log P/dθ and d² log P/dθ² for category k of item j."""
    _, p, score, curvature = response_terms(packed, j, k, theta)
    return p, score, curvature


@kernel
def log_probability(packed: Packed, j: int, k: int, theta: float) -> float:
    return float(response_terms(packed, j, k, theta)[0])


@kernel
def log_ratio(packed: Packed, j: int, k: int, start: float, end: float) -> float:
    """log P(end) − log P(start), keeping its digits as the θ draw together or P levels off."""
    ratio: float = _log_ratio(packed, j, k, start, end)
    if math.isnan(ratio):
        return log_probability(packed, j, k, end) - log_probability(packed, j, k, start)
    return ratio


def pack(bank: Bank) -> Packed:
    """The bank's packed form, built on first use and kept with the bank."""
    return bank.derived(_build)


def _build(bank: Bank) -> Packed:
    items, width = [], _CATEGORY.itemsize // 8
    numbers: list[float] = []
    for item in bank:
        code = _CODES[known_type(item, _CODES)]
        traits, rows = _FAMILIES[code].PACKERS[type(item)](item)
        items.append((code, len(numbers) // width, item.categories, *traits))
        for row in rows:
            numbers += row + (0.0,) * (width - len(row))
    return Packed(np.array(items, _ITEM), np.array(numbers, float).view(_CATEGORY))


def without_asymptotes(item: Item) -> Any:
    return _FAMILIES[_CODES[known_type(item, _CODES)]].without_asymptotes(item)


def filler_across_items(bank: Bank) -> Callable[[Floats, Floats], None] | None:
    """The family's own filler of the probability table, for enough items of one family and size."""
    items, categories = pack(bank)
    family = _FAMILIES[items["family"][0]]
    alike = not any(np.ptp(items[name]) for name in ("family", "categories", "code"))
    if not (alike and len(categories) >= PASS and hasattr(family, "fill_table")):
        return None
    columns = family.table_columns(items, categories)
    # Padded to whole SIMD passes, a row spills into the rows after it, which are written later.
    return partial(family.fill_table, np.pad(columns, [(0, 0), (0, -len(columns[0]) % PASS)]))
