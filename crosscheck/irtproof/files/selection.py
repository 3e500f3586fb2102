"""Choosing rows with --items and --where."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches

from irtproof.files.columns import find_column
from irtproof.files.sources import cell_text
from irtproof_numeric.data.bank import label_key
from irtproof_numeric.data.errors import InputError

_LISTED = 12


def choose_rows(
    name: str,
    columns: Mapping[str, Sequence[str]],
    items: str | Iterable[object] | None,
    where: Mapping[str, object],
) -> list[int]:
    """Rows that meet every condition, in the order of `items`. `columns["id"]` has the ids."""
    ids = columns["id"]
    rows = list(range(len(ids)))
    for column, value in where.items():
        k = find_column({other: k for k, other in enumerate(columns)}, column)
        if k is None:
            raise InputError(f"{name}: --where can use {listed(columns)}; got {column}")
        cells = list(columns.values())[k]
        place = f"{name}, column {column}"
        wanted = matching(place, [cells[row] for row in rows], value, are_names=cells is ids)
        rows = [row for row in rows if cells[row] in wanted]
    if items is None:
        return rows
    by_id: dict[str, list[int]] = {}
    for row in rows:
        by_id.setdefault(ids[row], []).append(row)
    among = " among the rows chosen by --where" if where else ""
    chosen = named_ids(name, "--items", items, by_id, among)
    if not chosen:
        raise InputError("--items names no item")
    return [row for id in chosen for row in by_id[id]]


def named_ids(
    name: str, option: str, value: object, ids: Collection[str], among: str = ""
) -> list[str]:
    """The ids that an option lists. Each must be one of `ids`, and be listed once."""
    chosen = _values(value, ids)
    for id, count in Counter(chosen).items():
        if count > 1:
            raise InputError(f"{name}: {option} names {id} more than once")
        if id not in ids:
            alike = [other for other in ids if other.casefold() == id.casefold()]
            hint = listed(alike or get_close_matches(id, ids) or ids)
            raise InputError(f"{name} has no item {id}{among}; it has ids such as {hint}")
    return chosen


def matching(place: str, cells: Iterable[str], value: object, *, are_names: bool) -> set[str]:
    """The cells that equal a value, or one of several, but for letter case and spacing.

    If the cells `are_names`, each of one thing, then the very spelling leaves the others out.
    """
    present = {cell: label_key(cell) for cell in dict.fromkeys(cells)}
    wanted = set()
    for text in _values(value, present) or [""]:
        key = label_key(text)
        alike = {cell for cell, other in present.items() if other == key}
        if not alike:
            raise InputError(f"{place}: there is no {text!r}; there is {listed(present)}")
        wanted |= {text} if are_names and text in alike else alike
    return wanted


def listed(names: Iterable[str]) -> str:
    shown = list(names)
    return ", ".join(shown[:_LISTED]) + (", ..." if len(shown) > _LISTED else "")


def _values(value: object, present: Collection[str]) -> list[str]:
    if isinstance(value, str):
        return [value] if value in present else [x.strip() for x in value.split(",") if x.strip()]
    return [cell_text(x) for x in (value if isinstance(value, Iterable) else [value])]
