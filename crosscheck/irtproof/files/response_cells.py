"""What wide and long tables of responses share: their scores, ids and result."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from irtproof.files.sources import cell_text
from irtproof.files.tables import is_numeral, numeral
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import MISSING, Bank, label_key
from irtproof_numeric.data.errors import InputError

EXAMINEE = re.compile(
    r"id|name|(examinee|person|student|subject|respondent|candidate|participant|patient|case)(id)?"
)
SAMPLE_ROWS = 100


@dataclass(frozen=True)
class ResponseSheet:
    """Responses, with what was lacking or left out in their source. An array has no `examinees`."""

    examinees: Sequence[str]
    responses: NDArray[Any]
    absent_items: tuple[str, ...] = ()
    ignored_columns: tuple[str, ...] = ()
    empty_last_rows: int = 0
    is_long: bool = False
    ignored_items: tuple[str, ...] = ()


class Codes(dict[Any, int]):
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


def not_a_score(place: str, cell: object, categories: int, lowest_score: int) -> InputError:
    return InputError(
        f"{place}: {cell_text(cell)} is not a score from {lowest_score} to"
        f" {lowest_score + categories - 1}; leave a missing response empty, and give"
        " --lowest-score if scores start elsewhere"
    )


def has_value(cells: Sequence[Any]) -> bool:
    return any(numeral(str(cell)) not in (None, "NaN", "nan") for cell in cells)


def item_finder(bank: Bank) -> Callable[[str], int | None]:
    """An item's position from its id, also as R or a spreadsheet respells it if that is unique."""
    exact = {id: j for j, id in enumerate(bank.ids)}
    counts = Counter(map(_loosely, bank.ids))
    loose = {key: j for j, id in enumerate(bank.ids) if counts[key := _loosely(id)] == 1}
    return lambda name: exact.get(name, loose.get(_loosely(name))) if name else None


def _loosely(id: str) -> str:
    """Words and numbers only: Q-01 is q.1, and X7 is 007, but 1.1 is not 11."""
    parts = re.findall(r"[^\W\d_]+|\d+", re.sub(r"^x(?=\d)", "", id.casefold()))
    return " ".join(part.lstrip("0") or "0" for part in parts) or id


def refuse_split_examinees(name: str, examinees: Sequence[str], people: Any, items: Any) -> None:
    """Ids that differ only in letter case or spacing are two people only if they share an item.

    `people` and `items` are arrays with the positions of each answer's.
    """
    first: dict[str, int] = {}
    pairs = [
        (j, k) for k, id in enumerate(examinees) if (j := first.setdefault(label_key(id), k)) != k
    ]
    answered: dict[int, set[int]] = {k: set() for pair in pairs for k in pair}
    for person, item in zip(people.tolist(), items.tolist(), strict=True) if pairs else ():
        if person in answered:
            answered[person].add(item)
    for j, k in pairs:
        if answered[j].isdisjoint(answered[k]):
            raise InputError(
                f"{name}: the examinees {examinees[j]!r} and {examinees[k]!r} may be one person;"
                " spell their id in one way, or give them ids that differ by more"
            )
