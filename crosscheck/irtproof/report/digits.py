"""Numbers as text."""

import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context, Decimal
from typing import Any, Self

from irtproof_numeric.data.numbers import Number, show


class Digits(Decimal):
    """A value from the precise route. It is always shown whole, and is a string in JSON."""

    @classmethod
    def of(cls, value: Any, digits: int) -> "Digits":
        """Round an mpmath number to `digits` significant digits."""
        import mpmath

        return cls(mpmath.nstr(value, digits, strip_zeros=False))


class NumberText(str):
    """A number as a reader sees it, which keeps its digits and its uncertainty for a CSV file."""

    PARTS = ("", "SE", "low", "high")
    """What each of `numbers` adds to the heading of its column."""

    numbers: dict[str, Number]

    def __new__(
        cls,
        text: str,
        value: Number | None = None,
        *,
        standard_error: Number | None = None,
        low: Number | None = None,
        high: Number | None = None,
    ) -> Self:
        self = super().__new__(cls, text)
        parts = zip(cls.PARTS, (value, standard_error, low, high), strict=True)
        self.numbers = {part: number for part, number in parts if number is not None}
        return self


def fixed(value: Number, places: int = 4) -> str:
    if math.isinf(value):
        return NumberText("∞" if value > 0 else "-∞", value)
    if isinstance(value, Digits):
        return NumberText(str(value), value)
    return NumberText("n/a" if math.isnan(value) else f"{float(value):z.{places}f}", value)


def significant(value: Number, digits: int = 6) -> str:
    if isinstance(value, Digits) or not math.isfinite(value):
        return fixed(value)
    return NumberText(f"{float(value):z.{digits}g}", value)


def with_error(value: float, standard_error: float, places: int) -> str:
    """As "0.95 (0.01)"."""
    text = f"{fixed(value, places)} ({fixed(standard_error, places)})"
    return NumberText(text, value, standard_error=standard_error)


def span(low: float, high: float, places: int = 4) -> str:
    return NumberText(f"{fixed(low, places)} to {fixed(high, places)}", low=low, high=high)


def rounded_up(value: float) -> str:
    """To one digit, so that what is claimed of the rounded value holds too."""
    ceiling = Context(prec=1, rounding=ROUND_CEILING).create_decimal(f"{value:.3g}")
    return significant(float(ceiling))


def percent(value: Number, places: int = 1) -> str:
    return NumberText("n/a" if math.isnan(value) else f"{float(value):z.{places}%}", value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listing(parts: Sequence[str]) -> str:
    """As "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def these_items(count: int, which: str = "these") -> str:
    return f"{which} {count:,} items" if count > 1 else "this one item"


def certainty_words(certainty: Number) -> str:
    """A level as a percentage, unrounded: 0.99999 must not read as 100%."""
    return NumberText(f"{Decimal(show(certainty)).scaleb(2):f}%", certainty)
