"""A factorial study, from its file or its Python objects to its tables."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, fields
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, Literal

from irtproof.auditing.content import scarce_areas
from irtproof.report.blocks import Axes, Block, Figure, Section, Table, Text, Verdict, slug
from irtproof.report.digits import with_error
from irtproof.report.figures import legend_above
from irtproof.report.files import require_all_writable, write_csv
from irtproof.report.result import Result, result
from irtproof.routes import require_bank
from irtproof.studies.calibration import range_blocks, ranges_in
from irtproof.studies.margins import Margin, marginal_means
from irtproof.studies.plan import BATCHES, Cell, Impossible, Plan, Sampling, label
from irtproof.studies.running import run_cells
from irtproof.studies.study_file import read_plan
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import maxima_convention
from irtproof_numeric.data.errors import InputError

FEW_CELLS = 30
_PLACES = {"accuracy": 4, "mean_length": 2, "false_pass": 4, "false_fail": 4}


@result
class Study(Result):
    """`cells` is tidy: a row has a cell's levels, then each measure and its standard error."""

    factors: Mapping[str, Any]
    banks: Mapping[str, Bank]
    cells: tuple[Mapping[str, Any], ...]
    with_calibration_error: tuple[Mapping[str, Any] | None, ...] | None
    margins: tuple[Margin, ...]
    impossible: tuple[Impossible, ...]
    resumed: int
    missed_content: tuple[str, ...]
    _files: tuple[Path, ...] = ()

    _no_witness = "An audit's page checks one design."
    _about = "How accurate and how long a test is under each combination of settings, or cell."
    title = "Factorial study"

    def margin(self, factor: str, level: object, measure: str) -> Margin:
        wanted = factor, label(level), measure
        for margin in self.margins:
            if (margin.factor, label(margin.level), margin.measure) == wanted:
                return margin
        raise InputError(f"the study has no {measure} at {factor} = {label(level)}")

    def blocks(self) -> Iterator[Block]:
        return self._blocks(with_cells=len(self.cells) <= FEW_CELLS)

    def page_blocks(self) -> Iterator[Block]:
        return self._blocks(with_cells=True)

    def _blocks(self, *, with_cells: bool) -> Iterator[Block]:
        earlier = f" {self.resumed:,} were finished earlier." if self.resumed else ""
        written = f" Wrote {' and '.join(map(str, self._files))}." if self._files else ""
        margins = "the margins' file" if self._files else "the result's margins"
        yield Verdict(f"{len(self.cells):,} cells, all simulated on the same examinees.{earlier}")
        for reason, count in Counter(out.reason for out in self.impossible).items():
            several = "1 combination is" if count == 1 else f"{count:,} combinations are"
            yield Text(f"{several} left out: {reason}.")
        if self.impossible:
            yield Text("So levels average over different cells: compare their paired differences.")
        yield from map(Text, self.missed_content)
        varied = [name for name, levels in self.factors.items() if len(levels) > 1] or ["bank"]
        yield Section("Each factor")
        yield self._margin_table(varied)
        yield Text(
            f"Standard errors come from {BATCHES} batches of examinees. Differences between levels"
            f" are sharper than these suggest, and have their own in {margins}.{written}"
        )
        yield Section("Each cell")
        for factor in varied:
            yield Figure(
                f"Accuracy against length, by {factor}.",
                partial(self._draw, factor),
                name=f"by-{slug(factor)}",
            )
        if with_cells:
            yield self._cell_table(varied)
        yield from range_blocks(self, varied, _PLACES, with_cells=with_cells)

    def to_csv(self, path: str | Path) -> None:
        """Write the cells."""
        header = list(dict.fromkeys(name for row in self.cells for name in row))
        rows = [{**row, **{name: _cell(row[name]) for name in self.factors}} for row in self.cells]
        write_csv(path, header, ([row.get(name) for name in header] for row in rows))

    def margins_to_csv(self, path: str | Path) -> None:
        write_csv(
            path,
            [field.name for field in fields(Margin)],
            ((margin.factor, _cell(margin.level), *astuple(margin)[2:]) for margin in self.margins),
        )

    def _margin_table(self, factors: list[str]) -> Table:
        measures = [
            name for name in _PLACES if any(margin.measure == name for margin in self.margins)
        ]
        rows: dict[tuple[str, str], dict[str, str]] = {}
        for margin in self.margins:
            if margin.factor in factors and margin.measure in measures:
                text = with_error(margin.mean, margin.standard_error, _PLACES[margin.measure])
                rows.setdefault((margin.factor, label(margin.level)), {})[margin.measure] = text
        return Table(
            ["factor", "level", *(name.replace("_", " ") for name in measures)],
            [[*key, *(row.get(name, "") for name in measures)] for key, row in rows.items()],
            caption="Marginal means (standard errors)",
            align="ll",
            name="marginal-means",
        )

    def _cell_table(self, factors: list[str]) -> Table:
        measures = [name for name in _PLACES if any(name in row for row in self.cells)]

        def text(row: Mapping[str, Any], name: str) -> str:
            if name not in row:
                return ""
            return with_error(row[name], row[f"{name}_standard_error"], _PLACES[name])

        return Table(
            [name.replace("_", " ") for name in (*factors, *measures)],
            [
                [*(label(row[name]) for name in factors), *(text(row, name) for name in measures)]
                for row in self.cells
            ],
            caption="Each cell (standard errors)",
            align="l" * len(factors),
            name="each-cell",  # the study's own file may be study-cells.csv
        )

    def _draw(self, factor: str, ax: Axes) -> None:
        for k, level in enumerate(self.factors[factor]):
            rows = [row for row in self.cells if row[factor] == level]
            ax.plot(
                [row["mean_length"] for row in rows],
                [row["accuracy"] for row in rows],
                linestyle="",
                marker="os^vDPX*<>"[k % 10],
                fillstyle="none",
                label=f"{factor} {label(level)}",
            )
        ax.set(xlabel="mean length", ylabel="accuracy")
        legend_above(ax)


