"""Ordered assignments: the one form of a function that is both proved and printed.

A sheet is a list of statements in a small part of Python's syntax. It is never run by Python:
`execution` follows it with SymPy symbols, and `emit` prints it in each language. SymPy's own
expressions cannot serve, as they reorder sums and merge quotients, which undoes a stable form.
"""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal, TypeAlias

Kind: TypeAlias = Literal["real", "reals", "alongside", "counts", "output"]
"""A number; an array; one as long as the array before; one of whole numbers; one to be filled."""


@dataclass(frozen=True)
class Line:
    statement: ast.stmt
    comment: str = ""


@dataclass(frozen=True)
class Routine:
    """A function that returns the variable named `result`."""

    name: str
    summary: str
    inputs: Mapping[str, Kind]
    lines: tuple[Line, ...]
    result: str

    @property
    def names(self) -> set[str]:
        """Every variable and function that the body mentions."""
        return set().union(*(names_in(line.statement) for line in self.lines))

    @property
    def returns_array(self) -> bool:
        first = next(line for line in self.lines if self.result in _written(line.statement))
        return isinstance(getattr(first.statement, "value", None), ast.List | ast.ListComp)


@cache
def parse(formula: str) -> ast.expr:
    return ast.parse(f"({formula})", mode="eval").body


def names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def routine(
    name: str, summary: str, inputs: Mapping[str, Kind], sheet: str, *, result: str
) -> Routine:
    """The statements of the sheet that `result` depends on, in order."""
    source = ["", *sheet.splitlines()]
    needed = {result}
    lines: list[Line] = []
    for statement in reversed(ast.parse(sheet).body):
        if _written(statement) & needed:
            needed |= names_in(statement)
            above = source[statement.lineno - 1]
            lines.insert(0, Line(statement, above[2:] if above.startswith("# ") else ""))
    used = {variable: kind for variable, kind in inputs.items() if variable in needed}
    return Routine(name, summary, used, tuple(lines), result)


def _written(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.For(body=body):
            return set().union(*map(_written, body))
        case ast.Assign([target]) | ast.AugAssign(target) | ast.AnnAssign(target):
            return names_in(target.value if isinstance(target, ast.Subscript) else target)
    raise SyntaxError(f"not an assignment or a loop: {ast.unparse(statement)}")
