"""How long an audited test runs, and how it uses its item pool."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from irtproof.auditing.findings import AuditFindings
from irtproof.measured import SIMULATED, value_text
from irtproof.report.blocks import Axes, Block, Figure, Section, Table
from irtproof.report.digits import fixed
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.uncertainty import proportion

_PERCENTILES = (10, 25, 50, 75, 90)
_LONG_TABLE = 20
# The ends of the bands in which items are counted by their exposure.
_BANDS = (0, 0.05, 0.1, 0.2, 0.3, 0.5, 1)


def item_use(audit: AuditFindings) -> Iterator[Block]:
    size = audit._test.examinees if isinstance(audit._test, Simulation) else 0
    how = SIMULATED if size else "computed"
    if audit.design.min_items < audit.design.max_items:
        yield Section("Test length")
        yield _percentiles(audit)
        caption = "The share of the population whose test has each length."
        yield Figure(caption, lambda ax: _draw_lengths(ax, audit), name="length-distribution")
        yield _lengths(audit, size, how)
    if exposure := audit.exposure:
        yield Section("Item exposure and test overlap")
        yield _use_of_pool(audit, exposure, size, how)
        caption = "The share of examinees who are given each item, from the most used item on."
        yield Figure(caption, lambda ax: _draw_exposure(ax, audit, exposure), name="exposure")
        yield _bands(exposure)
        yield _items(exposure, size, how)


def _share(share: float, size: int) -> str:
    return value_text(proportion(share, size))


def _percentiles(audit: AuditFindings) -> Table:
    shares = np.array(_PERCENTILES) / 100 - 1e-12
    lengths = np.searchsorted(np.cumsum(audit.p_length), shares) + 1
    header = [f"{level}%" for level in _PERCENTILES]
    caption = "The length within which this share of the tests end"
    return Table(header, [[*map(str, lengths)]], caption, "r", name="length-percentiles")


def _lengths(audit: AuditFindings, size: int, how: str) -> Table:
    """The page groups the lengths if there are many, and the CSV file never does."""
    first, last = audit.design.min_items, audit.design.max_items
    within = np.cumsum([0, *audit.p_length])

    def table(width: int) -> Table:
        rows = [
            [
                f"{low} to {high}" if high > low else str(low),
                _share(sum(audit.p_length[low - 1 : high]), size),
                _share(within[high], size),
            ]
            for low in range(first, last + 1, width)
            for high in [min(low + width - 1, last)]
        ]
        header, caption = ["Items", "Share", "Ended by then"], f"Lengths; {how}"
        return Table(header, rows, caption, "r", name="length-distribution")

    return replace(table((last - first) // _LONG_TABLE + 1), whole=lambda: table(1))


def _use_of_pool(audit: AuditFindings, exposure: Mapping[str, float], size: int, how: str) -> Table:
    assert audit.manual
    assert audit.manual.overlap
    rows = [
        [
            "Test overlap: the share of a test that two examinees have in common",
            value_text(audit.manual.overlap.value("rate")),
        ],
        ["Highest exposure", _share(max(exposure.values()), size)],
        [
            "Mean exposure",
            value_text(audit.value("mean_length").through(lambda n: n / len(exposure))),
        ],
    ]
    return Table(["", "Share"], rows, caption=f"Use of the pool; {how}", name="overlap")


def _bands(exposure: Mapping[str, float]) -> Table:
    bands = np.searchsorted(_BANDS[:-1], [*exposure.values()])
    names = [f"over {low:.0%}, up to {high:.0%}" for low, high in pairwise(_BANDS)]
    rows = [
        [name, f"{count:,}", fixed(count / len(exposure))]
        for name, count in zip(
            ["never given", *names], np.bincount(bands, minlength=len(_BANDS)), strict=True
        )
    ]
    header = ["Exposure", "Items", "Share of the pool"]
    return Table(header, rows, caption="Items by their exposure", name="exposure-bands")


def _items(exposure: Mapping[str, float], size: int, how: str) -> Table:
    ranked = sorted(exposure, key=exposure.__getitem__, reverse=True)

    def table(ids: list[str]) -> Table:
        rows = [[id, _share(exposure[id], size)] for id in ids]
        return Table(["Item", "Exposure"], rows, f"The most used items; {how}", name="exposure")

    return replace(table(ranked[: _LONG_TABLE // 2]), whole=lambda: table(ranked))


def _draw_lengths(ax: Axes, audit: AuditFindings) -> None:
    first, last = audit.design.min_items, audit.design.max_items
    ax.stairs(audit.p_length[first - 1 :], np.arange(first, last + 2) - 0.5, fill=True)
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="items given", ylabel="share of the population")


def _draw_exposure(ax: Axes, audit: AuditFindings, exposure: Mapping[str, float]) -> None:
    ranked = sorted(exposure.values(), reverse=True)
    ax.stairs(ranked, np.arange(len(ranked) + 1) + 0.5, fill=True)
    if limit := audit.design.max_exposure:
        ax.axhline(float(limit), color="black", linestyle=":", label="limit")
        ax.legend()
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="item, by its rank", ylabel="exposure", ylim=(0, None))
