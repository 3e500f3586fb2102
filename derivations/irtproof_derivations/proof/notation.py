"""What a formula means.

Formulas are written in Python's expression syntax and parsed once. `typeset` shows that tree as
it was written, and a `Scope` turns the same tree into SymPy, so what is shown is what is checked.
A name that nothing defines is a real variable, or, when it is called, an arbitrary function.
`prime` is the derivative in θ. `is` shows as ≈, and can never be proved.
"""

import ast
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeAlias

import sympy
from sympy import Add, Expr, Integer, Mul, Rational

from irtproof_derivations import models
from irtproof_derivations.printing.programs import names_in
from irtproof_derivations.proof.algebra import vanishes
from irtproof_derivations.proof.limits import limit

Bound: TypeAlias = Mapping[str, Any]
"""The values of indices and of a function's arguments."""


class UnprovedError(Exception):
    """A formula cannot be given a meaning that is known to be right."""


def _span(first: int, last: int) -> list[Expr]:
    return [Integer(k) for k in range(first, last + 1)]


@lru_cache(maxsize=4)
def coefficients(polynomial: Expr, variable: Expr) -> list[Expr]:
    ring = sympy.ring([variable, *(polynomial.free_symbols - {variable})], sympy.QQ)[0]
    expanded = ring(polynomial)
    return [expanded.coeff_wrt(0, k).as_expr() for k in range(expanded.degree() + 1)]


def _coefficient(polynomial: Expr, variable: Expr, power: int) -> Expr:
    terms = coefficients(polynomial, variable)
    return terms[power] if 0 <= power < len(terms) else Integer(0)


def _integral(polynomial: Expr, variable: Expr, lower: Expr, upper: Expr) -> Expr:
    antiderivative = sympy.Poly(polynomial, variable).integrate().as_expr()
    return antiderivative.subs(variable, upper) - antiderivative.subs(variable, lower)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "exp": sympy.exp,
    "log": sympy.log,
    "sqrt": sympy.sqrt,
    "sigma": models.sigma,
    "Phi": lambda x: (1 + sympy.erf(x / sympy.sqrt(2))) / 2,
    "binomial": sympy.binomial,
    "span": _span,
    "sum": lambda terms: Add(*terms),
    "prod": lambda factors: Mul(*factors),
    "diff": lambda f, x, order=1: f if order == 0 else FUNCTIONS["diff"](f.diff(x), x, order - 1),
    "prime": lambda f, order=1: FUNCTIONS["diff"](f, models.theta, order),
    "integral": _integral,
    "coefficient": _coefficient,
    "roots": lambda f, x, lower, upper: Integer(
        sympy.Poly(sympy.cancel(f), x).count_roots(lower, None if upper is sympy.oo else upper)
    ),
}
OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.Eq: operator.eq,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


@dataclass(frozen=True)
class _Open:
    """A condition that depends on the variables, and the equality it gives when it holds."""

    implies: Mapping[Expr, Expr]


