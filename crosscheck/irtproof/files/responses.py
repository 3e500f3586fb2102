"""Real responses: a row for each examinee, a column for each item."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from irtproof.files.selection import listed
from irtproof.files.sources import cell_text
from irtproof.files.tables import (
    Record,
    Table,
    fold,
    is_filled,
    is_numeral,
    is_summary,
    look_ahead,
    numeral,
    read_table,
)
from irtproof.routes import require_bank
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import MISSING, Bank, require_lowest_score
from irtproof_numeric.data.errors import InputError

_EXAMINEE = re.compile(
    r"id|name|(examinee|person|student|subject|respondent|candidate|participant|patient|case)(id)?"
)
_SAMPLE_ROWS = 100


class Responses(NamedTuple):
    """`responses` is [examinee, item] in the bank's order, scored from 0, with MISSING."""

    examinees: tuple[str, ...]
    responses: NDArray[np.int8]


@dataclass(frozen=True)
class ResponseSheet:
    """Responses, with what was lacking or left out in their source. An array has no `examinees`."""

    examinees: Sequence[str]
    responses: NDArray[Any]
    absent_items: tuple[str, ...] = ()
    ignored_columns: tuple[str, ...] = ()
    empty_last_rows: int = 0


class _Codes(dict[Any, int]):
    """Each distinct cell is read once, to one byte. A cell that is no score raises KeyError."""

    def __init__(self, lowest_score: int) -> None:
        self.lowest_score = lowest_score

    def __missing__(self, cell: Any) -> int:
        text = numeral(cell_text(cell)) or "nan"
        text = {"true": "1", "false": "0"}.get(text.lower(), text)
        score = float(text.replace(",", ".")) - self.lowest_score if is_numeral(text) else -1.0
        if text.lower() == "nan":
            self[cell] = MISSING % 256
        elif score.is_integer() and 0 <= score < limits.CATEGORIES:
            self[cell] = int(score)
        else:
            raise KeyError(cell)
        return self[cell]

    def reads(self, cell: Any) -> bool:
        try:
            return self[cell] >= 0
        except (KeyError, TypeError):
            return False


def read_responses(source: Any, bank: Bank, *, lowest_score: int = 0) -> Responses:
    """Read a file or data frame with a column for each item id, in any order.

    An empty cell or NA is MISSING, and so is an item that has no column. `lowest_score` is 1 for
    forms scored from 1. Examinees without a column of ids are numbered from 1. Responses
    to the bank's reversed items stay as they are coded: whatever scores them reverses them.
    """
    sheet = read_response_sheet(source, bank, lowest_score)
    return Responses(tuple(sheet.examinees), sheet.responses)


def read_response_sheet(source: Any, bank: Bank, lowest_score: int) -> ResponseSheet:
    """As `read_responses`.

    Where examinees have ids, a row with nothing in it is no one. Where only their place tells them
    apart, it is someone who answered nothing. The exceptions are in files: a blank line among rows
    of several cells, and the empty rows with which spreadsheets pad the end.
    """
    require_bank(bank)
    require_lowest_score(lowest_score)
    find = _item_finder(bank)
    table = read_table(
        source,
        knows=lambda name: find(name) is not None or bool(_EXAMINEE.fullmatch(fold(name))),
        expected=f"the bank's item ids ({listed(bank.ids)})",
        keep_empty=True,
    )
    columns = _item_columns(table, bank, find)
    sample, records = look_ahead(table.records, _has_value, _SAMPLE_ROWS)
    codes = _Codes(lowest_score)
    id_column, ignored = _other_columns(table, bank, columns, sample, codes)

    def refusal(row: int, item: int, cell: object) -> InputError:
        return InputError(
            f"{table.name}, row {row}, column {table.header[columns[item]]}: {cell_text(cell)} is"
            f" not a score from {lowest_score} to {lowest_score + bank.categories[item] - 1};"
            " leave a missing response empty, and give --lowest-score if scores start elsewhere"
        )

    pick = itemgetter(*columns.values(), 0)  # the extra cell makes a tuple of even one item
    rows: list[int] = []
    examinees, scores = [], bytearray()
    empty: list[Record] = []  # examinees, if another follows
    for row, cells in records:
        if id_column is not None:
            if not _has_value(cells):
                continue
            examinees.append(cell_text(cells[id_column]))
        elif table.separator and not is_filled(cells):
            if len(cells) > 1 or len(table.header) == 1:
                empty.append((row, cells))
            continue
        elif empty:
            rows += [number for number, _ in empty]
            scores += bytes([codes[""]]) * (len(empty) * len(columns))
            empty.clear()
        try:
            scores += bytes(map(codes.__getitem__, pick(cells)[:-1]))
        except (KeyError, TypeError):
            item = next(item for item, k in columns.items() if not codes.reads(cells[k]))
            raise refusal(row, item, cells[columns[item]]) from None
        rows.append(row)
    if not rows:
        raise InputError(f"{table.name} has a header but no examinees")
    if examinees and is_summary(examinees[-1]):
        raise InputError(f"{table.name}, row {rows[-1]}: delete this row of {examinees[-1]}")
    responses = np.full((len(rows), len(bank)), MISSING, dtype=np.int8)
    responses[:, list(columns)] = np.frombuffer(scores, dtype=np.int8).reshape(-1, len(columns))
    too_high = responses >= np.array(bank.categories, dtype=np.int8)
    if too_high.any():
        examinee, item = divmod(int(too_high.argmax()), len(bank))
        raise refusal(rows[examinee], item, int(responses[examinee, item]) + lowest_score)
    return ResponseSheet(
        tuple(examinees or map(str, range(1, len(rows) + 1))),
        responses,
        absent_items=tuple(id for item, id in enumerate(bank.ids) if item not in columns),
        ignored_columns=ignored,
        empty_last_rows=sum(bool(cells) for _, cells in empty),
    )


