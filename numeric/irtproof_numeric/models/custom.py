"""Items of a model that was defined in SymPy. Their curves come from its generated code.

Their bounds are not derived: they are measured on a grid that is refined until it follows each
log P. The rows after an item's categories hold its parameters, and its `slope` is their number.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import item_label
from irtproof_numeric.jit.generated import call, pointer
from irtproof_numeric.jit.kernels import formula, kernel
from irtproof_numeric.jit.simd import LANES
from irtproof_numeric.models import custom_loops as loops
from irtproof_numeric.models.custom_bounds import measure
from irtproof_numeric.models.jets import Slopes
from irtproof_numeric.models.packed import ROW, Packed, Packing, Record, Records, Traits

# Every local maximum of (log P)'' lies between the first two, and none is above the third.
FIELDS = "peaks_from", "peaks_to", "highest_peak"
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(6)
_MOST_PANELS = 64
# The rows of a table of batches. A batch's first column has its code and length; code 0 ends them.
_CODE, _LENGTH, _CATEGORY, _PEAKS, _PARAMETERS = 0, 1, 2, 3, 3 + len(FIELDS)


def _pack(item: CustomItem) -> Packing:
    try:
        return _measured(item.definition.kernels, item.categories, tuple(map(float, item.values)))
    except ArithmeticError:
        raise InputError(
            f"{item_label(item.id)}: the curves of {item.model} change too often along θ for their"
            " slopes to be bounded"
        ) from None


@lru_cache(2**14)  # a bank's items are packed again in every test that is drawn from it
def _measured(source: str, categories: int, values: tuple[float, ...]) -> Packing:
    code, rows = loops.address(source), np.empty((categories, 1 + len(FIELDS)))
    steepness, curvature, cumulative, centre, *shape, everywhere = measure(
        code, np.array(values), rows
    )
    bounds: Any = steepness, curvature, cumulative, steepness, steepness * abs(centre), *shape
    parameters = (values[first : first + ROW] for first in range(0, len(values), ROW))
    traits = Traits(len(values), *bounds)._replace(code=code, everywhere=everywhere)
    return traits, [*map(tuple, rows.tolist()), *parameters]


PACKERS = {CustomItem: _pack}


@formula
def terms(rows: Records, item: Record, k: int, theta: float) -> tuple[float, float, float, float]:
    values = pointer(rows, item.first + item.categories)
    return call(item.code, loops.TERMS, values, k, theta, theta, values, values, 0)  # type: ignore[no-any-return]


@formula
def log_ratio(rows: Records, item: Record, k: int, start: float, end: float) -> float:
    """The difference of the logs, or where that cancels, the integral of the score."""
    before = terms(rows, item, k, start)[0]
    change, panels = terms(rows, item, k, end)[0] - before, 2 * item.steepness * abs(end - start)
    if 16 * abs(change) >= abs(before) or panels > _MOST_PANELS:
        return change
    total, half = 0.0, (end - start) / (int(panels) + 1) / 2
    for panel in range(int(panels) + 1):
        for i in range(len(_NODES)):
            theta = start + half * (2 * panel + 1 + _NODES[i])
            total += half * _WEIGHTS[i] * terms(rows, item, k, theta)[2]
    return total if abs(total - change) <= 2.0**-48 * abs(before) else change


@formula
def _fill(job: int, rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    values, step = pointer(rows, item.first + item.categories), out.shape[-1]
    call(item.code, job, values, len(theta), 0.0, 0.0, pointer(theta, 0), pointer(out, 0), step)


@formula
def probabilities(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    _fill(loops.PROBABILITIES, rows, item, theta, out)


@formula
def log_probabilities(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    _fill(loops.LOGS, rows, item, theta, out)


@formula
def information(rows: Records, item: Record, theta: Floats, out: Floats) -> None:
    _fill(loops.INFORMATION, rows, item, theta, out)


def table_columns(items: Records, rows: Records) -> list[Floats]:
    """The code and each parameter, for items of one model."""
    parameters = rows.view(float).reshape(len(items), -1)[:, ROW * items["categories"][0] :]
    return [items["code"].astype(float), *parameters.T]


@kernel
def fill_table(columns: Floats, theta: Floats, out: Floats) -> None:
    code, step, width = int(columns[0, 0]), columns.shape[1], out.shape[1] * out.shape[2]
    values = pointer(columns, step)
    for t in range(len(theta)):
        count = min(step, (len(theta) - t) * out.shape[1])
        call(code, loops.TABLE, values, count, theta[t], 0.0, values, pointer(out, t * width), step)


@formula
def batch_shape(packed: Packed, items: Integers) -> tuple[int, int]:
    """Rows and columns enough for the batches of these items."""
    rows = count = 0
    for j in items:
        if packed.items[j]["code"]:
            rows, count = max(rows, int(packed.items[j]["slope"])), count + 1
    return _PARAMETERS + rows, LANES * count + 1


@formula
def batched(packed: Packed, answers: Integers, batches: Floats) -> int:
    """Move custom items' answers[answer, (item, category)] into `batches`, and count the others.

    Each model has a batch, padded to whole vectors, as what is left over would run one at a time.
    """
    left, done = len(answers), 0
    while True:
        code, kept, first, height = 0, 0, done, 0
        for n in range(left):
            j, k = answers[n, 0], answers[n, 1]
            item = packed.items[j]
            code = code or item["code"]
            if code and item["code"] == code:
                own = pointer(packed.categories, item["first"])
                batches[_CATEGORY, done], height = k, _PARAMETERS + int(item["slope"])
                for i in range(len(FIELDS)):
                    batches[_PEAKS + i, done] = own[ROW * k + 1 + i]
                for i in range(height - _PARAMETERS):
                    batches[_PARAMETERS + i, done] = own[ROW * item["categories"] + i]
                done += 1
            else:
                answers[kept, 0], answers[kept, 1] = j, k
                kept += 1
        while done % LANES:
            for row in range(_PEAKS, height):
                batches[row, done] = batches[row, first]
            batches[_CATEGORY, done] = -1
            done += 1
        left, batches[_CODE, first], batches[_LENGTH, first] = kept, code, done - first
        if not code:
            return left


@formula
def add_up(job: int, table: Floats, top: int, low: float, high: float) -> Slopes:
    """That job's totals over the batches, which are the rows of `table` from `top` on."""
    value = score = curvature = 0.0
    first, step = 0, table.shape[1]
    while table[top + _CODE, first]:
        code, count = int(table[top + _CODE, first]), int(table[top + _LENGTH, first])
        answers = pointer(table, (top + _CATEGORY) * step + first)
        values = pointer(table, (top + _PARAMETERS) * step + first)
        part = call(code, job, values, count, low, high, answers, values, step)
        value, score, curvature = value + part[0], score + part[2], curvature + part[3]
        first += count
    return value, score, curvature
