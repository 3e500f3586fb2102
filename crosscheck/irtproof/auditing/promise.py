"""Whether real rates are within the nominal ones."""

from irtproof.auditing.rates import CutRates, Rates
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.sequential.exact.attainable import all_of

# Sampling error alone puts a simulated rate outside its plausible range this seldom, on each side.
CHANCE = 0.0005


def promise_kept(rule: Rule, rates: Rates, per_point: int) -> bool | None:
    """None when a rate is too near its nominal value for its bracket or the sample to tell."""
    return all_of(
        [
            is_within(cut, name, float(nominal), per_point)
            for cut in rates.cuts
            for name, nominal in (("false_pass", rule.alpha), ("false_fail", rule.beta))
        ]
    )


def is_within(cut: CutRates, name: str, nominal: float, per_point: int) -> bool | None:
    if name in cut.brackets:
        low, high = cut.brackets[name]
    else:
        low, high = _plausible_range(getattr(cut, name), per_point)
    return True if high <= nominal * (1 + 1e-12) else False if low > nominal else None


def _plausible_range(share: float, size: int) -> tuple[float, float]:
    """Clopper and Pearson's (1934) interval, which holds for the rarest events too."""
    from scipy.special import betaincinv

    count = round(share * size)
    low = betaincinv(count, size - count + 1, CHANCE) if count else 0
    high = betaincinv(count + 1, size - count, 1 - CHANCE) if count < size else 1
    return float(low), float(high)
