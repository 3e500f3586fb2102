"""A result's tables as CSV files, and its figures as image files."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from irtproof.report.blocks import Figure, Table
from irtproof.report.digits import NumberText
from irtproof.report.figures import as_image
from irtproof.report.files import csv_text, encodable, make_folder, require_writable, write_bytes
from irtproof_numeric.data.errors import InputError, require_choice

FigureFormat: TypeAlias = Literal["pdf", "svg", "png"]
Paths: TypeAlias = Sequence[str | Path | None]

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_GROUPED_NUMBER = re.compile(r"-?[0-9]{1,3}(,[0-9]{3})+")
_FRACTION = re.compile(r"-?[0-9]+/[1-9][0-9]*")


def table_files(kind: str, tables: Sequence[Table]) -> dict[str, bytes]:
    """Each file's content by its name. The last lists the others with their captions."""
    whole = [table.whole() if table.whole else table for table in tables]
    names = _file_names(kind, tables, "csv")
    files = {name: _as_csv(*as_numbers(table)) for name, table in zip(names, whole, strict=True)}
    return files | _index(f"{kind}-tables.csv", names, whole)


def figure_files(kind: str, figures: Sequence[Figure], format: str) -> dict[str, bytes]:
    require_choice("format", format, get_args(FigureFormat))
    names = _file_names(kind, figures, format)
    files = {name: as_image(figure, format) for name, figure in zip(names, figures, strict=True)}
    return files | _index(f"{kind}-figures.csv", names, figures)


def write_files(folder: str | Path, files: Mapping[str, bytes], keep: Paths) -> list[Path]:
    """None is written unless all can be, and none over a file in `keep`."""
    make_folder(folder)
    paths = [Path(folder, name) for name in files]
    kept = list(filter(os.path.exists, map(os.path.expanduser, filter(None, keep))))
    for path in paths:
        if path.exists() and any(map(path.samefile, kept)):
            raise InputError(f"cannot write {path}: this job also uses it; choose another folder")
        require_writable(path)
    for path, content in zip(paths, files.values(), strict=True):
        write_bytes(path, content)
    return paths


def as_numbers(table: Table) -> tuple[list[str], list[tuple[object, ...]]]:
    """The header and rows, with a column for each value, standard error and end of a range."""
    columns: dict[str, list[object]] = {}
    for k, (heading, is_text) in enumerate(zip(_headings(table), table.is_text, strict=True)):
        cells = [_parts(row[k], is_text) for row in table.rows]
        parts = [x for x in NumberText.PARTS if any(x in cell for cell in cells)] or [""]
        for part in parts:
            name = f"{heading} {part}".rstrip()
            while name in columns:
                name += "_"
            columns[name] = [cell.get(part) for cell in cells]
    return list(columns), list(zip(*columns.values(), strict=True))


def _headings(table: Table) -> Iterator[str]:
    """One that is repeated, such as a standard error's, gains that of the column it belongs to."""
    counts, owner = Counter(table.header), ""
    for k, heading in enumerate(table.header):
        if not heading:
            yield "note" if k else "quantity"
        elif counts[heading] > 1:
            yield f"{owner} {heading}".lstrip()
        else:
            yield (owner := heading)


def _parts(cell: str, is_text: bool) -> Mapping[str, object]:
    if isinstance(cell, NumberText):
        return {part: _number(value) for part, value in cell.numbers.items()}
    if _PLAIN_NUMBER.fullmatch(cell):
        return {"": _Verbatim(cell)}
    if not is_text and (_GROUPED_NUMBER.fullmatch(cell) or _FRACTION.fullmatch(cell)):
        return {"": _number(Fraction(cell.replace(",", "")))}
    return {"": cell} if cell else {}


class _Verbatim:
    """A number that keeps its spelling, as it may be an id, and needs no guard against formulas."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


def _number(value: float | Decimal | Fraction) -> object:
    if isinstance(value, Decimal) and value.is_finite():
        return value
    if isinstance(value, int | Fraction) and value.denominator == 1:
        return int(value)
    if math.isinf(value):
        return _Verbatim("Inf" if value > 0 else "-Inf")
    return None if math.isnan(value) else float(value)


def _file_names(kind: str, blocks: Sequence[Table | Figure], suffix: str) -> list[str]:
    totals, seen = Counter(block.name for block in blocks), Counter[str]()
    names = []
    for block in blocks:
        seen[block.name] += 1
        number = f"-{seen[block.name]}" * (totals[block.name] > 1)
        names.append(f"{kind}-{block.name}{number}.{suffix}")
    return names


def _index(name: str, files: Sequence[str], blocks: Sequence[Table | Figure]) -> dict[str, bytes]:
    rows = [(file, block.caption) for file, block in zip(files, blocks, strict=True)]
    return {name: _as_csv(["file", "caption"], rows)}


def _as_csv(header: Sequence[str], rows: Sequence[Sequence[object]]) -> bytes:
    text = encodable(csv_text(header, rows))
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # or Excel garbles θ
