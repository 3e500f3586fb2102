"""Responses with a row for each answer: id, item, resp."""

from array import array
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from irtproof.files.response_cells import (
    EXAMINEE,
    SAMPLE_ROWS,
    Codes,
    ResponseSheet,
    has_value,
    item_finder,
    not_a_score,
    refuse_split_examinees,
)
from irtproof.files.selection import listed
from irtproof.files.sources import cell_text
from irtproof.files.tables import Table, fold, is_summary, look_ahead, numeral
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.errors import InputError

# The first of these that a table has names the items. R's melt and pivot_longer write the last two.
_ITEM = ("item", "itemid", "itemname", "question", "questionid", "variable", "name")
_RESPONSE = ("resp", "response", "score", "itemscore", "answer", "correct", "value")
_MOST_CELLS = 2**30


def is_header(names: Sequence[str], find: Callable[[str], int | None]) -> bool:
    """Whether these head a long table. `find` is the bank's `item_finder`."""
    folded = set(map(fold, names))
    is_long = folded & {*_ITEM} and folded & {*_RESPONSE}
    return bool(is_long) and all(find(cell_text(name)) is None for name in names)


def read(table: Table, bank: Bank, lowest_score: int) -> ResponseSheet:
    """Examinees come in the order of their first rows. An answer without a row is MISSING."""
    sample, records = look_ahead(table.records, has_value, SAMPLE_ROWS)
    if not sample:
        raise InputError(f"{table.name} has a header but no examinees")
    codes = Codes(lowest_score)
    used = who, what, how = _columns(table, sample, codes)
    find = cache(item_finder(bank))
    examinees: dict[str, int] = {}
    strays: dict[str, None] = {}
    found = array("q")  # the row, examinee, item and score of each answer
    for row, cells in records:
        if len(cells) < len(table.header):  # an empty row
            continue
        id, name = cell_text(cells[who]), cell_text(cells[what])
        item = find(name)
        if item is None or id not in examinees:
            if not has_value(cells):
                continue
            if not id or (item is None and not numeral(name)):
                raise _incomplete(table, row, id, what if id else who)
            examinees.setdefault(id, len(examinees))
        if item is None:
            strays[name] = None
        elif codes.reads(cells[how]) and (
            (score := codes[cells[how]]) < bank.categories[item] or score == MISSING % 256
        ):
            found.extend((row, examinees[id], item, score))
        else:
            place = f"{table.name}, row {row}, column {table.header[how]}"
            raise not_a_score(place, cells[how], bank.categories[item], lowest_score)
    rows, people, items, scores = np.array(found).reshape(-1, 4).T
    absent = tuple(bank.ids[j] for j in np.setdiff1d(np.arange(len(bank)), items))
    if strays and absent:
        raise InputError(
            f"{table.name} has no row for the items {listed(absent)}, and its items"
            f" {listed(strays)} are not in the bank; rename them, or choose the items with --items"
        )
    if len(examinees) * len(bank) > _MOST_CELLS:
        raise InputError(
            f"{table.name}: {len(examinees):,} examinees by {len(bank):,} items is more than the"
            f" limit of {_MOST_CELLS:,} cells; split the examinees over several files"
        )
    refuse_split_examinees(table.name, [*examinees], people, items)
    places = people * len(bank) + items
    order = np.argsort(places, kind="stable")
    if (again := np.flatnonzero(np.diff(places[order]) == 0)).size:
        first, second = order[again[0] : again[0] + 2]
        raise InputError(
            f"{table.name}, rows {rows[first]} and {rows[second]}: {[*examinees][people[first]]}"
            f" answers item {bank.ids[items[first]]} twice; keep one, or give each sitting"
            " its own id"
        )
    responses = np.full((len(examinees), len(bank)), MISSING, dtype=np.int8)
    responses[people, items] = scores.astype(np.int8)
    return ResponseSheet(
        tuple(examinees),
        responses,
        absent_items=absent,
        ignored_columns=tuple(x for k, x in enumerate(table.header) if x and k not in used),
        is_long=True,
        ignored_items=tuple(strays),
    )


def _incomplete(table: Table, row: int, id: str, column: int) -> InputError:
    advice = f"delete this row of {id}" if is_summary(id) else "fill it in"
    return InputError(f"{table.name}, row {row}, column {table.header[column]}: is empty; {advice}")


def _columns(table: Table, sample: Sequence[Sequence[Any]], codes: Codes) -> tuple[int, int, int]:
    """The columns of examinees, items and scores. Rivals must agree in the first rows."""
    names = list(map(fold, table.header))
    what = next(names.index(name) for name in _ITEM if name in names)
    who = [k for k, name in enumerate(names) if EXAMINEE.fullmatch(name) and k != what]
    if not who:
        raise InputError(f"{table.name} has no column of examinees; name theirs id")
    if len({_grouping([cell_text(cells[k]) for cells in sample]) for k in who}) > 1:
        raise _rivals(table, who, "examinees")
    how = [k for k, name in enumerate(names) if name in _RESPONSE]
    # Beside a column of scores, one of chosen options (A, B...) is no rival.
    how = [k for k in how if all(codes.reads(cells[k]) for cells in sample)] or how[:1]
    if len(how) > 1 and len({tuple(codes[cells[k]] for cells in sample) for k in how}) > 1:
        raise _rivals(table, how, "scores")
    return who[0], what, how[0]


def _grouping(cells: list[str]) -> tuple[int, ...]:
    return tuple(map(cells.index, cells))


def _rivals(table: Table, columns: Sequence[int], meaning: str) -> InputError:
    names = " and ".join(table.header[k] for k in columns)
    return InputError(
        f"{table.name}: the columns {names} could each hold the {meaning}; delete all but one"
    )