def _has_value(cells: Sequence[Any]) -> bool:
    return any(numeral(str(cell)) not in (None, "NaN", "nan") for cell in cells)


def _item_finder(bank: Bank) -> Callable[[str], int | None]:
    """An item's position from its id, also as R or a spreadsheet respells it if that is unique."""
    exact = {id: j for j, id in enumerate(bank.ids)}
    counts = Counter(map(_loosely, bank.ids))
    loose = {key: j for j, id in enumerate(bank.ids) if counts[key := _loosely(id)] == 1}
    return lambda name: exact.get(name, loose.get(_loosely(name))) if name else None


def _loosely(id: str) -> str:
    """Words and numbers only: Q-01 is q.1, and X7 is 007, but 1.1 is not 11."""
    parts = re.findall(r"[^\W\d_]+|\d+", re.sub(r"^x(?=\d)", "", id.casefold()))
    return " ".join(part.lstrip("0") or "0" for part in parts) or id


def _item_columns(table: Table, bank: Bank, find: Callable[[str], int | None]) -> dict[int, int]:
    """Each item's column, by position. A column with the very id comes before a respelling."""
    columns: dict[int, int] = {}
    names = set(table.header)
    for k, name in enumerate(table.header):
        item = find(name)
        if item is None or (name != bank.ids[item] and bank.ids[item] in names):
            continue
        if columns.setdefault(item, k) != k:
            raise InputError(f"{table.name} has two columns for item {bank.ids[item]}; keep one")
    if not columns:
        raise InputError(f"{table.name} has no column named as an item ({listed(bank.ids)})")
    return columns


def _other_columns(
    table: Table, bank: Bank, columns: dict[int, int], sample: list[Sequence[Any]], codes: _Codes
) -> tuple[int | None, tuple[str, ...]]:
    """The column of ids, and the names of those to ignore. None of these may pass for an item."""
    used = set(columns.values())
    others = [
        k
        for k in range(len(table.header))
        if k not in used and any(cell_text(cells[k]) for cells in sample)
    ]
    id_column = next((k for k in others if _EXAMINEE.fullmatch(fold(table.header[k]))), None)
    scored = [k for k in others if all(codes.reads(cells[k]) for cells in sample)]
    if id_column is None and others and others[0] < min(used):
        distinct = len({cell_text(cells[others[0]]) for cells in sample}) == len(sample)
        unnamed = not table.header[others[0]]
        id_column = others[0] if distinct and (unnamed or others[0] not in scored) else None
    ignored = {
        k: name or f"number {k + 1}"
        for k, name in enumerate(table.header)
        if k not in used and k != id_column and (name or k in others)
    }
    strays = [ignored[k] for k in scored if k in ignored and (k or table.header[k])]
    if strays and len(columns) < len(bank):
        absent = [id for item, id in enumerate(bank.ids) if item not in columns]
        raise InputError(
            f"{table.name} has no column for the items {listed(absent)}, and the columns"
            f" {listed(strays)} are not items; rename them, or choose the items with --items"
        )
    return id_column, tuple(ignored.values())
