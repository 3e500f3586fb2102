"""The posteriors of many response patterns, each summed only over the nodes that matter to it.

A table has a line for each category of each item: its log P at every node, and then the greatest
of those in each block of nodes. A pattern's sum of the greatest bounds its log posterior on each
block, however many modes it has, and most blocks are then seen to add nothing.
"""

import math
from functools import partial

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.curves import THREAD_WORTH
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.estimation.likelihood import Patterns
from irtproof_numeric.jit.generated import pointer
from irtproof_numeric.jit.kernels import by_rows, formula, kernel
from irtproof_numeric.jit.simd import LANES, add, load, store, zero, zero_rows
from irtproof_numeric.jit.simd_math import exp, larger
from irtproof_numeric.models.dispatch import block_log_probabilities, pack
from irtproof_numeric.models.packed import Packed
from irtproof_numeric.quadrature import SUMMARY, summarise

_BLOCK = 2 * LANES
# The table starts with a line of zeros and a line of the nodes' log weights.
_ZEROS, _WEIGHTS, _CATEGORIES = range(3)
# Blocks this far below the top are left out, unless they could then change a digit of the SD.
_LOG_DEPTH = 50.0
_ROUNDING = 2.0**-53


def pattern_summaries(
    bank: Bank, patterns: Patterns, beyond: Floats, theta: Floats, nodes: Floats, weights: Floats
) -> Floats:
    """As `Evidence.summaries`, with log `weights`. `beyond` is [end, item, category]."""
    padded = np.empty((3, -(-len(nodes) // _BLOCK) * _BLOCK))
    padded[:, : len(nodes)] = theta, nodes, weights
    padded[:, len(nodes) :] = [theta[-1]], [nodes[-1]], [-math.inf]
    packed, out = pack(bank), np.empty((len(patterns), SUMMARY))
    table = _table(packed, padded[0], padded[2], beyond)
    firsts = _CATEGORIES + np.cumsum(packed.items["categories"]) - packed.items["categories"]
    work = partial(_summarise_patterns, table, firsts, padded[1], np.ptp(nodes))
    by_rows(work, patterns, out, grain=THREAD_WORTH // (400 + 8 * len(bank)))
    return out


@formula
def _bound_blocks(blocks: int) -> int:
    """The blocks that hold a line's greatest values, and then its bounds beyond either end."""
    return -(-(blocks + 2) // _BLOCK)


@kernel
def _table(packed: Packed, theta: Floats, log_weights: Floats, beyond: Floats) -> Floats:
    """It is laid out as [block, line, node], so that one block of every line lies together."""
    blocks, line = len(theta) // _BLOCK, _CATEGORIES
    stride = _BLOCK * (_CATEGORIES + len(packed.categories))
    table = zero_rows((blocks + _bound_blocks(blocks)) * stride // LANES)
    _fill_line(pointer(table, _WEIGHTS * _BLOCK), stride, pointer(log_weights, 0), blocks, 0.0, 0.0)
    logs = np.empty((beyond.shape[2], len(theta)))
    for j in range(len(packed.items)):
        block_log_probabilities(packed, j, theta, logs)
        for k in range(packed.items[j]["categories"]):
            own, values = pointer(table, line * _BLOCK), pointer(logs, k * len(theta))
            _fill_line(own, stride, values, blocks, beyond[0, j, k], beyond[1, j, k])
            line += 1
    return table


@formula
def _fill_line(
    line: Floats, stride: int, values: Floats, blocks: int, below: float, above: float
) -> None:
    for block in range(blocks + 2):
        bound = below if block == blocks else above
        if block < blocks:
            bound = _greatest(values, block * _BLOCK)
            for t in range(_BLOCK):
                line[block * stride + t] = values[block * _BLOCK + t]
        line[(blocks + block // _BLOCK) * stride + block % _BLOCK] = bound


@formula
def _greatest(values: Floats, start: int) -> float:
    top = values[start]
    for t in range(1, _BLOCK):
        top = larger(top, values[start + t])
    return float(top)


@kernel
def _summarise_patterns(
    table: Floats, firsts: Integers, nodes: Floats, span: float, patterns: Patterns, out: Floats
) -> None:
    blocks = len(nodes) // _BLOCK
    stride = len(table) // (blocks + _bound_blocks(blocks))
    lines = np.empty(len(firsts) + 2, np.int64)  # the rows of the table at which they start
    bound_rows, log_rows = zero_rows(2 * _bound_blocks(blocks)), zero_rows(2 * blocks)
    kept = np.empty(len(nodes))
    for n in range(len(patterns)):
        bounds, logs = pointer(bound_rows, 0), pointer(log_rows, 0)
        count = _list_lines(patterns, n, firsts, lines)
        for block in range(_bound_blocks(blocks)):
            _add_lines(table, lines, count, (blocks + block) * stride, bound_rows, block)
        best, highest = 0, bounds[0]
        for block in range(1, blocks):
            if bounds[block] > highest:
                best, highest = block, bounds[block]
        for depth in (_LOG_DEPTH, math.inf):
            used, floor, left_out = 0, -math.inf, -math.inf
            for turn in range(blocks):  # the best first, to set the floor
                block = best + turn if best + turn < blocks else best + turn - blocks
                if bounds[block] < floor:
                    left_out = larger(left_out, bounds[block])
                    continue
                _add_lines(table, lines, count, block * stride, log_rows, used)
                source, target = pointer(nodes, block * _BLOCK), pointer(kept, used * _BLOCK)
                for t in range(_BLOCK):
                    target[t] = source[t]
                if not used:
                    floor = _greatest(logs, 0) - depth
                used += 1
            summarise(logs, pointer(kept, 0), used * _BLOCK, pointer(out, n * SUMMARY))
            # What was left out, were it all as far from the mean as can be.
            variance = exp(left_out - out[n, 2]) * len(nodes) * span * span
            if variance <= _ROUNDING * out[n, 1] * out[n, 1]:
                break
        out[n, 4] = larger(bounds[blocks], bounds[blocks + 1])


@formula
def _list_lines(patterns: Patterns, n: int, firsts: Integers, lines: Integers) -> int:
    """The first rows of the lines that pattern n adds up, and their number, which is made even."""
    lines[0], count = 2 * _WEIGHTS, 1
    for j in range(len(firsts)):
        lines[np.uint64(count)] = 2 * (firsts[j] + patterns[n, j])
        count += patterns[n, j] != MISSING
    lines[count] = 2 * _ZEROS
    return count + count % 2


@formula
def _add_lines(
    table: Floats, lines: Integers, count: int, start: int, out: Floats, place: int
) -> None:
    """Put the sum of one block of each line in block `place` of `out`."""
    a = b = c = d = zero()
    for pair in range(count // 2):
        one, other = lines[2 * pair] + start, lines[2 * pair + 1] + start
        a, b = add(a, load(table, one)), add(b, load(table, one + 1))
        c, d = add(c, load(table, other)), add(d, load(table, other + 1))
    store(out, 2 * place, add(a, c))
    store(out, 2 * place + 1, add(b, d))
