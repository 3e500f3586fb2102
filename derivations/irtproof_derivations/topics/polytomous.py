"""The graded, nominal and partial credit models, and the slope-intercept form of all models."""

from typing import Any

from irtproof_derivations import models
from irtproof_derivations.proof.steps import Derivation, Given, Let, Restated, Step, topic
from irtproof_derivations.topics.logistic import RISING

SIZES: dict[str, Any] = {"categories": (4, 2, 3, 5), "most": {"categories": 7}}

_BOUNDARIES = Let(
    "The probability of scoring `k` or more is a logistic curve `L[k]`.",
    "s == D * a",
    "L[k] == sigma(s * (theta - b[k]))",
)
_ENDS = Let("Everyone scores 0 or more, and nobody more than `m`.", "L[0] == 1", "L[m + 1] == 0")
_SUM_TO_ONE = Step("The probabilities sum to 1.", "sum(P[k] for k in span(0, m)) == 1")
_MEAN_ZERO = Step(
    "The score, which is the slope of the log-probability, has mean 0.",
    "sum(P[k] * diff(log(P[k]), theta) for k in span(0, m)) == 0",
)
_CURVATURE = Step(
    "The information is also minus the expected second derivative of the log-probability.",
    "I == -sum(P[k] * diff(log(P[k]), theta, 2) for k in span(0, m))",
)


def _facts(family: str, categories: int) -> dict[str, Any]:
    P = models.generic(family, categories)
    return {"P": P, "I": models.information(P)}


@topic("graded", "The graded response model", **SIZES)
def graded(categories: int) -> Derivation:
    lines = [
        _BOUNDARIES,
        Step(
            "The difference of two neighbours is a product. In floating point, each of its factors"
            " can be computed without cancellation.",
            "L[k] - L[k + 1] == L[k] * (1 - L[k + 1]) * (1 - exp(-s * (b[k + 1] - b[k])))",
        ),
        RISING,
        Given("The thresholds rise.", "b[k] < b[k + 1]"),
        Step("Then that difference is positive.", "L[k] - L[k + 1] > 0"),
        Step(
            "Its slope is 0 midway between the two thresholds.",
            "at(diff(L[k] - L[k + 1], theta), theta == (b[k] + b[k + 1]) / 2) == 0",
        ),
        _ENDS,
        Restated(
            "The differences are the category probabilities.",
            "P[k] == L[k] - L[k + 1] for k in span(0, m)",
        ),
        _SUM_TO_ONE,
        Step(
            "At the ends of the scale the extreme categories are certain.",
            "limit(P[0], theta, -oo) == limit(P[m], theta, oo) == 1",
        ),
        Step(
            "Merging the categories from `k` up gives a 2PL item, so with two it is the 2PL.",
            "sum(P[v] for v in span(k, m)) == sigma(D * a * (theta - b[k])) for k in span(1, m)",
        ),
    ]
    return Derivation(lines, _facts("graded", categories))


@topic("graded-information", "Information in the graded response model", **SIZES)
def graded_information(categories: int) -> Derivation:
    lines = [
        _BOUNDARIES,
        Step(
            "Differentiate the logarithm of a category's probability, once and then again.",
            "diff(log(L[k] - L[k + 1]), theta) == s * (1 - L[k] - L[k + 1])",
            "-diff(log(L[k] - L[k + 1]), theta, 2)"
            " == s**2 * (L[k] * (1 - L[k]) + L[k + 1] * (1 - L[k + 1])) >= 0",
        ),
        _ENDS,
        Step(
            "The same holds in the two extreme categories.",
            "diff(log(P[k]), theta) == s * (1 - L[k] - L[k + 1]) for k in span(0, m)",
        ),
        _MEAN_ZERO,
        Step(
            "The information `I` is the score's variance.",
            "I == s**2 * sum(P[k] * (1 - L[k] - L[k + 1])**2 for k in span(0, m))",
        ),
        _CURVATURE,
        Step(
            "Collecting terms gives each threshold's 2PL information, times the probability of the"
            " two categories beside it.",
            "I == sum(s**2 * L[k] * (1 - L[k]) * (P[k - 1] + P[k]) for k in span(1, m))",
        ),
        RISING,
        Step(
            "Each term, and so `I`, vanishes far from the item.",
            "limit(L[k] * (1 - L[k]), theta, -oo) == limit(L[k] * (1 - L[k]), theta, oo) == 0"
            " for k in span(1, m)",
        ),
    ]
    return Derivation(lines, _facts("graded", categories))


