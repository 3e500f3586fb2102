"""Information and code for a user's own model. SymPy prints its expressions."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import sympy
from sympy import Add, Dummy, Expr, Symbol
from sympy.codegen.cfunctions import expm1, log1p
from sympy.printing.c import C99CodePrinter
from sympy.printing.jscode import JavascriptCodePrinter
from sympy.printing.pycode import PythonCodePrinter
from sympy.printing.rcode import RCodePrinter
from sympy.printing.str import StrPrinter

from irtproof_derivations.printing.languages import LANGUAGES, R_UPTO
from irtproof_derivations.printing.printer import printed
from irtproof_derivations.printing.programs import Kind, Line, Routine
from irtproof_derivations.proof.algebra import vanishes
from irtproof_derivations.proof.identity import sample_points
from irtproof_numeric.data.errors import InputError

# SymPy turns erfc(−x) into 2 − erfc(x), which cancels, so the code calls a function it leaves be.
_erfc = sympy.Function("ERFC")
_PRINTERS = {
    "python": (PythonCodePrinter, {"user_functions": {"ERFC": "math.erfc"}}),
    "c": (C99CodePrinter, {"user_functions": {"ERFC": "erfc"}, "math_macros": {}}),
    "r": (RCodePrinter, {"user_functions": {"ERFC": "erfc", "expm1": "expm1", "log1p": "log1p"}}),
    "javascript": (
        JavascriptCodePrinter,
        {"user_functions": {"expm1": "Math.expm1", "log1p": "Math.log1p"}},
    ),
}
_PREAMBLES = {
    "python": "import math",
    "c": "#include <math.h>",
    "r": R_UPTO,
}
_R_ERFC = "erfc <- function(x) 2 * pnorm(-sqrt(2) * x)"


def information(P: Sequence[Expr], theta: Symbol) -> Expr:
    """Fisher information; for two categories in its usual form, P'² / (P Q)."""
    if len(P) == 2:
        return _slope(P[1], theta) ** 2 / (P[0] * P[1])
    return Add(*(_slope(P_k, theta) ** 2 / P_k for P_k in P))


def _slope(probability: Expr, theta: Symbol) -> Expr:
    """The derivative along the real line, whatever the user has declared about the symbols."""
    real = {x: Dummy(real=True) for x in probability.free_symbols if not x.is_real}
    slope = probability.xreplace(real).diff(real.get(theta, theta))
    return slope.xreplace({dummy: x for x, dummy in real.items()})


def readable(value: Expr, printer: Any = StrPrinter, **settings: Any) -> str:
    """What a SymPy printer gives, with the positive terms first: theta - b, not -b + theta."""

    def terms(_: object, total: Expr, order: object = None) -> list[Expr]:
        return sorted(total.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())

    ordered = type(printer.__name__, (printer,), {"_as_ordered_terms": terms})
    return str(ordered(settings).doprint(value))


def identifier(name: str) -> str:
    """A model's name as the start of a function's, in every language."""
    word = re.sub(r"[^A-Za-z0-9_]+", "_", name)[:40]
    return word if word[0].isalpha() else f"model_{word.lstrip('_')}"


def identifiers(parameters: Sequence[Symbol]) -> list[str]:
    """Names that are harmless in every language: a, b1 and c_2 stay, and the rest are rebuilt."""
    names: list[str] = []
    for parameter in parameters:
        name = parameter.name
        if not re.fullmatch(r"[A-Za-jl-z](_?[0-9]+)?", name):  # k is taken by the loop index
            name = "par_" + re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:30]
        while name in names:
            name += "_"
        names.append(name)
    return names


def program(
    name: str, P: Sequence[Expr], theta: Symbol, parameters: Sequence[Symbol], language: str
) -> str:
    """`NAME_probabilities` and `NAME_information`, which take θ and then the parameters."""
    names = ["theta", *identifiers(parameters)]
    renamed = dict(zip([theta, *parameters], map(Symbol, names), strict=True))
    P = list(map(_with_one_exponential, P))
    values = [
        _stabilised(value, theta).xreplace(renamed)
        for value in (*P, *(_slope(P_k, theta) for P_k in P))
    ]
    inputs: dict[str, Kind] = dict.fromkeys(names, "real")
    # A category whose probability has underflowed adds nothing, in place of 0 / 0.
    terms = f"slope[k] * (slope[k] / prob[k]) if prob[k] > 0 else 0.0 for k in range({len(P)})"
    total = Line(ast.parse(f"information = sum({terms})").body[0])
    first = _arrays(language, values[: len(P)], ["prob"])
    second = (*_arrays(language, values, ["prob", "slope"]), total)
    routines = [
        Routine(f"{name}_probabilities", "Probability of each category.", inputs, first, "prob"),
        Routine(f"{name}_information", "Fisher information.", inputs, second, "information"),
    ]
    dialect = LANGUAGES[language]
    erfc = _R_ERFC if language == "r" and any(value.has(_erfc) for value in values) else ""
    parts = [_PREAMBLES.get(language), erfc, *(printed(routine, dialect) for routine in routines)]
    return dialect.spacing.join(filter(None, parts)) + "\n"


