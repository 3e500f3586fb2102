"""Following a routine with symbols in place of numbers."""

import ast
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import sympy
from sympy import Expr, Integer, exp, log

from irtproof_derivations import models
from irtproof_derivations.printing.programs import Routine
from irtproof_derivations.proof.notation import OPERATORS, Scope, UnprovedError, position

HELPER_DEFINITIONS: dict[str, Callable[[Expr], Expr]] = {
    "sigma": models.sigma,
    "log_sigma": lambda z: log(models.sigma(z)),
    "exp_remainder": lambda z: exp(z) - 1 - z,
}


def _defined(family: str, quantity: str, theta: Expr, *parameters: Any) -> list[Expr]:
    P = [P_k.xreplace({models.theta: theta}) for P_k in models.FAMILIES[family](*parameters)]
    return list(getattr(models, quantity)(P))


# A routine that another calls has its own proof, so the call stands for its definition.
_CALLABLE: dict[str, Callable[..., Any]] = {
    **HELPER_DEFINITIONS,
    **{
        f"{family}_{quantity}": partial(_defined, family, quantity)
        for family in models.FAMILIES
        for quantity in ("probabilities", "log_probabilities")
    },
    "expm1": lambda x: exp(x) - 1,
    "log1p": lambda x: log(1 + x, evaluate=False),  # SymPy would take long to seek its sign
    "tanh": lambda x: sympy.tanh(x).rewrite(exp),
    "abs": partial(sympy.Abs, evaluate=False),
    "len": lambda array: Integer(len(array)),
    "min": min,
    "range": lambda *ends: [Integer(k) for k in range(*ends)],
    "reversed": reversed,
}


def results(routine: Routine, arguments: Mapping[str, Any], categories: int) -> Iterator[Any]:
    """What the routine returns: once for each category that `argmax`, if it is used, may pick."""
    for mode in range(categories if "argmax" in routine.names else 1):
        scope = Scope({**_CALLABLE, "argmax": lambda _, k=mode: Integer(k), **arguments})
        for line in routine.lines:
            _execute(line.statement, scope)
        yield scope.names[routine.result]


def _execute(statement: ast.stmt, scope: Scope) -> None:
    match statement:
        case ast.For(index, indices, body, []):
            for k in scope.value(indices):
                _store(index, k, scope)
                for inner in body:
                    _execute(inner, scope)
        case ast.AugAssign(target, op, value):
            _store(target, OPERATORS[type(op)](scope.value(target), scope.value(value)), scope)
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            _store(target, scope.value(value), scope)
        case _:
            raise UnprovedError(f"cannot follow {ast.unparse(statement)}")


def _store(target: ast.expr, value: Any, scope: Scope) -> None:
    if isinstance(target, ast.Subscript):
        array = scope.value(target.value)
        array[position(scope.value(target.slice), array)] = value
    else:
        scope.names[ast.unparse(target)] = value