@topic("nominal", "The nominal response model", **SIZES)
def nominal(categories: int) -> Derivation:
    lines = [
        Let("Each category has a weight.", "w[k] == exp(a[k] * theta + c[k])"),
        Restated(
            "Its probability is its share of the total.",
            "P[k] == w[k] / sum(w[v] for v in span(0, m)) for k in span(0, m)",
        ),
        _SUM_TO_ONE,
        Step(
            "Between any two categories it is a 2PL, so with two it is the 2PL.",
            "w[k] / (w[j] + w[k]) == sigma((a[k] - a[j]) * theta + (c[k] - c[j]))",
        ),
        Step(
            "Only differences matter, so one category's parameters may be fixed at 0.",
            "at(P[k], (a[v] == a[v] - a[0] for v in span(0, m)),"
            " (c[v] == c[v] - c[0] for v in span(0, m))) == P[k] for k in span(0, m)",
        ),
        Given("Of two categories, take the one with the greater slope.", "a[j] < a[k]"),
        Step(
            "It wins at high ability and loses at low. So if no two slopes are equal, the category"
            " with the greatest is certain at the top of the scale, and that with the least at the"
            " bottom.",
            "limit(w[j] / w[k], theta, oo) == limit(w[k] / w[j], theta, -oo) == 0",
        ),
    ]
    return Derivation(lines, _facts("nominal", categories))


@topic("nominal-information", "Information in the nominal response model", **SIZES)
def nominal_information(categories: int) -> Derivation:
    lines = [
        Let("Each category has a weight.", "w[k] == exp(a[k] * theta + c[k])"),
        Step(
            "Whatever the total `Z` is, the observed information is the same in every category.",
            "diff(log(w[k] / Z(theta)), theta) == a[k] - diff(log(Z(theta)), theta)",
            "-diff(log(w[k] / Z(theta)), theta, 2) == diff(log(Z(theta)), theta, 2)",
        ),
        Let(
            "Now write out the total, and the mean slope.",
            "Z == sum(w[k] for k in span(0, m))",
            "a_bar == sum(a[k] * P[k] for k in span(0, m))",
        ),
        Step(
            "The score of a category is its slope less the mean slope.",
            "diff(log(P[k]), theta) == a[k] - a_bar for k in span(0, m)",
        ),
        _MEAN_ZERO,
        Step(
            "So the information `I` is the variance of the slopes.",
            "I == sum(P[k] * (a[k] - a_bar)**2 for k in span(0, m)) == diff(log(Z), theta, 2)",
        ),
        _CURVATURE,
        Step(
            "Written over pairs, it plainly vanishes wherever one category becomes certain.",
            "I == sum(sum(P[j] * P[k] * (a[k] - a[j])**2 for j in span(0, k - 1))"
            " for k in span(1, m))",
        ),
    ]
    return Derivation(lines, _facts("nominal", categories))


