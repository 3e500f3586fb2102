"""A user's own model: its information, its code, and a check of that code."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import mpmath
import sympy
from sympy import Expr, Symbol

from irtproof.compare.tolerance import UNITS, error_in_units
from irtproof.precise.arithmetic import bits_for, confirmed, slopes
from irtproof.precise.sensitivity import input_effects
from irtproof.report.blocks import Block, Facts, Table, Text, Verdict
from irtproof.report.digits import significant
from irtproof.report.result import Result, result
from irtproof.symbolic.code import codegen
from irtproof.symbolic.identity import as_expression, check_identity
from irtproof_derivations import custom
from irtproof_derivations.item_model import ItemModel
from irtproof_numeric.data import limits
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import NumberLike, as_number, as_numbers

THETA = (-8, -4, -2, -1, -0.3, 0, 0.5, 1, 2, 4, 8)
SHOWN_ERRORS = 5
# A definition such as 1 − Φ(z) cancels. This many more bits reach below the range of float64.
_SPARE_BITS = 1_100


@dataclass(frozen=True)
class CheckedValue:
    """`error` is in the units of the tolerance rule, which allows 16."""

    theta: float
    quantity: str
    code: float
    precise: float
    error: float


@result
class CodeCheck(Result):
    ok: bool
    worst_error: float
    values: tuple[CheckedValue, ...]

    @property
    def title(self) -> str:
        return "Generated code against the precise route"

    def blocks(self) -> Iterator[Block]:
        errors = f"its worst error is {self.worst_error:.3g} units, and {UNITS} are allowed"
        outcome = "is accurate" if self.ok else "loses digits"
        yield Verdict(f"On {len(self.values)} values the code {outcome}: {errors}.", self.ok)
        yield self._table(SHOWN_ERRORS)

    def _table(self, count: int) -> Table:
        rows = [
            [
                row.quantity,
                f"{row.theta:g}",
                repr(row.code),
                repr(row.precise),
                significant(row.error, 3),
            ]
            for row in sorted(self.values, key=lambda row: -row.error)[:count]
        ]
        return Table(
            ["quantity", "θ", "code", "precise", "error"],
            rows,
            "The largest errors",
            name="code-errors",
            whole=lambda: self._table(len(self.values)),
        )


@result
class CustomModel(Result):
    """`parameters` is in the order that the generated functions take them, after θ."""

    name: str
    parameters: tuple[str, ...]
    sums_to_one: str
    _model: ItemModel

    @property
    def item_model(self) -> ItemModel:
        return self._model

    @property
    def identifier(self) -> str:
        """The name as it stands in code: my_LPE for "my LPE"."""
        return custom.identifier(self.name)

    @property
    def probabilities(self) -> tuple[Expr, ...]:
        return self._model.P

    @property
    def information(self) -> Expr:
        """Σ_k (∂P_k/∂θ)² / P_k, in the user's own symbols."""
        return custom.information(self._model.P, self._model.theta)

    @property
    def title(self) -> str:
        return f"The model {self.name}"

    def to_dict(self) -> dict[str, Any]:
        formulas = {
            "probabilities": list(map(str, self.probabilities)),
            "information": str(self.information),
        }
        return super().to_dict() | formulas

    def blocks(self) -> Iterator[Block]:
        yield Verdict(
            "Whether these formulas are probabilities is checked for each item, on a grid of θ."
        )
        if self.sums_to_one != "proved":
            yield Text("No proof was found that they sum to 1, nor a counterexample.")
        formulas = {f"P(X = {k})": custom.readable(P_k) for k, P_k in enumerate(self.probabilities)}
        yield Facts(
            {
                "parameters": ", ".join(self.parameters),
                **formulas,
                "information": custom.readable(self.information),
            }
        )

    def item(self, id: str, **parameters: NumberLike) -> CustomItem:
        """An item for a `Bank`. It is refused if these values do not give probabilities."""
        return self._model.item(id, parameters)

    def code(self, language: str = "python") -> str:
        """Source text of NAME_probabilities and NAME_information, in python, c, r or javascript."""
        return codegen(language, model=self)

    def crosscheck(
        self, parameters: Mapping[Any, NumberLike], *, theta: Sequence[NumberLike] = THETA
    ) -> CodeCheck:
        """Run the Python code against the definition and its numerical derivative, at 30 digits."""
        named = {**self._model.defaults, **{str(name): x for name, x in parameters.items()}}
        given = {name: float(as_number(name, x)) for name, x in named.items()}
        if sorted(given) != sorted(self.parameters):
            raise InputError(f"give one value for each of {', '.join(self.parameters)}")
        abilities = as_numbers("θ", theta)
        limits.require_count("the number of θ values", len(abilities), most=1_000)
        functions: dict[str, Any] = {}
        exec(self.code(), functions)  # none of the user's text reaches this source
        code = [functions[f"{self.identifier}_{part}"] for part in ("probabilities", "information")]
        definition = sympy.lambdify(
            [self._model.theta, *self._model.symbols],
            list(self.probabilities),
            "mpmath",
            dummify=True,
        )
        points = [[float(x), *(given[name] for name in self.parameters)] for x in abilities]
        values = tuple(row for point in points for row in _checked(code, definition, point))
        worst = max(row.error for row in values)
        return CodeCheck(ok=worst <= UNITS, worst_error=worst, values=values, conventions=given)


