"""What simulated responses say about θ, where the true model has a simple likelihood."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from irtproof_numeric.arrays import Floats

# The bands of θ around the cut, in standard errors, whose shares of the population are known.
_BANDS = np.array([-3, -2, -1, -0.5, 0, 0.5, 1, 2, 3])
_NODES_AN_ERROR = 12


class Evidence(NamedTuple):
    """`read` takes the true log-likelihood [examinee, θ] at `theta`.

    It gives the chance that θ is at or above the cut, and control variates [examinee, ·] whose
    expectations are 0.
    """

    theta: Floats
    read: Callable[[Floats], tuple[Floats, Floats]]


def merged(theta: Floats, weights: Floats, cut: float, error: float) -> tuple[Floats, Floats]:
    """A population on few nodes. Those that a test cannot tell apart become one, on their side."""
    theta, weights = theta[weights > 0], weights[weights > 0]
    places = np.floor(_NODES_AN_ERROR * np.arcsinh((theta - cut) / error))
    _, node = np.unique(places, return_inverse=True)
    masses = np.bincount(node, weights)
    return cut + np.bincount(node, weights * (theta - cut)) / masses, masses / masses.sum()


def of_population(theta: Floats, weights: Floats, cut: float, error: float) -> Evidence:
    """An examinee counts as right by the posterior chance, which varies less than the fact.

    The posterior chance of any band of θ averages to the band's share of the population.
    """
    below = 1.0 * (theta[:, None] < cut + error * _BANDS)

    def read(log_likelihood: Floats) -> tuple[Floats, Floats]:
        posterior = softmax(log_likelihood + np.log(weights), axis=1)
        return posterior @ (theta >= cut), posterior @ below - weights @ below

    return Evidence(theta, read)


def at_point(theta: float, cut: float, error: float) -> Evidence:
    """The slope of the log-likelihood averages to 0 at the true θ."""

    def read(log_likelihood: Floats) -> tuple[Floats, Floats]:
        return np.full(len(log_likelihood), float(theta >= cut)), np.diff(log_likelihood)

    return Evidence(theta + error * np.array([-0.001, 0.001]), read)
