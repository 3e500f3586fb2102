"""Whether a user's formula equals another, or one that irtproof derives."""

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import sympy
from sympy import Expr
from sympy.core.function import AppliedUndef

from irtproof.report.blocks import Block, Facts, Verdict
from irtproof.report.digits import significant
from irtproof.report.result import Result, result
from irtproof.symbolic.topics import ITEM_INFORMATION, topic_named
from irtproof_derivations.proof import identity
from irtproof_derivations.proof.prover import Prover
from irtproof_derivations.proof.steps import Let
from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError

_OPERATORS = (sympy.Derivative, sympy.Integral, sympy.Limit, sympy.Product, sympy.Sum)


@result
class Identity(Result):
    """`verdict` is proved, different or unknown. `values` are both sides at the counterexample."""

    verdict: str
    points: int
    counterexample: Mapping[str, float] | None
    values: tuple[float, ...] | None

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    @property
    def title(self) -> str:
        return "Identity"

    def blocks(self) -> Iterator[Block]:
        if self.counterexample is not None and self.values:
            yield Verdict("The formulas are different.", False)
            point = ", ".join(f"{name} = {x:g}" for name, x in self.counterexample.items())
            apart = 6 if significant(self.values[0]) != significant(self.values[1]) else 17
            yours, other = (significant(value, apart) for value in self.values)
            yield Facts({"at": point or "any point", "yours": yours, "the other": other})
        elif self:
            yield Verdict("Proved equal, wherever both are defined.", True)
        else:
            yield Verdict(f"Unknown: they agree at {self.points} points, but no proof was found.")


def check_identity(
    formula: Expr, other: Expr | str, *, category: int | None = None, categories: int | None = None
) -> Identity:
    """Whether a SymPy formula equals `other`: proved, different with a counterexample, or unknown.

    `other` is a formula, or a topic. A topic such as "3pl-information" stands for its information,
    and a model's own topic for the probability of `category`; the formula may then use the names
    that the topic defines. Symbols are matched by name, and a float means that decimal.
    """
    left = as_expression("the formula", formula)
    if isinstance(other, str):
        left, right = _against_topic(left, other, category, categories)
    elif category is None and categories is None:
        right = as_expression("the other formula", other)
    else:
        raise InputError("category and categories go with a topic")
    return Identity(**identity.compare(*_same_symbols([left, right]))._asdict())


def as_expression(name: str, value: Any) -> Expr:
    """A SymPy expression in closed form, whose floats are the decimals they were typed as."""
    if not isinstance(value, Expr | Real):
        raise InputError(f"{name} must be a SymPy expression; got {value!r}")
    expression = sympy.sympify(value, strict=True)
    decimals = {x: sympy.Rational(repr(float(x))) for x in expression.atoms(sympy.Float)}
    expression = expression.xreplace(decimals)
    if expression.has(*_OPERATORS):
        expression = expression.doit()
    if left := expression.atoms(*_OPERATORS, AppliedUndef):
        raise InputError(f"{name} needs a closed form, and SymPy finds none for {left.pop()}")
    return expression


def _same_symbols(expressions: list[Expr]) -> list[Expr]:
    """Make symbols of one name the same real symbol, with the assumptions of the first."""
    chosen: dict[str, Expr] = {}
    for expression in expressions:
        for x in sorted(expression.free_symbols, key=str):
            chosen.setdefault(x.name, sympy.Symbol(x.name, **{**x.assumptions0, "real": True}))
    return [e.xreplace({x: chosen[x.name] for x in e.free_symbols}) for e in expressions]


def _against_topic(
    formula: Expr, name: str, category: int | None, categories: int | None
) -> tuple[Expr, Expr]:
    topic = topic_named(name)
    size = topic.size(categories=categories)
    derivation = topic.build(**size)
    facts = derivation.facts
    if topic.name in ITEM_INFORMATION:
        if category is not None:
            raise InputError("information is of the whole item, so it takes no category")
        derived = facts["I"]
    elif topic.name in ("logistic", "graded", "partial-credit", "nominal"):
        P = [facts["Q"], facts["P"]] if topic.name == "logistic" else facts["P"]
        if category is None and len(P) > 2:
            raise InputError(f"category must be given, from 0 to {len(P) - 1}")
        category = 1 if category is None else category
        limits.require_count("category", category, least=0, most=len(P) - 1)
        derived = P[category]
    else:
        raise InputError(f"{topic.name} has no single formula; name a model or its information")
    prover = Prover(derivation, size)
    for line in derivation.lines:
        if isinstance(line, Let):
            prover.take(line)
    known = {_folded(x.name): x for x in derived.free_symbols}
    known |= {_folded(n): x for n, x in prover.scope.names.items() if isinstance(x, Expr)}
    if not isinstance(facts["P"], Expr):
        known |= {f"P{k}": P_k for k, P_k in enumerate(facts["P"])}
    if strangers := sorted(x.name for x in formula.free_symbols if _folded(x.name) not in known):
        raise InputError(f"{topic.name} has no {strangers[0]}; it has {', '.join(sorted(known))}")
    meanings = {x: known[_folded(x.name)] for x in formula.free_symbols}
    # The user's own symbols stay, with whatever has been declared about them.
    own = {meaning: x for x, meaning in meanings.items() if meaning.is_Symbol}
    return formula.xreplace(meanings).xreplace(own), derived.xreplace(own)


def _folded(name: str) -> str:
    """b_1 and b1 are one name, and so are θ and theta."""
    return "theta" if name == "θ" else name.replace("_", "")
