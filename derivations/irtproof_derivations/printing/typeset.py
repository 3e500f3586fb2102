"""Formulas as Unicode text and as LaTeX, in the order in which they were written."""

import ast
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from irtproof_derivations.printing.programs import parse

# How tightly a piece binds. An operator such as Σ reaches to the end of a product.
_RELATION, _SUM, _OPERATOR, _QUOTIENT, _PRODUCT, _POWER, _ATOM = range(7)
_GREEK = {unicodedata.name(letter).split()[-1].lower(): letter for letter in "αβγδεηθμξπστ"} | {
    "Phi": "Φ"
}
_SUBSCRIPTS = dict(zip("0123456789+−,jklmnrvxu", "₀₁₂₃₄₅₆₇₈₉₊₋,ⱼₖₗₘₙᵣᵥₓᵤ", strict=True))
_SUPERSCRIPTS = dict(zip("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹", strict=True))
_TALL = re.compile(r"\\(frac|sum|prod|binom|int|lim)")


@dataclass(frozen=True)
class Style:
    """`forms` has a template for each construct."""

    names: Mapping[str, str]
    signs: Mapping[type, str]
    forms: Mapping[str, str]
    is_latex: bool

    def pieces(self, formula: str) -> list[str]:
        """The formula, cut where a line may break: before relations, conditions and many terms."""
        node = parse(formula)
        clauses: list[ast.comprehension] = []
        if isinstance(node, ast.GeneratorExp):
            clauses, node = node.generators, node.elt
        if not isinstance(node, ast.Compare):
            return [self.show(node)]
        links = zip(node.ops, node.comparators, strict=True)
        return [
            self.show(node.left),
            *(piece for op, member in links for piece in self._terms(op, member)),
            *(self._indexed("for", clause) for clause in clauses),
        ]

    def _terms(self, sign: ast.AST, node: ast.expr) -> list[str]:
        """The sign and the member after it; in several pieces if that is a long sum."""
        later: list[str] = []
        first = node
        while isinstance(first, ast.BinOp) and isinstance(first.op, ast.Add | ast.Sub):
            later.insert(0, f"{self.signs[type(first.op)]} {self.show(first.right, _OPERATOR)}")
            first = first.left
        pieces = [f"{self.signs[type(sign)]} {self.show(first)}", *later]
        return pieces if len(pieces) > 3 else [" ".join(pieces)]

    def line(self, formula: str) -> str:
        return " ".join(self.pieces(formula))

    def show(self, node: ast.expr, least: int = _RELATION) -> str:
        text, binding = self._bare(node)
        return text if binding >= least else self._bracketed(text)

    def _bracketed(self, text: str) -> str:
        return rf"\left({text}\right)" if _TALL.search(text) else f"({text})"

    def _form(self, name: str, *parts: str) -> str:
        return self.forms[name].format(*parts)

    def _bare(self, node: ast.expr) -> tuple[str, int]:
        match node:
            case ast.Name(name):
                return self._name(name), _ATOM
            case ast.Constant():
                return ast.unparse(node), _ATOM
            case ast.Tuple(elements):
                return ",".join(map(self.show, elements)), _RELATION
            case ast.Subscript(base, index):
                return self._script(self.show(base), "_", self.show(index)), _ATOM
            case ast.UnaryOp(ast.USub(), operand):
                return self._form("minus", self.show(operand, _OPERATOR)), _SUM
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.Compare() | ast.GeneratorExp():  # a substitution, which needs no range
                return self.line(ast.unparse(getattr(node, "elt", node))), _RELATION
            case ast.IfExp(test, yes, no):
                return self._form("cases", *map(self.show, (yes, test, no))), _ATOM
            case ast.Call(function, arguments):
                return self._call(function, arguments)
        raise SyntaxError(f"cannot show {ast.unparse(node)}")

    def _name(self, name: str) -> str:
        stem, _, suffix = name.partition("_")
        shown = self.names.get(stem) or (self._form("word", stem) if len(stem) > 1 else stem)
        if suffix in ("star", "bar"):
            return self._form(suffix, shown)
        return self._script(shown, "_", self._name(suffix)) if suffix else shown

    def _script(self, base: str, mark: str, script: str) -> str:
        if self.is_latex:
            return f"{base}{mark}{{{script}}}"
        small, tight = _SUBSCRIPTS if mark == "_" else _SUPERSCRIPTS, script.replace(" ", "")
        if set(tight) <= set(small):
            return base + "".join(map(small.__getitem__, tight))
        return f"{base}{mark}{script}" if script.isalnum() else f"{base}{mark}({script})"

    def _arithmetic(self, node: ast.BinOp) -> tuple[str, int]:
        left, right, show = node.left, node.right, self.show
        match node.op:
            case ast.Pow():
                return self._script(show(left, _ATOM), "^", self._exponent(right)), _POWER
            case ast.Div() if self.is_latex:
                return rf"\frac{{{show(left)}}}{{{show(right)}}}", _POWER
            case ast.Div():
                negated = _is_negated(left)
                text = f"{show(left, _SUM if negated else _PRODUCT)}/{show(right, _POWER)}"
                return text, _SUM if negated else _QUOTIENT
            case ast.Mult():
                return self._product(left, right)
        return f"{show(left, _SUM)} {self.signs[type(node.op)]} {show(right, _OPERATOR)}", _SUM

    def _exponent(self, node: ast.expr) -> str:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            return f"{self.show(node.left, _PRODUCT)}/{self.show(node.right, _POWER)}"
        return self.show(node)

    def _product(self, left: ast.expr, right: ast.expr) -> tuple[str, int]:
        negated = _is_negated(left)
        ends_in_operator = self._bare(right)[1] == _OPERATOR
        first = self.show(left, _SUM if negated else _PRODUCT)
        second = self.show(right, _OPERATOR if ends_in_operator else _PRODUCT)
        text = self._form("times" if second[0].isdigit() else "beside", first, second)
        return text, _SUM if negated else _OPERATOR if ends_in_operator else _PRODUCT

    def _indexed(self, form: str, clause: ast.comprehension) -> str:
        index = self.show(clause.target)
        if isinstance(clause.iter, ast.Call):
            return self._form(form, index, *map(self.show, clause.iter.args))
        return self._form(f"{form} in", index, self.show(clause.iter))

    def _call(self, function: ast.expr, arguments: Sequence[ast.expr]) -> tuple[str, int]:
        show = self.show
        match ast.unparse(function), arguments:
            case "sum" | "prod" as name, [ast.GeneratorExp(body, [clause])]:
                return f"{self._indexed(name, clause)} {show(body, _OPERATOR)}", _OPERATOR
            case "limit" | "integral" as name, [body, *rest]:
                return self._form(name, show(body, _OPERATOR), *map(show, rest)), _OPERATOR
            case "coefficient", [body, variable, power]:
                monomial = self._script(show(variable), "^", show(power))
                return self._form("coefficient", monomial, show(body, _POWER)), _OPERATOR
            case "diff", [body, variable, *order]:
                return self._derivative(body, show(variable), "".join(map(show, order)))
            case "at", [body, *equations]:
                listed = self.forms["comma"].join(map(show, equations))
                return self._form("at", show(body, _QUOTIENT), listed), _ATOM
            case "sqrt", [body]:
                return self._form("sqrt", show(body, _RELATION if self.is_latex else _ATOM)), _POWER
            case "binomial" | "roots" as name, _:
                return self._form(name, *map(show, arguments)), _ATOM
        return show(function) + self._bracketed(", ".join(map(show, arguments))), _ATOM

    def _derivative(self, body: ast.expr, variable: str, order: str) -> tuple[str, int]:
        partial = self.names["partial"]
        above, below = partial, f"{partial}{variable}"
        if order:
            above, below = (self._script(part, "^", order) for part in (above, below))
        operand = self.show(body, _ATOM)
        if not self.is_latex:
            return f"{above}{operand}/{below}", _QUOTIENT
        if _TALL.search(operand):
            return rf"\frac{{{above}}}{{{below}}} {operand}", _OPERATOR
        return rf"\frac{{{above} {operand}}}{{{below}}}", _POWER


