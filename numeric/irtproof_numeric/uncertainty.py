"""A figure with its uncertainty."""

import math
from collections.abc import Callable
from typing import NamedTuple


class Value(NamedTuple):
    """A simulated figure has a standard error. A computed one has a margin, half its bracket."""

    value: float
    standard_error: float | None = None
    margin: float | None = None

    @property
    def uncertainty(self) -> float:
        return self.standard_error or self.margin or 0.0

    def through(self, monotone: Callable[[float], float]) -> "Value":
        """A monotone function of the figure, with the uncertainty that follows."""
        value, reach = monotone(self.value), self.uncertainty
        if reach > 0:
            reach = max(abs(monotone(self.value + step) - value) for step in (-reach, reach))
        return Value(value, margin=reach) if self.standard_error is None else Value(value, reach)


def sample_mean(mean: float, variance: float, examinees: float) -> Value:
    return Value(mean, standard_error=math.sqrt(variance / examinees))


def proportion(share: float, examinees: float = 0, margin: float = 0) -> Value:
    """Of a sample of `examinees`; or, with none, computed to within `margin`.

    What nobody in a sample did is not impossible, so its variance is that of about one examinee.
    """
    share = min(float(share), 1.0) if share == share else math.nan
    if not examinees:
        return Value(share, margin=float(margin))
    rarer = max(min(share, 1 - share), 1 / (examinees + 1))
    return sample_mean(share, rarer * (1 - rarer), examinees)
