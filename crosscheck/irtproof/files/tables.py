"""The one place where a user's table becomes cells."""

import csv
import os
import re
import sys
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, tee
from typing import Any, NamedTuple, TypeAlias

from irtproof.files.sources import cell_text, read_sheets
from irtproof_numeric.data.bank import EMPTY_CELLS
from irtproof_numeric.data.errors import InputError

Record: TypeAlias = tuple[int, Sequence[Any]]
Knows: TypeAlias = Callable[[str], bool]
IsHeader: TypeAlias = Callable[[Sequence[str]], bool]

_SEPARATORS = "\t;,| "
_HEADER_ROWS = 100
_NUMERAL = re.compile(r"[-+−–]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+−]?\d+)?")
_NO_COMMENT = re.compile(r"#(n/a|\S*\d|\S+[!?])", re.IGNORECASE)  # #N/A, an id, #REF!
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Table:
    """Cells are text, or numbers if they come from a data frame.

    `records` gives each row's number and cells, once and without holding the table in memory.
    Everything else goes through `rows`, which keeps them.
    """

    name: str
    header: Sequence[str]
    records: Iterable[Record]
    separator: str = ""

    @classmethod
    def of(
        cls, name: str, rows: Iterable[tuple[int, Mapping[str, Any]]], separator: str = ""
    ) -> "Table":
        """From each row's number and its cells by name. A cell that a row lacks is empty."""
        rows = list(rows)
        header = list(dict.fromkeys(column for _, cells in rows for column in cells))
        records = [(row, [cells.get(column, "") for column in header]) for row, cells in rows]
        return cls(name, header, records, separator)

    @cached_property
    def rows(self) -> list[Record]:
        return list(self.records)

    def place(self, row: int) -> str:
        return f"{self.name}, row {self.rows[row][0]}"

    def take(self, rows: Iterable[int]) -> "Table":
        return replace(self, records=[self.rows[row] for row in rows])

    def text(self, column: int) -> list[str]:
        return [cell_text(cells[column]) for _, cells in self.rows]

    def numerals(self, columns: Sequence[int]) -> list[list[Any]]:
        """These columns with decimal points and plain minus signs, and None for an empty cell."""
        numerals = [[numeral(cells[k]) for _, cells in self.rows] for k in columns]
        if not any(isinstance(cell, str) and "," in cell for cell in chain(*numerals)):
            return numerals
        self._require_one_reading(columns, numerals)
        return [[x.replace(",", ".") if isinstance(x, str) else x for x in xs] for xs in numerals]

    def _require_one_reading(self, columns: Sequence[int], numerals: list[list[Any]]) -> None:
        """1,234 and 1.234 are decimals only if the other numbers do not speak against it."""
        texts = {cell for cell in chain(*numerals) if isinstance(cell, str)}
        grouped = set(filter(_GROUPED.fullmatch, texts))
        plain = texts - grouped
        marks = {mark for mark in ".," if any(mark in x and is_numeral(x) for x in plain)}
        marks = marks or {"," if self.separator == ";" else "."}
        unclear = {cell for cell in grouped if cell[-4] not in marks}
        for k, column in zip(columns, numerals, strict=True) if unclear else ():
            for row, cell in enumerate(column):
                if isinstance(cell, str) and cell in unclear:
                    raise InputError(
                        f"{self.place(row)}, column {self.header[k]}: {cell} may have a decimal or"
                        " a thousands mark; write all numbers with decimal points only"
                    )


def numeral(cell: Any) -> Any:
    """A cell without padding or typographic minus, or None if it is empty."""
    if not isinstance(cell, str):
        return cell
    text = cell.strip()
    if text.lower() in EMPTY_CELLS:
        return None
    return text.replace("−", "-").replace("–", "-")


def is_numeral(cell: Any) -> bool:
    return isinstance(cell, str) and _NUMERAL.fullmatch(cell.strip()) is not None


def is_filled(cells: Iterable[str]) -> bool:
    return any(map(str.strip, cells))


