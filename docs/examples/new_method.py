from dataclasses import dataclass

import numpy as np
import sympy

import irtproof

theta, a, b, c, lapse = sympy.symbols("theta a b c lapse")
ogive = (1 + sympy.erf(a * (theta - b) / sympy.sqrt(2))) / 2
lapsing = irtproof.custom_model(c + (1 - c - lapse) * ogive, name="lapsing")

difficulties = np.linspace(-2, 2, 81).round(2)
bank = irtproof.Bank(
    [lapsing.item(f"q{n}", a=0.9, b=at, c=0.2, lapse=0.03) for n, at in enumerate(difficulties)]
)


@dataclass(frozen=True, kw_only=True)
class Narrowing(irtproof.Rule):
    """The SPRT's statistic, between bounds that halve every `half_life` items."""

    half_life: float = 30

    def statistic(self, history, cut):
        low, high = history.log_likelihood([cut - float(self.delta), cut + float(self.delta)]).T
        return high - low

    def bounds(self, n):
        height = 3.5 * 0.5 ** (n / self.half_life)
        return -height, height
