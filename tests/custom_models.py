"""Models as users write them, for the tests of the fast route."""

from functools import cache

import sympy
from sympy import Rational, atan, erf, erfc, exp, pi, sqrt, tanh

import irtproof

theta, a, b, c, d, xi, b2, b3, a2 = sympy.symbols("theta a b c d xi b2 b3 a2")
z, z2, z3 = (a * (theta - x) for x in (b, b2, b3))


def sigma(x):
    return 1 / (1 + exp(-x))


def phi(x):
    return (1 + erf(x / sqrt(2))) / 2


def graded(*curves):
    return [x - y for x, y in zip([1, *curves], [*curves, 0], strict=True)]


def shares(*weights):
    return [weight / sum(weights) for weight in weights]


STABLE = {
    "3PL": c + (1 - c) * sigma(z),
    "3PL as odds": c + (1 - c) * exp(z) / (1 + exp(z)),
    "4PL": c + (d - c) * sigma(z),
    "4PL by tanh": c + (d - c) * (1 + tanh(z / 2)) / 2,
    "ogive": phi(z),
    "ogive with guessing": c + (1 - c) * erfc(-z / sqrt(2)) / 2,
    "CLL": 1 - exp(-exp(z)),
    "5PL": c + (d - c) * sigma(z) ** xi,
    "exponent as odds": (exp(z) / (1 + exp(z))) ** xi,
    "graded": graded(sigma(z), sigma(z2), sigma(z3)),
    "sequential": [
        1 - sigma(z),
        sigma(z) * (1 - sigma(z2)),
        sigma(z) * sigma(z2) * (1 - sigma(z3)),
        sigma(z) * sigma(z2) * sigma(z3),
    ],
    "partial credit": shares(1, exp(z), exp(z + z2), exp(z + z2 + z3)),
    "conjunctive": c + (1 - c) * sigma(z) * sigma(a2 * (theta - b2)),
}
OTHERS = {
    "graded ogive": graded(phi(z), phi(z2)),
    "Cauchy": Rational(1, 2) + atan(z) / pi,
    "algebraic": (1 + z / sqrt(1 + z**2)) / 2,
    "tanh written out": (1 + (exp(z) - exp(-z)) / (exp(z) + exp(-z))) / 2,
    "Gudermann": 2 * atan(exp(z)) / pi,
    "unfolding": d * exp(-(z**2) / 2),
    "hyperbolic cosine": exp(xi) / (exp(xi) + 2 * sympy.cosh(z)),
    "Laplace": sympy.Piecewise((exp(z) / 2, z < 0), (1 - exp(-z) / 2, True)),
}
VALUES = {"a": 1.7, "b": -0.4, "c": 0.2, "d": 0.95, "xi": 2.6, "b2": 0.3, "b3": 1.5, "a2": 0.8}


@cache
def model(name):
    return irtproof.custom_model((STABLE | OTHERS)[name])


def item(name, id="q", **values):
    return model(name).item(id, **{x: (VALUES | values)[x] for x in model(name).parameters})
