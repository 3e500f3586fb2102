"""Stopping rules of classification tests.

A rule is a statistic per cut and two bounds. The cut says "above" when its statistic is ≥ the
upper bound, and otherwise "below" when it is ≤ the lower. ℓ is the log-likelihood of the responses
so far, θ₁ = cut − δ and θ₂ = cut + δ. Wald's bounds are log(β/(1 − α)) and log((1 − β)/α).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from os import PathLike
from typing import ClassVar, TypedDict

from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import (
    Default,
    DefaultDecimal,
    DefaultInt,
    Number,
    NumberLike,
    as_number,
    as_numbers,
    as_probability,
    show,
)
from irtproof_numeric.data.options import ONLY_STOPS, option
from irtproof_numeric.data.panel import Panel
from irtproof_numeric.data.population import STANDARD_NORMAL, Normal, Population
from irtproof_numeric.data.user_code import UserFunction

THETA_RANGE: tuple[Number, Number] = (DefaultInt(-6), DefaultInt(6))


class RuleKeywords(TypedDict, total=False):
    """The options of all rules, in the order that they are shown. Editors read this."""

    cut: NumberLike | Sequence[NumberLike] | None
    cut_score: NumberLike | Sequence[NumberLike] | None
    panel: Panel | str | PathLike[str] | None
    delta: NumberLike | None
    alpha: NumberLike | None
    beta: NumberLike | None
    confidence: NumberLike | None
    theta_range: Sequence[NumberLike] | None
    stop_se: NumberLike | None


@dataclass(frozen=True, kw_only=True)
class Rule:
    """α is the nominal false-pass rate at θ₁, and β the nominal false-fail rate at θ₂.

    `theta_range` confines suprema, integrals and the ML estimate. Of equally likely values of θ
    the ML estimate is the highest.

    A rule of your own is a frozen dataclass that derives from this one. It has
    `statistic(history, cut)`, which gives a number for each examinee of a `History`, and
    `bounds(n)`, which gives the lower and the upper bound after n items.
    """

    name: ClassVar[str]
    needs_delta: ClassVar[bool] = False
    default_forcing: ClassVar[str] = "midpoint"
    # Whether it is known that, on the same items, a higher response never lowers the statistic.
    is_monotone: ClassVar[bool] = False
    rates_set_bounds: ClassVar[bool] = True
    level_caveat: ClassVar[str] = (
        "takes no account of looking after every item, nor of forced decisions"
    )

    cut: Number | tuple[Number, ...] = field(metadata=option("cuts"))
    """The cut, on θ or on --scale. Repeat it for more than two categories."""
    delta: Number = field(default=DefaultDecimal("0.2"), metadata=option("width"))
    """Half the width of the indifference region; 0.2 on θ if left out."""
    alpha: Number = field(default=DefaultDecimal("0.05"), metadata=option("number") | ONLY_STOPS)
    """The nominal false-pass rate at cut − delta; 0.05 if left out."""
    beta: Number = field(default=DefaultDecimal("0.05"), metadata=option("number") | ONLY_STOPS)
    """The nominal false-fail rate at cut + delta; 0.05 if left out."""
    theta_range: tuple[Number, Number] = field(default=THETA_RANGE, metadata=option("range"))
    """Where suprema, integrals and estimates are taken; -6 6 if left out."""

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__.lower())

    def __post_init__(self) -> None:
        cuts = as_numbers("the cut", self.cut)
        limits.require_count("the number of cuts", len(cuts), most=limits.CUTS)
        object.__setattr__(self, "cut", cuts[0] if len(cuts) == 1 else cuts)
        object.__setattr__(self, "delta", as_number("delta", self.delta))
        object.__setattr__(self, "alpha", as_probability("alpha", self.alpha))
        object.__setattr__(self, "beta", as_probability("beta", self.beta))
        object.__setattr__(self, "theta_range", as_numbers("the θ range", self.theta_range))
        if any(lower >= upper for lower, upper in pairwise(cuts)):
            raise InputError(f"cuts must rise; got {', '.join(map(show, cuts))}")
        if self.delta < 0:
            raise InputError(f"delta must not be negative; got {show(self.delta)}")
        if self.delta == 0 and self.needs_delta:
            raise InputError("with delta 0 the log ratio is always 0; raise delta or use rule glr")
        if float(self.alpha) + float(self.beta) >= 1:
            raise InputError("alpha + beta must be below 1, or the bounds cross")
        if len(self.theta_range) != 2:
            raise InputError("the θ range is two numbers, its lower and upper end")
        low, high = self.theta_range
        room = min(Fraction(cuts[0]) - Fraction(low), Fraction(high) - Fraction(cuts[-1]))
        if room <= self.delta:
            raise InputError(
                f"cut ± delta must lie inside the θ range, {show(low)} to {show(high)}; widen it"
                " with --theta-range, or give --scale if the cut is on a reporting scale"
            )

    @property
    def promises(self) -> bool:
        """Whether α and β at θ₁ and θ₂ are a claim to judge: the rule's own, or the user's."""
        left_out = isinstance(self.alpha, Default) or isinstance(self.beta, Default)
        return self.delta > 0 and not (self.is_users and left_out)

    @property
    def is_users(self) -> bool:
        """Whether the statistic and the bounds are a user's code."""
        has_methods = hasattr(self, "statistic") and hasattr(self, "bounds")
        return has_methods and not isinstance(self, (*RULES.values(), TunedSPRT))

    def user_function(self, method: str) -> UserFunction:
        return UserFunction(f"method {method} of the rule", self.name, getattr(self, method))

    @classmethod
    def own_options(cls) -> list[str]:
        """The fields that a subclass adds."""
        added = (each for each in fields(cls) if each.name not in Rule.__dataclass_fields__)
        return [each.name for each in added if each.init]

    @property
    def cuts(self) -> tuple[Number, ...]:
        return self.cut if isinstance(self.cut, tuple) else (self.cut,)

    @property
    def conventions(self) -> dict[str, object]:
        """The parameters, as a result states them."""
        unused = () if self.rates_set_bounds or self.promises else ("alpha", "beta")
        return {name: value for name, value in vars(self).items() if name not in unused}

    @property
    def stopping_level(self) -> str:
        """What α and β mean, for the rules in which they are no error rates."""
        return ""

    @property
    def why_no_promise(self) -> str:
        if self.is_users and self.delta > 0:
            return "This rule promises no rates. To judge it by yours, give --alpha and --beta."
        if self.is_users:
            return "With delta 0, this rule promises no rates."
        if not self.rates_set_bounds:
            return "These bounds promise no rates. To judge them by yours, give --alpha and --beta."
        if self.delta == 0:
            return "With delta 0, α and β set the bounds but promise no rates."
        return (
            f"The rule's level {self.level_caveat}. To judge the test by its error rates at"
            " cut ± δ, give --delta, with the level as --alpha and --beta."
        )

    @property
    def tuned_for(self) -> Population | None:
        return None

    def require_length(self, max_items: int) -> None:
        """Refuse a length that the rule has no bounds for."""

    def require_fit(self, bank: Bank, max_items: int) -> None:
        """Refuse a bank that the rule cannot score."""