def custom_model(
    probabilities: Expr | Sequence[Expr],
    theta: Symbol | None = None,
    *,
    name: str = "custom",
    defaults: Mapping[Any, NumberLike] | None = None,
) -> CustomModel:
    """A model of your own, from SymPy expressions for the category probabilities.

    One expression is P(X = 1) of a binary item. `theta` is the symbol for ability, by default the
    one named theta or θ; every other symbol is a parameter. `defaults` has the values of
    parameters that an item may leave out.
    """
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise InputError(f"the model's name must be one line of text; got {name!r}")
    given = probabilities if isinstance(probabilities, list | tuple) else [probabilities]
    P = [as_expression("a probability", P_k) for P_k in given]
    P = [1 - P[0], P[0]] if len(P) == 1 else P
    limits.require_count("the number of categories", len(P), least=2, most=limits.CATEGORIES)
    symbols = {x.name: x for P_k in P for x in P_k.free_symbols}
    P = [P_k.xreplace({x: symbols[x.name] for x in P_k.free_symbols}) for P_k in P]
    ability = symbols.get(str(theta)) if theta else symbols.get("theta", symbols.get("θ"))
    if ability is None:
        raise InputError("the probabilities do not depend on θ; pass its symbol as `theta`")
    total = check_identity(sympy.Add(*P), sympy.S.One)
    if total.values:
        where = total.counterexample or "every point"
        raise InputError(f"the probabilities sum to {total.values[0]}, not 1, at {where}")
    usual = {str(x): as_number(f"the default of {x}", v) for x, v in (defaults or {}).items()}
    model = ItemModel(name.strip(), tuple(P), ability, usual)
    return CustomModel(
        name=model.name, parameters=model.parameters, sums_to_one=total.verdict, _model=model
    )


def _checked(
    code: Sequence[Callable[..., Any]], definition: Callable[..., Any], point: list[float]
) -> Iterator[CheckedValue]:
    bits = bits_for(30)
    truths = confirmed(lambda goal: _precise(definition, point, goal), bits, depth=_SPARE_BITS)
    if not all(0 <= P_k <= 1 for P_k in truths[:-1]):
        raise InputError(f"with these parameters a probability is outside [0, 1] at θ = {point[0]}")
    try:
        computed = [*code[0](*point), code[1](*point)]
    except (ArithmeticError, ValueError):  # where other languages give infinity or NaN
        computed = [math.nan] * len(truths)
    with mpmath.workprec(bits):
        inputs = list(map(mpmath.mpf, point))
        # An upper asymptote of exactly 1 is not rounded, and its term would excuse 1 − P.
        varied = [i for i, x in enumerate(point) if i == 0 or x != 1]
        effects = input_effects(lambda x: _precise(definition, x, bits), inputs, truths, varied)
        scales = [sum(map(abs, terms)) for terms in zip(truths, *effects, strict=True)]
        errors = list(map(error_in_units, computed, truths, scales))
    names = [*(f"P(X = {k})" for k in range(len(truths) - 1)), "information"]
    for name, value, truth, error in zip(names, computed, truths, errors, strict=True):
        yield CheckedValue(point[0], name, float(value), float(truth), error)


def _precise(definition: Callable[..., Any], point: Sequence[Any], bits: int) -> list[Any]:
    """Each probability, then information from central differences. Nothing here is symbolic."""
    with mpmath.workprec(2 * bits + _SPARE_BITS):
        theta, *parameters = map(mpmath.mpf, point)

        def probabilities(x: Any) -> list[Any]:
            return [mpmath.mpf(P_k) for P_k in definition(x, *parameters)]

        try:
            P, dP = probabilities(theta), slopes(probabilities, theta, mpmath.ldexp(1, -bits))
        except (ArithmeticError, TypeError):
            raise InputError(
                f"with these parameters the model is undefined at θ = {point[0]}"
            ) from None
        return [*P, mpmath.fsum(dP_k**2 / P_k for P_k, dP_k in zip(P, dP, strict=True) if P_k)]
