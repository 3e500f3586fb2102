"""A bank in the project's own form."""

from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import irtproof
from irtproof.files.columns import split_role
from irtproof.files.formats import EXACT_COLUMN, VERSION, VERSION_COLUMN
from irtproof.report.files import write_csv
from irtproof.routes import require_bank
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import Item, LogisticItem, NominalItem
from irtproof_numeric.data.numbers import Number


def write_bank(bank: Bank, path: str | Path) -> None:
    """Write a CSV file that reads back as the same bank, with no options.

    A value with no short decimal form, such as −d/a, is written to double precision, and exactly
    in the column irtproof_exact. The column irtproof_format holds the format's version.
    """
    require_bank(bank)
    if Path(path).suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"cannot write {path}: a bank is written as CSV; end the name in .csv")
    columns = own_columns(bank)
    _require_readable(bank, columns, path)
    ratios: list[list[str]] = [[] for _ in bank]
    for name, cells in columns.items():
        for row, value in enumerate(cells):
            if isinstance(value, float | Fraction):
                cells[row] = Decimal(repr(float(value)))
                if cells[row] != value:
                    ratios[row].append("{}={}/{}".format(name, *value.as_integer_ratio()))
    if any(ratios):
        columns[EXACT_COLUMN] = [" ".join(row) for row in ratios]
    write_csv(path, list(columns), zip(*columns.values(), strict=True))


def parameters(item: Item) -> dict[str, Number]:
    """An item's parameters under their column names."""
    if isinstance(item, NominalItem):
        series = {"a": item.a, "c": item.c}
        return {f"{name}{k}": x for name, values in series.items() for k, x in enumerate(values)}
    if not isinstance(item, LogisticItem):
        return {"D": item.D, "a": item.a} | {f"b{k}": x for k, x in enumerate(item.b, 1)}
    values = {"D": item.D, "a": item.a, "b": item.b}
    if item.c or item.model in ("3PL", "4PL"):
        values["c"] = item.c
    if item.d != 1 or item.model == "4PL":
        values["d"] = item.d
    return values


def parameter_columns(bank: Bank) -> dict[str, list[Number | None]]:
    """The columns that the bank needs. Beside polytomous items, a binary item's b is its b1."""
    rows = [parameters(item) for item in bank]
    if any("b1" in row for row in rows):
        rows = [{"b1" if name == "b" else name: x for name, x in row.items()} for row in rows]
    names = sorted({name for row in rows for name in row}, key=_column_order)
    return {name: [row.get(name) for row in rows] for name in names}


def own_columns(bank: Bank) -> dict[str, list[Any]]:
    return {
        "id": list(bank.ids),
        "model": [item.model for item in bank],
        **parameter_columns(bank),
        **{name: list(cells) for name, cells in bank.columns.items()},
        VERSION_COLUMN: [VERSION] * len(bank),
    }


def _column_order(name: str) -> tuple[str, int]:
    stem, number = split_role(name)
    return stem, int(number or -1)


def _require_readable(bank: Bank, columns: dict[str, list[Any]], path: str | Path) -> None:
    try:
        same = irtproof.read_bank(columns) == bank
    except InputError as error:
        raise InputError(f"cannot write {path}: it would not read back ({error})") from None
    if not same:
        raise InputError(
            f"cannot write {path}: it would read back differently; trim spaces from the ends of"
            " ids and text, and rename text columns that are named like parameters"
        )
