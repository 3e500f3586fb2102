"""The lattice recursion: a sum of rounded steps, carried forward among those still testing."""

import math

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.jit.kernels import formula, kernel

# The chance, at one item, that the accumulated rounding leaves its radius on a given side.
RISK = 1e-13
# Mass dropped from each end of the distribution at each item, and a response too rare to count
# towards the radius.
NEGLIGIBLE = 1e-18
# What a bracket allows, for each item, for RISK, NEGLIGIBLE and float64 rounding together.
SLACK = 3 * RISK
# Stands for an infinite bound: no walk gets this far, and adding moves to it cannot overflow int64.
FAR = 2**60


def rounded(steps: Floats, chances: Floats, spacing: float) -> tuple[Integers, Floats, Floats]:
    """Each step in whole cells, and the centre and radius of what the rounding leaves over.

    After item n the true sum is spacing × cell + centre[n], give or take radius[n]. The
    remainders are independent and bounded, so the radius is the lesser of their worst case and
    Hoeffding's (1963) bound √(log(1/RISK) Σ range² / 2).
    """
    moves = np.empty(steps.shape, np.int64)
    centre, radius = np.empty(len(steps)), np.empty(len(steps))
    _round(steps, chances, spacing, moves, centre, radius)
    return moves, centre, radius


@kernel
def _round(
    steps: Floats, chances: Floats, spacing: float, moves: Integers, centre: Floats, radius: Floats
) -> None:
    items, categories = steps.shape
    shift = below = above = squares = 0.0
    for n in range(items):
        least, most, mean = math.inf, -math.inf, 0.0
        for k in range(categories):
            rise = steps[n, k] - steps[n, 0]
            moves[n, k] = math.floor(rise / spacing + 0.5)
            remainder = rise - spacing * moves[n, k]
            if chances[n, k] > NEGLIGIBLE:
                least, most = min(least, remainder), max(most, remainder)
                mean += chances[n, k] * remainder
        shift += steps[n, 0] + mean
        below += mean - least
        above += most - mean
        squares += (most - least) * (most - least)
        centre[n] = shift
        radius[n] = min(max(below, above), math.sqrt(-math.log(RISK) * squares / 2))


def carry(
    moves: Integers, chances: Floats, lower: Integers, upper: Integers, ends: Floats
) -> tuple[int, Floats, int, int]:
    """Walk from cell 0. After item n, mass below lower[n] or from upper[n] on goes to ends[n].

    Returns what is left (its first cell and its masses), the number of cells filled in all, and
    the most that were held at once.
    """
    counts = np.empty(3, np.int64)
    mass = _carry(moves, chances, lower, upper, ends, counts)
    first, work, peak = counts.tolist()
    return first, mass, work, peak


@kernel
def _carry(
    moves: Integers,
    chances: Floats,
    lower: Integers,
    upper: Integers,
    ends: Floats,
    counts: Integers,
) -> Floats:
    held, spare = np.empty(1), np.empty(1)
    held[0] = 1.0
    mass = held[:1]
    first = work = peak = 0
    for n in range(len(moves)):
        least = most = 0
        for move in moves[n]:
            least, most = min(least, move), max(most, move)
        low = max(first + least, lower[n])
        width = max(min(first + len(mass) + most, upper[n]) - low, 0)
        if len(spare) < width:
            spare = np.empty(width + width // 8)
        for k in range(moves.shape[1]):
            at = first + moves[n, k]
            ends[n, 0] += chances[n, k] * _total(mass, 0, lower[n] - at)
            ends[n, 1] += chances[n, k] * _total(mass, upper[n] - at, len(mass))
        _mix(spare[:width], mass, moves[n], first - low, chances[n])
        start, stop = _trimmed(spare[:width])
        held, spare = spare, held
        first, mass = low + start, held[start:stop]
        work, peak = work + width, max(peak, width)
        if start == stop:
            break
    counts[0], counts[1], counts[2] = first, work, peak
    return mass


@formula
def _mix(target: Floats, mass: Floats, moves: Integers, offset: int, chances: Floats) -> None:
    """target[i + offset + moves[k]] = Σ_k chances[k] mass[i], wherever that is inside target."""
    # Nearly all the time goes here, so the first two categories share one sweep where both land.
    at_0, at_1 = offset + moves[0], offset + moves[1]
    start = min(max(at_0, at_1, 0), len(target))
    stop = max(min(len(mass) + min(at_0, at_1), len(target)), start)
    shared, from_0, from_1 = target[start:stop], mass[start - at_0 :], mass[start - at_1 :]
    chance_0, chance_1 = chances[0], chances[1]
    for i in range(len(shared)):
        shared[i] = chance_0 * from_0[i] + chance_1 * from_1[i]
    before, after = target[:start], target[stop:]
    before.fill(0.0)
    after.fill(0.0)
    for k in range(len(moves)):
        at = offset + moves[k]
        if k < 2:
            _add(before, mass, at, chances[k])
            _add(after, mass, at - stop, chances[k])
        elif chances[k] > 0:
            _add(target, mass, at, chances[k])


@formula
def _add(target: Floats, mass: Floats, at: int, chance: float) -> None:
    into, source = target[max(at, 0) :], mass[max(-at, 0) :]
    for i in range(min(len(into), len(source))):
        into[i] += chance * source[i]


@formula
def _total(mass: Floats, start: int, stop: int) -> float:
    total = 0.0
    for i in range(max(start, 0), min(stop, len(mass))):
        total += mass[i]
    return total


@formula
def _trimmed(mass: Floats) -> tuple[int, int]:
    start, stop = 0, len(mass)
    dropped = 0.0
    while start < stop and dropped + mass[start] < NEGLIGIBLE:
        dropped += mass[start]
        start += 1
    dropped = 0.0
    while start < stop and dropped + mass[stop - 1] < NEGLIGIBLE:
        dropped += mass[stop - 1]
        stop -= 1
    return start, stop