def _cell(level: Any) -> Any:
    return level if isinstance(level, int | float | Decimal) else label(level)


def _missed_content(cells: Sequence[Cell]) -> tuple[str, ...]:
    scarce = Counter(
        area
        for cell in cells
        for area in scarce_areas(cell.bank, cell.design, cell.design.max_items)
    )
    return tuple(
        f"In {count:,} of the cells the area {area} has too few items for its share of the longest"
        " tests; audit shows the shares reached."
        for area, count in scarce.items()
    )


def run_plan(
    plan: Plan,
    *,
    checkpoint: Path | None = None,
    scheduler: str | None = None,
    files: tuple[Path, ...] = (),
) -> Study:
    cells, impossible = plan.cells()
    results, resumed = run_cells(cells, plan.sampling, checkpoint=checkpoint, scheduler=scheduler)
    rows = []
    for cell, measures in zip(cells, results, strict=True):
        row = dict(cell.levels)
        for name, measure in measures.items():
            row |= {name: measure.value, f"{name}_standard_error": measure.standard_error}
        rows.append(row)
    banks = {bank for cell in cells for bank in (cell.bank, cell.departures.true_bank)}
    return Study(
        factors=plan.levels,
        banks=plan.banks,
        cells=tuple(rows),
        with_calibration_error=tuple(map(ranges_in, rows)) if any(map(ranges_in, rows)) else None,
        margins=tuple(marginal_means(plan.levels, cells, results)),
        impossible=tuple(impossible),
        resumed=resumed,
        missed_content=_missed_content(cells),
        _files=files,
        conventions=plan.conventions
        | asdict(plan.sampling)
        | maxima_convention(item for bank in banks for item in bank or ()),
    )


def output_files(path: Path, csv: str | Path | None) -> tuple[Path, Path, Path]:
    """Where the cells, the margins and the checkpoint go."""
    cells = Path(csv) if csv else path.with_name(f"{path.stem}-cells.csv")
    stem = cells.stem.removesuffix("-cells")
    return cells, cells.with_name(f"{stem}-margins.csv"), cells.with_name(f"{stem}.checkpoint")


def _named(banks: Bank | Sequence[Bank] | Mapping[str, Bank]) -> Mapping[str, Bank]:
    several: Sequence[Any] = banks if isinstance(banks, list | tuple) else [banks]
    for bank in banks.values() if isinstance(banks, Mapping) else several:
        require_bank(bank)
    if isinstance(banks, Mapping):
        return banks
    if len(named := {bank.name: bank for bank in several}) < len(several):
        raise InputError("two banks have one name; give a dict that names each")
    return named


def study(
    path: str | Path | None = None,
    *,
    banks: Bank | Sequence[Bank] | Mapping[str, Bank] | None = None,
    design: Mapping[str, Any] | None = None,
    factors: Mapping[str, Sequence[Any] | Mapping[str, Any]] | None = None,
    examinees: int | None = None,
    per_point: int | None = None,
    seed: int | None = None,
    csv: str | Path | Literal[False] | None = None,
    scheduler: str | None = None,
) -> Study:
    """Run a study, on this machine or on the Dask cluster at `scheduler`.

    It is in the TOML file at `path`, or else in the keywords, which are named as that file's parts.
    There a `rule` may also be a `Rule`, its class or a `Design`, a `selection` a function, and the
    `population` an object. A factor's levels are a list, or a dict that names them.

    The cells go to `csv`; for NAME.toml, to NAME-cells.csv unless `csv` is False. Beside that file
    go the marginal means, and the checkpoint from which a killed study resumes.
    """
    sizes = {"examinees": examinees, "per_point": per_point, "seed": seed}
    sampling = {name: size for name, size in sizes.items() if size is not None}
    if isinstance(path, str | Path) and not (banks or design or factors or sampling):
        plan, inputs = read_plan(Path(path))
        inputs.append(Path(path))
    elif path is None and banks:
        if not all(isinstance(part, Mapping | None) for part in (design, factors)):
            raise InputError("design and factors are dicts; a whole Design goes under the key rule")
        settings: dict[str, Any] = {"fixed": design or {}, "factors": factors or {}}
        plan = Plan(banks=_named(banks), sampling=Sampling(**sampling), **settings)
        inputs = plan.design_files
    else:
        raise InputError("give a study's file, or else banks= with its design and factors")
    if csv is False or not (csv or path):
        return run_plan(plan, scheduler=scheduler)
    cells, margins, checkpoint = output_files(Path(path or ""), csv)
    require_all_writable([cells, margins, checkpoint], inputs=inputs)
    finished = run_plan(plan, checkpoint=checkpoint, scheduler=scheduler, files=(cells, margins))
    finished.to_csv(cells)
    finished.margins_to_csv(margins)
    return finished
