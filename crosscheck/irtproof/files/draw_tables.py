"""A file of posterior draws as a small table for each, split up only when it is asked for."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, TypeAlias

from irtproof.files import formats
from irtproof.files.columns import find_column, is_id, is_known
from irtproof.files.draw_variables import Layout, is_element
from irtproof.files.sources import read_sheets
from irtproof.files.tables import Record, Table, fold, is_path, read_table, table_in
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError

Packed: TypeAlias = tuple[int, "str | Sequence[Any]"]

_DRAW = re.compile(r"(draw|sample|iteration|iter|chain|rep|replicate|replication)(id|no|number)?")
_OF_SAMPLER = re.compile(r"\w+__|lp|lprior|deviance", re.IGNORECASE)
_ROW_NAMES = ("x", "unnamed0")
_HAS_WARMUP = re.compile(r'^"?#\s*save_warmup\s*=\s*(1|true)', re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(r"\s*#+(\s|$)")  # Stan's hold numbers too, and #N/A is none
_JOINT = "\0"  # no text file holds one
_EXPECTED = "a column draw and item parameters, or with parameters such as a[1] and b[1]"


@dataclass(frozen=True)
class DrawTables:
    """`table` gives a draw's by its position. `columns` is what --columns would be for them."""

    name: str
    count: int
    table: Callable[[int], Table]
    columns: Mapping[str, str]


def read_draw_tables(source: Any, bank: Bank, columns: Mapping[str, str]) -> DrawTables:
    table = _open(source, columns)
    has_ids = any(is_id(name) and fold(name) not in _ROW_NAMES for name in table.header)
    is_wide = any(map(is_element, table.header)) and not (has_ids or "id" in columns)
    return _wide(table, bank, columns) if is_wide else _long(table, columns)


def _open(source: Any, columns: Mapping[str, str]) -> Table:
    given = {fold(name or role) for role, name in columns.items()}

    def knows(name: str) -> bool:
        if name[0] in "-0123456789":  # thousands of numbers stand under the header
            return False
        is_ours = _DRAW.fullmatch(fold(name)) or fold(name) in given
        return bool(is_element(name) or is_ours or is_known(name) or formats.is_mark(name))

    if not is_path(source):
        return read_table(source, knows=knows, expected=_EXPECTED)
    sheets = {sheet: _sampled(source, text) for sheet, text in read_sheets(source).items()}
    return table_in(str(source), sheets, knows=knows, expected=_EXPECTED)


def _sampled(name: object, text: str) -> str:
    """CmdStan may save the warm-up, between each chain's header and a comment that ends it."""
    if not _HAS_WARMUP.search(text[:10_000].replace("\r", "\n")):
        return text
    lines, is_warming = text.splitlines(), False
    for row, line in enumerate(lines):
        if "lp__" in (start := line[:40].lower()):
            is_warming = True
        elif "adaptation terminated" in start:
            is_warming = False
        elif is_warming:
            lines[row] = ""
    if is_warming:
        raise InputError(
            f"{name} holds the warm-up and does not mark its end; save the draws without it"
        )
    return "\n".join(lines)


def _packer(table: Table, kept: Sequence[int]) -> Callable[[Sequence[Any]], "str | Sequence[Any]"]:
    """One string for a row takes a tenth of the memory of one for each cell."""
    take = itemgetter(*kept, kept[0])  # so that it is a tuple, even of one column
    return (lambda cells: _JOINT.join(take(cells))) if table.separator else take


def _unpacked(rows: Iterable[Packed]) -> list[Record]:
    return [(row, (x.split(_JOINT) if isinstance(x, str) else x)[:-1]) for row, x in rows]


def _wide(table: Table, bank: Bank, columns: Mapping[str, str]) -> DrawTables:
    layout = Layout.of(table, bank, columns)
    pack = _packer(table, layout.used)
    rows = [(row, pack(x)) for row, x in table.records if not _COMMENT.match(str(x[0]))]
    return DrawTables(
        table.name, len(rows), lambda k: layout.table(*_unpacked([rows[k]])[0]), layout.columns
    )


def _long(table: Table, columns: Mapping[str, str]) -> DrawTables:
    header = table.header
    keys = [k for k, name in enumerate(header) if _DRAW.fullmatch(fold(name))]
    keys = [k for k in keys if columns.get(header[k]) != ""]
    if columns.get("draw"):
        named = find_column({name: k for k, name in enumerate(header)}, columns["draw"])
        if named is None:
            raise InputError(f"{table.name} has no column {columns['draw']}")
        keys.append(named)
    if all(fold(header[k]).startswith("chain") for k in keys):
        raise InputError(
            f"{table.name} has no column that numbers the draws; name it draw, or give"
            " --draw-columns draw=NAME"
        )
    kept = [k for k, name in enumerate(header) if k not in keys and not _OF_SAMPLER.fullmatch(name)]
    if not kept:
        raise InputError(f"{table.name} has no columns of item parameters")
    pack, key_of = _packer(table, kept), itemgetter(*keys, keys[0])
    by_key: dict[tuple[Any, ...], list[Packed]] = {}
    for row, cells in table.records:
        by_key.setdefault(key_of(cells), []).append((row, pack(cells)))
    merged: dict[tuple[str, ...], list[Packed]] = {}
    for key, rows in by_key.items():
        merged.setdefault(tuple(str(x).strip() for x in key), []).extend(rows)
    draws = list(merged.values())
    for rows in draws:
        if len(rows) != len(draws[0]):
            raise InputError(
                f"{table.name}: the draw at row {rows[0][0]:,} has {len(rows):,} rows and the first"
                f" has {len(draws[0]):,}; each draw needs the same items"
            )
    names = [header[k] for k in kept]
    return DrawTables(
        table.name,
        len(draws),
        lambda k: Table(table.name, names, _unpacked(draws[k]), table.separator),
        {role: name for role, name in columns.items() if role != "draw"},
    )
