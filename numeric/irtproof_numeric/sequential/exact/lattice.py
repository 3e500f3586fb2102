"""The SPRT's outcomes at any length, inside a guaranteed bracket.

The walk is rounded to a lattice and carried forward twice: once with every bound lowered by the
radius of the rounding, and once with every bound raised by it. Raising a path can only make
"has passed by item n" true and "has failed by item n" false, so the two runs bracket both at
every n, and with them P(pass) and the length. The argument holds path by path, and so asks
nothing of the items: slopes may be negative, and responses may come from another bank.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.jit.kernels import in_threads
from irtproof_numeric.sequential.exact.outcomes import Outcomes, Tolerance
from irtproof_numeric.sequential.exact.recursion import FAR, SLACK, carry, rounded
from irtproof_numeric.sequential.exact.walk import Walk

# Besides meeting the tolerance, the bracket on a small probability is at most this share of it.
RELATIVE_WIDTH = 0.02
# Narrowing ends at this many cells in memory. It also ends when one run fills MOST_WORK cells, or
# WORK × √items / tolerance, which is several times what an ordinary test needs. The many runs over
# a population each get a part of that.
CELLS = 2**25
WORK, MOST_WORK = 6e3, 1e10
POPULATION_PART = 0.25
# In a test that stops after few items, rounding errors have little chance to cancel, so the middle
# of the bracket is a poorer estimate. Such a lattice is cheap to refine, so a population's runs
# fill about LEAST_WORK / tolerance cells even when the bracket is already narrow enough.
LEAST_WORK = 2e4


@dataclass(frozen=True)
class Lattice:
    """`truth` gives the responses, item for item with the walk's steps."""

    walk: Walk
    truth: Bank

    def outcomes(
        self, theta: Floats, tolerance: Tolerance, weights: Floats | None = None
    ) -> Outcomes:
        """Refine the lattice until the bracket is within `tolerance`, or may be refined no more.

        With `weights` it is the weighted sum of the brackets that has to be.
        """
        chances = route.probabilities(self.truth, theta)
        coarsest, finest = self._spacings()
        spacing = np.full(len(theta), coarsest)
        found, work, peak = self._runs(chances, spacing, 1)
        budget = min(WORK * len(self.truth) ** 0.5 / tolerance.probability, MOST_WORK)
        budget *= 1 if weights is None else POPULATION_PART
        while True:
            wanted = _refinement(found, work, tolerance, weights)
            room = np.minimum.reduce([budget / work, CELLS / peak, spacing / finest])
            rows = np.flatnonzero((wanted > 1) & (room > 1.25))
            if not len(rows):
                return found
            factor = np.clip(1.1 * wanted[rows], 1.25, room[rows])
            spacing[rows] /= factor
            cells = (peak[rows] * factor).max()
            finer, work[rows], peak[rows] = self._runs(chances[rows], spacing[rows], cells)
            found.put(rows, finer)

    def _spacings(self) -> tuple[float, float]:
        """Where refinement starts, and where it meets the rounding of float64."""
        walk = self.walk
        ranges = np.ptp(walk.steps, axis=1)
        window = np.minimum(walk.upper - walk.lower, 8 * np.sqrt(np.cumsum(ranges**2))).max()
        finest = 1e-14 * max(np.abs(walk.steps).max(axis=1).sum(), 1)
        return max(min(window / 256, np.sqrt(np.mean(ranges**2)) / 8), finest), finest

    def _runs(
        self, chances: Floats, spacing: Floats, cells: float
    ) -> tuple[Outcomes, Floats, Floats]:
        """Both runs at each θ, with the cells that they filled and the most held at once."""
        count, items, _ = chances.shape
        by_bound, forced = np.zeros((count, 2, items, 2)), np.zeros((count, 2, 2))
        work, peak = np.ones(count), np.ones(count)
        bounds = np.stack([self.walk.lower, self.walk.upper, np.full(items, self.walk.threshold)])

        def run(offset: int, start: int, stop: int) -> None:
            for t in range(offset + start, offset + stop):
                moves, centre, radius = rounded(self.walk.steps, chances[t], spacing[t])
                for side, shift in enumerate((centre + radius, centre - radius)):
                    lower, upper, threshold = _cells((bounds - shift) / spacing[t])
                    first, left, filled, held = carry(
                        moves, chances[t], lower, upper, by_bound[t, side]
                    )
                    split = max(threshold[-1] - first, 0)
                    forced[t, side] = left[:split].sum(), left[split:].sum()
                    work[t], peak[t] = max(work[t], filled), max(peak[t], held)

        # Threads share the allowance of cells, and come back often enough to be interrupted.
        batch = max(int(CELLS / cells), 1)
        for first in range(0, count, batch):
            in_threads(partial(run, first), min(batch, count - first))
        return _between(by_bound, forced), work, peak


def _cells(positions: Floats) -> Integers:
    return np.ceil(np.minimum(np.maximum(positions, -FAR), FAR)).astype(np.int64)


def _between(by_bound: Floats, forced: Floats) -> Outcomes:
    """The middle of the two runs, which are the second axis, and half the gap between them."""
    items = by_bound.shape[2]
    slack = SLACK * items
    gap = np.cumsum(by_bound[:, 0] - by_bound[:, 1], axis=1)
    stopped_margin = (gap[:, :, 1] - gap[:, :, 0]) / 2 + 2 * slack
    ends, middle = (by_bound[:, 0] + by_bound[:, 1]) / 2, forced.mean(axis=1)
    ends[:, -1] += middle
    return Outcomes(
        ends=ends,
        forced=middle,
        margin=np.abs(gap[:, -1, 1] + forced[:, 0, 1] - forced[:, 1, 1]) / 2 + slack,
        length_margin=stopped_margin[:, :-1].sum(axis=1) + slack,
        forced_margin=stopped_margin[:, -1],
    )


def _refinement(
    found: Outcomes, work: Floats, tolerance: Tolerance, weights: Floats | None
) -> Floats:
    """By what factor each lattice is too coarse. A bracket's width goes with the spacing."""
    length = found.mean_length
    floor = 20 * SLACK * found.ends.shape[1]
    if weights is None:
        smaller = found.p_category.min(axis=1)
        width = np.maximum(np.minimum(RELATIVE_WIDTH * smaller, tolerance.probability), floor)
    else:
        width, length = np.array(max(tolerance.probability, floor)), np.array(weights @ length)
    excess: Floats = 2 * np.maximum(
        found.margin / width, found.length_margin / (tolerance.length * length)
    )
    if weights is None:
        return excess
    shares = weights * excess
    least_work = LEAST_WORK / max(tolerance.probability, 2e-4)
    if shares.sum() <= 1 and work.sum() >= least_work / 2:
        return np.zeros_like(excess)
    # The least work that brings Σ share/factor to 1 has each factor ∝ √(share/work).
    scale = np.sqrt(shares * work).sum()
    return np.asarray(np.sqrt(shares / work) * max(scale, least_work / scale))
