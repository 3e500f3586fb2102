"""Tests that decide by a summed score: a form that stops early, and a multistage panel."""

import math
from dataclasses import dataclass, field
from itertools import pairwise

from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import as_numbers
from irtproof_numeric.data.options import option
from irtproof_numeric.data.panel import Panel
from irtproof_numeric.data.rules import RULES, FixedLength, StandardError, WithoutRates


@dataclass(frozen=True, kw_only=True)
class _ByScore(WithoutRates):
    lowest_score: int = 0


@dataclass(frozen=True, kw_only=True)
class Multistage(_ByScore):
    """The whole of one path. Its sum is above a cut if it reaches the path's true score there."""

    name = "panel"
    panel: Panel = field(metadata=option("panel"))
    """A multistage test's modules and routes, in place of a rule and its lengths."""

    def require_fit(self, bank: Bank, max_items: int) -> None:
        ids = set(bank.ids)
        for name, module in self.panel.modules.items():
            if unknown := [id for id in module.items if id not in ids]:
                raise InputError(f"module {name} has the item {unknown[0]}, which the bank lacks")


@dataclass(frozen=True, kw_only=True)
class SummedScore(_ByScore):
    """The whole bank as one form, which stops as soon as its summed score's category is certain.

    With S scored, R still to be had and the cut score c, the statistic is 1 + 2(S − c)/(R + 1).
    It reaches the upper bound, 1, when S ≥ c, and the lower, −1, when S + R < c.
    """

    name = "score"
    is_monotone = True
    default_forcing = "estimate"
    cut_score: tuple[int, ...] = field(metadata=option("scores"))
    """The least summed score above the cut. Either cut gives the other, as its true score."""

    def __post_init__(self) -> None:
        super().__post_init__()
        scores = tuple(map(math.ceil, as_numbers("the cut score", self.cut_score)))
        object.__setattr__(self, "cut_score", scores)
        if len(scores) != len(self.cuts):
            raise InputError(f"{len(self.cuts)} cuts need as many cut scores; got {len(scores)}")
        if any(lower >= upper for lower, upper in pairwise(scores)):
            raise InputError(f"cut scores must rise; got {', '.join(map(str, scores))}")

    def points_needed(self, form: Bank) -> list[int]:
        """The cut scores, with items scored from 0."""
        return [score - form.scores(self.lowest_score).start for score in self.cut_score]

    def require_fit(self, bank: Bank, max_items: int) -> None:
        scores = bank.scores(self.lowest_score)
        if max_items != len(bank):
            raise InputError(
                f"the rule score sums all {len(bank):,} items; for a shorter form, choose its items"
                " with --items"
            )
        if outside := [score for score in self.cut_score if score not in scores[1:]]:
            raise InputError(
                f"the cut score {outside[0]} puts everyone on one side: scores run from"
                f" {scores[0]} to {scores[-1]}"
            )

    @property
    def stopping_level(self) -> str:
        rules = ", ".join(f'"{score} or more"' for score in self.cut_score)
        return f"It stops when the full form's decision by {rules} is certain."


NAMED_RULES = RULES | {
    rule.name: rule for rule in (StandardError, FixedLength, SummedScore, Multistage)
}
