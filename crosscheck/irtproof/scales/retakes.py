"""What retakes do to any test, in words and a table."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from irtproof.measured import value_text
from irtproof.report.blocks import Table
from irtproof.report.digits import percent
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.uncertainty import Value


class AtCut(NamedTuple):
    """`effective_cut` is on the reporting scale."""

    pass_rate: Value
    specificity: Value
    sensitivity: Value
    effective_cut: Value


class Retakes(NamedTuple):
    """By cut: its name, and its figures for the first attempt and for the best of them all."""

    attempts: int
    names: Sequence[str]
    first: Sequence[AtCut]
    best: Sequence[AtCut]

    @property
    def sentence(self) -> str:
        words = f"These figures are for the best of {self.attempts} attempts."
        before, after = (1 - cuts[0].specificity.value for cuts in (self.first, self.best))
        if len(self.names) > 1 or math.isnan(before + after):
            return words
        return (
            f"{words} Of those truly below the cut, {percent(before)} pass at the first and"
            f" {percent(after)} pass in the end."
        )

    def table(self, scale: ReportingScale) -> Table:
        rows = [
            [
                name,
                str(attempts),
                value_text(cut.pass_rate),
                value_text(cut.specificity.through(lambda right: 1 - right)),
                value_text(cut.sensitivity.through(lambda right: 1 - right)),
                value_text(cut.effective_cut, scale.places(3)),
            ]
            for name, *cuts in zip(self.names, self.first, self.best, strict=True)
            for attempts, cut in zip((1, self.attempts), cuts, strict=True)
        ]
        header = ["Cut", "Attempts", "Pass rate", "Pass, if truly below", "Fail, if truly above"]
        caption = "Retakes: the best attempt counts, and nobody learns between attempts"
        return Table([*header, "Effective cut"], rows, caption=caption, name="attempts")
