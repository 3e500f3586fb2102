"""Deciding identities and signs, exactly.

An expression is read as a quotient of polynomials in its variables and exponentials, with each
logarithm split over irreducible factors. If that quotient is zero, the expression is zero wherever
it is defined. The converse can fail, so the answer is "proved" or "not proved", never "false".
SymPy's `simplify` and `cancel` time out on five-category identities that this settles at once.
"""

from collections.abc import Iterable
from functools import lru_cache, reduce
from itertools import product
from typing import TypeAlias

import sympy
from sympy import QQ, Add, Dummy, Expr

from irtproof_derivations.proof.field import Field, Product, leaves, replace_leaves

Signs: TypeAlias = frozenset[int]
"""Those of −1, 0 and 1 that an expression's sign may be."""

POSITIVE, NOT_NEGATIVE, ANY_SIGN = frozenset({1}), frozenset({0, 1}), frozenset({-1, 0, 1})


def vanishes(expression: Expr) -> bool:
    """Whether the expression is proved to be zero wherever it is defined."""
    try:
        return _vanishes(_split_logarithms(expression))
    except ArithmeticError:
        return False


def _vanishes(expression: Expr) -> bool:
    field = Field([expression])
    value = field.convert(expression)
    # The generators ignore that √x squared is x; SymPy applies it as it rebuilds a factor.
    return not value.coefficient or any(
        power > 0 and field.overflows_a_root(factor) and _vanishes(field.as_expression(factor))
        for factor, power in value.factors.items()
    )


@lru_cache(maxsize=4096)
def signs(expression: Expr) -> Signs:
    """The signs that the expression may take, given the signs declared for its variables."""
    evident = _evident_signs(expression)
    if evident >= {-1, 1} and (expression.is_Add or expression.is_Mul):
        return _factored_signs(expression)
    return evident


def _evident_signs(expression: Expr) -> Signs:
    if expression.is_Add:
        return _signs_of_sum(map(signs, expression.args))
    if expression.is_Mul:
        return _signs_of_product(map(signs, expression.args))
    if isinstance(expression, sympy.log):
        return signs(expression.args[0] - 1)
    if expression.is_Pow and expression.exp.is_Integer:
        return _signs_of_power(signs(expression.base), expression.exp)
    if expression.is_Pow and signs(expression.base) == POSITIVE:
        return POSITIVE
    if expression.is_Rational:
        return frozenset({int(sympy.sign(expression))})
    if expression.is_positive or isinstance(expression, sympy.exp):
        return POSITIVE
    return NOT_NEGATIVE if expression.is_nonnegative else ANY_SIGN


def _factored_signs(expression: Expr) -> Signs:
    """A polynomial in positive quantities has the sign that all its terms share."""
    field = Field([expression])
    value = field.irreducible(field.convert(expression))
    generators = [_bounded(atom) for atom in field.atoms]
    of_factors = [signs(QQ.to_sympy(value.coefficient))]
    for factor, power in value.factors.items():
        numerator, denominator = sympy.fraction(sympy.together(factor.as_expr(*generators)))
        for part in (numerator, denominator):
            terms = Add.make_args(sympy.expand(part, log=False))
            of_terms = (
                _signs_of_product(map(_evident_signs, t.as_ordered_factors())) for t in terms
            )
            of_factors.append(_signs_of_power(_signs_of_sum(of_terms), power))
    return _signs_of_product(of_factors)


def _bounded(atom: Expr) -> Expr:
    """What is known of an exponential: it is positive, and e^x > 1 + x for x > 0."""
    if not isinstance(atom, sympy.exp):
        return atom
    excess, exponent = Dummy(positive=True), atom.args[0]
    return 1 + exponent + excess if signs(exponent) == POSITIVE else excess


def _signs_of_product(parts: Iterable[Signs]) -> Signs:
    return reduce(lambda x, y: frozenset(i * j for i, j in product(x, y)), parts, POSITIVE)


def _signs_of_power(base: Signs, power: int) -> Signs:
    return frozenset(sign ** abs(int(power)) for sign in base if sign or power > 0) or ANY_SIGN


def _signs_of_sum(parts: Iterable[Signs]) -> Signs:
    terms = list(parts)
    every = frozenset().union(*terms)
    if every >= {-1, 1}:
        return ANY_SIGN
    return every if all(0 in term for term in terms) else every - {0}


def _split_logarithms(expression: Expr) -> Expr:
    """Use log |x y| = log |x| + log |y|, with a new variable for each irreducible factor's."""
    logarithms = [leaf for leaf in leaves([expression]) if isinstance(leaf, sympy.log)]
    if not logarithms:
        return expression
    field = Field([logarithm.args[0] for logarithm in logarithms])
    values = [field.irreducible(field.convert(logarithm.args[0])) for logarithm in logarithms]
    if not _can_all_be_positive(values, field):
        raise ArithmeticError("the logarithms are never all defined")
    known: dict[object, Expr] = {
        generator: atom.args[0]
        for generator, atom in zip(field.ring.gens, field.atoms, strict=True)
        if isinstance(atom, sympy.exp)
    }
    split = {}
    for logarithm, (coefficient, factors) in zip(logarithms, values, strict=True):
        powers = {**factors, **sympy.factorrat(QQ.to_sympy(abs(coefficient)), limit=1000)}
        split[logarithm] = Add(*(n * known.setdefault(f, Dummy()) for f, n in powers.items()))
    return replace_leaves(expression, split)


def _can_all_be_positive(values: Iterable[Product], field: Field) -> bool:
    """Whether the factors can have signs that make every value positive: elimination modulo 2.

    Without this, a wrong sign inside a logarithm would pass, as the moduli agree.
    """
    pivots: dict[object, set[object]] = {}
    for coefficient, factors in values:
        row = {f for f, n in factors.items() if n % 2 and not field.is_plainly_positive(f)}
        row |= {"minus"} if coefficient < 0 else set()
        for pivot, earlier in pivots.items():
            if pivot in row:
                row ^= earlier
        if not coefficient or row == {"minus"}:
            return False
        if row:
            pivots[(row - {"minus"}).pop()] = row
    return True
