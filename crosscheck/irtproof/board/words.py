"""What a test's outcomes are called. To be above a screener's cut is not to pass."""

from collections.abc import Sequence
from dataclasses import dataclass

from irtproof.levels import are_named


@dataclass(frozen=True)
class Words:
    """Each of the first three has a phrase for each level, lowest first.

    They complete "832 …", "14 are wrongly …" and "they are truly …".
    """

    outcomes: Sequence[str]
    placed: Sequence[str]
    truly: Sequence[str]
    verb: str
    line: str
    decides: str


_EXAM = Words(
    outcomes=("fail", "pass"),
    placed=("failed", "passed"),
    truly=("below the standard", "at or above the standard"),
    verb="placed",
    line="standard",
    decides="who passes",
)


def words_for(levels: Sequence[str], *, is_exam: bool = False) -> Words:
    """The user's names for the levels come first, whether or not the test looks like an exam."""
    named, several = are_named(levels), len(levels) > 2
    if [name.casefold() for name in levels] == ["fail", "pass"] or (
        is_exam and not (named or several)
    ):
        return _EXAM
    if named:
        truly, verb = [f"“{name}”" for name in levels], "classified as"
    elif several:
        truly, verb = [f"at {name}" for name in levels], "placed"
    else:
        truly, verb = ["below the cut", "above the cut"], "placed"
    placed = [f"{verb} {where}" for where in truly]
    decides = f"which of {len(levels)} levels a person is at" if several else f"who is {truly[1]}"
    return Words([f"are {x}" for x in placed], placed, truly, verb, "cut", decides)
