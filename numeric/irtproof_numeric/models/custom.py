"""Items of a model that was defined in SymPy. Their curves come from its generated code.

Their bounds are not derived: they are measured on a grid that is refined until it follows each
log P. The rows after an item's categories hold its parameters.
"""

import math
from functools import lru_cache

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.jit.generated import call, pointer
from irtproof_numeric.jit.kernels import inlined
from irtproof_numeric.models import custom_loops as loops
from irtproof_numeric.models.custom_bounds import measure
from irtproof_numeric.models.packed import ROW, Packing, Record, Records, Traits

# Every local maximum of (log P)'' lies between the first two, and none is above the third.
FIELDS = "peaks_from", "peaks_to", "highest_peak"


def _pack(item: CustomItem) -> Packing:
    return _measured(item.definition.kernels, item.categories, tuple(map(float, item.values)))


@lru_cache(2**14)  # a bank's items are packed again in every test that is drawn from it
def _measured(source: str, categories: int, values: tuple[float, ...]) -> Packing:
    code, rows = loops.address(source), np.empty((categories, 1 + len(FIELDS)))
    steepness, curvature, cumulative, centre, concave, unimodal = measure(
        code, np.array(values), rows
    )
    bounds = steepness, curvature, cumulative, steepness, steepness * abs(centre)
    parameters = (values[first : first + ROW] for first in range(0, len(values), ROW))
    traits = Traits(0.0, *bounds, concave, unimodal, code=code)
    return traits, [*map(tuple, rows.tolist()), *parameters]


PACKERS = {CustomItem: _pack}


@inlined
def terms(rows: Records, item: Record, k: int, theta: float) -> tuple[float, float, float, float]:
    values = pointer(rows, item.first + item.categories)
    return call(item.code, loops.TERMS, values, k, theta, theta, values, values, 0)  # type: ignore[no-any-return]


@inlined
def greatest_curvature(rows: Records, item: Record, k: int, low: float, high: float) -> float:
    own = rows[item.first + k]
    inside = own.highest_peak if low < own.peaks_to and own.peaks_from < high else -math.inf
    return max(inside, terms(rows, item, k, low)[3], terms(rows, item, k, high)[3])


@inlined
def log_ratio(rows: Records, item: Record, k: int, start: float, end: float) -> float:
    return math.nan


@inlined
def _fill(job: int, rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    values, step = pointer(rows, item.first + item.categories), out.shape[-1]
    call(item.code, job, values, len(theta), 0.0, 0.0, pointer(theta, 0), pointer(out, 0), step)


@inlined
def probabilities(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    _fill(loops.PROBABILITIES, rows, item, theta, out)


@inlined
def log_probabilities(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    _fill(loops.LOGS, rows, item, theta, out)


@inlined
def information(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    _fill(loops.INFORMATION, rows, item, theta, out)