def fold(name: str) -> str:
    """A column's name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", cell_text(name)).casefold()


def as_one_of(ids: Container[str], cell: str) -> str:
    """The id that a cell stands for: a program may write the id 7 as 7.0."""
    return cell if cell in ids else re.sub(r"(?<=\d)[.,]0+$", "", cell)


def numbered(stem: str, values: Iterable[Any], first: int = 1) -> dict[str, Any]:
    return {f"{stem}{k}": value for k, value in enumerate(values, first)}


def is_summary(label: str) -> bool:
    """Whether a last row with this label is likely to sum up the others."""
    return fold(label) in ("total", "totals", "grandtotal", "sum", "mean", "average")


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def read_table(
    source: Any,
    *,
    knows: Knows,
    expected: str,
    keep_empty: bool = False,
    is_header: IsHeader | None = None,
) -> Table:
    """Read a delimited file, a workbook, a data frame or a mapping of columns.

    The header is the row, under the separator, that has the most names that `knows` accepts,
    unless `is_header` picks one. `expected` says what those are, for the message when there is
    none. With `keep_empty`, a file's empty rows are among the records, and have only as many cells
    as were written.
    """
    if is_path(source):
        sheets = read_sheets(source)
        return table_in(
            str(source),
            sheets,
            knows=knows,
            expected=expected,
            keep_empty=keep_empty,
            is_header=is_header,
        )
    return _frame_table(source)


def table_in(
    name: str,
    sheets: Mapping[str, str],
    *,
    knows: Knows,
    expected: str,
    keep_empty: bool = False,
    is_header: IsHeader | None = None,
) -> Table:
    """The one table in a file's sheets."""
    headers = {
        # A sheet's headings are whole cells, unless a text file was pasted into its one column.
        sheet: _find_header(text, knows, is_header, "\t" if sheet and "\t" in text else _SEPARATORS)
        for sheet, text in sheets.items()
    }
    most = max((header.known for header in headers.values()), default=0)
    if not most:
        raise InputError(f"{name} has no header row with {expected}")
    sheet, *others = (sheet for sheet, header in headers.items() if header.known >= min(most, 2))
    if others:
        raise InputError(
            f"{name} has such a table on several sheets ({', '.join([sheet, *others])}); save one"
            " in a file of its own, or for a bank choose it with --where sheet=NAME"
        )
    return _text_table(name, sheets[sheet], headers[sheet], keep_empty)


class _Header(NamedTuple):
    known: int
    above_numbers: bool
    separator: str
    row: int


def _split(text: str, separator: str) -> Iterator[list[str]]:
    lines: Iterable[str] = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n|$)", text))
    if separator == " ":
        lines = (line.expandtabs().strip() for line in lines)
    return csv.reader(chain(lines, [""]), delimiter=separator, skipinitialspace=True)


def _find_header(text: str, knows: Knows, is_header: IsHeader | None, separators: str) -> _Header:
    candidates = [_Header(0, False, "", 0)]
    for separator in separators:
        if separator == " " and max(candidates)[:2] >= (2, True):
            break  # or the words of a title would compete with the header
        try:
            head = list(enumerate(islice(_split(text, separator), _HEADER_ROWS), 1))
        except csv.Error:
            continue
        filled = [(row, cells) for row, cells in head if is_filled(cells)]
        for (row, cells), (_, below) in zip(filled, [*filled[1:], (0, [])], strict=False):
            known = sum(map(knows, set(map(cell_text, cells)) - {""}))
            if is_header and is_header(cells):
                known = sys.maxsize
            candidates.append(_Header(known, any(map(is_numeral, below)), separator, row))
    return max(candidates, key=lambda header: (header.known, header.above_numbers))


def _text_table(name: str, text: str, heading: _Header, keep_empty: bool) -> Table:
    records = _records(name, text, heading.separator)
    above = []
    for row, cells in records:
        if row == heading.row:
            break
        above.append((row, cells))
    header = list(map(cell_text, cells))
    for row, cells in above:
        if sum(map(is_numeral, cells)) >= max(2, len(header) - 1):
            raise InputError(f"{name}, row {row}: numbers stand above the header; put it first")
    filled, body = look_ahead(records, is_filled, 1)
    first = filled[0] if filled else ()
    if first and _has_row_names(header, first, heading.separator, text):
        header.insert(0, "")
    elif first and header[0] == "#" and len(first) < len(header) and heading.separator == " ":
        del header[0]  # as NumPy's savetxt writes it
    return Table(
        name, header, _squared(name, header, body, heading.separator, keep_empty), heading.separator
    )


