"""A design's estimate of θ and its standard error, from sums on grids."""

from typing import NamedTuple

import numpy as np

from irtproof.plain.items import Floats, floats
from irtproof.plain.likelihood import EvenGrid, Sums, panels
from irtproof_numeric.data.design import Design

# The integral over one step of an even grid, from the six values around it.
_OVER_A_STEP = np.array([11, -93, 802, 802, -93, 11]) / 1440


class Sharpness(NamedTuple):
    """How fine the grids must be: the steepest slope of an item, and a test's most information."""

    steepest: float
    information: float


class Estimate(NamedTuple):
    """By examinee. `lead` is by how much the estimate's peak is higher than the next."""

    theta: Floats
    precision: Floats
    lead: Floats


class Mode:
    """ML, MAP and WLE: the peak of ℓ, plus the log prior or Warm's log weight."""

    def __init__(self, design: Design, sharpness: Sharpness) -> None:
        self.grid = grid = EvenGrid(design.rule, sharpness.steepest)
        self.low, self.high, self.is_weighted = grid.low, grid.high, design.estimator == "wle"
        self.grids = {"even": grid.theta}
        self.sums = ("even", "information", *["skew"] * self.is_weighted)
        prior, is_map = design.estimator_prior, design.estimator == "map"
        self.of_prior = float(prior.sd) ** -2 if is_map else 0.0
        self.log_prior = -self.of_prior * (grid.theta - float(prior.mean)) ** 2 / 2
        self.start = float(prior.mean) if is_map else (grid.low + grid.high) / 2

    def __call__(self, sums: Sums) -> Estimate:
        height = sums["even"] + self.log_prior
        if self.is_weighted:
            # Where the information is lost in rounding, the weight is far below any peak already.
            slope = sums["skew"] / (2 * np.maximum(sums["information"], 1e-18))
            slope = np.pad(slope, ((0, 0), (2, 2)), "reflect", reflect_type="odd")
            rises = np.lib.stride_tricks.sliding_window_view(slope, 6, axis=1) @ _OVER_A_STEP
            height[:, 1:] += self.grid.spacing * np.cumsum(rises, axis=1)
        theta, lead = self.grid.estimate(height)
        information = np.maximum(self.grid.at(sums["information"], theta), 0)
        return Estimate(theta, np.sqrt(information + self.of_prior), lead)


class Posterior:
    """The EAP, over the θ range and the prior out to nine standard deviations."""

    sums = ("posterior",)

    def __init__(self, design: Design, sharpness: Sharpness) -> None:
        mean, sd = float(design.estimator_prior.mean), float(design.estimator_prior.sd)
        ends = np.r_[floats(design.rule.theta_range), mean - 9 * sd, mean + 9 * sd]
        self.low, self.high, self.start = ends.min(), ends.max(), mean
        width = 3 / max(sharpness.steepest, np.sqrt(sharpness.information + sd**-2))
        self.theta, weights = panels(floats([self.low, self.high]), width)
        self.log_weight = np.log(weights) - ((self.theta - mean) / sd) ** 2 / 2
        self.grids = {"posterior": self.theta}
        self.landmarks = floats(design.rule.cuts)

    def weights(self, sums: Sums) -> Floats:
        """[examinee, node], summing to 1."""
        logs = sums["posterior"] + self.log_weight
        mass = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -100))
        return np.asarray(mass / mass.sum(axis=1, keepdims=True))

    def __call__(self, sums: Sums) -> Estimate:
        weights = self.weights(sums)
        mean = weights @ self.theta
        precision = (weights @ self.theta**2 - mean**2) ** -0.5
        for landmark in self.landmarks:  # by symmetry a mean can be exactly on a cut
            mean[abs(mean - landmark) < 1e-8] = landmark
        return Estimate(mean, precision, np.full(len(mean), np.inf))


Estimator = Mode | Posterior


def estimator_of(design: Design, sharpness: Sharpness) -> Estimator:
    return (Posterior if design.estimator == "eap" else Mode)(design, sharpness)
