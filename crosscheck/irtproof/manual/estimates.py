"""The estimate that a design ends with, as one way to score a test."""

from irtproof.manual.measuring import Scores, Setting
from irtproof.manual.records import Scoring
from irtproof.placement import population_words
from irtproof_numeric.data.design import Design

_WORDS = {
    "ml": "the maximum likelihood estimate",
    "wle": "Warm's weighted likelihood estimate",
    "map": "the posterior mode",
    "eap": "the posterior mean",
}


def estimate_scoring(setting: Setting, design: Design, scores: Scores) -> Scoring:
    method = design.estimator or "ml"
    definition = f"{_WORDS[method]} from the responses given"
    if method != "eap":
        definition += f", kept within {setting.span([*map(float, design.rule.theta_range)])}"
    if method in ("map", "eap"):
        definition += f"; prior {population_words(setting.scale, design.estimator_prior)}"
    return setting.scoring(method.upper(), definition, scores)