def look_ahead(
    records: Iterable[Record], wanted: Callable[[Sequence[Any]], bool], count: int
) -> tuple[list[Sequence[Any]], Iterator[Record]]:
    """The cells of the first `count` wanted rows, and all of the records, still unread."""
    ahead, unread = tee(records)
    return list(islice((cells for _, cells in ahead if wanted(cells)), count)), unread


def _records(name: str, text: str, separator: str) -> Iterator[Record]:
    row, cells = 0, [""]
    try:
        for row, cells in enumerate(_split(text, separator), 1):
            yield row, cells
    except csv.Error:
        row += 1
    else:
        if not cells:  # `_split` adds an empty last line, which an unclosed quote would absorb
            return
    raise InputError(f"{name}, row {row}: a quotation mark is opened and never closed")


def _has_row_names(header: Sequence[str], first: Sequence[str], separator: str, text: str) -> bool:
    """R's write.table and print give the row names no header cell."""
    if len(first) != len(header) + 1 or not first[-1].strip():
        return False
    if text.startswith(f'"{header[0]}"') and f'\n"{first[0]}"' in text:
        return True
    named = not is_numeral(first[0]) and fold(header[0]) not in ("id", "item", "")
    return separator != "," and (first[0] == "1" or named)


def _squared(
    name: str, header: Sequence[str], records: Iterable[Record], separator: str, keep_empty: bool
) -> Iterator[Record]:
    """Rows as wide as the header, without comments or repeats of the header."""
    width = len(header)
    for row, cells in records:
        if not is_filled(cells):
            if keep_empty:
                yield row, cells
            continue
        start = cells[0].strip()
        marked = start.startswith(("#", "```")) and not (
            keep_empty and _NO_COMMENT.fullmatch(start)
        )
        if marked and not any(map(is_numeral, cells[1:])):
            continue
        repeats = start == header[0] and list(map(cell_text, cells)) == header
        if repeats and not all(map(is_numeral, header)):
            continue
        if is_filled(cells[width:]) or (separator == " " and len(cells) < width):
            raise InputError(
                f"{name}, row {row}: {len(cells)} cells stand under {width} column names; name"
                " every column, write NA for a gap, and quote cells that hold the separator"
            )
        yield row, cells if len(cells) >= width else [*cells, *[""] * (width - len(cells))]


def _frame_table(source: Any) -> Table:
    if not (isinstance(source, Mapping) or hasattr(source, "columns")):
        kind = type(source).__name__
        raise InputError(f"give a file's path, a data frame or a mapping of columns; got {kind}")
    pairs = source.items() if hasattr(source, "items") else ((n, source[n]) for n in source.columns)
    columns = [(cell_text(name), _frame_cells(name, values)) for name, values in pairs]
    index = getattr(source, "index", None)
    if index is not None and (index.name is not None or index.dtype.kind not in "iu"):
        columns.insert(0, (cell_text(index.name or ""), _frame_cells("index", index)))
    if len({len(cells) for _, cells in columns}) > 1:
        lengths = ", ".join(f"{name} has {len(cells)}" for name, cells in columns)
        raise InputError(f"the columns must be equally long; {lengths}")
    rows = zip(*(cells for _, cells in columns), strict=True)
    return Table("table", [name for name, _ in columns], enumerate(rows, 1))


def _frame_cells(name: object, values: Any) -> list[Any]:
    cells = values.tolist() if hasattr(values, "tolist") else values
    if isinstance(cells, str | Mapping) or not isinstance(cells, Iterable):
        raise InputError(f"column {name} must be a sequence with a value for each row")
    return [x if isinstance(x, str | int) or not _is_gap(x) else "" for x in cells]


def _is_gap(cell: object) -> bool:
    if isinstance(cell, float):
        return cell != cell
    return cell is None or str(cell) in ("<NA>", "NaT", "nan")
