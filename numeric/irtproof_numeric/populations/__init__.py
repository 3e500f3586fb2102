"""Distributions of θ on the fast route: one file for each kind."""

from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.population import Normal, Population


def mean_and_precision(prior: Population) -> tuple[float, float]:
    if not isinstance(prior, Normal):
        raise InputError("the MAP estimate needs a normal prior; with nodes use eap")
    # A narrower prior would overflow, and this one already holds θ at the mean.
    return float(prior.mean), max(float(prior.sd), 1e-140) ** -2
