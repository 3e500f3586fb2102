"""The content that tests really had, beside its targets."""

from collections.abc import Sequence
from dataclasses import dataclass

from irtproof.report.blocks import Table
from irtproof.report.digits import percent
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.sequential.ranking import target_shares

# No test of whole items meets a target exactly, so an area is missed only below this part of it.
NEAR_ENOUGH = 0.9
# A length that is rarer than this is not counted as one that tests have.
UNSEEN = 1e-9


@dataclass(frozen=True, kw_only=True)
class AreaShare:
    """`reached` is the area's share of all the items given, and `items` its size in the bank.

    `runs_out` says that some tests were too long for those items to make up the target.
    """

    area: str
    items: int
    target: float
    reached: float
    runs_out: bool

    @property
    def is_missed(self) -> bool:
        return self.runs_out or self.reached < NEAR_ENOUGH * self.target


def area_shares(
    bank: Bank, design: Design, given: Floats, p_length: Floats
) -> tuple[AreaShare, ...]:
    """`given` is how often each item of the bank was given, and `p_length` starts at one item."""
    if design.content is None:
        return ()
    longest = int((p_length > UNSEEN).nonzero()[0][-1]) + 1
    members, scarce = bank.areas(design.content), scarce_areas(bank, design, longest)
    return tuple(
        AreaShare(
            area=area,
            items=len(members[area]),
            target=target,
            reached=float(given[members[area]].sum() / given.sum()),
            runs_out=area in scarce,
        )
        for area, target in target_shares(bank, design).items()
    )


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
        [s.area, f"{s.items:,}", percent(s.target), percent(s.reached), "missed" * s.is_missed]
        for s in shares
    ]
    header = ["Content area", "Items in the bank", "Target", "Reached", ""]
    return [Table(header, rows, align="lrrrl", name="content")] if rows else []
