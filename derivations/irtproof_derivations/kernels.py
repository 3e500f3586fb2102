"""The source that the fast route compiles for a user's model, in the arithmetic of its jets.

The definition is rewritten in terms of curves whose complements are known, so that no probability
is a difference. What has no such form is computed as written. The source holds only numbers, our
own names and the functions listed here: none of the user's text.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import product
from typing import Any

import sympy
from sympy import Add, Dummy, Expr, Function, Mul, Symbol, exp
from sympy.printing.pycode import PythonCodePrinter

from irtproof_numeric.data.errors import InputError

THETA = Symbol("theta", real=True)
# Curves that run between 0 and 1: σ(z), Φ(z), exp(−u), and another curve to a power.
LOGISTIC, NORMAL, DECAY, RAISED = CURVES = tuple(
    Function(name, positive=True) for name in ("logistic", "normal", "decay", "raised")
)
_MOST_CURVES = 6  # in one sum, which is split on each of them in turn
_FUNCTIONS = (
    "exp log sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc gamma loggamma"
    " Abs sign Min Max Heaviside Piecewise"
)
_KNOWN = {getattr(sympy, name) for name in _FUNCTIONS.split()}
_IN_CURVES: dict[Any, Callable[[Expr], Expr]] = {
    sympy.erf: lambda x: 2 * _rising(NORMAL, sympy.sqrt(2) * x) - 1,
    sympy.erfc: lambda x: 2 - 2 * _rising(NORMAL, sympy.sqrt(2) * x),
    sympy.tanh: lambda x: 2 * _rising(LOGISTIC, 2 * x) - 1,
    sympy.cosh: lambda x: (exp(x) + exp(-x)) / 2,
    sympy.sinh: lambda x: (exp(x) - exp(-x)) / 2,
}


def kernels(P: Sequence[Expr], theta: Symbol, parameters: Sequence[Symbol]) -> str:
    """`categories` gives each category's jet. Parameter i is values[at + i step]."""
    names = [Symbol(f"x{i}", real=True) for i in range(len(parameters))]
    renamed = dict(zip([theta, *parameters], [THETA, *names], strict=True))
    writer, results = _Writer(), []
    for P_k in P:
        if unknown := {type(f) for f in P_k.atoms(Function)} - _KNOWN:
            raise InputError(
                f"an item's model cannot use the function {min(f.__name__ for f in unknown)};"
                f" it can use powers and {', '.join(_FUNCTIONS.split())}"
            )
        exact = {x: sympy.Rational(x) for x in P_k.atoms(sympy.Float)}
        results.append(writer.positive(_in_curves(P_k.xreplace(renamed | exact))))
    lines = [
        "def categories(theta, values, at, step):",
        *(f"{name} = values[at + {i} * step]" for i, name in enumerate(names)),
        *(f"{name} = {code}" for code, name in writer.names.items()),
        f"return {', '.join(results)}",
    ]
    return "\n    ".join(lines) + "\n"


def _in_curves(value: Expr) -> Expr:
    if not (value.args and value.has(THETA)):
        return value
    if isinstance(value, sympy.Min | sympy.Max | sympy.Heaviside):
        return _in_curves(value.rewrite(sympy.Piecewise))
    if isinstance(value, sympy.Piecewise):
        return sympy.Piecewise(*((_in_curves(x), where) for x, where in value.args))
    if value.is_Mul or value.is_Pow:
        return _product_in_curves(Mul.make_args(value))
    parts = list(map(_in_curves, value.args))
    if isinstance(value, exp) and parts[0].is_negative and parts[0].has(exp):
        return DECAY(-parts[0])
    return _IN_CURVES.get(value.func, value.func)(*parts)


def _product_in_curves(factors: Sequence[Expr]) -> Expr:
    """(eˣ + eʸ)⁻ᵖ is σ(x − y)ᵖ e⁻ᵖˣ, which is used where the other factors cancel that e⁻ᵖˣ."""
    growth = [f for f in factors if isinstance(f, exp) and f.has(THETA)]
    for factor in factors:
        base, p = factor.as_base_exp()
        logs = [_log(term) for term in Add.make_args(base)]
        if len(logs) == 2 and None not in logs and base.has(THETA) and not p.has(THETA):
            for used, (x, y) in product((growth, *([f] for f in growth), []), (logs, logs[::-1])):
                left = sympy.expand(p * x + sum(f.exp for f in used))
                if not (left.has(THETA) or p.is_positive):
                    others = [f for f in factors if f != factor and f not in used]
                    curve = _power(_rising(LOGISTIC, _in_curves(x - y)), -p)
                    return exp(left) * curve * _product_in_curves(others)
    return Mul(*(_power(*map(_in_curves, f.args)) if f.is_Pow else _in_curves(f) for f in factors))


