"""The fast route's quantities, under the names that every route gives them."""

from irtproof_numeric.curves import (
    expected_score,
    first_derivative,
    information,
    kl_information,
    log_probabilities,
    observed_information,
    probabilities,
    second_derivative,
    standard_error,
    total_information,
)
from irtproof_numeric.estimation.eap import summed_score_eap
from irtproof_numeric.estimation.estimates import estimate
from irtproof_numeric.estimation.likelihood import log_likelihood
from irtproof_numeric.scores import score_distribution, score_tails

__all__ = [
    "estimate",
    "expected_score",
    "first_derivative",
    "information",
    "kl_information",
    "log_likelihood",
    "log_probabilities",
    "observed_information",
    "probabilities",
    "score_distribution",
    "score_tails",
    "second_derivative",
    "standard_error",
    "summed_score_eap",
    "total_information",
]
