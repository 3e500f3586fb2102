"""Taking a calibration's own prior out of its estimates of c, or of an upper asymptote.

Programs put a prior on c, and where the responses say little the estimate is that prior's mode.
Taken as ML estimates, those would pass for evidence that the bank's c lie there. The prior shows in
the estimates: the worse they are determined, the nearer they lie to one value.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from irtproof_numeric.arrays import Floats
from irtproof_numeric.calibration.likelihood import Likelihood, regularised
from irtproof_numeric.calibration.posterior import posterior_modes

# All are on the scale of c. The prior's precision; the SD of the true values; and that of a
# scatter that neither explains, as a bank has that was not estimated from this sample.
_PRECISIONS = (0, 10, 20, 40, 80, 120, 160, 250, 400)
_SPREADS = (0.03, 0.06)
_SCATTERS = (0.003, 0.01, 0.02, 0.04, 0.08)
_UNSURE = 0.1  # the SD of the prior's mode, and of the true mean, about their usual value


def without_prior(likelihood: Likelihood) -> Likelihood:
    """At an estimate that a prior held back, the likelihood still rises away from that prior."""
    if not (columns := likelihood.asymptotes):
        return likelihood
    # At the estimates the information would depend on their own errors.
    z, shrunk = likelihood.estimates, posterior_modes(likelihood)
    variances = np.linalg.inv(regularised(likelihood.derivatives(shrunk)[1])).diagonal(0, 1, 2)
    usual, rise = expit(likelihood.coordinates.centres[likelihood.free]), np.zeros(z.shape)
    for k in columns:
        c, variance = (
            expit(z[:, k]),
            variances[:, k] * (expit(shrunk[:, k]) * expit(-shrunk[:, k])) ** 2,
        )
        rise[:, k] = c * (1 - c) * _held_back(c - usual[k], variance)
    return replace(likelihood, rise=rise)


def _held_back(c: Floats, variances: Floats) -> Floats:
    """The prior's precision times the distance from its mode, averaged over what it may have been.

    An estimate is taken as a normal mix of that mode and of the ML estimate, by their precisions.
    """
    grids = np.meshgrid(_PRECISIONS, _SPREADS, _SCATTERS)
    precision, spread, scatter = (grid.reshape(-1, 1) for grid in grids)
    own = 1 / (1 + precision * variances)
    explained = own**2 * (spread**2 + variances)
    total = explained + scatter**2
    design = np.stack([1 - own, own], axis=1)
    normal = (design / total[:, None]) @ design.mT + np.eye(2) / _UNSURE**2
    fitted = np.linalg.solve(normal, design @ (c / total)[..., None])
    residuals = c - (fitted * design).sum(axis=1)
    misfit = (np.log(total) + c * residuals / total).sum(axis=1) + np.linalg.slogdet(normal)[1]
    weights = np.exp((misfit.min() - misfit) / 2)
    distances = c - fitted[:, 0] - residuals * (1 - explained / total)
    return np.asarray(weights @ (precision * distances) / weights.sum())