def _arrays(language: str, values: Sequence[Expr], arrays: Sequence[str]) -> tuple[Line, ...]:
    """Assignments that share the values' common parts, and then split them among the arrays."""
    offsets: dict[Expr, Symbol] = {}

    def with_offset(total: Expr) -> Expr:
        """(1 − d) + tail, as the tail would be lost in (tail − d) + 1."""
        offset, rest = total.as_independent(Symbol("theta"), as_Add=True)
        if not (offset.is_Add and rest.has(sympy.Function)):
            return total
        return offsets.setdefault(offset, Symbol(f"offset{len(offsets)}")) + rest

    values = [value.replace(lambda x: x.is_Add, with_offset) for value in values]
    shared, reduced = sympy.cse(values, sympy.numbered_symbols("part"))
    shared = [*((name, offset) for offset, name in offsets.items()), *shared]
    count = len(values) // len(arrays)
    assignments = [(part.name, _verbatim(value, language)) for part, value in shared]
    for n, array in enumerate(arrays):
        elements = [_verbatim(value, language) for value in reduced[n * count : (n + 1) * count]]
        assignments.append((array, ast.List(elements)))
    return tuple(Line(ast.Assign([ast.Name(name)], value)) for name, value in assignments)


def _verbatim(value: Expr, language: str) -> ast.expr:
    """The value in that language, as a node that is printed as it stands."""
    constants = {constant: constant.evalf(17) for constant in value.atoms(sympy.NumberSymbol)}
    printer, settings = _PRINTERS[language]
    try:
        return ast.Name(readable(value.xreplace(constants), printer, strict=True, **settings))
    except (NotImplementedError, ValueError):
        used = ", ".join(sorted({type(f).__name__.lower() for f in value.atoms(sympy.Function)}))
        raise InputError(f"{language} lacks a function that this model needs: {used}") from None


def _with_one_exponential(value: Expr) -> Expr:
    """exp(z) / (1 + exp(z)) as 1 / (1 + exp(−z)), the form in which a logistic curve is known."""

    def divided(term: Expr) -> Expr:
        for power in term.args:
            if isinstance(power, sympy.exp) and 1 / (1 + power) in term.args:
                others = (x for x in term.args if x not in (power, 1 / (1 + power)))
                return sympy.Mul(*others) / (1 + 1 / power)
        return term

    return value.replace(lambda term: term.is_Mul, divided)


def _stabilised(value: Expr, theta: Symbol) -> Expr:
    """Of a few equal forms, the one with the fewest differences that could cancel."""
    value = value.rewrite(sympy.erfc, sympy.erf)
    point = next(sample_points(sorted(value.free_symbols, key=str)), {})

    def in_erf(form: Expr) -> Expr:
        return form.replace(_erfc, lambda x: 1 - sympy.erf(x))

    def differences(form: Expr) -> int:
        if isinstance(form, sympy.Function) or not form.has(theta):
            return 0
        signs = {in_erf(term).xreplace(point).evalf(5).is_negative for term in Add.make_args(form)}
        return (len(signs) > 1) + sum(map(differences, form.args))

    forms = sorted(_tail_forms(value), key=lambda form: (differences(form), sympy.count_ops(form)))
    best = next((form for form in forms if vanishes(in_erf(form) - value)), value)
    for power in best.atoms(sympy.exp):
        best = best.xreplace({1 - power: -expm1(power.exp), power - 1: expm1(power.exp)})
    for power in best.atoms(sympy.Pow):
        base, p = power.args
        if base.is_Pow and base.exp == -1:
            base, p = base.base, -p
        if isinstance(base - 1, sympy.exp) and not p.is_Integer:
            less_one = expm1(p * log1p(base - 1))
            best = best.xreplace({1 - power: -less_one, power - 1: less_one})
    return best


def _tail_forms(value: Expr) -> Iterator[Expr]:
    """The value with each normal or logistic curve in it written from its upper or lower tail."""
    choices = {}
    for f in sorted(value.atoms(sympy.erf, sympy.Pow), key=str):
        if isinstance(f, sympy.erf):
            choices[f] = [(1, -1, _erfc(f.args[0])), (-1, 1, _erfc(-f.args[0]))]
        elif f.exp == -1 and isinstance(f.base - 1, sympy.exp):
            choices[f] = [(0, 1, f), (1, -1, 1 / (1 + 1 / (f.base - 1)))]
    # n curves give 2^n choices of tails. Past 3, try only all lower tails and all upper tails.
    every = product if len(choices) <= 3 else zip
    for chosen in every(*choices.values()):
        tails = {Dummy(): tail for *_, tail in chosen}
        lines = (start + sign * x for (start, sign, _), x in zip(chosen, tails, strict=True))
        form = value.xreplace(dict(zip(choices, lines, strict=True)))
        yield form.xreplace(tails)
        if tails and form.is_polynomial(*tails):
            yield sympy.collect(sympy.expand_mul(form), [*tails], sympy.factor_terms).xreplace(
                tails
            )