@dataclass
class Scope:
    """`names` holds numbers, expressions, sequences and functions; `assumed` the assumptions."""

    names: dict[str, Any]
    assumed: dict[Expr, Expr] = field(default_factory=dict)
    _cases: dict[str, list[tuple[Sequence[ast.expr], ast.expr]]] = field(default_factory=dict)
    _indices: set[Expr] = field(default_factory=set)
    _memo: dict[tuple[Any, ...], Any] = field(default_factory=dict)

    def define(self, left: ast.expr, right: ast.expr) -> str:
        """Define x, x[k] or x(t), and return the name. Of several cases the last to fit wins."""
        self._memo.clear()
        match left:
            case ast.Name(name):
                self.names[name] = self.value(right)
            case ast.Subscript(ast.Name(name), index):
                self._cases.setdefault(name, []).append((_elements(index), right))
            case ast.Call(ast.Name(name), arguments):
                self._cases.setdefault(name, []).append((arguments, right))
            case _:
                raise SyntaxError(f"cannot define {ast.unparse(left)}")
        return name

    def instances(self, node: ast.expr, bound: Bound) -> Iterator[tuple[ast.expr, Bound]]:
        """The formula once, or once for each value of the indices in its `for` clauses."""
        if not isinstance(node, ast.GeneratorExp | ast.ListComp):
            yield node, bound
            return
        clause, *others = node.generators
        if clause.ifs:
            raise SyntaxError(f"no meaning for the condition in {ast.unparse(node)}")
        body = ast.GeneratorExp(node.elt, others) if others else node.elt
        for index in self.value(clause.iter, bound):
            yield from self.instances(body, {**bound, ast.unparse(clause.target): index})

    def value(self, node: ast.expr, bound: Bound | None = None) -> Any:
        bound = bound or {}
        match node:
            case ast.Name(name):
                return bound[name] if name in bound else self._named(name)
            case ast.Constant(number):
                return Rational(repr(number))
            case ast.BinOp(left, op, right):
                return OPERATORS[type(op)](self.value(left, bound), self.value(right, bound))
            case ast.UnaryOp(ast.USub(), operand):
                return -self.value(operand, bound)
            case ast.Subscript(ast.Name(name), index):
                indices = tuple(self.value(part, bound) for part in _elements(index))
                return self._element(name, indices, bound)
            case ast.Call(function, arguments, []):
                return self._call(function, arguments, bound)
            case ast.List(elements):
                return [self.value(element, bound) for element in elements]
            case ast.GeneratorExp() | ast.ListComp():
                return [self.value(*instance) for instance in self.instances(node, bound)]
            case ast.Compare():
                return self._condition(node, bound)
            case ast.IfExp():
                return self._choice(node, bound)
        raise SyntaxError(f"no meaning for {ast.unparse(node)}")

    def _named(self, name: str) -> Any:
        if name in self.names:
            return self.names[name]
        return {"pi": sympy.pi, "oo": sympy.oo}.get(name) or models.symbol(name)

    def _element(self, name: str, indices: tuple[Expr, ...], bound: Bound) -> Any:
        if name in self._cases:
            return self._defined(name, indices)
        held = bound[name] if name in bound else self.names.get(name)
        if isinstance(held, Sequence):
            return held[position(indices[0], held)]
        if isinstance(held, Mapping):
            return held[indices if len(indices) > 1 else indices[0]]
        self._indices.update(*(index.free_symbols for index in indices))
        return models.symbol(name, *indices)

    def _variable(self, value: Expr) -> Expr:
        """What may be given a value. An index may not: b[k] is one symbol, with no k inside."""
        if not value.is_Symbol or value in self._indices:
            raise UnprovedError(f"{value} is not a variable")
        return value

    def _defined(self, name: str, arguments: tuple[Expr, ...]) -> Any:
        if (name, *arguments) not in self._memo:
            self._memo[name, *arguments] = self.value(*self._case(name, arguments))
        return self._memo[name, *arguments]

    def _case(self, name: str, arguments: tuple[Expr, ...]) -> tuple[ast.expr, Bound]:
        for patterns, right in reversed(self._cases[name]):
            bound = {}
            for pattern, argument in zip(patterns, arguments, strict=True):
                if isinstance(pattern, ast.Name) and pattern.id not in self.names:
                    bound[pattern.id] = argument
                elif (required := self.value(pattern)) != argument:
                    if not (required - argument).is_Rational:
                        raise UnprovedError(f"{name} has a case that {argument} may or may not fit")
                    break
            else:
                return right, bound
        raise UnprovedError(f"{name} is not defined at {arguments}")

    def _call(self, function: ast.expr, arguments: Sequence[ast.expr], bound: Bound) -> Any:
        name = function.id if isinstance(function, ast.Name) else ""
        if name == "at":
            return self._substituted(arguments[0], arguments[1:], bound)
        values = tuple(self.value(argument, bound) for argument in arguments)
        if name == "limit":
            body, variable, point = values
            return limit(body, self._variable(variable), point, self.assumed)
        if name in self._cases:
            return self._defined(name, values)
        if name and name not in self.names:
            return (FUNCTIONS.get(name) or sympy.Function(name))(*values)
        held = self.value(function, bound)
        # P(x), where P is an expression, is P at θ = x.
        return held.xreplace({models.theta: values[0]}) if isinstance(held, Expr) else held(*values)

    def _substituted(self, body: ast.expr, equations: Sequence[ast.expr], bound: Bound) -> Expr:
        replacements = {}
        for equation, inner in (case for e in equations for case in self.instances(e, bound)):
            variable, replacement = self.members(equation, inner)
            replacements[variable] = replacement
        expression = self.value(body, bound)
        if "limit" in names_in(body) and self.assumed:
            raise UnprovedError("a limit may rest on assumptions that the new values break")
        pairs = [(self._variable(variable), value) for variable, value in replacements.items()]
        return expression.subs(pairs, simultaneous=len(pairs) > 1)

    def members(self, chain: ast.expr, bound: Bound) -> list[Any]:
        """The values that a chain such as a = b < c compares."""
        assert isinstance(chain, ast.Compare)
        return [self.value(member, bound) for member in (chain.left, *chain.comparators)]

    def _condition(self, node: ast.Compare, bound: Bound) -> bool | _Open:
        members = self.members(node, bound)
        if all(member.is_Rational for member in members):
            links = zip(node.ops, pairwise(members), strict=True)
            return all(OPERATORS[type(op)](*pair) for op, pair in links)
        fixes_a_variable = isinstance(node.ops[0], ast.Eq) and members[0].is_Symbol
        return _Open({members[0]: members[1]} if fixes_a_variable else {})

    def _choice(self, node: ast.IfExp, bound: Bound) -> Any:
        condition = self.value(node.test, bound)
        if isinstance(condition, bool):
            return self.value(node.body if condition else node.orelse, bound)
        if not isinstance(condition, _Open):
            raise SyntaxError(f"{ast.unparse(node.test)} is not a condition")
        yes, no = self.value(node.body, bound), self.value(node.orelse, bound)
        if not vanishes((yes - no).xreplace(condition.implies)):
            raise UnprovedError(f"the arms of {ast.unparse(node)} may differ")
        return no


def position(index: Expr, array: Sequence[Any]) -> int:
    """Python would count a negative index from the end, and no other language does."""
    ratio = index if isinstance(index, Rational) else Rational(index)
    if ratio.q != 1 or not 0 <= ratio.p < len(array):
        raise UnprovedError(f"the index {index} is out of range")
    return int(ratio.p)


def _elements(index: ast.expr) -> Sequence[ast.expr]:
    return index.elts if isinstance(index, ast.Tuple) else [index]
