"""The reproduction as a whole."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from irtproof.papers.emons2007.cells import CLASSES, MISPRINT, RULE, PrintedCell, compared_cells
from irtproof.papers.emons2007.claims import CheckedClaim, claims
from irtproof.papers.emons2007.design import CERTAINTIES, Results, solve, whole_design
from irtproof.papers.emons2007.figures import figures
from irtproof.papers.emons2007.search import SearchReading, searches
from irtproof.report.blocks import Block, Heading, Table, Text, Verdict
from irtproof.report.digits import fixed
from irtproof.report.files import write_csv
from irtproof.report.result import Result, result
from irtproof.reporting_scale import THETA
from irtproof_numeric.progress import step

_NEAR = 0.01


@dataclass(frozen=True, kw_only=True)
class ConditionInterval:
    """One condition at one certainty, under one tie rule."""

    model: str
    percent: int
    theta_cut: float
    items: int
    a: float
    offset: float
    spread: float
    certainty: float
    ties: str
    true_score_cut: float
    theta_lower: float
    theta_upper: float
    true_score_lower: float
    true_score_upper: float
    consistency_below: float
    consistency_above: float


@result
class Emons2007(Result):
    """`counts` has the number of printed cells in each class of `rule`."""

    rule: str
    counts: dict[str, int]
    cells: tuple[PrintedCell, ...]
    searches: tuple[SearchReading, ...]
    claims: tuple[CheckedClaim, ...]
    design: tuple[ConditionInterval, ...]
    _results: Results

    _no_witness = "They are set beside the published ones."

    title = "Emons, Sijtsma & Meijer (2007), recomputed"

    def to_csv(self, path: str | Path) -> None:
        """Write each printed cell beside its recomputed values."""
        _write(path, self.cells)

    def design_to_csv(self, path: str | Path) -> None:
        """Write the whole design, of which the paper prints a part."""
        _write(path, self.design)

    def blocks(self) -> Iterator[Block]:
        matches, within, misprints = self.counts.values()
        yield Verdict(
            f"Of {len(self.cells)} printed cells, {matches} match, {within} are within the paper's"
            f" rounding and search precision, and {misprints} are misprints. That is with a score"
            " equal to the cut score split half each way, which the paper does not state."
        )
        yield from figures(self._results)
        yield self._summary()
        yield Text(f'{self.rule} Below, "split" splits ties and "written" follows the equations.')
        yield Heading("Misprints")
        yield _cell_table("misprints", [cell for cell in self.cells if cell.status == MISPRINT])
        yield Heading("The equations as written, beside what the tables used")
        yield _cell_table(
            "as-written", [c for c in self.cells if c.condition == self.cells[0].condition][:4]
        )
        yield self._true_score_finding()
        yield Heading("The Appendix's search")
        yield self._search_table()
        yield Heading("Claims in the text")
        yield self._claim_table()

    def page_blocks(self) -> Iterator[Block]:
        yield from self.blocks()
        yield Heading("Every printed cell")
        yield _cell_table("cells", self.cells)

    def _summary(self) -> Table:
        rows = []
        for table in sorted({cell.table for cell in self.cells}):
            cells = [cell for cell in self.cells if cell.table == table]
            counts = (
                len(cells),
                *(sum(cell.status == status for cell in cells) for status in CLASSES),
                sum(abs(cell.printed - cell.computed) <= _NEAR for cell in cells),
                sum(abs(cell.printed - cell.as_written) <= _NEAR for cell in cells),
            )
            rows.append([f"Table {table}", *map(str, counts)])
        near = f"within {_NEAR}"
        return Table(
            ["", "cells", *CLASSES, f"{near}, ties split", f"{near}, as written"],
            rows,
            name="summary",
        )

    def _true_score_finding(self) -> Text:
        bounds = "true_score_lower", "true_score_upper"
        cells = [cell for cell in self.cells if cell.quantity in bounds]
        worst = max(cells, key=lambda cell: abs(cell.printed - cell.computed))
        remaining = max(abs(cell.printed - (cell.from_printed_bounds or 0)) for cell in cells)
        return Text(
            f"The true-score bounds of Table {worst.table} are off by up to"
            f" {abs(worst.printed - worst.computed):.2f} ({worst.printed:.2f} for"
            f" {worst.computed:.2f}). They are within {remaining:.3f} of what the two-place bounds"
            " of Tables 2 and 3 give."
        )

    def _search_table(self) -> Table:
        rows = [
            [s.reading, *map(fixed, (s.theta_lower, s.theta_upper, s.greatest_error))]
            for s in self.searches
        ]
        return Table(
            ["reading", "lower bound", "upper bound", "greatest error"],
            rows,
            caption="Bounds for six binary items, a = 1.5, cut 0. The error is against the exact"
            " bounds with ties split, over all printed conditions.",
            name="search",
        )

    def _claim_table(self) -> Table:
        rows = [
            [c.claim, str(c.held), str(c.cases), THETA.span(c.least, c.most, 3)]
            for c in self.claims
        ]
        caption = (
            "Each is about the consistency above the cut, unless it names another quantity, and"
            " holds if it does so exactly or to two places."
        )
        return Table(["claim", "holds in", "of", "computed"], rows, caption=caption, name="claims")


def _cell_table(name: str, cells: Sequence[PrintedCell]) -> Table:
    rows = [
        [
            cell.model,
            *(f"{n:g}" for n in (cell.table, cell.percent, cell.items, cell.a, cell.spread)),
            cell.quantity.replace("_", " "),
            fixed(cell.printed, 2),
            fixed(cell.computed, 3),
            fixed(cell.as_written, 3),
            cell.note or cell.status,
        ]
        for cell in cells
    ]
    design = ["model", "table", "PERC", "J", "a", "Δ"]
    header = [*design, "quantity", "printed", "split", "written", ""]
    return Table(header, rows, align="lrrrrrlrrrl", name=name)


def _write(path: str | Path, rows: Sequence[object]) -> None:
    write_csv(path, list(vars(rows[0])), (list(vars(row).values()) for row in rows))


def _design_rows(results: Results) -> Iterator[ConditionInterval]:
    for (condition, certainty, ties), interval in results.items():
        values = interval._asdict()
        del values["cut_score"]
        yield ConditionInterval(
            **condition._asdict(),
            theta_cut=values.pop("cut"),
            certainty=certainty,
            ties=ties,
            **values,
        )


def reproduce_emons2007() -> Emons2007:
    """Compute the whole study, and set it beside the printed tables, the Appendix and the text."""
    design = whole_design()
    results: Results = {}
    with step("Computing the design", len(design)) as advance:
        for condition in design:
            results |= solve(condition)
            advance(1)
    with step("Comparing with the paper"):
        cells = compared_cells(results)
        counts = Counter(cell.status for cell in cells)
        return Emons2007(
            rule=RULE,
            counts={status: counts[status] for status in CLASSES},
            cells=tuple(cells),
            searches=tuple(searches(list(dict.fromkeys(c.condition for c in cells)), results)),
            claims=tuple(claims(results)),
            design=tuple(_design_rows(results)),
            _results=results,
            conventions={
                "D": 1,
                "ties": "split",
                "certainty": CERTAINTIES[0],
                "population": "normal, mean 0, SD 1",
                "route": "fast",
            },
        )
