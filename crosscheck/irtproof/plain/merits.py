"""Each examinee's own merits, by the design's estimator or by the posterior."""

import numpy as np

from irtproof.plain.estimators import Posterior, Sharpness, estimator_of
from irtproof.plain.items import Curves, Floats, floats, information
from irtproof.plain.likelihood import REACH, Sums, between_rows, require_points
from irtproof.plain.stopping import TOO_NEAR
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design


def has_own_merits(design: Design) -> bool:
    by_estimator = design.built_in_selection.needs_estimate and design.estimator is not None
    return by_estimator or design.selection == "posterior"


class OwnMerits:
    def __init__(self, bank: Bank, design: Design, sharpness: Sharpness, curves: Curves) -> None:
        self.selection, self.cuts = design.selection, floats(design.rule.cuts)
        if design.selection == "posterior":
            self.posterior = Posterior(design, sharpness)
            self.grids, self.sums = self.posterior.grids, tuple(self.posterior.sums)
            theta = self.posterior.theta
        else:
            self.estimator = estimator = estimator_of(design, sharpness)
            self.grids, self.sums, self.spacing = estimator.grids, estimator.sums, 0.06
            self.spacing /= sharpness.steepest
            steps = require_points((estimator.high - estimator.low) / self.spacing)
            theta = estimator.low + self.spacing * np.arange(-REACH, steps + REACH + 1)
        self.table = information(
            bank, self.cuts if self.selection == "nearest-cut" else theta, curves
        )

    def __call__(self, step: int, sums: Sums, *, with_doubt: bool) -> tuple[list[Floats], Floats]:
        """Merit[examinee, item], and by how much the estimate's peak is higher than the next.

        `with_doubt` adds the merits to each side, as far as the grids may be off.
        """
        lead = np.full(len(sums[self.sums[0]]), np.inf)
        if self.selection == "posterior":
            return [self.posterior.weights(sums) @ self.table], lead
        theta = np.full(len(lead), self.estimator.start)
        if step:
            theta, _, lead = self.estimator(sums)
        shifts = (0, -TOO_NEAR, TOO_NEAR) if with_doubt else (0,)
        return [self._at(theta + shift) for shift in shifts], lead

    def _at(self, theta: Floats) -> Floats:
        if self.selection == "nearest-cut":
            return self.table[np.searchsorted((self.cuts[:-1] + self.cuts[1:]) / 2, theta + 1e-9)]
        return between_rows(self.table, (theta - self.estimator.low) / self.spacing + REACH)
