"""Records whose figures are plain numbers, each with its uncertainty beside it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from irtproof.report.digits import NumberText, fixed
from irtproof_numeric.uncertainty import Value

# What a table's caption says of its figures.
SIMULATED = "simulated, ± one standard error"
BRACKETED = "computed, ± a guaranteed bracket"
EXACT = "computed exactly"

_LENGTHS = ("mean_length", "length_at_theta_1", "length_at_theta_2")
# Every other figure is a probability.
_RANGES = {
    **dict.fromkeys(_LENGTHS, (0, math.inf)),
    **dict.fromkeys(("effective_cut", "theta_lower", "theta_upper"), (-math.inf, math.inf)),
    "kappa": (-1, 1),
}


def stated(**values: Value) -> dict[str, Any]:
    """The fields of a `Measured` that hold these figures."""
    brackets = {
        name: (max(value - margin, least), min(value + margin, most))
        for name, (value, _, margin) in values.items()
        if margin is not None
        for least, most in [_RANGES.get(name, (0, 1))]
    }
    errors = {name: error for name, (_, error, _) in values.items() if error is not None}
    plain = {name: figure.value for name, figure in values.items()}
    return plain | {"brackets": brackets, "standard_errors": errors}


def joined(*parts: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of several `Measured` as those of one."""
    beside = {
        name: {key: value for part in parts for key, value in part[name].items()}
        for name in ("brackets", "standard_errors")
    }
    return {name: value for part in parts for name, value in part.items()} | beside


@dataclass(frozen=True, kw_only=True)
class Measured:
    """By a figure's name: the bracket that holds it, if computed, or else its standard error."""

    brackets: Mapping[str, tuple[float, float]]
    standard_errors: Mapping[str, float]

    def value(self, name: str) -> Value:
        value = getattr(self, name)
        if name in self.standard_errors:
            return Value(value, standard_error=self.standard_errors[name])
        low, high = self.brackets[name]
        return Value(value, margin=max(high - value, value - low) if low < high else 0)

    def text(
        self, name: str, resolution: float = 1e-4, shown: Callable[[float], float] = float
    ) -> str:
        """The figure ± its uncertainty, to the places that the resolution calls for."""
        value, error, margin = figure = self.value(name).through(shown)
        places = min(max(math.ceil(-math.log10(resolution)), 4), 12)
        if name in _LENGTHS:
            places -= 2
        elif name in ("false_pass", "false_fail") and value > max(margin or 0, 1e-12):
            places = max(places, 1 - math.floor(math.log10(value)))  # as small as α may be
        low, high = map(shown, self.brackets[name]) if margin else (None, None)
        text = value_text(figure, places)
        return NumberText(text, value, standard_error=error, low=low, high=high)


def value_text(figure: Value, places: int = 4) -> str:
    """The figure ± its uncertainty. A bracket is rounded outwards, so it still holds."""
    value, error, margin = figure
    text = fixed(value, places)
    if not math.isfinite(value):
        return text
    if not math.isfinite(margin or error or 0):
        text = f"{fixed(value, 2)} ± unknown"
    elif error is not None:
        text += f" ± {fixed(error and max(error, 10**-places), places)}"
    elif margin and margin >= 10**-places / 1000:
        units = math.ceil((margin + abs(value - round(value, places))) * 10**places)
        text += f" ± {fixed(units / 10**places, places)}"
    low, high = (value - margin, value + margin) if margin else (None, None)
    return NumberText(text, value, standard_error=error, low=low, high=high)
