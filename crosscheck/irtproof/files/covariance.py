"""R mirt's `vcov(fit)`, whose labels such as d.6 or a1.1.5 end in the numbers of its parameters."""

import math
import re
from collections.abc import Sequence

from irtproof.files import formats
from irtproof.files.columns import Columns
from irtproof.files.error_columns import Reported
from irtproof.files.tables import Table, fold, is_numeral, numeral
from irtproof_numeric.data.errors import InputError

_LABEL = re.compile(r"([A-Za-z]\w*)((?:\.\d{1,7})+)")
_OF_POPULATION = 2  # the mean and the variance follow each group's items
_PRINTED = 0.001  # R prints three decimals


def is_label(name: str) -> bool:
    return bool(_LABEL.fullmatch(name)) and not name.lower().startswith(("par.", "se"))


def is_covariance(table: Table) -> bool:
    return 2 * sum(map(is_label, table.header)) > sum(map(bool, table.header))


def errors_from(matrix: Table, table: Table, roles: Columns, own: Reported) -> Reported:
    """Each item's block of the matrix. `own` has the errors in the bank's table, if any."""
    places = _places(matrix, table, roles)
    columns = {label: matrix.header.index(label) for label in places}
    of_row: dict[int, list[str]] = {}
    for label, cells in places.items():
        for row, _ in cells:
            of_row.setdefault(row, []).append(label)
    covariances = {}
    for label, line in _lines(matrix):
        for other in {x for row, _ in places.get(label, ()) for x in of_row[row]}:
            covariances[label, other] = _float(line[columns[other]])
    errors = {x: math.sqrt(v) if (v := covariances[x, x]) > 0 else math.nan for x in places}
    found: dict[int, list[str]] = {k: [""] * len(table.rows) for k in roles.numbers.values()}
    for label, cells in places.items():
        for row, k in cells:
            error = errors[label]
            if fold(table.header[k]) in ("g", "u"):  # the matrix has their logits
                error *= (p := _float(table.rows[row][1][k])) * (1 - p)
            stated = _float(own.cells[k][row]) if k in own.cells else math.nan
            if abs(stated - error) > _PRINTED + 0.05 * error:
                raise InputError(
                    f"{matrix.name} gives {label} the standard error {error:.3g}, and"
                    f" {table.place(row)} has {stated:.3g}; save both from one fit"
                )
            found[k][row] = repr(error)
    return Reported(
        matrix.name,
        found,
        labels={place: label for label, cells in places.items() for place in cells},
        correlations={(x, y): v / (errors[x] * errors[y]) for (x, y), v in covariances.items()},
    )


def _lines(matrix: Table) -> list[tuple[str, Sequence[object]]]:
    """Each row under its column's label. Rows without names are in the columns' order."""
    labels = list(filter(is_label, matrix.header))
    spelled = {label.lower(): label for label in labels}
    others = (matrix.text(k) for k, name in enumerate(matrix.header) if not is_label(name))
    names = next((cells for cells in others if any(map(is_label, cells))), labels)
    down = [spelled.get(name.lower(), "") for name in names]
    if len(matrix.rows) != len(labels) or sorted(down) != sorted(set(labels)):
        raise InputError(
            f"{matrix.name} has {len(labels):,} columns of parameters, and its {len(matrix.rows):,}"
            " rows are not the same ones; save the whole of vcov(fit), and nothing else"
        )
    return [(label, cells) for label, (_, cells) in zip(down, matrix.rows, strict=True)]


def _places(matrix: Table, table: Table, roles: Columns) -> dict[str, list[tuple[int, int]]]:
    """The rows and columns of the bank's table that each label stands for."""
    rows, count = _rows_by_number(table, roles)
    columns = {fold(table.header[k]).removeprefix("logit"): k for k in roles.numbers.values()}
    places: dict[str, list[tuple[int, int]]] = {}
    for match in filter(None, map(_LABEL.fullmatch, filter(is_label, matrix.header))):
        for number in map(int, match[2].split(".")[1:]):
            row, k = rows.get(number), columns.get(fold(match[1]))
            is_population = match[1].upper().startswith(("MEAN_", "COV_"))
            if is_population and row is None and number <= count:
                continue
            if row is None or k is None or not _is_filled(table, row, k):
                raise InputError(
                    f"{matrix.name}: {table.name} has no {match[1]} as parameter {number}. Give the"
                    " whole of mod2values(fit), or of coef(fit) without IRTpars, as the bank"
                )
            places.setdefault(match[0], []).append((row, k))
    return places


def _rows_by_number(table: Table, roles: Columns) -> tuple[dict[int, int], int]:
    """mirt numbers every parameter, fixed or not, item by item. Also the last number."""
    stated = [k for k, name in enumerate(table.header) if name.startswith(formats.NUMBER_PREFIX)]
    rows = {int(x): row for k in stated for row, x in enumerate(table.text(k)) if x.isdecimal()}
    if rows:
        return rows, max(rows) + _OF_POPULATION
    groups = table.text(roles.text["group"]) if "group" in roles.text else [""] * len(table.rows)
    count = 0
    for row, group in enumerate(groups):
        count += _OF_POPULATION * (group != groups[max(row - 1, 0)])
        for role, k in roles.numbers.items():
            if role not in ("D", "categories") and _is_filled(table, row, k):
                count += 1
                rows[count] = row
    return rows, count + _OF_POPULATION


def _is_filled(table: Table, row: int, k: int) -> bool:
    return not math.isnan(_float(table.rows[row][1][k]))


def _float(cell: object) -> float:
    text = str(cell)
    return float(numeral(text).replace(",", ".")) if is_numeral(text) else math.nan