@dataclass(frozen=True, kw_only=True)
class SPRT(Rule):
    """ℓ(θ₂) − ℓ(θ₁) against Wald's bounds."""

    name = "sprt"
    is_monotone = True
    needs_delta = True


@dataclass(frozen=True, kw_only=True)
class GLR(Rule):
    """The supremum of ℓ over θ ≥ θ₂ less that over θ ≤ θ₁, against Wald's bounds."""

    name = "glr"
    is_monotone = True


@dataclass(frozen=True, kw_only=True)
class ILR(Rule):
    """log ∫ exp ℓ dθ over θ ≥ θ₂ less the same over θ ≤ θ₁, against Wald's bounds."""

    name = "ilr"
    is_monotone = True


@dataclass(frozen=True, kw_only=True)
class ConfidenceInterval(Rule):
    """(θ̂ − cut)/SE against Φ⁻¹(β) and Φ⁻¹(1 − α).

    θ̂ is the design's estimate, and SE its standard error: I(θ̂)^(−1/2) for ML. So the test stops
    when an interval of level 1 − α − β excludes the cut, and `confidence` sets α and β by that
    level. Where θ̂ is at an end of the θ range, I(θ̂) and the statistic can be near 0 on either side
    of the cut, so a decision that is forced there goes by θ̂.
    """

    name = "ci"
    default_forcing = "estimate"
    confidence: Number | None = field(default=None, metadata=option("number") | ONLY_STOPS)
    """The ci rule's two-sided level, in place of --alpha and --beta; 0.9 if left out."""

    def __post_init__(self) -> None:
        if self.confidence is not None:
            level = as_probability("the confidence", self.confidence)
            object.__setattr__(self, "confidence", level)
            for name in ("alpha", "beta"):
                if not isinstance(getattr(self, name), Default):
                    raise InputError("confidence sets alpha and beta; give it or them, not both")
                object.__setattr__(self, name, DefaultDecimal((1 - Decimal(show(level))) / 2))
        super().__post_init__()

    @property
    def promises(self) -> bool:
        return super().promises and self.confidence is None and not isinstance(self.delta, Default)

    @property
    def conventions(self) -> dict[str, object]:
        return super().conventions | {"confidence": complement(self.alpha, self.beta)}

    @property
    def stopping_level(self) -> str:
        to_pass, to_fail = _level(self.alpha), _level(self.beta)
        tails = f" (one-sided, {to_pass} to pass and {to_fail} to fail)" * (to_pass != to_fail)
        level = _level(self.alpha, self.beta)
        return f"It stops when the {level} confidence interval{tails} excludes the cut."


