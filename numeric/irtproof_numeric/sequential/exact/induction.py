"""Bounds that vary with the item number, by backward induction on the log ratio.

The bounds minimise the expected cost of errors plus a price per item, over a population. The
induction takes the ratio for a Markov chain, which it is exactly when the summed score is
sufficient and nearly otherwise. So it proposes bounds, and what they achieve is computed apart.

A Lagrange multiplier, the tilt, puts a price on P(pass) at the cut, by which that can be held at ½.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.jit.kernels import inlined, kernel
from irtproof_numeric.sequential.exact.neyman_pearson import step_variances
from irtproof_numeric.sequential.exact.recursion import rounded

# The chain is followed this many SDs either side of the path of an examinee at the cut.
WINDOW = 6


class Chain(NamedTuple):
    """The whole population after each item, had nobody stopped, by cell of the log ratio.

    After item n + 1, the columns starts[n] to starts[n + 1] of `masses` are the cells from
    first[n] on, and a cell stands for the ratio spacing × cell + centre[n]. The rows are the masses
    with θ below the cut and above it, the probability for an examinee at the cut, and then the
    masses that give each response to the next item.
    """

    masses: Floats
    starts: Integers
    first: Integers
    moves: Integers
    centre: Floats
    spacing: float

    def bounds(self, price: float, false_pass_cost: float, tilt: float, fixed: Floats) -> Floats:
        """[lower or upper, item]. A false fail costs 1, an item `price`, a pass at the cut `tilt`.

        They are those of `fixed`, where that is not NaN.
        """
        bounds = fixed.copy()
        _induce(self, price, false_pass_cost, tilt, bounds)
        return bounds


def population_chain(
    steps: Floats, at_cut: Floats, chances: Floats, weights: Floats, is_above: NDArray[np.bool_]
) -> Chain:
    """`at_cut` is [item, category]; `chances` has a first axis of θ, as the last two arguments."""
    ranges = np.ptp(steps, axis=1)
    # A whole number of cells to the typical step, so that equal slopes are not rounded at all.
    spacing = max(np.sqrt(np.mean(ranges**2)), 1e-12) / max(math.ceil(330 / len(steps) ** 0.5), 12)
    moves, centre, _ = rounded(steps, at_cut, spacing)
    middle = np.cumsum(np.einsum("jk,jk->j", moves, at_cut))
    reach = (WINDOW * np.sqrt(np.cumsum(step_variances(steps, at_cut))) + ranges.max()) / spacing
    chances = np.concatenate([chances, at_cut[None]])
    stages, firsts = [], []
    mass, first = np.r_[weights, 1][:, None], 0
    for n in range(len(steps)):
        start = math.floor(middle[n] - reach[n])
        following = np.zeros((len(mass), math.ceil(2 * reach[n]) + 2))
        for move, chance in zip(moves[n], chances[:, n].T, strict=True):
            here, there = _overlap(first + move - start, mass[0], following[0])
            following[:, there] += chance[:, None] * mass[:, here]
        mass, first, people = following, start, following[:-1]
        responses = chances[:-1, min(n + 1, len(steps) - 1)].T @ people
        stages.append(np.vstack([~is_above @ people, is_above @ people, mass[-1], responses]))
        firsts.append(first)
    starts = np.cumsum([0, *(stage.shape[1] for stage in stages)])
    return Chain(np.hstack(stages), starts, np.array(firsts), moves, centre, float(spacing))


def _overlap(shift: int, source: Floats, target: Floats) -> tuple[slice, slice]:
    """The parts of two arrays that meet when source[i] lands on target[i + shift]."""
    start = max(-shift, 0)
    stop = max(min(len(source), len(target) - shift), start)
    return slice(start, stop), slice(start + shift, stop + shift)


@kernel
def _induce(
    chain: Chain, price: float, false_pass_cost: float, tilt: float, bounds: Floats
) -> None:
    masses, starts, first, moves, centre, spacing = chain
    risk = np.zeros(0)  # the expected cost from the next item on, for one examinee in each cell
    for n in range(len(first) - 1, -1, -1):
        size, is_free = starts[n + 1] - starts[n], np.isnan(bounds[0, n])
        here, gains = np.zeros(size), np.zeros((2, size))
        ratios, occupied = np.zeros(size), 0
        for cell in range(size):
            at = starts[n] + cell
            mass = masses[0, at] + masses[1, at]
            if mass == 0:
                continue
            passing = false_pass_cost * masses[0, at] + tilt / 2 * masses[2, at]
            failing = masses[1, at] - tilt / 2 * masses[2, at]
            going_on = price * mass if len(risk) else np.inf
            for k in range(moves.shape[1] if len(risk) else 0):
                there = first[n] + cell + moves[n + 1, k] - first[n + 1]
                if 0 <= there < len(risk):
                    going_on += masses[3 + k, at] * risk[there]
            ratios[occupied] = ratio = spacing * (first[n] + cell) + centre[n]
            gains[0, occupied] = min(going_on, passing) - failing
            gains[1, occupied] = min(going_on, failing) - passing
            occupied += 1
            if is_free:
                cost = min(passing, failing, going_on)
            elif ratio >= bounds[1, n]:
                cost = passing
            else:
                cost = failing if ratio <= bounds[0, n] or not len(risk) else going_on
            here[cell] = cost / mass
        if is_free:
            fails = _best_prefix(gains[0, :occupied])
            passes = _best_prefix(gains[1, :occupied][::-1])
            bounds[1, n] = _before(ratios[:occupied], occupied - passes, spacing * size)
            bounds[0, n] = min(_before(ratios[:occupied], fails, spacing * size), bounds[1, n])
        risk = here


@inlined
def _best_prefix(gains: Floats) -> int:
    """How many leading gains have the greatest sum."""
    total, most, count = 0.0, 0.0, 0
    for k in range(len(gains)):
        total += gains[k]
        if total > most:
            most, count = total, k + 1
    return count


@inlined
def _before(ratios: Floats, position: int, window: float) -> float:
    """Halfway between one occupied cell and the one before, clear of ties."""
    if not len(ratios):
        return 0.0
    previous = ratios[position - 1] if position else ratios[0] - window
    here = ratios[position] if position < len(ratios) else ratios[-1] + window
    return float(previous + here) / 2
