"""Options that say where a fixed-length scale is cut."""

from dataclasses import dataclass
from typing import Any, Literal

from cyclopts import Parameter

from irtproof.cli.options import Numerals

TwoRoutes = Literal["fast", "precise"]


@Parameter(name="*", group="Cut")
@dataclass(frozen=True, kw_only=True)
class CutOptions:
    cut: Numerals = ()
    """The cut, on θ or on --scale: who is truly above it."""
    cut_score: Numerals = ()
    """The cut on the summed score, such as 10 for "10 or more". Give this, --cut or both."""
    ties: Literal["pass", "fail", "split"] = "pass"
    """Whether a score equal to the cut score is above the cut, below it, or half each way."""
    lowest_score: int = 0
    """An item's lowest score on the form, such as 1. Scores in and out are then the form's."""

    def keywords(self) -> dict[str, Any]:
        return vars(self)


NO_CUT = CutOptions()
