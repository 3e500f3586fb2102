"""Numbers that keep their meaning: text is that decimal exactly, a float is that double."""

from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from numbers import Integral, Real
from typing import TypeAlias

from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError

# Mixed arithmetic rounds or raises, so convert first: Fraction(x) is exact, float(x) the nearest.
Number: TypeAlias = int | float | Decimal | Fraction
NumberLike: TypeAlias = Number | str


class Default:
    """Marks a number that the user did not choose: it is on θ, and promises nothing."""


class DefaultInt(Default, int):
    pass


class DefaultDecimal(Default, Decimal):
    pass


def as_number(name: str, value: object) -> Number:
    """Check that `value` is a finite number within the limits, without rounding it."""
    number = _convert(name, value)
    if (isinstance(number, Decimal) and number.is_nan()) or number != number:
        raise InputError(f"{name} must be a finite number; got {value}")
    if not -limits.MAGNITUDE <= number <= limits.MAGNITUDE:
        raise InputError(f"{name} must be finite and within ±{limits.MAGNITUDE:,.0f}; got {value}")
    if isinstance(number, Decimal) and number.adjusted() < -limits.DIGITS:
        raise InputError(f"{name} has more than {limits.DIGITS:,} decimal places")
    return number


def as_numbers(name: str, values: object) -> tuple[Number, ...]:
    """One number or several, as a tuple."""
    if isinstance(values, str) or not isinstance(values, Iterable) or _is_scalar_array(values):
        return (as_number(name, values),)
    return tuple(as_number(name, value) for value in values)


def as_probability(name: str, value: object) -> Number:
    number = as_number(name, value)
    if not 0 < float(number) < 1:
        raise InputError(f"{name} is a proportion and must lie between 0 and 1; got {value}")
    return number


def show(number: Number) -> str:
    """The number as it was typed, or else the shortest text that gives the same double."""
    return repr(float(number)) if isinstance(number, Fraction) else str(number)


def _is_scalar_array(value: object) -> bool:
    return getattr(value, "ndim", None) == 0


def _convert(name: str, value: object) -> Number:
    if isinstance(value, Decimal | Fraction | DefaultInt):
        return value
    if isinstance(value, str) and "_" not in value:  # Decimal would read 1_2 as 12
        try:
            return Decimal(value.replace("−", "-"))
        except InvalidOperation:
            pass
    elif isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    elif (isinstance(value, Real) and not isinstance(value, bool)) or _is_scalar_array(value):
        return float(value)  # type: ignore[arg-type]
    raise InputError(f"{name} must be a number; got {value!r}")
