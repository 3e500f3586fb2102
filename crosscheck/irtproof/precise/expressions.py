"""The expression of each quantity of a user's model, from its probabilities by the chain rule.

Differences would not do: they cannot see the slope of 1 − exp(−exp(z)) at any precision to hand.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

from irtproof.precise.enclosures import FALLING, GENTLE, RISING
from irtproof_numeric.data.custom import Expression
from irtproof_numeric.data.errors import InputError

# A bare int is a variable, and Fraction(1) == 1, so here a constant is always ("number", value).
THETA, OTHER = 0, -1


def number(x: Fraction | int) -> Expression:
    return "number", Fraction(x)


ZERO, ONE, HALF = number(0), number(1), number(Fraction(1, 2))


def add(*terms: Expression) -> Expression:
    kept = [term for term in terms if term != ZERO] or [ZERO]
    return ("Add", *kept) if len(kept) > 1 else kept[0]


def times(*factors: Expression) -> Expression:
    kept = [factor for factor in factors if factor != ONE] or [ONE]
    return ZERO if ZERO in kept else ("Mul", *kept) if len(kept) > 1 else kept[0]


def minus(x: Expression) -> Expression:
    return times(number(-1), x)


def power(x: Expression, n: Fraction | int) -> Expression:
    return "Pow", x, number(n)


def _cosh(x: Expression) -> Expression:
    return times(HALF, add(("exp", x), ("exp", minus(x))))


def _bell(x: Expression) -> Expression:
    return times(number(2), power(("Pi",), Fraction(-1, 2)), ("exp", minus(power(x, 2))))


def _one_less_square(x: Expression) -> Expression:
    return add(ONE, minus(power(x, 2)))


def _larger(x: Expression, y: Expression) -> Expression:
    return "if_negative", add(x, minus(y)), y, x


_REWRITTEN: dict[str, Callable[..., Expression]] = {
    "Exp1": lambda: ("exp", ONE),
    "Abs": lambda x: ("if_negative", x, minus(x), x),
    "Max": lambda *parts: reduce(_larger, parts),
    "Min": lambda *parts: minus(reduce(_larger, map(minus, parts))),
    "cosh": _cosh,
    "sech": lambda x: power(_cosh(x), -1),
    "csch": lambda x: power(("sinh", x), -1),
    "coth": lambda x: power(("tanh", x), -1),
    "tan": lambda x: times(("sin", x), power(("cos", x), -1)),
    "cot": lambda x: times(("cos", x), power(("sin", x), -1)),
    "sec": lambda x: power(("cos", x), -1),
    "csc": lambda x: power(("sin", x), -1),
    "acot": lambda x: ("atan", power(x, -1)),
    "acosh": lambda x: ("log", add(x, power(minus(_one_less_square(x)), Fraction(1, 2)))),
}
_DERIVATIVES: dict[str, Callable[[Expression], Expression]] = {
    "exp": lambda x: ("exp", x),
    "expm1": lambda x: ("exp", x),
    "log": lambda x: power(x, -1),
    "log1p": lambda x: power(add(ONE, x), -1),
    "erf": _bell,
    "erf_limit": lambda x: ZERO,
    "erf_rest": _bell,
    "erfc": lambda x: minus(_bell(x)),
    "sin": lambda x: ("cos", x),
    "cos": lambda x: minus(("sin", x)),
    "sinh": _cosh,
    "tanh": lambda x: power(_cosh(x), -2),
    "asin": lambda x: power(_one_less_square(x), Fraction(-1, 2)),
    "acos": lambda x: minus(power(_one_less_square(x), Fraction(-1, 2))),
    "atan": lambda x: power(add(ONE, power(x, 2)), -1),
    "asinh": lambda x: power(add(ONE, power(x, 2)), Fraction(-1, 2)),
    "atanh": lambda x: power(_one_less_square(x), -1),
}
_KEPT = ("Add", "Mul", "Pow", "Pi", "erfc", *RISING, *FALLING, *GENTLE)
# For each comparison: whether its sides are swapped, and whether it holds when x − y is negative.
_COMPARISONS = {
    "StrictLessThan": (False, True),
    "StrictGreaterThan": (True, True),
    "GreaterThan": (False, False),
    "LessThan": (True, False),
}


def plain(given: Any, model: str) -> Expression:
    """The same expression, in the few operations that `Enclosures` has."""
    if isinstance(given, int):
        return given
    if isinstance(given, Fraction):
        return number(given)
    name, *parts = given
    if name == "Piecewise":
        return _pieces(parts, model)
    if name not in _KEPT and name not in _REWRITTEN:
        raise _unknown(name, model)
    parts = [plain(part, model) for part in parts]
    return _REWRITTEN[name](*parts) if name in _REWRITTEN else (name, *parts)


def _pieces(pieces: Sequence[Any], model: str) -> Expression:
    if not pieces:
        raise _unknown("Piecewise without a last condition of True", model)
    _, value, (condition, *sides) = pieces[0]
    if condition == "BooleanTrue":
        return plain(value, model)
    if condition not in _COMPARISONS:
        raise _unknown(condition, model)
    swapped, if_negative = _COMPARISONS[condition]
    x, y = (plain(side, model) for side in (sides[::-1] if swapped else sides))
    branches = plain(value, model), _pieces(pieces[1:], model)
    return "if_negative", add(x, minus(y)), *(branches if if_negative else branches[::-1])


def with_exact_limits(f: Expression) -> Expression:
    """The same, with the limits of erf summed first: 1 − erf x need not cancel x² bits."""
    return add(*_limit_and_rest(f))


def _limit_and_rest(f: Any) -> tuple[Expression, Expression]:
    if isinstance(f, int) or f[0] == "number":
        return f, ZERO
    name, *parts = f
    pairs = list(map(_limit_and_rest, parts))
    if name == "Add":
        limits, rests = zip(*pairs, strict=True)
        return add(*limits), add(*rests)
    if name == "Mul" and any(rest != ZERO for _, rest in pairs):
        return reduce(_product, pairs)
    parts = [add(*pair) for pair in pairs]
    return (
        (("erf_limit", *parts), ("erf_rest", *parts)) if name == "erf" else ((name, *parts), ZERO)
    )


def _product(x: Sequence[Expression], y: Sequence[Expression]) -> tuple[Expression, Expression]:
    return times(x[0], y[0]), add(times(x[1], add(*y)), times(x[0], y[1]))


def _unknown(name: str, model: str) -> InputError:
    return InputError(f"the model {model} uses {name}, which the precise route cannot evaluate")


def slope(f: Any) -> Expression:
    """df/dθ. Where two pieces meet, it is that of the piece that holds there."""
    if isinstance(f, int):
        return ONE if f == THETA else ZERO
    name, *parts = f
    if name in ("number", "Pi"):
        return ZERO
    slopes = list(map(slope, parts))
    if all(part == ZERO for part in slopes):
        return ZERO
    if name == "Add":
        return add(*slopes)
    if name == "Mul":
        return add(*(times(*parts[:i], dx, *parts[i + 1 :]) for i, dx in enumerate(slopes)))
    if name == "if_negative":
        return name, parts[0], *slopes[1:]
    if name == "Pow":
        (x, y), (dx, dy) = parts, slopes
        return add(times(y, ("Pow", x, add(y, number(-1))), dx), times(f, ("log", x), dy))
    return times(_DERIVATIVES[name](parts[0]), slopes[0])


def log(f: Any) -> Expression:
    """With log exp x = x and log1p, it outlasts an f that is too small to hold or too near 1."""
    name, *parts = f if isinstance(f, tuple) else (None,)
    if name == "exp":
        return add(parts[0])
    if name == "Add" and "erf_rest" in repr(f):  # its limit comes first, and may be 1
        less_one = add(add(parts[0], number(-1)), *parts[1:])
        return "if_negative", add(f, minus(HALF)), ("log", f), ("log1p", less_one)
    for i, part in enumerate(parts):
        others = parts[:i] + parts[i + 1 :]
        if name == "Mul" and isinstance(part, tuple) and part[0] == "exp":
            return add(part[1], log(times(*others)))
        if name == "Add" and part == ONE:
            return "log1p", add(*others)
    return "log", f


def _at_other(f: Any) -> Any:
    if isinstance(f, int):
        return OTHER if f == THETA else f
    return f if f[0] == "number" else (f[0], *map(_at_other, f[1:]))


def _information(P: Sequence[Expression]) -> Expression:
    return add(*(times(p, power(slope(log(p)), 2)) for p in P))


def _kl_terms(P: Sequence[Expression]) -> list[Expression]:
    return [times(p, add(log(p), minus(_at_other(log(p))))) for p in P]


QUANTITIES: dict[str, Callable[[Sequence[Expression]], list[Expression]]] = {
    "probabilities": list,
    "log_probabilities": lambda P: list(map(log, P)),
    "first_derivative": lambda P: list(map(slope, P)),
    "second_derivative": lambda P: [slope(slope(p)) for p in P],
    "log_derivative": lambda P: [slope(log(p)) for p in P],
    "observed_information": lambda P: [minus(slope(slope(log(p)))) for p in P],
    "information": lambda P: [_information(P)],
    "warm_terms": lambda P: [
        add(*(times(slope(slope(p)), slope(log(p))) for p in P)),
        _information(P),
    ],
    "kl_information": lambda P: [add(*_kl_terms(P))],
    "kl_terms": _kl_terms,
}
"""Under the names of `Curve`'s methods."""
