"""The posterior of items of one kind, which resemble one another to an unknown degree.

Over the bank the free columns are jointly normal, after a power of the slope that lies between its
log and itself. The mean and covariance have a weak normal-inverse-Wishart prior. Metropolis steps
for the items alternate with Gibbs steps for the prior, so that its own uncertainty is in the draws.
"""

from typing import NamedTuple

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.calibration.coordinates import SLOPE
from irtproof_numeric.calibration.likelihood import Likelihood

BURN_IN, THINNING = 40, 4
# Where the responses say little about c, the items and their prior hold one another in place.
SLOWER = 3
POWERS = np.linspace(0, 1, 5)
# The guesses at the prior's mean and at its SDs weigh as much as this many items.
MEAN_WEIGHT, SPREAD_WEIGHT = 0.05, 2
UNSHRUNK = 5  # without shrinkage, an item's prior is this many times as wide as the guess
_TAILS = 8  # the degrees of freedom of the proposal
_SCORING_STEPS = 15


class Prior(NamedTuple):
    """`mean` is one row, or a row for each item. `power` is an index of POWERS."""

    mean: Floats
    precision: Floats
    power: int = 0


def posterior_draws(
    likelihood: Likelihood, count: int, shrinkage: bool, random: np.random.Generator
) -> Floats:
    """As [draw, item, free column]."""
    model = _Model(likelihood, shrinkage)
    z, prior, (curvature, pull) = model.mode()
    height, powered = likelihood.log(z), model.powered(z)
    draws = np.empty((count, *z.shape))
    burn_in, thinning = (x * (SLOWER if likelihood.asymptotes else 1) for x in (BURN_IN, THINNING))
    for iteration in range(-burn_in, count * thinning):
        if shrinkage and iteration > -burn_in + thinning:  # once the items have left their modes
            prior = model.drawn_prior(powered, random)
        precision = curvature + prior.precision
        proposed, log_odds = _proposal(z, precision, pull + prior.mean @ prior.precision, random)
        with np.errstate(all="ignore"):  # a proposal that overflows is turned down
            new_height, new_powered = likelihood.log(proposed), model.powered(proposed)
            log_odds += new_height + model.log_prior(new_powered, prior)
        log_odds -= height + model.log_prior(powered, prior)
        taken = log_odds > -random.standard_exponential(len(z))
        z[taken], height[taken] = proposed[taken], new_height[taken]
        powered[:, taken] = new_powered[:, taken]
        if iteration >= 0:
            draws[iteration // thinning] = z
    return draws


def posterior_modes(likelihood: Likelihood) -> Floats:
    return _Model(likelihood, shrinkage=True).mode()[0]


class _Model:
    def __init__(self, likelihood: Likelihood, shrinkage: bool) -> None:
        self.likelihood, self.shrinkage, free = likelihood, shrinkage, likelihood.free
        self.centre = likelihood.coordinates.centres[free]
        self.spreads = np.array(likelihood.coordinates.spreads)[free]
        self.guess = SPREAD_WEIGHT * np.diag(self.spreads**2)
        self.powers = POWERS if shrinkage and SLOPE in free else POWERS[:1]
        self.items, self.columns = likelihood.estimates.shape
        self.freedom = self.items + self.columns + SPREAD_WEIGHT - 1
        self.below_diagonal = np.tri(self.columns, k=-1)

    def mode(self) -> tuple[Floats, Prior, tuple[Floats, Floats]]:
        """By Fisher scoring and EM; with the normal curve that each likelihood is near there."""
        likelihood, reach = self.likelihood, 10 * self.spreads
        z = likelihood.estimates.clip(self.centre - reach, self.centre + reach)
        prior = Prior(z.copy(), np.diag((UNSHRUNK * self.spreads) ** -2.0))
        if self.shrinkage:
            prior = prior._replace(mean=self.centre)
        lengths = np.ones(self.items)

        def height(z: Floats) -> Floats:
            return likelihood.log(z) + self.log_prior(z[None], prior)

        for _ in range(_SCORING_STEPS):
            gradient, information = likelihood.derivatives(z)
            covariance = np.linalg.inv(information + prior.precision)
            rise = gradient - (z - prior.mean) @ prior.precision
            step = np.einsum("jpq,jq->jp", covariance, rise)
            site = information, gradient + np.einsum("jpq,jq->jp", information, z)
            if (step * rise).sum(axis=1).max() < 0.02:
                break
            moved = z + step * (lengths / np.maximum(abs(step).max(axis=1) / 2, 1))[:, None]
            better = height(moved) >= height(z)
            z[better] = moved[better]
            lengths = np.where(better, np.minimum(2 * lengths, 1), lengths / 3)
            if self.shrinkage:
                mean, scatter = self._moments(z[None])
                total = scatter[0] + covariance.sum(axis=0)
                prior = Prior(mean[0], np.linalg.inv(total / (self.items + SPREAD_WEIGHT)))
        return z, prior, site

    def powered(self, z: Floats) -> Floats:
        """As [power, item, column]: Box and Cox's transformation of the slope, about its centre."""
        out = np.repeat(z[None], len(self.powers), axis=0)
        powers, centre = self.powers[1:, None], self.centre[0]
        out[1:, :, 0] = centre + np.expm1(powers * (z[:, 0] - centre)) / powers
        return out

    def log_prior(self, powered: Floats, prior: Prior) -> Floats:
        away = powered[prior.power] - prior.mean
        distance = np.einsum("jp,jp->j", away @ prior.precision, away)
        return np.asarray(self.powers[prior.power] * powered[0, :, 0] - distance / 2)

    def drawn_prior(self, powered: Floats, random: np.random.Generator) -> Prior:
        """The power, with the rest integrated out; the precision, by Bartlett; and the mean."""
        means, scatters = self._moments(powered)
        roots = np.linalg.cholesky(scatters)
        log_odds = self.powers * (powered[0, :, 0] - self.centre[0]).sum()
        log_odds -= self.freedom * np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        power = int(np.argmax(log_odds + random.gumbel(size=len(log_odds))))
        normals = random.standard_normal((self.columns + 1, self.columns))
        squares = 2 * random.standard_gamma((self.freedom - np.arange(self.columns)) / 2)
        bartlett = normals[1:] * self.below_diagonal + np.diag(np.sqrt(squares))
        root = np.linalg.solve(roots[power].T, bartlett)
        error = np.linalg.solve(root.T, normals[0]) / np.sqrt(self.items + MEAN_WEIGHT)
        return Prior(means[power] + error, root @ root.T, power)

    def _moments(self, powered: Floats) -> tuple[Floats, Floats]:
        """The posterior's mean and scatter matrix, under each power."""
        away, weight = powered - self.centre, self.items + MEAN_WEIGHT
        mean = np.einsum("kjp->kp", away) / weight
        scatter = self.guess + away.mT @ away - weight * mean[:, :, None] * mean[:, None]
        return self.centre + mean, scatter


def _proposal(
    z: Floats, precision: Floats, pull: Floats, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """A step of random length that leaves a t distribution near the posterior as it is.

    Also the log of that distribution's density at the start, less that at the end.
    """
    items, columns = z.shape
    root = np.asarray(np.linalg.cholesky(precision))
    start = np.einsum("jpq,jp->jq", root, z) - _substituted(root, pull, range(columns))
    before = _TAILS + np.einsum("jp,jp->j", start, start)
    variance = before / (2 * random.standard_gamma((_TAILS + columns) / 2, items))
    kept = np.power(random.random(items), 4)
    noise = np.sqrt((1 - kept**2) * variance)[:, None] * random.standard_normal(z.shape)
    end = kept[:, None] * start + noise
    after = _TAILS + np.einsum("jp,jp->j", end, end)
    step = _substituted(root.mT, end - start, range(columns)[::-1])
    return z + step, (_TAILS + columns) / 2 * np.log(after / before)


def _substituted(triangles: Floats, right: Floats, order: range) -> Floats:
    """Solve many small triangular systems at once, which LAPACK would take one by one."""
    x = np.zeros_like(right)
    for p in order:
        x[:, p] = (right[:, p] - np.einsum("jq,jq->j", triangles[:, p], x)) / triangles[:, p, p]
    return x