def _log(term: Expr) -> Expr | None:
    """The log of a product of exponentials and positive constants."""
    scale, rest = term.as_independent(THETA, as_Add=False)
    powers = [f.as_base_exp() for f in Mul.make_args(rest) if f != 1]
    if not (scale.is_positive and all(x.is_positive and not x.has(THETA) for x, _ in powers)):
        return None
    return sympy.expand_log(sympy.log(scale)) + sum(p * sympy.log(x) for x, p in powers)


def _rising(curve: Any, z: Expr) -> Expr:
    """A symmetric curve, always written the same way round."""
    return 1 - curve(-z) if z.diff(THETA).could_extract_minus_sign() else curve(z)


def _power(base: Expr, p: Expr) -> Expr:
    if p.has(THETA):
        return exp(p * sympy.log(base))
    is_curve = isinstance(base, CURVES) or isinstance(1 - base, CURVES)
    return RAISED(base, p) if is_curve and p != 1 and not p.is_negative else base**p


class _Printer(PythonCodePrinter):  # type: ignore[misc]
    def _print_Rational(self, value: Expr) -> str:
        return repr(float(value))

    _print_Half = _print_NumberSymbol = _print_Rational

    def _print_Integer(self, value: Expr) -> str:
        return str(value) if abs(value) < 100 else repr(float(value))


def _code(value: Expr) -> str:
    smooth = value.replace(sympy.DiracDelta, lambda *_: sympy.S.Zero)
    return str(_Printer({"strict": True}).doprint(smooth))


def _number(value: Expr) -> str:
    return f"float({_code(value)})"


def _slopes(value: Expr, x: Symbol) -> str:
    first = value.diff(x)
    return f"({_number(value)}, {_number(first)}, {_number(first.diff(x))})"


def _is_elementary(value: Expr) -> bool:
    """Whether SymPy's own derivatives will do, as nothing in them overflows or has a tail."""
    return not any(f.has(THETA) for f in value.atoms(exp, *CURVES))