@dataclass(frozen=True, kw_only=True)
class Bayes(Rule):
    """The log posterior odds of θ ≥ cut, against log(β/(1 − β)) and log((1 − α)/α).

    So it passes at posterior probability 1 − α and fails at 1 − β. The prior is cut off at the
    ends of the θ range.
    """

    name = "bayes"
    is_monotone = True
    level_caveat = (
        "limits the errors made at a bound, if the prior is right, and not the forced ones"
    )
    prior: Normal = field(default=STANDARD_NORMAL, metadata=option("prior"))

    @property
    def promises(self) -> bool:
        return super().promises and not isinstance(self.delta, Default)

    @property
    def stopping_level(self) -> str:
        to_pass, to_fail = _level(self.alpha), _level(self.beta)
        level = to_pass if to_pass == to_fail else f"{to_pass} (to pass) or {to_fail} (to fail)"
        return f"It stops when one side of the cut has a posterior probability of {level}."


@dataclass(frozen=True, kw_only=True)
class TunedSPRT(Rule):
    """ℓ(θ₂) − ℓ(θ₁) against given bounds: `lower[n − 1]` and `upper[n − 1]` after item n.

    An infinite bound is never crossed. α and β set no bound; if given, they are what is claimed.
    `population` is the one that the bounds were tuned for.
    """

    name = "tuned"
    is_monotone = True
    needs_delta = True
    rates_set_bounds = False
    lower: tuple[float, ...] = field(metadata=ONLY_STOPS)
    upper: tuple[float, ...] = field(metadata=ONLY_STOPS)
    population: Population | None = field(default=None, metadata=ONLY_STOPS)

    @property
    def promises(self) -> bool:
        return not (isinstance(self.alpha, Default) and isinstance(self.beta, Default))

    @property
    def tuned_for(self) -> Population | None:
        return self.population

    def require_length(self, max_items: int) -> None:
        if len(self.upper) != max_items:
            raise InputError(f"the bounds are for {len(self.upper)} items at most")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "lower", tuple(map(float, self.lower)))
        object.__setattr__(self, "upper", tuple(map(float, self.upper)))
        if len(self.lower) != len(self.upper) or not self.lower:
            raise InputError("give one lower and one upper bound for each item number")
        for n, (lower, upper) in enumerate(zip(self.lower, self.upper, strict=True), 1):
            if not lower <= upper:
                raise InputError(f"after item {n} the lower bound is above the upper")
        if abs(self.lower[-1]) + abs(self.upper[-1]) == float("inf"):
            raise InputError("the bounds after the last item must be finite")


@dataclass(frozen=True, kw_only=True)
class WithoutRates(Rule):
    """`cut` divides the true groups. δ is 0 unless given, and α and β are only what is claimed."""

    rates_set_bounds = False

    def __post_init__(self) -> None:
        if isinstance(self.delta, Default):
            object.__setattr__(self, "delta", DefaultInt(0))
        super().__post_init__()

    @property
    def is_users(self) -> bool:
        return False

    @property
    def promises(self) -> bool:
        return self.delta > 0 and not all(isinstance(x, Default) for x in (self.alpha, self.beta))

    @property
    def why_no_promise(self) -> str:
        return (
            "This test promises no rates. To judge it by yours, give --delta, --alpha and --beta."
        )


@dataclass(frozen=True, kw_only=True)
class StandardError(WithoutRates):
    """Stop when the standard error of the design's estimate is at most `stop_se`; go by θ̂.

    The statistic is 1/SE, negative if θ̂ is below the cut, against ∓1/`stop_se`.
    """

    name = "se"
    default_forcing = "estimate"
    stop_se: Number = field(metadata=option("width") | ONLY_STOPS)
    """With --rule se, stop when the standard error is at most this, on θ or on --scale."""

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "stop_se", as_number("stop_se", self.stop_se))
        if not 1e-6 <= self.stop_se <= 1e3:
            raise InputError(
                f"stop_se must be above 0, from 1e-6 to 1000 on θ; got {show(self.stop_se)}"
            )

    @property
    def stopping_level(self) -> str:
        return "It stops when the standard error is small enough, and classifies by the estimate."


@dataclass(frozen=True, kw_only=True)
class FixedLength(WithoutRates):
    """Everyone takes `max_items` items, and is classified by the design's estimate.

    The statistic is θ̂ − cut, and both bounds are 0.
    """

    name = "fixed"
    is_monotone = True
    default_forcing = "estimate"

    @property
    def stopping_level(self) -> str:
        return "It has a fixed length, and classifies by the estimate."


# The rules whose bounds come from α and β.
RULES: dict[str, type[Rule]] = {
    rule.name: rule for rule in (SPRT, GLR, ILR, ConfidenceInterval, Bayes)
}


def complement(*rates: Number) -> Decimal:
    """1 less these rates, as they print."""
    return (1 - sum((Decimal(show(rate)) for rate in rates), Decimal(0))).normalize()


def _level(*rates: Number) -> str:
    return f"{complement(*rates).scaleb(2):f}%"
