"""Each model, defined once, and every quantity derived from its category probabilities."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import TypeAlias

import sympy
from sympy import Expr, S, exp, log

from irtproof_derivations import forms

Categories: TypeAlias = Sequence[Expr]
"""One expression per category, from 0 up."""


@lru_cache(maxsize=4096, typed=True)
def symbol(name: str, *index: object) -> Expr:
    """The real variable of that name: symbol("b", 2) is b_2."""
    return sympy.Symbol("_".join(map(str, (name, *index))), real=True)


theta = symbol("theta")


def sigma(z: Expr) -> Expr:
    return 1 / (1 + exp(-z))


def logistic(D: Expr, a: Expr, b: Expr, c: Expr = S.Zero, d: Expr = S.One) -> Categories:
    """1PL to 4PL."""
    right = c + (d - c) * sigma(D * a * (theta - b))
    return (1 - right, right)


def graded(D: Expr, a: Expr, b: Sequence[Expr]) -> Categories:
    """Samejima's graded response model."""
    at_least = [S.One, *(sigma(D * a * (theta - threshold)) for threshold in b), S.Zero]
    return tuple(this - following for this, following in pairwise(at_least))


def divide_by_total(logits: Sequence[Expr]) -> Categories:
    total = sum(map(exp, logits))
    return tuple(exp(logit) / total for logit in logits)


def partial_credit(D: Expr, a: Expr, b: Sequence[Expr]) -> Categories:
    """Muraki's generalized partial credit model; PCM and RSM restrict its parameters."""
    return divide_by_total(list(accumulate((D * a * (theta - step) for step in b), initial=S.Zero)))


def nominal(a: Sequence[Expr], c: Sequence[Expr]) -> Categories:
    """Bock's nominal response model."""
    return divide_by_total([a_k * theta + c_k for a_k, c_k in zip(a, c, strict=True)])


FAMILIES = {model.__name__: model for model in (logistic, graded, partial_credit, nominal)}


def parameters(family: str, categories: int = 2) -> dict[str, Expr]:
    """Symbols for the parameters of one item."""
    item_type = forms.FAMILIES[family].item_type
    symbols = {name: symbol(name) for name in item_type.parameter_names()}
    for name, first in item_type.series.items():
        symbols[name] = [symbol(name, k) for k in range(first, categories)]
    return symbols


def generic(family: str, categories: int = 2) -> Categories:
    """The category probabilities of an item whose parameters are symbols."""
    return FAMILIES[family](**parameters(family, categories))


def probabilities(P: Categories) -> Categories:
    return P


def log_probabilities(P: Categories) -> Categories:
    return [log(P_k) for P_k in P]


def first_derivative(P: Categories) -> Categories:
    return [P_k.diff(theta) for P_k in P]


def second_derivative(P: Categories) -> Categories:
    return first_derivative(first_derivative(P))


def log_derivative(P: Categories) -> Categories:
    return first_derivative(log_probabilities(P))


def observed_information(P: Categories) -> Categories:
    return [-curvature for curvature in first_derivative(log_derivative(P))]


def information(P: Categories) -> Expr:
    """Fisher information: the expected square of the gradient ∂ log P_k / ∂θ."""
    return sum(P_k.diff(theta) ** 2 / P_k for P_k in P)


def kl_information(P: Categories) -> Expr:
    """The Kullback-Leibler information at θ against the ability named `other`."""
    return sum(P_k * log(P_k / P_k.xreplace({theta: symbol("other")})) for P_k in P)