class _Writer:
    """Each method gives a variable that holds the value, in the form that it is named for."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self._jets: dict[Expr, str | None] = {}

    def call(self, function: str, *arguments: str) -> str:
        return self.names.setdefault(f"{function}({', '.join(arguments)})", f"t{len(self.names)}")

    def fold(self, function: str, parts: Iterable[Any]) -> str:
        return str(reduce(lambda x, y: self.call(function, x, y), parts))

    def positive(self, value: Expr) -> str:
        return self.jet(value) or self.call("positive", self.signed(value))

    def slopes(self, value: Expr) -> str:
        if _is_elementary(value):
            return _slopes(value, THETA)
        if isinstance(value, sympy.log):
            return self.call("logarithm", self.positive(value.args[0]))
        return self.call("unscaled", self.signed(value))

    def curve(self, value: Expr) -> str:
        if value.is_Add:
            return self.call("", *(f"{self.curve(1 - value)}[{side}]" for side in (1, 0)))
        if isinstance(value, RAISED):
            return self.call("raised", self.curve(value.args[0]), _number(value.args[1]))
        argument = self.positive if isinstance(value, DECAY) else self.slopes
        return self.call(value.name, argument(value.args[0]))

    def jet(self, value: Expr) -> str | None:
        """None for a value that may cross zero."""
        if value not in self._jets:
            self._jets[value] = self._jet(value)
        return self._jets[value]

    def _jet(self, value: Expr) -> str | None:
        if not value.has(THETA):
            return self.call("constant", _number(value))
        if isinstance(value, CURVES):
            return f"{self.curve(value)}[0]"
        if isinstance(value, exp):
            return self.call("exponential", self.slopes(value.exp))
        if value.is_Add:
            return self._in_tails(value) or self._sum(value) or self._quotient(value)
        if value.is_Mul and all(factors := list(map(self.jet, value.args))):
            bounded = not any(f.has(THETA) for f in value.atoms(exp, sympy.Pow))
            whole = self.fold("times", factors)
            return whole if bounded else self.call("rescaled", whole)
        if value.is_Pow and (self.jet(value.base) or not value.exp.is_integer):
            if value.exp == -1:
                return self.call("reciprocal", self.positive(value.base))
            return self.call("power", self.positive(value.base), _number(value.exp))
        return self.call("positive", self.signed(value, whole=False)) if value.is_positive else None

    def _sum(self, value: Expr) -> str | None:
        if any(term.could_extract_minus_sign() and term.has(THETA) for term in value.args):
            return None
        start, rest = value.as_independent(THETA, as_Add=True)
        terms = [self.jet(term) for term in (start, *Add.make_args(rest)) if term != 0]
        return self.fold("plus", terms) if all(terms) and not start.is_negative else None

    def _quotient(self, value: Expr) -> str | None:
        """Over one denominator, the terms that are subtracted may drop out."""
        above, below = value.as_numer_denom()
        if not below.has(THETA):
            return None
        held = {f: Dummy(positive=True) for f in above.atoms(exp, *CURVES)}
        above = above.xreplace(held).expand().xreplace({x: f for f, x in held.items()})
        return self.jet(above / below) if self.jet(above) else None

    def _in_tails(self, value: Expr) -> str | None:
        """A sum that is linear in each of its curves, from its values where they are 0 and 1."""
        held = {f: Dummy() for f in sorted(value.atoms(*CURVES), key=sympy.default_sort_key)}
        form = value.xreplace(held)
        curves = {x: f for f, x in held.items() if form.has(x)}
        if form.has(THETA) or any(form.diff(x, 2) != 0 for x in curves):
            return None
        if len(curves) > _MOST_CURVES:
            return None
        (x, F), *others = curves.items()
        start, end, rise = form.subs(x, 0), form.subs(x, 1), form.diff(x)
        ones = dict.fromkeys(curves, 1)
        if not start.has(*curves) and not (form - start - rise.subs(ones) * Mul(*curves)).expand():
            start, end, rise = (sympy.factor(part.subs(ones)) for part in (start, end, rise))
            curve = self.fold("both", map(self.curve, curves.values()))
            if start.is_negative or end.is_negative:
                return None
            if 0 in (start, end):
                side = f"{curve}[{int(end == 0)}]"
                return self.call("times", self.positive(start + end), side)
            return self.call("between", *map(_number, (start, end, rise)), curve)
        (y, G), *_ = others
        if len(others) == 1 and not rise.has(y) and sympy.expand(rise + form.diff(y)) == 0:
            scaled = self.call("times", self.positive(rise), self._difference(F, G))
            floor = sympy.expand(start.subs(y, 0))
            return self.call("plus", self.positive(floor), scaled) if floor != 0 else scaled
        sides = [
            (self.jet(part.xreplace(curves)), n) for n, part in enumerate((end, start)) if part
        ]
        if not all(part for part, _ in sides) or any(
            part.subs(dict.fromkeys(curves, corner)).is_negative
            for part in (start, end)
            for corner in (0, 1)
        ):
            return None
        parts = (self.call("times", str(part), f"{self.curve(F)}[{n}]") for part, n in sides)
        return self.fold("plus", parts)

    def _difference(self, F: Expr, G: Expr) -> str:
        curves = self.curve(F), self.curve(G)
        if isinstance(F, LOGISTIC) and isinstance(G, LOGISTIC):
            gap = self.slopes(sympy.factor(F.args[0] - G.args[0]))
        else:
            gap = self.call("log_odds_ratio", *curves)
        return self.call("difference", *curves, gap)

    def signed(self, value: Expr, *, whole: bool = True) -> str:
        """With `whole`, as a jet if it is one."""
        if whole and not _is_elementary(value) and (jet := self.jet(value)):
            return self.call("signed_jet", jet)
        if value.has(THETA) and (value.is_Add or (value.is_Mul and not _is_elementary(value))):
            function = "signed_plus" if value.is_Add else "signed_times"
            return self.fold(function, map(self.signed, value.args))
        if _is_elementary(value):
            return self.call("signed", _slopes(value, THETA))
        if isinstance(value, sympy.Piecewise):
            pieces = (f"{self.signed(x)} if {_code(where)} else " for x, where in value.args)
            return self.call("", "".join(pieces) + self.signed(sympy.S.Zero))
        if value.is_Pow:
            factor = self.signed(value.base)
            factor = factor if value.exp > 0 else self.call("signed_reciprocal", factor)
            return self.fold("signed_times", [factor] * abs(int(value.exp)))
        if isinstance(value, sympy.log):
            return self.call("signed", self.slopes(value))
        inner = self.call("", self.slopes(value.args[0]))
        z = Symbol(f"{inner}[0]", real=True)
        return self.call("signed", self.call("chain", _slopes(value.func(z), z), inner))
