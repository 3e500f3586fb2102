"""A delivery system's log: a row for each item that it gave."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from irtproof.files.response_cells import (
    EXAMINEE,
    Codes,
    item_finder,
    not_a_score,
    refuse_split_examinees,
)
from irtproof.files.selection import listed
from irtproof.files.sources import cell_text
from irtproof.files.tables import Table, fold, is_numeral, numeral, read_table
from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import MISSING, Bank, require_lowest_score
from irtproof_numeric.data.errors import InputError, require_choice

NOT_LOGGED, UNDECIDED = -1, -2
"""In place of a category."""

_NAMES = {
    "examinee": (),
    "item": ("item", "itemid"),
    "response": ("response", "resp"),
    "step": ("step", "position"),
    "theta": ("theta", "θ", "estimate"),
    "se": ("se", "sem", "standarderror"),
    "decision": ("decision",),
}
_REQUIRED = ("examinee", "item", "response")
_ABOVE = ("pass", "passed", "true", "above", "abovecutoff", "master")
_BELOW = ("fail", "failed", "false", "below", "belowcutoff", "nonmaster")
_GOING_ON = ("continue",)
_NO_DECISION = ("undecided", "nodecision", "inconclusive")
_SAMPLE = 400
_NO_SCORE = 127


@dataclass(frozen=True)
class Values:
    """A column of numbers. `logged` tells a NaN that was written from an empty cell."""

    numbers: Floats
    logged: NDArray[np.bool_]
    printed: Sequence[str] = ()
    """Some cells, with the digits that they had."""

    def take(self, rows: Any) -> "Values":
        return Values(self.numbers[rows], self.logged[rows], self.printed)


@dataclass(frozen=True)
class DeliveryLog:
    """Each examinee's rows are together and in order. `decisions` and `examinees` go by `person`.

    `items` are positions in the bank, and `lines` the rows' numbers in the source.
    """

    name: str
    examinees: Sequence[str]
    decisions: Integers
    person: Integers
    lines: Integers
    items: Integers
    responses: NDArray[np.int8]
    theta: Values
    se: Values
    ignored_columns: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.person)

    @cached_property
    def first(self) -> Integers:
        """Each examinee's first row."""
        return np.flatnonzero(np.diff(self.person, prepend=-1))

    @cached_property
    def last(self) -> Integers:
        return np.asarray(np.append(self.first[1:], len(self)) - 1)

    @cached_property
    def step(self) -> Integers:
        """Counted from 0."""
        return np.arange(len(self)) - self.first[self.person]

    def so_far(self, flags: NDArray[np.bool_]) -> Integers:
        """For each row, how many of its examinee's rows up to it are flagged."""
        total = np.cumsum(flags)
        return np.asarray(total - (total - flags)[self.first][self.person])

    def take(self, rows: Any) -> "DeliveryLog":
        people, person = np.unique(self.person[rows], return_inverse=True)
        return replace(
            self,
            examinees=[self.examinees[k] for k in people],
            decisions=self.decisions[people],
            person=person,
            lines=self.lines[rows],
            items=self.items[rows],
            responses=self.responses[rows],
            theta=self.theta.take(rows),
            se=self.se.take(rows),
        )


def read_log(
    source: Any, bank: Bank, *, columns: Mapping[str, str], lowest_score: int, cuts: int
) -> DeliveryLog:
    """Examinees may be interleaved. Their rows go by the column `step`, or else as they stand."""
    require_lowest_score(lowest_score)
    for role in columns:
        require_choice("a column of the log", role, _NAMES)
    table = read_table(
        source,
        knows=lambda name: any(_is_named(role, name, columns) for role in _NAMES),
        expected="examinee, item and response",
    )
    at = _positions(table, columns)
    lines, by_role = _columns(table, at)
    if not lines:
        raise InputError(f"{table.name} has a header but no rows")
    names: dict[str, int] = {}
    find, codes = item_finder(bank), Codes(lowest_score)

    def person_of(cell: str) -> int:
        if not cell:
            raise InputError("the examinee is empty; name them on every row")
        return names.setdefault(cell, len(names))

    def item_of(cell: str) -> int:
        if (position := find(cell)) is None:
            raise InputError(f"the item {cell!r} is none of the bank's ({listed(bank.ids)})")
        return position

    person, items = _coded(by_role["examinee"], person_of), _coded(by_role["item"], item_of)
    refuse_split_examinees(table.name, list(names), person, items)
    scores = _coded(by_role["response"], lambda x: codes[x] if codes.reads(x) else _NO_SCORE)
    responses = scores.astype(np.int8)  # MISSING comes as 255
    sizes = np.array(bank.categories)[items]
    for row in np.flatnonzero(responses >= sizes)[:1].tolist():
        column = by_role["response"]
        raise not_a_score(column.place(row), column.cells[row], int(sizes[row]), lowest_score)
    turned = np.isin(bank.ids, bank.reversed_items)[items] & (responses != MISSING)
    responses[turned] = (sizes - 1 - responses)[turned]
    order = _order(by_role.get("step"), person)
    decisions = np.full(len(names), NOT_LOGGED)
    if "decision" in at:
        said = _coded(by_role["decision"], lambda cell: _category(cell, cuts))[order]
        decisions[person[order][said != NOT_LOGGED]] = said[said != NOT_LOGGED]  # the last stays
    theta, se = (_values(by_role.get(role), len(lines)).take(order) for role in ("theta", "se"))
    return DeliveryLog(
        name=table.name,
        examinees=list(names),
        decisions=decisions,
        person=person[order],
        lines=np.array(lines)[order],
        items=items[order],
        responses=responses[order],
        theta=theta,
        se=se,
        ignored_columns=tuple(x for k, x in enumerate(table.header) if x and k not in at.values()),
    )


