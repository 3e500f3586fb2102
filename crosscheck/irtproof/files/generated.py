"""Seeded banks. They use `random.random` alone, whose sequence Python promises to keep."""

from dataclasses import replace
from decimal import Decimal
from random import Random
from statistics import NormalDist, fmean, stdev

from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import require_choice
from irtproof_numeric.data.items import GradedItem, LogisticItem

# Mean and SD of a, b and c in Thompson (2010), Table 4.
THOMPSON_MOMENTS = {
    "broad": ((0.71, 0.20), (-0.50, 1.46), (0.25, 0.04)),
    "peaked": ((0.70, 0.20), (-0.50, 0.51), (0.25, 0.04)),
}
_THOMPSON_ITEMS = 300
_LEAST_SLOPE = 0.05
_AREAS = ("Concepts", "Methods", "Practice")


def thompson_bank(shape: str = "broad", *, seed: int = 0) -> Bank:
    """300 3PL items, D = 1.702, with the means and SDs of Thompson (2010), Table 4.

    Parameters are normal draws, rescaled to those moments and rounded to four places. One seed
    gives both shapes the same draws. The column `content` has three areas of 100 items.
    """
    require_choice("the bank's shape", shape, THOMPSON_MOMENTS)
    limits.require_seed(seed)
    stream = Random(int(seed))
    slope, difficulty, guessing = THOMPSON_MOMENTS[shape]
    b = _matched(stream, _THOMPSON_ITEMS, *difficulty)
    c = _matched(stream, _THOMPSON_ITEMS, *guessing)
    while min(a := _matched(stream, _THOMPSON_ITEMS, *slope)) < _LEAST_SLOPE:
        pass
    positions = range(_THOMPSON_ITEMS)
    return Bank(
        tuple(
            LogisticItem(id=f"i{j + 1}", D=Decimal("1.702"), a=a[j], b=b[j], c=c[j])
            for j in positions
        ),
        columns={"content": tuple(_AREAS[j % len(_AREAS)] for j in positions)},
        name=f"{shape} bank (generated, seed {seed})",
        format="generated",
    )


def screener_bank() -> Bank:
    """Nine graded items scored 0-3, D = 1, on which a score of 10 lies near θ = 1."""
    stream, count = Random(9), 9
    a = _matched(stream, count, 2.2, 0.45)
    first = _matched(stream, count, 0.45, 0.45)
    lower_gap, upper_gap = _matched(stream, count, 1.0, 0.1), _matched(stream, count, 0.6, 0.1)
    b = [(x, x + y, x + y + z) for x, y, z in zip(first, lower_gap, upper_gap, strict=True)]
    items = tuple(GradedItem(id=f"q{j + 1}", D=1, a=a[j], b=b[j]) for j in range(count))
    return Bank(items, format="generated")


_EXAMPLES = {"screener": screener_bank, "certification": thompson_bank}


def example_bank(name: str) -> Bank:
    """A generated bank, the same on every platform. Neither is a real instrument.

    "screener": nine graded items scored 0-3, like a depression screener in a general population.
    "certification": 300 3PL items with the moments of Thompson's (2010) broad bank.
    """
    require_choice("the example", name, _EXAMPLES)
    return replace(_EXAMPLES[name](), name=f"{name} (generated example)")


def _matched(stream: Random, count: int, mean: float, sd: float) -> list[Decimal]:
    draws = [NormalDist().inv_cdf(stream.random()) for _ in range(count)]
    centre, spread = fmean(draws), stdev(draws)
    return [Decimal(f"{mean + sd * (x - centre) / spread:z.4f}") for x in draws]
