"""Printing a routine in a programming language. Every operation keeps its place."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from textwrap import indent

from irtproof_derivations.printing.programs import Kind, Routine

WIDTH = 100
_CHOICE, _COMPARISON, _SUM, _PRODUCT, _NEGATION, _ATOM = range(6)
_OPERATORS = {
    ast.Eq: ("==", _COMPARISON),
    ast.Lt: ("<", _COMPARISON),
    ast.Gt: (">", _COMPARISON),
    ast.Add: ("+", _SUM),
    ast.Sub: ("-", _SUM),
    ast.Mult: ("*", _PRODUCT),
    ast.Div: ("/", _PRODUCT),
}


@dataclass(frozen=True, kw_only=True)
class Language:
    """A template for each kind of expression and statement."""

    comment: str
    preamble: str
    indent: str = "    "
    spacing: str = "\n\n"
    first_index: int = 0
    names: Mapping[str, str] = field(default_factory=dict)
    """Other names for functions whose own would hide one of the language's."""
    calls: Mapping[str, str]
    choice: str = "{condition} ? {yes} : {no}"
    inputs: Mapping[Kind, str]
    signature: str
    array_signature: str = ""
    function: str
    array_function: str = ""
    guard: str = ""
    """The first line of a function of θ."""
    define: str
    define_count: str = ""
    assign: str
    update: str
    declare: str = ""
    """Where arrays must be declared. The caller then owns the one that is returned."""
    listed: str = ""
    fill: str
    total: str
    loop: str
    loop_down: str


def printed(routine: Routine, language: Language) -> str:
    printer = _Printer(routine, language)
    lines = [language.guard] if language.guard and "theta" in routine.inputs else []
    for line in routine.lines:
        if line.comment:
            lines.append(f"{language.comment} {line.comment}")
        lines.append(printer.statement(line.statement))
    function = (routine.returns_array and language.array_function) or language.function
    return function.format(
        signature=printer.signature(),
        summary=routine.summary,
        body=indent("\n".join(lines), language.indent),
        result=routine.result,
    )


@dataclass
class _Printer:
    routine: Routine
    language: Language

    def signature(self) -> str:
        routine, language = self.routine, self.language
        template = (routine.returns_array and language.array_signature) or language.signature
        kinds = dict(routine.inputs)
        if routine.returns_array and language.declare:
            kinds[routine.result] = "output"
        inputs = ", ".join(language.inputs.get(kinds[x], "{0}").format(x) for x in kinds)
        name = language.names.get(routine.name, routine.name)
        if len(template.format(name=name, inputs=inputs)) > WIDTH:
            inputs = f"\n{language.indent}{inputs}\n"
        return template.format(name=name, inputs=inputs)

    def statement(self, node: ast.stmt) -> str:
        language, text = self.language, self.expression
        match node:
            case ast.Assign([ast.Name(name)], value):
                return self._definition(name, value)
            case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                template = language.define_count or language.define
                return template.format(name=name, value=text(value))
            case ast.Assign([target], value):
                return language.assign.format(target=text(target), value=text(value))
            case ast.AugAssign(target, operator, value):
                return language.update.format(
                    target=text(target),
                    operator=_OPERATORS[type(operator)][0],
                    value=text(value),
                    whole=text(ast.BinOp(target, operator, value)),
                )
            case ast.For(index, ast.Call(ast.Name("reversed"), [indices]), body):
                return self._loop(language.loop_down, index, indices, body)
            case ast.For(index, indices, body):
                return self._loop(language.loop, index, indices, body)
        raise SyntaxError(f"cannot print {ast.unparse(node)}")

    def _definition(self, name: str, value: ast.expr) -> str:
        language = self.language
        match value:
            case ast.List(elements) if language.declare:
                lines = [f"{name}[{k}] = {self.expression(e)};" for k, e in enumerate(elements)]
                return self._declaration(name, str(len(elements))) + "\n".join(lines)
            case ast.List(elements):
                listed = language.listed.format(", ".join(map(self.expression, elements)))
                return language.define.format(name=name, value=listed)
            case ast.ListComp(element, [over]):
                parts = self._range(over.target, over.iter)
                filled = language.fill.format(name=name, value=self.expression(element), **parts)
                return self._declaration(name, parts["stop"]) + filled
            case ast.Call(ast.Name("sum"), [ast.GeneratorExp(element, [over])]):
                parts = self._range(over.target, over.iter)
                return language.total.format(name=name, value=self.expression(element), **parts)
        return language.define.format(name=name, value=self.expression(value))

    def _declaration(self, name: str, size: str) -> str:
        is_local = name != self.routine.result
        return self.language.declare.format(name=name, size=size) if is_local else ""

    def _loop(self, template: str, index: ast.expr, indices: ast.expr, body: list[ast.stmt]) -> str:
        inner = indent("\n".join(map(self.statement, body)), self.language.indent)
        return template.format(body=inner, **self._range(index, indices))

    def _range(self, index: ast.expr, indices: ast.expr) -> dict[str, str]:
        assert isinstance(indices, ast.Call)
        ends = [self.expression(end) for end in indices.args]
        return {
            "k": self.expression(index),
            "range": ", ".join(ends),
            "start": ends[0] if len(ends) == 2 else "0",
            "stop": ends[-1],
            "last": self.expression(shifted(indices.args[-1], -1)),
        }

    def expression(self, node: ast.expr, least: int = _CHOICE) -> str:
        text, binding = self._bare(node)
        return text if binding >= least else f"({text})"

    def _bare(self, node: ast.expr) -> tuple[str, int]:
        language, text = self.language, self.expression
        match node:
            case ast.Name() | ast.Constant():
                return ast.unparse(node), _ATOM
            case ast.Subscript(array, index):
                return f"{text(array)}[{text(shifted(index, language.first_index))}]", _ATOM
            case ast.UnaryOp(ast.USub(), operand):
                return f"-{text(operand, _ATOM)}", _NEGATION
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                sign, binding = _OPERATORS[type(operator)]
                return f"{text(left, binding)} {sign} {text(right, binding + 1)}", binding
            case ast.IfExp(condition, yes, no):
                arms = {"yes": text(yes, _COMPARISON), "no": text(no)}
                return language.choice.format(condition=text(condition), **arms), _CHOICE
            case ast.Call(ast.Name(name), arguments):
                template = language.calls.get(name, language.names.get(name, name) + "({0})")
                return template.format(", ".join(map(text, arguments))), _ATOM
        raise SyntaxError(f"cannot print {ast.unparse(node)}")


def shifted(index: ast.expr, by: int) -> ast.expr:
    """index + by, with the constants gathered: k - 1 shifted by 1 is k."""
    match index:
        case ast.Constant(int(value)):
            return ast.Constant(value + by)
        case ast.BinOp(left, ast.Add(), ast.Constant(int(value))):
            return shifted(left, by + value)
        case ast.BinOp(left, ast.Sub(), ast.Constant(int(value))):
            return shifted(left, by - value)
    if by == 0:
        return index
    return ast.BinOp(index, ast.Add() if by > 0 else ast.Sub(), ast.Constant(abs(by)))