@topic("partial-credit", "The partial credit models: GPCM, PCM and RSM", **SIZES)
def partial_credit(categories: int) -> Derivation:
    lines = [
        Let(
            "A category's weight adds up the logits of the steps that lead to it.",
            "s == D * a",
            "w[k] == exp(sum(s * (theta - b[v]) for v in span(1, k)))",
        ),
        Restated(
            "In the generalized partial credit model its probability is its share of the total.",
            "P[k] == w[k] / sum(w[v] for v in span(0, m)) for k in span(0, m)",
        ),
        _SUM_TO_ONE,
        Step(
            "Each step is a 2PL between neighbours, whatever the order of the `b[k]`. So with two"
            " categories it is the 2PL.",
            "P[k] / (P[k - 1] + P[k]) == sigma(s * (theta - b[k])) for k in span(1, m)",
        ),
        Step(
            "With unit slope it is Masters's partial credit model.",
            "at(log(P[k] / P[0]), D == 1, a == 1) == k * theta - sum(b[v] for v in span(1, k))"
            " for k in span(1, m)",
        ),
        Step(
            "With steps `tau[v]` about a location `b` as well, it is Andrich's rating scale model.",
            "at(log(P[k] / P[0]), D == 1, a == 1, (b[v] == b + tau[v] for v in span(1, m)))"
            " == k * (theta - b) - sum(tau[v] for v in span(1, k)) for k in span(1, m)",
        ),
        RISING,
        Step(
            "Each category gives way to the next, so at the ends of the scale the extreme"
            " categories are certain.",
            "limit(P[k - 1] / P[k], theta, oo) == limit(P[k] / P[k - 1], theta, -oo) == 0"
            " for k in span(1, m)",
        ),
    ]
    return Derivation(lines, _facts("partial_credit", categories))


@topic("partial-credit-information", "Information in the partial credit models", **SIZES)
def partial_credit_information(categories: int) -> Derivation:
    lines = [
        Let(
            "Write `mu` for the expected item score.",
            "s == D * a",
            "mu == sum(k * P[k] for k in span(0, m))",
        ),
        Step(
            "The slope of a log-probability measures the category's distance from it.",
            "diff(log(P[k]), theta) == s * (k - mu) for k in span(0, m)",
        ),
        _MEAN_ZERO,
        Step(
            "So the information `I` is the variance of the item score, times `s**2`. It vanishes"
            " wherever one category becomes certain.",
            "I == s**2 * sum(P[k] * (k - mu)**2 for k in span(0, m))",
        ),
        _CURVATURE,
        Step(
            "Indeed the observed information equals it in every category.",
            "-diff(log(P[k]), theta, 2) == I for k in span(0, m)",
        ),
        RISING,
        Step("The expected score rises with ability.", "diff(mu, theta) == I / s > 0"),
    ]
    return Derivation(lines, _facts("partial_credit", categories))


@topic("slope-intercept", "From slope and threshold to slope and intercept, and back", **SIZES)
def slope_intercept(categories: int) -> Derivation:
    lines = [
        Let(
            "Many programs report a slope `A`, which includes `D`, and intercepts `C[k]`.",
            "A == D * a",
            "C[k] == -D * a * b[k]",
        ),
        Step(
            "The logit is the same, and with it every logistic and graded probability.",
            "D * a * (theta - b[k]) == A * theta + C[k]",
        ),
        Step("To go back, `D` must be known.", "a == A / D", "b[k] == -C[k] / A"),
        Let(
            "In a partial credit item, slopes and intercepts add up over the steps.",
            "alpha[k] == k * A",
            "gamma[k] == sum(C[v] for v in span(1, k))",
        ),
        Step(
            "With those as its parameters, the nominal model `N` is the partial credit model `P`.",
            "at(N[k], (a[v] == alpha[v] for v in span(0, m)),"
            " (c[v] == gamma[v] for v in span(0, m))) == P[k] for k in span(0, m)",
        ),
        Step(
            "Differences of the intercepts give the steps back.",
            "b[k] == (gamma[k - 1] - gamma[k]) / A for k in span(1, m)",
        ),
    ]
    families = {"N": "nominal", "P": "partial_credit"}
    return Derivation(lines, {name: models.generic(f, categories) for name, f in families.items()})


TOPICS = [
    graded,
    graded_information,
    partial_credit,
    partial_credit_information,
    nominal,
    nominal_information,
    slope_intercept,
]
