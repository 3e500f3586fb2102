"""The summed score: its expectation, its sufficiency and its distribution."""

from collections import defaultdict
from fractions import Fraction
from itertools import product
from typing import Any

from sympy import Integer, S

from irtproof_derivations import exact, models
from irtproof_derivations.models import symbol
from irtproof_derivations.proof.steps import (
    Derivation,
    Given,
    Let,
    Restated,
    Step,
    decimals_around,
    topic,
)
from irtproof_numeric.data.errors import InputError

PATTERNS = 2**13
SIZES: dict[str, Any] = {
    "items": (3, 12, 4),
    "categories": (2, 2, 5),
    "most": {"items": 13, "categories": 11},
}
SMALLER: dict[str, Any] = SIZES | {"items": (3, 8, 4)}

_ENUMERATION = Let(
    "Let `P[j, k]` be the probability of category `k` of item `j`, and `X[r]` the patterns with"
    " summed score `r`. Responses are independent given `theta`, which gives that score's"
    " probability by enumeration.",
    "f[r] == sum(prod(P[j, x[j]] for j in span(1, J)) for x in X[r])",
)


def _require_few_patterns(items: int, categories: int) -> None:
    if categories**items > PATTERNS:
        raise InputError(
            f"a symbolic proof covers at most {PATTERNS:,} response patterns, and {items} items of"
            f" {categories} categories have {categories**items:,}; the topic exact-scores takes"
            f" up to {exact.EXACT_ITEMS} items"
        )


def _patterns(items: int, categories: int) -> dict[str, Any]:
    _require_few_patterns(items, categories)
    by_score = defaultdict(list)
    for pattern in product(range(categories), repeat=items):
        by_score[sum(pattern)].append((None, *map(Integer, pattern)))  # items count from 1
    return {"X": by_score}


def _by_item(items: list[Any]) -> dict[tuple[int, int], Any]:
    return {(j, k): S(P_k) for j, P in enumerate(items, 1) for k, P_k in enumerate(P)}


def _rasch_test(items: int) -> dict[str, Any]:
    rasch = [models.logistic(S.One, S.One, symbol("b", j)) for j in range(1, items + 1)]
    return {"P": _by_item(rasch), **_patterns(items, 2)}


@topic(
    "characteristic-curve",
    "The test characteristic curve, and why it rises",
    items=(2, 6, 3),
    categories=(3, 2, 5),
    most={"items": 20, "categories": 7},
)
def characteristic_curve(items: int, categories: int) -> Derivation:
    lines = [
        Let(
            "The true score `T` is the expected summed score. `P[j, k]` is the probability of"
            " category `k` of item `j`, here a graded item.",
            "T == sum(sum(k * P[j, k] for k in span(1, m)) for j in span(1, J))",
        ),
        Step(
            "In any model a score of `k` is counted once at each level from 1 to `k`.",
            "sum(k * p[k] for k in span(1, m)) == sum(sum(p[v] for v in span(k, m))"
            " for k in span(1, m))",
        ),
        Let(
            "The probability of reaching a level is a logistic curve.",
            "L[j, k] == sigma(D * a[j] * (theta - b[j, k]))",
        ),
        Step(
            "That gives the second form of Equation 8 in Emons, Sijtsma and Meijer (2007).",
            "T == sum(sum(L[j, k] for k in span(1, m)) for j in span(1, J))",
        ),
        Given("Take positive slopes.", "0 < D", "0 < a[j]"),
        Step(
            "Every term rises from 0 to 1. So `T` rises from 0 to `J * m`, and a cut on `theta` is"
            " a cut on `T`.",
            "diff(L[j, k], theta) == D * a[j] * L[j, k] * (1 - L[j, k]) > 0",
            "limit(L[j, k], theta, -oo) == 0",
            "limit(L[j, k], theta, oo) == 1",
        ),
    ]
    graded = [
        models.graded(
            symbol("D"), symbol("a", j), [symbol("b", j, k) for k in range(1, categories)]
        )
        for j in range(1, items + 1)
    ]
    return Derivation(lines, {"P": _by_item(graded)})


