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
from sympy import QQ, Add, Dummy, Expr, S
from sympy.core.function import AppliedUndef

from irtproof_derivations.proof.field import Field, Product, leaves, replace_leaves

Signs: TypeAlias = frozenset[int]
"""Those of −1, 0 and 1 that an expression's sign may be."""

POSITIVE, NOT_NEGATIVE, ANY_SIGN = frozenset({1}), frozenset({0, 1}), frozenset({-1, 0, 1})
_NOT_NUMBERS = {S.NaN, S.Infinity, S.NegativeInfinity, S.ComplexInfinity}


def vanishes(expression: Expr, *, across_cuts: bool = False) -> bool:
    """Whether the expression is proved to be zero wherever it is defined.

    The logarithm of a negative number counts as undefined, as it is in code. With `across_cuts` it
    has its principal value, so log xy = log x + log y needs x or y to be known positive.
    """
    try:
        return _vanishes(_split_logarithms(expression, across_cuts))
    except ArithmeticError:
        return False


def _vanishes(expression: Expr) -> bool:
    field = Field([expression])
    if not _NOT_NUMBERS.isdisjoint(field.atoms):
        return False
    value = field.convert(expression)
    # The generators ignore that √x squared is x; SymPy applies it as it rebuilds a factor.
    return not value.coefficient or any(
        power > 0 and field.overflows_a_root(factor) and _vanishes(field.as_expression(factor))
        for factor, power in value.factors.items()
    )


@lru_cache(maxsize=4096)
def is_real(expression: Expr) -> bool:
    """Whether it is known to be real, poles aside. Variables and arbitrary functions are."""
    if expression.is_Symbol or isinstance(expression, AppliedUndef | sympy.Derivative):
        return expression.is_real is not False
    if expression.is_Add or expression.is_Mul or isinstance(expression, sympy.exp | sympy.erf):
        return all(map(is_real, expression.args))
    if isinstance(expression, sympy.log):
        return is_real(expression.args[0]) and signs(expression.args[0]) == POSITIVE
    if expression.is_Pow:
        base, exponent = expression.args
        if not (is_real(base) and is_real(exponent)):
            return False
        allowed = NOT_NEGATIVE if exponent.is_Rational else POSITIVE
        return bool(exponent.is_Integer or signs(base) <= allowed)
    return bool(expression.is_real)


@lru_cache(maxsize=4096)
def signs(expression: Expr) -> Signs:
    """The signs that a real expression may take, given the signs declared for its variables."""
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
    if expression.is_Pow and signs(expression.base) == POSITIVE and is_real(expression.exp):
        return POSITIVE
    if expression.is_Rational:
        return frozenset({int(sympy.sign(expression))})
    if isinstance(expression, sympy.exp):
        return POSITIVE if is_real(expression) else ANY_SIGN
    if expression.is_positive:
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
    if not is_real(atom):  # x^y is held as exp(y log x), and x may be 0 or negative
        return Dummy(real=True)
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


def _split_logarithms(expression: Expr, across_cuts: bool) -> Expr:
    """Use log |x y| = log |x| + log |y|, with a new variable for each irreducible factor's."""
    logarithms = [
        x for x in leaves([expression]) if isinstance(x, sympy.log) and is_real(x.args[0])
    ]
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
        if across_cuts and (doubt := _doubtful_signs(Product(coefficient, factors), field)):
            # iπ or 0, and the same for logarithms whose arguments have the same sign.
            split[logarithm] += known.setdefault(doubt, Dummy())
    return replace_leaves(expression, split)


def _doubtful_signs(value: Product, field: Field) -> frozenset[object]:
    """What the value's sign is the product of: factors of unknown sign, and perhaps "minus"."""
    doubt: set[object] = {"minus"} if value.coefficient < 0 else set()
    for factor, power in value.factors.items():
        if power % 2 and not field.is_plainly_positive(factor):
            possible = signs(field.as_expression(factor))
            if -1 in possible:
                doubt ^= {factor if 1 in possible else "minus"}
    return frozenset(doubt)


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
