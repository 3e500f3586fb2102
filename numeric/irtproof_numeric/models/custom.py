"""Items of a model that was defined in SymPy. Their curves come from its generated code.

Their bounds are not derived: they are measured on a grid that is refined until it follows each
log P. The rows after an item's categories hold its parameters.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import item_label
from irtproof_numeric.jit.generated import call, pointer
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.models import custom_loops as loops
from irtproof_numeric.models.custom_bounds import measure
from irtproof_numeric.models.jets import Slopes
from irtproof_numeric.models.packed import ROW, Packed, Packing, Record, Records, Traits

# Every local maximum of (log P)'' lies between the first two, and none is above the third.
FIELDS = "peaks_from", "peaks_to", "highest_peak"
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(6)
_MOST_PANELS = 64
BATCH_ROWS = 4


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
    traits = Traits(0.0, *bounds)._replace(code=code, everywhere=everywhere)
    return traits, [*map(tuple, rows.tolist()), *parameters]


PACKERS = {CustomItem: _pack}


@inlined
def terms(rows: Records, item: Record, k: int, theta: float) -> tuple[float, float, float, float]:
    values = pointer(rows, item.first + item.categories)
    return call(item.code, loops.TERMS, values, k, theta, theta, values, values, 0)  # type: ignore[no-any-return]


@inlined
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


@inlined
def batched(packed: Packed, answers: Integers, batches: Floats) -> int:
    """Move the answers to custom items into `batches`, model by model, and count the others.

    `answers` is [answer, (item, category)]. The rows of `batches` are where an item's parameters
    start and the category; and at a batch's first answer, its code and length. Code 0 ends them.
    """
    left, done = len(answers), 0
    while True:
        code, kept, first = 0, 0, done
        for n in range(left):
            j, k = answers[n, 0], answers[n, 1]
            item = packed.items[j]
            code = code or item["code"]
            if code and item["code"] == code:
                batches[0, done], batches[1, done] = ROW * (item["first"] + item["categories"]), k
                done += 1
            else:
                answers[kept, 0], answers[kept, 1] = j, k
                kept += 1
        left, batches[2, first], batches[3, first] = kept, code, done - first
        if not code:
            return left


@inlined
def add_up(job: int, rows: Records, table: Floats, top: int, low: float, high: float) -> Slopes:
    """That job's totals over the batches, which are the rows of `table` from `top` on."""
    value = score = curvature = 0.0
    first, step, values = 0, table.shape[1], pointer(rows, 0)
    while table[top + 2, first]:
        code, count = int(table[top + 2, first]), int(table[top + 3, first])
        answers = pointer(table, top * step + first)
        part = call(code, job, values, count, low, high, answers, values, step)
        value, score, curvature = value + part[0], score + part[2], curvature + part[3]
        first += count
    return value, score, curvature