@topic(
    "rasch-sufficiency",
    "The summed score is sufficient in the Rasch model",
    items=(3, 5),
    most={"items": 6},
)
def rasch_sufficiency(items: int) -> Derivation:
    lines = [
        Step(
            "A response `x`, 0 or 1, enters an item's log-likelihood linearly. Over a test,"
            " `theta` is therefore multiplied by the summed score and meets the data nowhere else.",
            "x * log(sigma(theta - b)) + (1 - x) * log(sigma(b - theta))"
            " == x * theta - x * b - log(1 + exp(theta - b))",
        ),
        _ENUMERATION,
        Let(
            "Give each pattern a weight that depends on the items alone.",
            "w(x) == exp(-sum(x[j] * b[j] for j in span(1, J)))",
            "gamma[r] == sum(w(x) for x in X[r])",
        ),
        Step(
            "Given the summed score, the pattern's probability is free of `theta`.",
            "prod(P[j, x[j]] for j in span(1, J)) / f[r] == w(x) / gamma[r]"
            " for r in span(0, J) for x in X[r]",
        ),
    ]
    return Derivation(lines, _rasch_test(items))


@topic("generating-polynomial", "The generating polynomial of the summed score", **SMALLER)
def generating_polynomial(items: int, categories: int) -> Derivation:
    lines = [
        _ENUMERATION,
        Let(
            "Give each item a polynomial whose powers are its scores, and multiply them.",
            "G == prod(sum(P[j, k] * t**k for k in span(0, m)) for j in span(1, J))",
        ),
        Step(
            "Multiplying out picks one category from each item and adds the powers. So the"
            " coefficient of `t**r` is the probability of the score `r`.",
            "coefficient(G, t, r) == f[r] for r in span(0, J * m)",
        ),
        Step(
            "At `t == 1` the scores' probabilities sum to 1, because each item's do.",
            "sum(f[r] for r in span(0, J * m))"
            " == prod(sum(P[j, k] for k in span(0, m)) for j in span(1, J))",
        ),
    ]
    return Derivation(lines, _patterns(items, categories))


@topic("score-recursion", "The Lord-Wingersky recursion equals enumeration", **SIZES)
def score_recursion(items: int, categories: int) -> Derivation:
    lines = [
        _ENUMERATION,
        Let(
            "The recursion adds one item at a time. Before the first, the score is 0 for certain.",
            "F[j, r] == sum(P[j, k] * F[j - 1, r - k] for k in span(0, m))",
            "F[0, r] == (1 if r == 0 else 0)",
        ),
        Step(
            "It gives the same polynomials as enumeration, without visiting the patterns.",
            "F[J, r] == f[r] for r in span(0, J * m)",
        ),
        Step(
            "The reason holds for any number of items. Each pass multiplies the generating"
            " polynomial by an item's, and only these terms of the old one, `u`, reach the score"
            " `r` (shifted here to the power `m`).",
            "coefficient(sum(p[k] * t**k for k in span(0, m))"
            " * sum(u[r - k] * t**(m - k) for k in span(0, m)), t, m)"
            " == sum(p[k] * u[r - k] for k in span(0, m))",
        ),
    ]
    return Derivation(lines, _patterns(items, categories))


@topic("binomial-scores", "Identical items give a binomial score", items=(4, 8), most={"items": 13})
def binomial_scores(items: int) -> Derivation:
    lines = [
        _ENUMERATION,
        Let("Let every item be the same.", "P[j, 0] == 1 - p", "P[j, 1] == p"),
        Step(
            "Then all patterns with one score are equally likely, and only need counting.",
            "f[r] == binomial(J, r) * p**r * (1 - p)**(J - r)"
            " == coefficient((1 - p + p * t)**J, t, r) for r in span(0, J)",
        ),
    ]
    return Derivation(lines, _patterns(items, 2))


@topic(
    "rasch-scores",
    "Rasch scores and the elementary symmetric functions",
    items=(3, 7),
    most={"items": 10},
)
def rasch_scores(items: int) -> Derivation:
    lines = [
        Step(
            "With easiness `epsilon` and ability `xi`, a Rasch item's odds are their product.",
            "at(sigma(theta - b), theta == log(xi), b == -log(epsilon))"
            " == epsilon * xi / (1 + epsilon * xi)",
        ),
        _ENUMERATION,
        Let(
            "Put in those probabilities, and let `gamma[r]` be the elementary symmetric functions.",
            "P[j, k] == (epsilon[j] * xi)**k / (1 + epsilon[j] * xi)",
            "gamma[r] == coefficient(prod(1 + epsilon[j] * t for j in span(1, J)), t, r)",
        ),
        Step(
            "Each is the sum of all products of `r` easiness values.",
            "gamma[r] == sum(prod(epsilon[j]**x[j] for j in span(1, J)) for x in X[r])"
            " for r in span(0, J)",
        ),
        Step(
            "Every pattern has the same denominator, so they give the score distribution.",
            "f[r] == gamma[r] * xi**r / prod(1 + epsilon[j] * xi for j in span(1, J))"
            " for r in span(0, J)",
        ),
    ]
    return Derivation(lines, _patterns(items, 2))


