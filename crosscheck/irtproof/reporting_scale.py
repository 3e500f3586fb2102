"""The scale on which users give and read values of θ, such as T-scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from irtproof.report.digits import NumberText, fixed, significant
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Default, Number, NumberLike, as_numbers, show


@dataclass(frozen=True)
class ReportingScale:
    """A scaled score is origin + unit × θ. Values on a `_trusted` scale are never refused."""

    origin: Number = 0
    unit: Number = 1
    _trusted: bool = field(default=False, compare=False)

    def __str__(self) -> str:
        return f"{show(self.origin)} + {show(self.unit)} θ"

    @property
    def is_theta(self) -> bool:
        return self == THETA

    @property
    def name(self) -> str:
        return "θ" if self.is_theta else "scaled score"

    @property
    def point_names(self) -> tuple[str, str]:
        """What the ends of the indifference region are called."""
        return ("θ₁", "θ₂") if self.is_theta else ("cut − δ", "cut + δ")

    @property
    def conventions(self) -> dict[str, object]:
        return {} if self.is_theta else {"scale": str(self)}

    def to_theta(self, score: Number) -> Number:
        """Exactly. A default is on θ already."""
        if self.is_theta or isinstance(score, Default):
            return score
        return _decimal_if_exact((Fraction(score) - Fraction(self.origin)) / Fraction(self.unit))

    def width_to_theta(self, width: Number) -> Number:
        """The same for a distance, such as δ or a standard deviation."""
        if self.is_theta or isinstance(width, Default):
            return width
        return _decimal_if_exact(Fraction(width) / Fraction(self.unit))

    def exact_score(self, theta: Number) -> Number:
        if self.is_theta:
            return theta
        return _decimal_if_exact(Fraction(self.origin) + Fraction(self.unit) * _as_printed(theta))

    def exact_width(self, width: Number) -> Number:
        if self.is_theta:
            return width
        return _decimal_if_exact(Fraction(self.unit) * _as_printed(width))

    def score(self, theta: Any) -> Any:
        """Of a double, or an array of them."""
        return float(self.origin) + float(self.unit) * theta

    def places(self, places_of_theta: int) -> int:
        """The decimal places that tell as much on this scale."""
        return max(places_of_theta - math.floor(math.log10(self.unit)), 0)

    def text(self, theta: Number, places_of_theta: int | None = None) -> str:
        score = self.score(float(theta))
        if places_of_theta is None:
            return significant(score)
        return fixed(score, self.places(places_of_theta))

    def span(self, lower: Number, upper: Number, places_of_theta: int) -> str:
        text = f"{self.text(lower, places_of_theta)} to {self.text(upper, places_of_theta)}"
        return NumberText(text, low=self.score(float(lower)), high=self.score(float(upper)))


THETA = ReportingScale()
# For checks on a sample of the items, which may not measure where the whole bank does.
TRUSTED_THETA = ReportingScale(_trusted=True)

ScaleLike: TypeAlias = ReportingScale | str | Sequence[NumberLike] | None
"""A and B of A + B θ, as (50, 10) or "50,10". None is θ itself."""


def as_scale(scale: ScaleLike) -> ReportingScale:
    if scale is None or isinstance(scale, ReportingScale):
        return scale or THETA
    numbers = as_numbers("the scale", scale.split(",") if isinstance(scale, str) else scale)
    if len(numbers) != 2 or float(numbers[1]) <= 0:
        raise InputError(
            "the scale is A,B for a reported score of A + B θ, with B above 0, as in 50,10 for"
            f" T-scores; got {','.join(map(show, numbers))}"
        )
    return ReportingScale(numbers[0], numbers[1])


def _as_printed(number: Number) -> Fraction:
    return Fraction(repr(number) if isinstance(number, float) else number)


def _decimal_if_exact(number: Fraction) -> Number:
    """So that a scaled score of 65 shows as θ = 1.5, and back as 65."""
    decimal = Decimal(number.numerator) / number.denominator
    return decimal if decimal == number else number
