"""What an audit measures. Each figure is a plain number, with its uncertainty beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from irtproof.auditing.content import AreaShare
from irtproof.measured import Measured
from irtproof_numeric.data.numbers import Default
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.sequential.exact.attainable import all_of

# Sampling error alone puts a simulated rate outside its plausible range this seldom, on each side.
_CHANCE = 0.0005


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


@dataclass(frozen=True, kw_only=True)
class Difference(Measured):
    """One design's figures less another's, when the same simulated examinees take both."""

    accuracy: float
    mean_length: float
    wrongly_passed: float
    wrongly_failed: float
    pass_rate: float


def has_indifference_region(rule: Rule) -> bool:
    """Whether θ₁ and θ₂ are points that the rule or the user chose."""
    is_chosen = not rule.rates_set_bounds or not isinstance(rule.delta, Default)
    return rule.promises or (is_chosen and rule.delta > 0)


def _plausible_range(share: float, size: int) -> tuple[float, float]:
    """Clopper and Pearson's (1934) interval, which holds for the rarest events too."""
    from scipy.special import betaincinv

    count = round(share * size)
    low = betaincinv(count, size - count + 1, _CHANCE) if count else 0
    high = betaincinv(count + 1, size - count, 1 - _CHANCE) if count < size else 1
    return float(low), float(high)
