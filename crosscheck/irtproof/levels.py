"""The names of the levels that a test's cuts divide people into."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

from irtproof.report.blocks import Axes
from irtproof.report.digits import counted
from irtproof_numeric.data.bank import label_key
from irtproof_numeric.data.errors import InputError

LevelsLike: TypeAlias = str | Sequence[str] | None
"""Lowest first, as ("Fail", "Pass") or "Fail,Pass"."""


def level_names(levels: LevelsLike, cuts: int) -> tuple[str, ...]:
    if levels is None:
        return ("below", "above") if cuts == 1 else tuple(f"level {k + 1}" for k in range(cuts + 1))
    given = levels.split(",") if isinstance(levels, str) else levels
    if not isinstance(given, Sequence) or not all(isinstance(name, str) for name in given):
        raise InputError(f"the levels are names, lowest first, as in Fail,Pass; got {levels!r}")
    names = tuple(" ".join(name.split()) for name in given)
    if len(names) != cuts + 1:
        raise InputError(
            f"with {counted(cuts, 'cut')} there are {cuts + 1} levels; got"
            f" {counted(len(names), 'name')}. Give them lowest first, with commas between them"
        )
    if not all(names) or len(set(map(label_key, names))) < len(names):
        raise InputError(f"each level needs a name of its own; got {', '.join(names)}")
    return names


def are_named(levels: Sequence[str]) -> bool:
    """Whether the names are the user's own."""
    return tuple(levels) != level_names(None, len(levels) - 1)


def cut_name(levels: Sequence[str], cut: int) -> str:
    """Those who are above the cut with this number."""
    return levels[cut + 1] + " or above" * (cut + 2 < len(levels))


def error_words(cuts: int) -> dict[str, str]:
    """What the two kinds of wrong decision are called, by the name of their figure."""
    if cuts > 1:
        return {"wrongly_passed": "placed too high", "wrongly_failed": "placed too low"}
    return {"wrongly_passed": "wrongly passed", "wrongly_failed": "wrongly failed"}


def name_levels(ax: Axes, cuts: Sequence[float], levels: Sequence[str]) -> None:
    """Write the user's names under the horizontal axis, each in the middle of its level."""
    if levels and are_named(levels):
        low, high = ax.get_xlim()
        ends = pairwise([low, *(min(max(cut, low), high) for cut in cuts), high])
        below = ax.secondary_xaxis("bottom")
        below.set_xticks([(start + stop) / 2 for start, stop in ends], levels, style="italic")
        below.tick_params(length=0, pad=20, labelsize=9)
        ax.xaxis.labelpad = 18
