"""The models that ship with irtproof as definitions, and enter as a user's own do."""

from functools import cache

from sympy import Expr, Mul, S, Symbol, erf, exp, sqrt

from irtproof_derivations.item_model import ItemModel
from irtproof_derivations.models import sigma, symbol, theta

D, xi = Symbol("D", positive=True), Symbol("xi", positive=True)
a, b, c, d = map(symbol, "abcd")
z = D * a * (theta - b)

FORMULAS = {
    "ogive": "P(X = 1) = c + (d − c) Φ(D a (θ − b))",
    "CLL": "P(X = 1) = 1 − exp(−exp(D a (θ − b)))",
    "LPE": "P(X = 1) = σ(D a (θ − b))^xi",
    "5PL": "P(X = 1) = c + (d − c) σ(D a (θ − b))^xi",
    "sequential": "P(X ≥ k | X ≥ k − 1) = σ(D a (θ − b_k))",
}


def _binary(name: str, curve: Expr) -> ItemModel:
    return ItemModel(name, (1 - curve, curve), theta)


def _with_asymptotes(name: str, curve: Expr) -> ItemModel:
    P = (1 - d + (d - c) * (1 - curve), c + (d - c) * curve)
    return ItemModel(name, P, theta, {"c": 0, "d": 1}, (c >= 0, c < d, d <= 1))


def _sequential(categories: int) -> ItemModel:
    """Tutz (1990): the score is the number of steps passed before the first that is failed."""
    steps = [D * a * (theta - symbol(f"b{k}")) for k in range(1, categories)]
    stops = [*(sigma(-step) for step in steps), S.One]
    P = tuple(Mul(*map(sigma, steps[:k])) * stop for k, stop in enumerate(stops))
    return ItemModel("sequential", P, theta)


@cache
def shipped(name: str, categories: int) -> ItemModel:
    """Only the sequential model has more than two categories."""
    if name == "sequential":
        return _sequential(categories)
    build, curve = {
        "ogive": (_with_asymptotes, (1 + erf(z / sqrt(2))) / 2),
        "CLL": (_binary, 1 - exp(-exp(z))),
        "LPE": (_binary, sigma(z) ** xi),
        "5PL": (_with_asymptotes, sigma(z) ** xi),
    }[name]
    return build(name, curve)
