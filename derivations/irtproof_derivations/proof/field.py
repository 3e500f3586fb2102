"""Expressions as quotients of polynomials in their variables, exponentials and roots."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from math import prod
from typing import Any, NamedTuple, TypeAlias

import sympy
from sympy import QQ, Add, Expr, Rational, S

Polynomial: TypeAlias = Any
_FACTORED_DEGREE = 30


def _is_arithmetic(expression: Expr) -> bool:
    return bool(
        expression.is_Add or expression.is_Mul or (expression.is_Pow and expression.exp.is_Integer)
    )


def replace_leaves(expression: Expr, replacements: dict[Expr, Expr]) -> Expr:
    @cache
    def replaced(part: Expr) -> Expr:
        if _is_arithmetic(part):
            return part.func(*map(replaced, part.args))
        return replacements.get(part, part)

    return replaced(expression)


def leaves(expressions: Iterable[Expr]) -> list[Expr]:
    """What the expressions are rational functions of, down to the bases of roots."""
    seen: dict[Expr, None] = {}
    waiting = list(expressions)
    while waiting:
        part = waiting.pop()
        if part not in seen and not part.is_Rational:
            seen[part] = None
            if _is_arithmetic(part):
                waiting += part.args
            waiting += [base for base, _ in _powers(part) if not isinstance(base, _Exponent)]
    return [part for part in seen if not _is_arithmetic(part)]


class _Exponent(NamedTuple):
    """e to the power of a product that has no numerical factor."""

    of: Expr


@lru_cache(maxsize=4096)
def _powers(leaf: Expr) -> tuple[tuple[Expr | _Exponent, Rational], ...]:
    """An exponential or a root as a product of rational powers; nothing for anything else."""
    if isinstance(leaf, sympy.exp) or leaf is S.Exp1:
        exponent = leaf.as_base_exp()[1]
    elif leaf.is_Pow and not leaf.exp.is_Integer:
        exponent = leaf.exp * sympy.log(leaf.base, evaluate=False)
    else:
        return ()
    terms = Add.make_args(sympy.expand_mul(sympy.expand_multinomial(exponent)))
    pairs = (term.as_coeff_Mul(rational=True) for term in terms)
    return tuple((x.args[0] if isinstance(x, sympy.log) else _Exponent(x), n) for n, x in pairs)


class Product(NamedTuple):
    """coefficient · Π factor^power. Factors are monic, and are multiplied out only in sums."""

    coefficient: Any
    factors: Counter[Polynomial]


@cache
def _ring(generators: int) -> Any:
    return sympy.ring(f"x:{max(generators, 1)}", QQ)[0]


class Field:
    """The rational functions of the leaves of some expressions. Nothing needs a gcd."""

    def __init__(self, expressions: Iterable[Expr]) -> None:
        self.units: dict[Expr | _Exponent, Rational] = {}
        all_leaves = leaves(expressions)
        for base, power in (pair for leaf in all_leaves for pair in _powers(leaf)):
            unit = self.units.get(base, S.Zero if isinstance(base, _Exponent) else S.One)
            self.units[base] = unit.gcd(power) or S.One
        atoms = {("leaf", leaf): leaf for leaf in all_leaves if not _powers(leaf)}
        for base, unit in self.units.items():
            if isinstance(base, _Exponent):
                atoms["root", base] = sympy.exp(base.of * unit, evaluate=False)
            elif unit < 1:
                atoms["root", base] = base**unit
        self.atoms = list(atoms.values()) or [S.One]
        self.ring = _ring(len(atoms))
        self.generators = dict(zip(atoms, self.ring.gens, strict=False))
        self.convert = cache(self._convert)
        self._factored = cache(self._factor)

    def _convert(self, expression: Expr) -> Product:
        if expression.is_Rational:
            return Product(QQ(expression.p, expression.q), Counter())
        if expression.is_Add:
            return self._sum([self.convert(term) for term in expression.args])
        if expression.is_Mul:
            return _multiply((self.convert(factor), 1) for factor in expression.args)
        if _is_arithmetic(expression):
            return self._power(expression.base, int(expression.exp))
        if not _powers(expression):
            return self._generator(("leaf", expression), 1)
        return _multiply((self._rational_power(*pair), 1) for pair in _powers(expression))

    def _generator(self, key: tuple[str, object], power: int) -> Product:
        return Product(QQ.one, Counter({self.generators[key]: power} if power else {}))

    def _power(self, base: Expr, power: int) -> Product:
        value = self.convert(base)
        return _multiply([(self.irreducible(value) if power < 0 else value, power)])

    def _rational_power(self, base: Expr | _Exponent, power: Rational) -> Product:
        unit = self.units[base]
        if isinstance(base, _Exponent):
            return self._generator(("root", base), int(power / unit))
        whole, rest = divmod(int(power / unit), unit.q)
        return _multiply(
            [(self._power(base, whole), 1), (self._generator(("root", base), rest), 1)]
        )

    def _sum(self, terms: list[Product]) -> Product:
        terms = [term for term in terms if term.coefficient]
        every = {factor for term in terms for factor in term.factors}
        shared = Counter({f: n for f in every if (n := min(term.factors[f] for term in terms))})
        total: Counter[tuple[int, ...]] = Counter()
        for coefficient, factors in terms:
            rest = (f**n for f in {*factors, *shared} if (n := factors[f] - shared[f]))
            total.update(prod(rest, start=self.ring(coefficient)))
        polynomial = self.ring.dtype({term: c for term, c in total.items() if c})
        return _multiply([(self._monic(polynomial), 1), (Product(QQ.one, shared), 1)])

    def _monic(self, polynomial: Polynomial) -> Product:
        """Take out the leading coefficient and the generators that divide every term."""
        if not polynomial:
            return Product(QQ.zero, Counter())
        lowest = tuple(map(min, zip(*polynomial, strict=True)))
        factors = Counter({x: n for x, n in zip(self.ring.gens, lowest, strict=True) if n})
        if len(polynomial) > 1:
            factors[polynomial.quo_term((lowest, polynomial.LC))] = 1
        return Product(polynomial.LC, factors)

    def irreducible(self, value: Product) -> Product:
        parts = [(self._factored(factor), power) for factor, power in value.factors.items()]
        return _multiply([(Product(value.coefficient, Counter()), 1), *parts])

    def _factor(self, polynomial: Polynomial) -> Product:
        # Leaving a factor whole can cost a proof, but never makes a false one.
        if _plainly_irreducible(polynomial) or max(polynomial.degrees()) > _FACTORED_DEGREE:
            coefficient, factors = QQ.one, [(polynomial, 1)]
        else:
            coefficient, factors = polynomial.factor_list()
        value = _multiply((self._monic(factor), power) for factor, power in factors)
        return Product(coefficient * value.coefficient, value.factors)

    def overflows_a_root(self, polynomial: Polynomial) -> bool:
        return any(
            polynomial.degree(self.generators["root", base]) >= unit.q
            for base, unit in self.units.items()
            if unit < 1 and not isinstance(base, _Exponent)
        )

    def is_plainly_positive(self, polynomial: Polynomial) -> bool:
        """Whether it is a sum of exponentials with positive coefficients."""
        used = (atom for atom, n in zip(self.atoms, polynomial.degrees(), strict=True) if n)
        return min(polynomial.coeffs()) > 0 and all(isinstance(atom, sympy.exp) for atom in used)

    def as_expression(self, polynomial: Polynomial) -> Expr:
        return polynomial.as_expr(*self.atoms)


def _plainly_irreducible(polynomial: Polynomial) -> bool:
    """Some generator appears in one term alone, to the first power."""
    return any(sum(powers) == 1 for powers in zip(*polynomial, strict=True))


def _multiply(parts: Iterable[tuple[Product, int]]) -> Product:
    coefficient = QQ.one
    factors: Counter[Polynomial] = Counter()
    for part, power in parts:
        coefficient *= part.coefficient**power
        for factor, count in part.factors.items():
            factors[factor] += count * power
    return Product(coefficient, Counter({f: n for f, n in factors.items() if n and coefficient}))