def _is_negated(node: ast.expr) -> bool:
    """Whether a product or quotient starts with a minus sign, which then needs no brackets."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return _is_negated(node.left)
    return isinstance(node, ast.UnaryOp)


_SIGNS: dict[type, str] = {ast.Add: "+", ast.Eq: "=", ast.Lt: "<", ast.Gt: ">"}

TEXT = Style(
    names={**_GREEK, "oo": "∞", "partial": "∂"},
    signs={**_SIGNS, ast.Sub: "−", ast.LtE: "≤", ast.GtE: "≥"},
    forms={
        "word": "{}",
        "minus": "−{}",
        "star": "{}*",
        "bar": "{}\N{COMBINING MACRON}",
        "beside": "{} {}",
        "times": "{} × {}",
        "comma": ", ",
        "for": "  for {} = {}, …, {}",
        "for in": "  for {} in {}",
        "sum": "Σ[{} = {}…{}]",
        "sum in": "Σ[{} in {}]",
        "prod": "Π[{} = {}…{}]",
        "limit": "lim[{1} → {2}] {0}",
        "integral": "∫[{2}…{3}] {0} d{1}",
        "coefficient": "[{}] {}",
        "at": "[{} at {}]",
        "sqrt": "√{}",
        "binomial": "C({}, {})",
        "roots": "#{{{1} in ({2}, {3}): {0} = 0}}",
        "cases": "({} if {}, else {})",
    },
    is_latex=False,
)

LATEX = Style(
    names={
        **{name: f"\\{name}" for name in (*_GREEK, "exp", "log", "max")},
        "epsilon": r"\varepsilon",
        "oo": r"{\infty}",
        "partial": r"\partial ",
    },
    signs={**_SIGNS, ast.Sub: "-", ast.LtE: r"\le", ast.GtE: r"\ge"},
    forms={
        "word": r"\mathrm{{{}}}",
        "minus": "{{-{}}}",
        "star": "{}^{{*}}",
        "bar": r"\bar{{{}}}",
        "beside": r"{}\,{}",
        "times": r"{} \times {}",
        "comma": r",\;",
        "for": r"\quad ({} = {}, \ldots, {})",
        "for in": r"\quad ({} \in {})",
        "sum": r"\sum\limits_{{{}={}}}^{{{}}}",
        "sum in": r"\sum_{{{} \in {}}}",
        "prod": r"\prod_{{{}={}}}^{{{}}}",
        "limit": r"\lim\limits_{{{1} \to {2}}} {0}",
        "integral": r"\int_{{{2}}}^{{{3}}} {0}\,\mathrm{{d}}{1}",
        "coefficient": r"[{}]\,{}",
        "at": r"\left. {} \right|_{{{}}}",
        "sqrt": r"\sqrt{{{}}}",
        "binomial": r"\binom{{{}}}{{{}}}",
        "roots": r"\#\{{{1} \in ({2}, {3}) : {0} = 0\}}",
        "cases": r"\begin{{cases}} {} & \text{{if }} {} \\ {} & \text{{otherwise}} \end{{cases}}",
    },
    is_latex=True,
)
