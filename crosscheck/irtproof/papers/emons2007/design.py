"""The study's design (its Table 1), and the interval in every condition."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple, TypeAlias

from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.items import GradedItem, Item, LogisticItem
from irtproof_numeric.data.population import STANDARD_NORMAL
from irtproof_numeric.fixed_length.cuts import place_cuts
from irtproof_numeric.fixed_length.interval import Interval, intervals

MODELS = ("1PL", "GRM")
CUTS = {50: 0.0, 25: 0.675, 10: 1.285, 5: 1.645}
"""θ_c for each percentage of the population above it."""
LENGTHS = (6, 8, 10, 12, 20, 40)
SLOPES = (1.5, 2.5)
OFFSETS = (-0.3, -0.15, 0.15, 0.3)
SPREADS = (0.5, 1.0)
CERTAINTIES = (0.9, 0.8, 0.7, 0.6)
TIE_RULES = ("split", "pass")
"""The printed tables split ties; Equations 9 and 10 pass them."""
THRESHOLDS = (-1.5, -0.5, 0.5, 1.5)
"""Relative to a graded item's location. Only the caption of Figure 1 gives them."""


class Condition(NamedTuple):
    """Item locations have mean θ_c + `offset` (δ) and run evenly over ± `spread` (Δ)."""

    model: str
    percent: int
    items: int
    a: float
    offset: float = 0.0
    spread: float = 0.0

    @property
    def cut(self) -> float:
        return CUTS[self.percent]

    def bank(self) -> Bank:
        steps = (2 * j / (self.items - 1) - 1 for j in range(self.items))
        locations = (self.cut + self.offset + self.spread * step for step in steps)
        return Bank(tuple(item(self.model, self.a, b, str(j)) for j, b in enumerate(locations, 1)))


def item(model: str, a: float, location: float, name: str = "1") -> Item:
    if model == "GRM":
        return GradedItem(id=name, D=1, a=a, b=tuple(location + t for t in THRESHOLDS))
    return LogisticItem(id=name, D=1, a=a, b=location, model=model)


def conditions(
    *,
    models: Iterable[str] = MODELS,
    percents: Iterable[int] = CUTS,
    lengths: Iterable[int] = LENGTHS,
    slopes: Iterable[float] = SLOPES,
) -> list[Condition]:
    """The crossed factors, with every item at the cut."""
    return [Condition(*levels) for levels in product(models, percents, lengths, slopes)]


def whole_design() -> list[Condition]:
    """δ and Δ vary one at a time, as in the paper."""
    placings = [(0.0, 0.0), *product(OFFSETS, [0.0]), *product([0.0], SPREADS)]
    return [
        condition._replace(offset=offset, spread=spread)
        for condition in conditions()
        for offset, spread in placings
    ]


Results: TypeAlias = dict[tuple[Condition, float, str], Interval]
"""By condition, certainty and tie rule."""


def solve(condition: Condition) -> Results:
    bank = condition.bank()
    cuts = {ties: place_cuts(bank, [condition.cut], [], ties)[0] for ties in TIE_RULES}
    keys = list(product([condition], CERTAINTIES, TIE_RULES))
    solved = intervals(
        bank, [cuts[ties] for *_, ties in keys], [p for _, p, _ in keys], STANDARD_NORMAL
    )
    return dict(zip(keys, solved, strict=True))
