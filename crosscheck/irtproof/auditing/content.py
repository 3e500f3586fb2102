"""The content that tests really had, beside its targets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irtproof.measured import SIMULATED
from irtproof.report.blocks import Table
from irtproof.report.digits import NumberText, percent
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.rules import SPRT
from irtproof_numeric.sequential.ranking import target_shares
from irtproof_numeric.sequential.selection import item_order

# No test of whole items meets a target exactly, so an area is missed only below this part of it.
NEAR_ENOUGH = 0.9
# A length that is rarer than this is not counted as one that tests have.
UNSEEN = 1e-9


@dataclass(frozen=True, kw_only=True)
class AreaShare:
    """`reached` is the area's share of all the items given, and `items` its size in the bank.

    `standard_error` is that of `reached`, in a simulation.
    `runs_out` says that some tests were too long for those items to make up the target.
    """

    area: str
    items: int
    target: float
    reached: float
    standard_error: float | None = None
    runs_out: bool

    @property
    def is_missed(self) -> bool:
        return self.runs_out or self.reached < NEAR_ENOUGH * self.target


def area_shares(
    bank: Bank, design: Design, given: Floats, p_length: Floats, examinees: int = 0
) -> tuple[AreaShare, ...]:
    """`given` is how often each item of the bank was given, and `p_length` starts at one item."""
    if design.content is None:
        return ()
    longest = int((p_length > UNSEEN).nonzero()[0][-1]) + 1
    members, scarce = bank.areas(design.content), scarce_areas(bank, design, longest)
    errors = _standard_errors(bank, design, p_length, examinees) if examinees else {}
    return tuple(
        AreaShare(
            area=area,
            items=len(members[area]),
            target=target,
            reached=float(given[members[area]].sum() / given.sum()),
            standard_error=errors.get(area),
            runs_out=area in scarce,
        )
        for area, target in target_shares(bank, design).items()
    )


def _standard_errors(
    bank: Bank, design: Design, p_length: Floats, examinees: int
) -> dict[str, float]:
    """Those of a ratio of means. Areas fall due in one order, so lengths alone move the shares."""
    assert design.content
    in_order = Design(
        rule=SPRT(cut=0),
        min_items=1,
        max_items=design.max_items,
        selection="order",
        content=design.content,
        content_shares=design.content_shares,
    )
    order, lengths = item_order(bank, in_order), np.arange(1, design.max_items + 1)
    mean, errors = p_length @ lengths, {}
    for area, members in bank.areas(design.content).items():
        counts = np.isin(order, members).cumsum()
        excess = counts - lengths * (p_length @ counts) / mean
        errors[area] = math.sqrt(p_length @ excess**2 / examinees) / float(mean)
    return errors


def scarce_areas(bank: Bank, design: Design, length: int) -> list[str]:
    """The areas that are a whole item or more short of their target in a test of this length."""
    members = bank.areas(design.content) if design.content else {}
    targets = target_shares(bank, design)
    return [area for area in members if targets[area] * length >= len(members[area]) + 1 - 1e-9]


def missed_targets(shares: Sequence[AreaShare]) -> str:
    """A sentence, or nothing if every target was reached."""
    misses = [
        f"{share.area} makes up {percent(share.reached)} of the items given, against"
        f" {percent(share.target)}"
        + (f", and its {share.items:,} items run out in the longer tests" if share.runs_out else "")
        for share in shares
        if share.is_missed
    ]
    return f"The content targets are missed: {'; '.join(misses)}." if misses else ""


def content_tables(shares: Sequence[AreaShare]) -> list[Table]:
    rows = [
        [s.area, f"{s.items:,}", percent(s.target), _reached(s), "missed" * s.is_missed]
        for s in shares
    ]
    header = ["Content area", "Items in the bank", "Target", "Reached", ""]
    caption = "Shares of all the items given"
    caption += f"; {SIMULATED}" * any(s.standard_error is not None for s in shares)
    return [Table(header, rows, caption, "lrrrl", name="content")] if rows else []


def _reached(share: AreaShare) -> str:
    if (error := share.standard_error) is None:
        return percent(share.reached)
    doubt = f" ± {percent(max(error, 1e-4), 2)}" * (error > 1e-12)
    return NumberText(percent(share.reached, 2) + doubt, share.reached, standard_error=error)