def _is_named(role: str, name: str, columns: Mapping[str, str]) -> bool:
    if role in columns:
        return bool(name) and fold(name) == fold(columns[role])
    return fold(name) in _NAMES[role] or (
        role == "examinee" and bool(EXAMINEE.fullmatch(fold(name)))
    )


def _positions(table: Table, columns: Mapping[str, str]) -> dict[str, int]:
    positions = {}
    for role in _NAMES:
        places = [k for k, name in enumerate(table.header) if _is_named(role, name, columns)]
        places = [k for k in places if fold(table.header[k]) == role] or places
        if len(places) == 1:
            positions[role] = places[0]
        elif places or role in _REQUIRED or columns.get(role):
            raise InputError(
                f"{table.name} has {len(places) or 'no'} columns for the {role} among"
                f" {', '.join(table.header)}; name the one with --log-columns {role}=NAME"
            )
    return positions


class _Column(NamedTuple):
    table: Table
    heading: str
    lines: Sequence[int]
    cells: Sequence[Any]

    def place(self, row: int) -> str:
        return f"{self.table.name}, row {self.lines[row]}"


def _columns(table: Table, at: Mapping[str, int]) -> tuple[list[int], dict[str, _Column]]:
    """The rows' numbers, and each role's cells. No row is kept, as millions slow Python down."""
    lines: list[int] = []
    cells: list[Any] = []
    pick = itemgetter(*at.values())
    for line, row in table.records:
        lines.append(line)
        cells += pick(row)
    roles = enumerate(at.items())
    return lines, {
        x: _Column(table, table.header[k], lines, cells[n :: len(at)]) for n, (x, k) in roles
    }


def _coded(column: _Column, read: Callable[[str], int]) -> Integers:
    """Each distinct cell is read once."""
    cells, codes = column.cells, {}
    for cell in dict.fromkeys(cells):
        try:
            codes[cell] = read(cell_text(cell))
        except InputError as error:
            raise InputError(f"{column.place(cells.index(cell))}: {error}") from None
    return np.fromiter(map(codes.__getitem__, cells), np.int64, len(cells))


def _category(cell: str, cuts: int) -> int:
    word = fold(cell)
    if numeral(cell) is None or word in (*_GOING_ON, "nan"):
        return NOT_LOGGED
    if word in _NO_DECISION:
        return UNDECIDED
    if cuts <= 1 and word in (*_ABOVE, *_BELOW):
        return int(word in _ABOVE)
    number = float(numeral(cell).replace(",", ".")) if is_numeral(cell) else -1.0
    if number.is_integer() and 0 <= number <= (cuts or np.inf):
        return int(number)
    wanted = "pass, fail, 1 or 0" if cuts <= 1 else f"a category from 0 to {cuts}"
    raise InputError(f"the decision must be {wanted}, or undecided or empty; got {cell!r}")


def _values(column: _Column | None, count: int) -> Values:
    if column is None:
        return Values(np.full(count, np.nan), np.zeros(count, bool))
    cells = column.cells
    try:  # as programs write them, which is several times as quick to read
        numbers = np.fromiter(map(float, cells), float, count)
        logged = np.ones(count, bool)
    except ValueError:
        records = zip(column.lines, zip(cells, strict=True), strict=True)
        (cells,) = replace(column.table, header=[column.heading], records=records).numerals([0])
        logged = np.array([cell is not None for cell in cells])
        numbers = np.full(count, np.nan)
        for row in np.flatnonzero(logged).tolist():
            try:
                numbers[row] = float(cells[row])
            except ValueError:
                problem = f"column {column.heading}: {cells[row]!r} is not a number"
                raise InputError(f"{column.place(row)}, {problem}") from None
    rows = np.flatnonzero(logged)
    return Values(numbers, logged, [str(cells[k]) for k in rows[:: 1 + len(rows) // _SAMPLE]])


def _order(column: _Column | None, person: Integers) -> Integers:
    if column is None:
        return np.argsort(person, kind="stable")
    steps = _values(column, len(person)).numbers
    order = np.lexsort((steps, person))
    is_tied = (np.diff(person[order]) == 0) & ~(np.diff(steps[order]) > 0)
    for row in order[1:][is_tied][:1]:
        raise InputError(
            f"{column.place(row)}: the {column.heading} is empty, or this examinee has it"
            " twice; give each attempt an examinee id of its own"
        )
    return order
