"""The result of a replay, and how it is shown and saved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from irtproof.auditing.content import AreaShare, content_tables, missed_targets
from irtproof.quantities import Values
from irtproof.report.blocks import (
    TABLE_ROWS,
    Axes,
    Block,
    Facts,
    Figure,
    Section,
    Table,
    Text,
    Verdict,
)
from irtproof.report.digits import percent
from irtproof.report.figures import legend_above
from irtproof.report.files import write_csv
from irtproof.report.result import Result, result
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import show
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.bounds import stopping_bounds
from irtproof_numeric.sequential.exposure import ExposureControl
from irtproof_numeric.sequential.replay import Paths

SCREEN_ROWS = 20
DRAWN_TRACES = 30


@dataclass(frozen=True)
class Trace:
    """One examinee's test: each item given, its score, and the statistic at each cut.

    A reversed item's score is the reversed one.
    """

    items: list[str]
    responses: list[int]
    statistic: list[list[float]]


@result
class Replay(Result):
    """From `examinee` on, each field has one entry per examinee.

    A decision is a category, counted from 0: with one cut, 0 is fail and 1 is pass. It is −1 (null
    in JSON) for someone who answered nothing, and `agreement`, `mean_length` and `confusion`, which
    counts by [full test, replay], leave those out. `ran_out` marks a decision forced early.
    `full_score`, for the rule `score`, is the sum of an examinee's answers.
    """

    agreement: float
    mean_length: float
    confusion: Values
    exposure_met: bool | None
    unanswered_items: Sequence[str]
    content: tuple[AreaShare, ...]
    examinee: Sequence[str]
    decision: Values
    length: Values
    forced: Values
    ran_out: Values
    full_decision: Values
    full_theta: Values
    full_score: Values | None
    full_length: Values
    _levels: Sequence[str]
    _design: Design
    _responses: Values
    _control: ExposureControl | None
    _paths: Paths
    _lowest_score: int
    _scale: ReportingScale
    _notes: Sequence[str]

    _witness = "replay:replay"
    _about = (
        "What the test would have decided for people whose answers are on record, and after how"
        " many items, beside the decision from all their answers."
    )

    @property
    def title(self) -> str:
        return f"Replay of the rule {self._design.rule.name} on recorded responses"

    def trace(self, examinee: str | int) -> Trace:
        """The trace of the examinee with this id, or in this row, counted from 0."""
        if isinstance(examinee, str):
            rows = [row for row, name in enumerate(self.examinee) if name == examinee]
        else:
            rows = [int(examinee)] if examinee in range(len(self.examinee)) else []
        if len(rows) != 1:
            raise InputError(f"{len(rows)} examinees match {examinee!r}; give one id or row")
        return self._traces(np.array(rows))[0]

    @cached_property
    def traces(self) -> list[Trace]:
        """Every examinee's trace, computed when it is first asked for."""
        return self._traces(np.arange(len(self.examinee)))

    def blocks(self) -> Iterator[Block]:
        yield from self._findings()
        yield from self._examinees(SCREEN_ROWS)

    def page_blocks(self) -> Iterator[Block]:
        yield from self._findings()
        yield Section("Each examinee")
        rows = np.flatnonzero(self.length)[:DRAWN_TRACES]
        for k, cut in enumerate(self._cuts):
            yield Figure(
                f"The statistic at the cut {cut}, for the first {len(rows)} examinees.",
                partial(self._draw_traces, rows, k),
                name="traces",
            )
        yield from self._examinees(TABLE_ROWS)

    def to_dict(self) -> dict[str, Any]:
        decisions = {
            name: [None if k < 0 else k for k in getattr(self, name).tolist()]
            for name in ("decision", "full_decision")
        }
        traces = [vars(trace) for trace in self.traces]
        return super().to_dict() | decisions | {"levels": self._categories, "trace": traces}

    def to_csv(self, path: str | Path) -> None:
        """Write a row for each examinee."""
        header = "examinee decision length ending full_decision full_theta full_length"
        rows = self._rows()
        if not self._scale.is_theta:
            header += " full_scaled_score"
            rows = ((*row, self._scale.score(row[5]) if row[6] else None) for row in rows)
        if self.full_score is not None:
            header += " full_score"
            rows = ((*row, x) for row, x in zip(rows, self.full_score.tolist(), strict=True))
        write_csv(path, header.split(), rows)

    def traces_to_csv(self, path: str | Path) -> None:
        """Write a row for each item that each examinee was given."""
        cuts = self._cuts
        columns = [f"statistic_{cut}" for cut in cuts] if len(cuts) > 1 else ["statistic"]
        rows = (
            (name, n + 1, item, trace.responses[n], *trace.statistic[n])
            for name, trace in zip(self.examinee, self.traces, strict=True)
            for n, item in enumerate(trace.items)
        )
        write_csv(path, ["examinee", "step", "item", "response", *columns], rows)

    @property
    def _cuts(self) -> list[str]:
        return [show(self._scale.exact_score(cut)) for cut in self._design.rule.cuts]

    @property
    def _categories(self) -> list[str]:
        count = len(self.confusion)
        usual = ["fail", "pass"] if count == 2 else [f"category {k}" for k in range(count)]
        return [*self._levels] or usual

    def _findings(self) -> Iterator[Block]:
        decided, names = self.length > 0, self._categories
        agreement = (
            f"The test agrees with the full test for {self.confusion.trace():,} of"
            f" {decided.sum():,} examinees ({percent(self.agreement)}), with"
            f" {self.mean_length:.1f} items on average in place of"
            f" {self.full_length[decided].mean():.1f}."
        )
        missed = missed_targets(self.content)
        sentences = filter(None, [agreement, self._design.rule.stopping_level, missed])
        yield Verdict(" ".join(sentences), False if missed else None)
        endings = {
            "Stopped by the rule": decided & ~self.forced,
            "Forced at the maximum length": self.forced & ~self.ran_out,
            "Forced when answers ran out": self.ran_out,
            "No answers, so no decision": ~decided,
        }
        yield Facts({ending: f"{who.sum():,}" for ending, who in endings.items() if who.any()})
        yield from map(Text, self._notes)
        method = (self._design.estimator or "ml").upper()
        if self.exposure_met is False:
            yield Text("Exposure control did not reach its limit on this bank.")
        yield Table(
            ["full test", *(f"replay: {name}" for name in names)],
            [
                [name, *(f"{count:,}" for count in counts)]
                for name, counts in zip(names, self.confusion, strict=True)
            ],
            caption=f"The full test goes by the {method} estimate from all of an examinee's"
            " responses."
            if self.full_score is None
            else f"The full test goes by the summed score, and by the {method} estimate only where"
            " unanswered items leave that open.",
            name="confusion",
        )
        yield from content_tables(self.content)

    def _examinees(self, shown: int) -> Iterator[Block]:
        yield self._examinee_table(shown)
        if len(self.examinee) > shown:
            yield Text(f"--csv FILE and --json give all {len(self.examinee):,} examinees.")

    def _examinee_table(self, shown: int) -> Table:
        basis, values = self._scale.name, [self._scale.text(x, 2) for x in self.full_theta[:shown]]
        if self.full_score is not None:
            basis, values = "score", list(map(str, self.full_score[:shown]))
        return Table(
            ["examinee", "decision", "items", "ending", "full test", basis, "answered"],
            [
                [
                    name,
                    decision or "none",
                    str(n),
                    ending,
                    full or "none",
                    value if full else "",
                    str(answered),
                ]
                for (name, decision, n, ending, full, _, answered), value in zip(
                    self._rows(), values, strict=False
                )
            ],
            align="llrllrr",
            name="examinees",
            whole=lambda: self._examinee_table(len(self.examinee)),
        )

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        names = np.array([*self._categories, None])  # so −1 names no category
        ending = np.select(
            [self.length == 0, self.ran_out, self.forced],
            ["no answers", "ran out", "forced"],
            "rule",
        )
        theta = np.where(self.full_length > 0, self.full_theta.astype(object), np.array(None))
        columns = names[self.decision], self.length, ending, names[self.full_decision], theta
        return zip(self.examinee, *(c.tolist() for c in (*columns, self.full_length)), strict=True)

    def _traces(self, rows: Values) -> list[Trace]:
        assert self.bank is not None
        ids, paths = np.array(self.bank.ids, object), self._paths
        with step("Tracing each test", len(rows)) as advance:
            statistics = paths.traces(rows, advance)
        return [
            Trace(
                ids[paths.items[row, :n]].tolist(),
                (paths.responses[row, :n].astype(int) + self._lowest_score).tolist(),
                statistic[:n].tolist(),
            )
            for row, n, statistic in zip(rows, self.length[rows], statistics, strict=True)
        ]

    def _draw_traces(self, rows: Values, cut: int, ax: Axes) -> None:
        statistics, lengths = self._paths.traces(rows)[..., cut], self.length[rows]
        steps = np.arange(1, lengths.max() + 1)
        ax.plot(steps, statistics.T[: len(steps)], color="0.7", linestyle="-", linewidth=0.8)
        lower, upper, _ = stopping_bounds(self._design)
        for bound, label in ((lower, None), (upper, "Bounds")):
            ax.plot(steps, bound[: len(steps)], color="black", linestyle="--", label=label)
        last, above = statistics[np.arange(len(rows)), lengths - 1], self.decision[rows] > cut
        labels = ("Pass", "Fail") if len(self.confusion) == 2 else ("Above", "Below")
        for who, marker, label in zip((above, ~above), "^v", labels, strict=True):
            ax.plot(lengths[who], last[who], marker=marker, linestyle="", label=label)
        ax.set(xlabel="Items given", ylabel="Statistic")
        ax.locator_params(axis="x", integer=True)
        legend_above(ax)
