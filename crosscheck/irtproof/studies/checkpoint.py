"""Finished cells, kept so that a killed study resumes."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from irtproof.calibration.asked import calibration_key
from irtproof.report.result import plain
from irtproof.studies.code_hash import code_hash
from irtproof.studies.measures import Measure, Measures
from irtproof.studies.plan import Cell, Sampling
from irtproof_numeric.data.errors import InputError

# Raise it, and drop the older cells, if ever a seed gives other examinees than it did.
FORMAT_VERSION = 1


def cell_key(cell: Cell, sampling: Sampling) -> str:
    """A hash of all that a cell's numbers depend on, so a changed input never finds old ones."""
    areas = cell.bank.area_labels(cell.design.content) if cell.design.content else None
    # Cells that were stored without the guard on extreme patterns must not be found.
    # Nor may the fields that designs have gained since hide those that were stored without them.
    fields = {k: x for k, x in plain(cell.design).items() if x or k not in ("estimator", "prior")}
    design = cell.design.rule.name, fields, *["guarded"] * cell.design.guards_extremes
    if cell.design.has_user_code:
        design += (code_hash(cell.design)[0],)
    if cell.departures.each_alone():
        design += (cell.departures.key,)
    if cell.calibration:
        design += (calibration_key(cell.bank, cell.calibration),)
    if cell.attempts > 1:
        design += (f"{cell.attempts} attempts",)
    inputs = plain((cell.bank.sha256, areas, design, cell.population, sampling))
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


class Checkpoint:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise sqlite3.DatabaseError(f"its format, version {version}, is from a later irtproof")
        database.execute("CREATE TABLE IF NOT EXISTS cells (key TEXT PRIMARY KEY, measures TEXT)")
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def find(self, key: str) -> Measures | None:
        row = self._database.execute("SELECT measures FROM cells WHERE key = ?", [key]).fetchone()
        return {name: Measure(*kept) for name, kept in json.loads(row[0]).items()} if row else None

    def keep(self, finished: Mapping[str, Measures]) -> None:
        rows = [(key, json.dumps(measures)) for key, measures in finished.items()]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO cells VALUES (?, ?)", rows)


@contextmanager
def open_checkpoint(path: Path | None) -> Iterator[Checkpoint]:
    """With no path, nothing is kept."""
    try:
        with closing(sqlite3.connect(path or ":memory:")) as database:
            yield Checkpoint(database)
    except sqlite3.DatabaseError as error:
        raise InputError(f"cannot keep finished cells in {path}: {error}") from None
