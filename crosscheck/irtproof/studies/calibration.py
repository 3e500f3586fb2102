"""A study's cells with calibration error."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from irtproof import defaults
from irtproof.auditing.calibration import ranges_around
from irtproof.calibration.ranges import KNOWN_PARAMETERS
from irtproof.files.settings import toml_table
from irtproof.report.blocks import Block, Table, Text
from irtproof.report.digits import span, with_error
from irtproof.reporting_scale import THETA
from irtproof.studies.plan import BATCHES, Cell, Sampling, label
from irtproof_numeric.data.calibration import Calibration
from irtproof_numeric.data.options import MOMENTS
from irtproof_numeric.data.population import Normal
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.uncertainty import Value

# What each part of a range adds to the name of its measure.
PARTS = {"mean": "_expected", "low": "_low", "high": "_high"}
_IN_A_FILE = ("n", "standard_errors", "count", "shrinkage", "form_length", "anchored", "seed")


def calibration_of(table: Any) -> Calibration:
    """A study file's `calibration`, where `mean` and `sd` are those of the sample."""
    fields = toml_table("calibration", table, (*_IN_A_FILE, *MOMENTS))
    population = Normal(**{name: fields.pop(name) for name in MOMENTS if name in fields})
    return Calibration(**fields, population=population)


def range_measures(
    cell: Cell, sampling: Sampling, measures: Mapping[str, Any]
) -> dict[str, tuple[float, float, list[float]]]:
    """The fields of a `Measure`. Each batch of examinees goes with a batch of the draws."""
    if cell.calibration is None:
        return {}
    sizes = {"examinees": sampling.examinees, "per_point": max(sampling.per_point, 1)}
    sample = Simulation(cell.bank, cell.design, seed=sampling.seed, **sizes)  # type: ignore[arg-type]
    sample = replace(sample, attempts=cell.attempts)
    test = sample.by_method("auto", cell.population, defaults.AUDIT_TOLERANCE)
    stated = {name: Value(x.value, x.standard_error) for name, x in measures.items()}
    ranges = ranges_around(test, cell.population, THETA, cell.calibration, stated)
    found = {}
    for name in (name for name in measures if name in ranges):
        figure, parts = ranges[name], np.array_split(ranges.draws[name], BATCHES)
        rises = np.array([part.mean() for part in parts]) - figure.as_calibrated
        batches = (measures[name].batches + rises).tolist()
        found[name + PARTS["mean"]] = figure.mean, figure.mean_error, batches
        found[name + PARTS["low"]] = figure.low, figure.end_error, []
        found[name + PARTS["high"]] = figure.high, figure.end_error, []
    return found


def ranges_in(row: Mapping[str, Any]) -> dict[str, dict[str, float]] | None:
    """A cell's row as `with_calibration_error`."""
    names = [name for name in row if name + PARTS["mean"] in row]
    return {name: {part: row[name + x] for part, x in PARTS.items()} for name in names} or None


def range_blocks(
    study: Any, factors: Sequence[str], places: Mapping[str, int], *, with_cells: bool
) -> Iterator[Block]:
    if study.with_calibration_error:
        if with_cells:
            yield _table(study.cells, factors, places)
        yield Text(
            "Other figures here are as calibrated. With calibration error, a cell's expected values"
            " and 90% ranges are in its columns that end in _expected, _low and _high."
        )
    elif any(bank.has_standard_errors for bank in study.banks.values()):
        yield Text(KNOWN_PARAMETERS.text.replace("--standard-errors", "standard_errors = true"))


def _table(
    cells: Sequence[Mapping[str, Any]], factors: Sequence[str], places: Mapping[str, int]
) -> Table:
    rows = []
    for row in cells:
        for name, figure in (ranges_in(row) or {}).items():
            mean, low, high = figure.values()
            given = with_error(row[name], row[f"{name}_standard_error"], digits := places[name])
            expected = with_error(mean, row[f"{name}_expected_standard_error"], digits)
            levels = (label(row[factor]) for factor in factors)
            rows.append([*levels, name.replace("_", " "), given, expected, span(low, high, digits)])
    names = (name.replace("_", " ") for name in factors)
    return Table(
        [*names, "measure", "as calibrated", "expected", "90% range"],
        rows,
        caption="Each cell with calibration error (standard errors)",
        align="l" * (len(factors) + 1),
        name="calibration-error",
    )
