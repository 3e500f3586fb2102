"""Between a model's SymPy expressions and the plain `Definition` that the routes share."""

from collections.abc import Sequence
from fractions import Fraction

import sympy
from sympy import Expr, Symbol

from irtproof_derivations.kernels import kernels
from irtproof_numeric.data.custom import Definition, Expression


def define(name: str, P: Sequence[Expr], theta: Symbol, parameters: Sequence[Symbol]) -> Definition:
    variables = [theta, *parameters]
    return Definition(
        name,
        tuple(parameter.name for parameter in parameters),
        tuple(as_data(P_k, variables) for P_k in P),
        kernels=kernels(P, theta, parameters),
    )


def as_data(value: Expr, variables: Sequence[Symbol]) -> Expression:
    """A float is the double that it is."""
    if value.is_Symbol:
        return list(variables).index(value)
    if value.is_Rational or value.is_Float:
        exact = sympy.Rational(value)
        return Fraction(int(exact.p), int(exact.q))
    return type(value).__name__, *(as_data(part, variables) for part in value.args)


def as_sympy(value: Expression, variables: Sequence[Symbol]) -> Expr:
    if isinstance(value, int):
        return variables[value]
    if isinstance(value, Fraction):
        return sympy.Rational(value.numerator, value.denominator)
    name, *parts = value
    if not parts:
        return getattr(sympy.S, name)
    return getattr(sympy, name)(*(as_sympy(part, variables) for part in parts))
