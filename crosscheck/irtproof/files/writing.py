"""A bank in the project's own form."""

from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from irtproof.files.columns import own_columns
from irtproof.files.custom_models import held_in
from irtproof.files.formats import ERRORS_COLUMN, EXACT_COLUMN
from irtproof.files.reading import read_with
from irtproof.files.standard_errors import stored
from irtproof.report.files import write_csv
from irtproof.routes import require_bank
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.standard_errors import ItemErrors


def write_bank(bank: Bank, path: str | Path) -> None:
    """Write a CSV file that reads back as the same bank, with no options.

    A value with no short decimal form, such as −d/a, is written to double precision, and exactly
    in the column irtproof_exact. The column irtproof_format holds the format's version, and
    irtproof_errors the standard errors, unless text columns such as se_a give them as they are.
    """
    require_bank(bank)
    if Path(path).suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"cannot write {path}: a bank is written as CSV; end the name in .csv")
    columns = own_columns(bank)
    if (errors := _errors(bank)) != _errors(_read_back(bank, columns, path)):
        columns[ERRORS_COLUMN] = errors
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


def _errors(bank: Bank) -> list[str]:
    none = ItemErrors()
    return [
        stored(x) if (x := bank.standard_errors.get(id, none)) != none else "" for id in bank.ids
    ]


def _read_back(bank: Bank, columns: dict[str, list[Any]], path: str | Path) -> Bank:
    try:
        again = read_with(held_in(bank), columns)
    except InputError as error:
        raise InputError(f"cannot write {path}: it would not read back ({error})") from None
    if again != bank:
        raise InputError(
            f"cannot write {path}: it would read back differently; trim spaces from the ends of"
            " ids and text, and rename text columns that are named like parameters"
        )
    return again
