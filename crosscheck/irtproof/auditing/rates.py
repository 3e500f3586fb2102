"""What an audit measures. Each figure is a plain number, with its uncertainty beside it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from irtproof.auditing.content import AreaShare
from irtproof.report.digits import NumberText, fixed
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.sequential.exact.attainable import all_of
from irtproof_numeric.uncertainty import Value

_LENGTHS = ("mean_length", "length_at_theta_1", "length_at_theta_2")
# Every other figure is a probability.
_RANGES = {
    **dict.fromkeys(_LENGTHS, (0, math.inf)),
    **dict.fromkeys(("effective_cut", "theta_lower", "theta_upper"), (-math.inf, math.inf)),
    "kappa": (-1, 1),
}
# Sampling error alone puts a simulated rate outside its plausible range this seldom, on each side.
_CHANCE = 0.0005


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
        """The figure ± its uncertainty. A bracket is rounded outwards, so it still holds."""
        value, error, margin = figure = self.value(name).through(shown)
        low, high = map(shown, self.brackets[name]) if margin else (None, None)
        text = self._rounded(name, figure, resolution)
        return NumberText(text, value, standard_error=error, low=low, high=high)

    @staticmethod
    def _rounded(name: str, figure: Value, resolution: float) -> str:
        value, error, margin = figure
        if not math.isfinite(value):
            return fixed(value)
        if not math.isfinite(margin or error or 0):
            return f"{fixed(value, 2)} ± unknown"
        places = min(max(math.ceil(-math.log10(resolution)), 4), 12)
        if name in _LENGTHS:
            places -= 2
        elif name in ("false_pass", "false_fail") and value > max(margin or 0, 1e-12):
            places = max(places, 1 - math.floor(math.log10(value)))  # as small as α may be
        if error is not None:
            return f"{fixed(value, places)} ± {fixed(error and max(error, 10**-places), places)}"
        if not margin or margin < 10**-places / 1000:
            return fixed(value, places)
        units = math.ceil((margin + abs(value - round(value, places))) * 10**places)
        return f"{fixed(value, places)} ± {fixed(units / 10**places, places)}"


@dataclass(frozen=True, kw_only=True)
class Point(Measured):
    """The test at one θ. With several cuts, to pass is to clear the lowest.

    `p_length[n − 1]` is the probability that the test takes n items. `information` is the mean,
    over examinees at this θ, of the information about θ in the items that they are given.
    """

    theta: float
    p_pass: float
    mean_length: float
    forced_share: float
    information: float
    p_category: tuple[float, ...]
    p_length: tuple[float, ...] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class CutRates(Measured):
    """The errors that α and β are about: passing this cut at θ₁, and failing it at θ₂."""

    cut: float
    theta_1: float
    theta_2: float
    false_pass: float
    false_pass_by_bound: float
    false_pass_forced: float
    false_fail: float
    false_fail_by_bound: float
    false_fail_forced: float
    length_at_theta_1: float
    length_at_theta_2: float
    sensitivity: float
    specificity: float
    pass_rate: float

    def is_within(self, name: str, nominal: float, per_point: int) -> bool | None:
        """None when the rate is too near its nominal value for its bracket or sample to tell."""
        low, high = self.brackets.get(name) or _plausible_range(getattr(self, name), per_point)
        return True if high <= nominal * (1 + 1e-12) else False if low > nominal else None


@dataclass(frozen=True, kw_only=True)
class Rates(Measured):
    """The test over a population. Inside means strictly between some θ₁ and its θ₂.

    Brackets cover the lattice. `quadrature_errors` estimates, apart from them, the error of
    integrating over θ. `confusion` is [true category, decision] and sums to 1. `exposure` is the
    share of examinees who are given each item, where they get different items.

    `wrongly_passed` and `wrongly_failed` are the shares of the population put in too high and in
    too low a category. `sensitivity` is P(pass | truly above), `specificity` P(fail | truly
    below), and with several cuts they and `pass_rate` are for the lowest, while `false_pass` and
    `false_fail` are the highest among `cuts`.
    """

    false_pass: float
    false_fail: float
    cuts: tuple[CutRates, ...]
    accuracy: float
    wrongly_passed: float
    wrongly_failed: float
    sensitivity: float
    specificity: float
    pass_rate: float
    mean_length: float
    forced_share: float
    errors_inside_by_bound: float
    errors_inside_forced: float
    errors_outside_by_bound: float
    errors_outside_forced: float
    quadrature_errors: Mapping[str, float]
    confusion: tuple[tuple[float, ...], ...]
    content: tuple[AreaShare, ...]
    p_length: tuple[float, ...] = field(repr=False)
    exposure: Mapping[str, float] | None = field(repr=False)

    def keeps_promise(self, rule: Rule, per_point: int) -> bool | None:
        """Whether the rates at every cut are within α and β. None if too near to tell."""
        nominal = {"false_pass": float(rule.alpha), "false_fail": float(rule.beta)}
        return all_of(
            [cut.is_within(name, nominal[name], per_point) for cut in self.cuts for name in nominal]
        )


@dataclass(frozen=True, kw_only=True)
class Standard(Measured):
    """Where a test really draws the line at one cut, and how sharply.

    `effective_cut` is where P(pass) is ½, on the reporting scale; NaN if it is nowhere. From
    `theta_lower` to `theta_upper` a decision is less certain than was asked, and each consistency
    is the share of a true group that lies outside that interval (Emons, Sijtsma & Meijer 2007).
    """

    p_pass_at_cut: float
    effective_cut: float
    theta_lower: float
    theta_upper: float
    consistency_below: float
    consistency_above: float


@dataclass(frozen=True, kw_only=True)
class Performance(Rates, Standard):
    """`consistency` is the chance that two administrations agree. At the top is `standards[0]`."""

    consistency: float
    kappa: float
    standards: tuple[Standard, ...]


def _plausible_range(share: float, size: int) -> tuple[float, float]:
    """Clopper and Pearson's (1934) interval, which holds for the rarest events too."""
    from scipy.special import betaincinv

    count = round(share * size)
    low = betaincinv(count, size - count + 1, _CHANCE) if count else 0
    high = betaincinv(count + 1, size - count, 1 - _CHANCE) if count < size else 1
    return float(low), float(high)
