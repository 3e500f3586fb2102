"""Marginal means. Cells share their examinees, so standard errors come from batches of those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from irtproof.studies.measures import Measure, Measures
from irtproof.studies.plan import BATCHES, Cell


@dataclass(frozen=True)
class Margin:
    """The mean over the cells at one level of a factor.

    `difference` is from the factor's first level, over the pairs of cells that differ in this
    factor alone. It is None for the first level, and where there is no such pair.
    """

    factor: str
    level: Any
    measure: str
    cells: int
    mean: float
    standard_error: float
    difference: float | None
    difference_standard_error: float | None


def marginal_means(
    levels: Mapping[str, Sequence[Any]], cells: Sequence[Cell], results: Sequence[Measures]
) -> list[Margin]:
    margins = []
    for name in dict.fromkeys(name for row in results for name in row if row[name].batches):
        measured = [
            (cell, row[name]) for cell, row in zip(cells, results, strict=True) if name in row
        ]
        for factor, options in levels.items():
            first = _at_level(measured, factor, options[0])
            for level in options:
                here = _at_level(measured, factor, level)
                if not here:
                    continue
                paired = [here[rest] - first[rest] for rest in here if rest in first]
                difference = _mean(paired) if paired and level != options[0] else (None, None)
                mean = _mean(list(here.values()))
                margins.append(Margin(factor, level, name, len(here), *mean, *difference))
    return margins


def _at_level(measured: Sequence[tuple[Cell, Measure]], factor: str, level: Any) -> dict[str, Any]:
    """By the other factors' levels: a cell's value, followed by its value in each batch."""
    return {
        repr({**cell.levels, factor: None}): np.array([measure.value, *measure.batches])
        for cell, measure in measured
        if cell.levels[factor] == level
    }


def _mean(rows: Sequence[Any]) -> tuple[float, float]:
    value, *batches = np.mean(rows, axis=0)
    return float(value), float(np.std(batches, ddof=1) / np.sqrt(BATCHES))