@topic("score-moments", "The mean and variance of the summed score", **SMALLER)
def score_moments(items: int, categories: int) -> Derivation:
    _require_few_patterns(items, categories)
    lines = [
        Step(
            "Mean and variance are the first two derivatives of the logarithm of a generating"
            " function at `t == exp(u)`, `u == 0`. For any test `H`, a further item `h` adds"
            " to both.",
            "diff(log(H(u) * h(u)), u) == diff(log(H(u)), u) + diff(log(h(u)), u)",
            "diff(log(H(u) * h(u)), u, 2) == diff(log(H(u)), u, 2) + diff(log(h(u)), u, 2)",
        ),
        Let(
            "Here are the generating polynomial, with each item's probabilities summing to 1, the"
            " score distribution `f` and the items' means.",
            "G == prod(1 + sum(P[j, k] * (t**k - 1) for k in span(1, m)) for j in span(1, J))",
            "f[r] == coefficient(G, t, r)",
            "mu[j] == sum(k * P[j, k] for k in span(1, m))",
            "T == sum(mu[j] for j in span(1, J))",
        ),
        Step(
            "The mean is the sum of the items' means.", "sum(r * f[r] for r in span(0, J * m)) == T"
        ),
        Step(
            "The variance is the sum of their variances.",
            "sum(r**2 * f[r] for r in span(0, J * m)) - T**2"
            " == sum(sum(k**2 * P[j, k] for k in span(1, m)) - mu[j]**2 for j in span(1, J))",
        ),
    ]
    return Derivation(lines)


@topic(
    "exact-scores",
    "A long test's score distribution in exact rationals",
    items=(20, 100, 30),
    categories=(2, 2, 5),
    most={"items": exact.EXACT_ITEMS, "categories": 5},
)
def exact_scores(items: int, categories: int) -> Derivation:
    weights = [
        [Fraction(j, items + 1 - j) ** k for k in range(categories)] for j in range(1, items + 1)
    ]
    P = [[weight / sum(item) for weight in item] for item in weights]
    whole, before = exact.score_distribution(P), exact.score_distribution([[1], *P[:-1]])
    cut = (len(whole) - 1) // 2 + 1
    below, above = decimals_around(sum(whole[cut:]), 12)
    lines = [
        Let(
            "Take partial credit items with rational odds at each step.", "u[j] == j / (J + 1 - j)"
        ),
        Restated(
            "Their category probabilities are then rational. What follows is exact for this one"
            " test, with no rounding.",
            "P[j, k] == u[j]**k / sum(u[j]**v for v in span(0, m))"
            " for j in span(1, J) for k in span(0, m)",
        ),
        Step(
            "The coefficients `f[r]` of the generating polynomial follow from those without the"
            " last item, `F[r]`, by the recursion.",
            "f[r] == sum(P[J, k] * F[r - k] for k in span(0, m)) for r in span(0, J * m)",
        ),
        Step(
            "They sum to 1, and their mean is the true score.",
            "sum(f[r] for r in span(0, J * m)) == 1",
            "sum(r * f[r] for r in span(0, J * m))"
            " == sum(sum(k * P[j, k] for k in span(1, m)) for j in span(1, J)) == J * m / 2",
        ),
        Step(
            "This is the probability of a score above the middle.",
            f"{below} <= sum(f[r] for r in span({cut}, J * m)) < {above}",
        ),
    ]
    f, F = (defaultdict(lambda: S.Zero, enumerate(map(S, pmf))) for pmf in (whole, before))
    return Derivation(lines, {"P": _by_item(P), "f": f, "F": F})


TOPICS = [
    characteristic_curve,
    rasch_sufficiency,
    generating_polynomial,
    score_recursion,
    binomial_scores,
    rasch_scores,
    score_moments,
    exact_scores,
]
