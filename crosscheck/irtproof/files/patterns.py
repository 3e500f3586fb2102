"""Responses from a file, a data frame or an array."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irtproof.files.response_cells import ResponseSheet
from irtproof.files.responses import read_response_sheet
from irtproof.files.selection import listed
from irtproof.files.tables import is_path
from irtproof.routes import require_bank
from irtproof_numeric.data.bank import MISSING, Bank, require_lowest_score
from irtproof_numeric.data.errors import InputError


def examinee_names(sheet: ResponseSheet) -> Sequence[str]:
    """The examinees of an array are numbered from 1."""
    return sheet.examinees or [f"{number}" for number in range(1, len(sheet.responses) + 1)]


def unanswered_items(bank: Bank, sheet: ResponseSheet) -> list[str]:
    suspects = np.flatnonzero((sheet.responses[:1] == MISSING).all(axis=0))  # as a rule, few
    highest = sheet.responses.take(suspects, axis=1).max(axis=0, initial=MISSING)
    return [bank.ids[j] for j in suspects[highest == MISSING]]


def response_notes(bank: Bank, sheet: ResponseSheet, unanswered: Sequence[str]) -> Iterator[str]:
    """What a reader should know of the responses before acting on a result."""
    absent = set(sheet.absent_items)
    if absent:
        yield (
            f"The responses have no {'row' if sheet.is_long else 'column'} for {len(absent):,} of"
            f" the {len(bank):,} items: {listed(sheet.absent_items)}."
        )
    if skipped := [id for id in unanswered if id not in absent]:
        yield f"Nobody answered {len(skipped):,} of the {len(bank):,} items: {listed(skipped)}."
    if sheet.ignored_columns:
        kind = "Other columns, which" if sheet.is_long else "Columns that name no item, and"
        yield f"{kind} were ignored: {listed(sheet.ignored_columns)}."
    if sheet.ignored_items:
        yield f"Items that are not in the bank, and were ignored: {listed(sheet.ignored_items)}."
    counts = Counter(sheet.examinees)
    if nameless := counts.pop("", 0):
        yield f"Examinees with no id: {nameless:,}."
    if repeated := [name for name, count in counts.items() if count > 1]:
        yield f"Ids in more than one row, each row taken as its own examinee: {listed(repeated)}."
    if sheet.empty_last_rows:
        yield (
            f"Empty rows at the end of the file, taken as padding: {sheet.empty_last_rows:,}."
            " Write NA in a row that is an examinee."
        )


def scored_sheet(bank: Bank, responses: Any, lowest_score: int = 0) -> ResponseSheet:
    """Responses as [examinee, item], scored from 0 and reversed where the bank's items are."""
    require_bank(bank)
    if hasattr(responses, "to_frame") and hasattr(responses, "keys"):  # one examinee's row
        responses = responses.to_frame().T
    # A file or frame names its columns, so they are matched to items by id and not by position.
    if is_path(responses) or hasattr(responses, "keys") or hasattr(responses, "columns"):
        sheet = read_response_sheet(responses, bank, lowest_score)
        sheet = replace(sheet, responses=sheet.responses.astype(np.int8))
    else:
        sheet = ResponseSheet((), _from_array(bank, responses, lowest_score))
    _reverse(bank, sheet.responses)
    return sheet


def _reverse(bank: Bank, patterns: NDArray[np.int8]) -> None:
    """Turn the responses to the bank's reversed items, in place."""
    turned, unclear = set(bank.reversed_items), []
    for item, scores in zip(bank, patterns.T, strict=True) if turned else ():
        if item.id in turned and (answered := scores != MISSING).any():
            scores[answered] = item.categories - 1 - scores[answered]
            if sum(item.slope_steps) < 0:
                unclear.append(item.id)
    if unclear:
        raise InputError(
            f"--reverse names {listed(unclear)}, whose scores already rise with θ in the bank. It"
            " turns an item and its responses together, which changes no estimate. If only the"
            " responses run the other way, recode them (lowest + highest − response). In either"
            " case, take these ids out of --reverse"
        )


def _from_array(bank: Bank, responses: Any, lowest_score: int) -> NDArray[np.int8]:
    """One pattern or several. NaN, None and a masked entry are unanswered.

    So is MISSING, unless scores start below 0: its value, −1, is then read as a score.
    """
    require_lowest_score(lowest_score)
    try:
        if hasattr(responses, "mask"):
            responses = responses.astype(float).filled(np.nan)
        table = np.atleast_2d(np.asarray(responses))
        if table.dtype.kind != "i":
            table = table.astype(float)
    except (TypeError, ValueError):
        raise InputError("responses must be numbers, in rows of equal length") from None
    if table.shape[1:] != (len(bank),):
        got = " × ".join(map(str, table.shape[1:]))
        raise InputError(f"a pattern needs {len(bank)} responses; got {got}")
    highest = lowest_score + np.array(bank.categories) - 1
    if table.dtype.kind == "i" and not lowest_score and _all_scored(table, highest):
        return np.array(table, np.int8, order="C")
    answered = ~np.isnan(table) & ((table != MISSING) | (lowest_score < 0))
    wrong = answered & ((table < lowest_score) | (table > highest))
    if table.dtype.kind == "f":
        wrong |= answered & (table != np.floor(table))
    if wrong.any():
        row, item = np.argwhere(wrong)[0]
        raise InputError(
            f"pattern {row + 1}, item {bank.ids[item]}: the response {table[row, item]:g}"
            f" is not one of {lowest_score} to {highest[item]}"
        )
    scores = np.where(answered, table - np.int64(lowest_score), MISSING)
    return np.ascontiguousarray(scores, dtype=np.int8)


def _all_scored(table: NDArray[Any], highest: NDArray[Any]) -> bool:
    """Whether whole numbers are all scores from 0 or MISSING. Column by column is much slower."""
    return bool(
        table.min(initial=0) >= MISSING
        and (table.max(initial=0) <= highest.min() or (table <= highest).all())
    )
