"""R mirt's ways of saving parameters. Each becomes the table of `coef(fit, simplify = TRUE)`."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import Any, NamedTuple

from irtproof.files import formats
from irtproof.files.columns import is_known
from irtproof.files.formats import Format
from irtproof.files.sources import cell_text
from irtproof.files.tables import Table, fold, is_numeral, numeral
from irtproof_numeric.data.bank import label_key
from irtproof_numeric.data.errors import InputError

_PARAMETER = (
    r"(?:ak|[abcdst]|rho|log_rho|eta|log_lambda|xi|alpha|tau)\d*|[gu]|logS|omega|logit.[gu]."
)
_OF_ITEM = re.compile(rf"(.+?)\.({_PARAMETER})", re.IGNORECASE)
_OF_GROUP = re.compile(r"(?:(.+)\.)?items\.(.+)", re.IGNORECASE)
_NAMELESS = re.compile(r"b(\.\d+)?", re.IGNORECASE)
_SECTION = re.compile(r"\$`?(.+?)`?")
_COMMENT_MARK = re.compile(r"^#[#>] ?")  # as knitr and reprex print
_ABOUT = re.compile(r"se|ci_(\d{1,2}(?:\.\d+)?)", re.IGNORECASE)
_COLUMN = re.compile(r"(?:par|(se|ci_\d{1,2}(?:\.5)?))(?:\.(\d+))?")  # R numbers later groups
_CLASSES = {
    **dict.fromkeys(("dich", "gpcm", "nominal", "partcomp"), ""),  # their parameters tell
    "fivepl": "5PL",
    "gpcmirt": "GPCM",
}


class _Entry(NamedTuple):
    """`about` is empty for an estimate; otherwise SE, a limit such as CI_2.5, or parnum."""

    row: int
    group: str
    item: str
    parameter: str
    value: Any
    model: str = ""
    about: str = ""


def is_heading(name: str) -> bool:
    return bool(_OF_ITEM.fullmatch(name)) and " " not in name


def read_printed(name: str, text: str) -> tuple[Table, Format] | None:
    """What R prints for `coef(fit)`, with any of its options; None for any other text."""
    if "$" not in text:
        return None
    lines = (_COMMENT_MARK.sub("", line.strip()).strip() for line in text.splitlines())
    entries, strays = _printed([(row, x) for row, x in enumerate(lines, 1) if x.strip("`")])
    if entries and strays:
        raise InputError(f"{name}, row {strays[0]}: this is not a line that R mirt prints")
    return _by_item(name, entries) if entries else None


def _printed(lines: Sequence[tuple[int, str]]) -> tuple[list[_Entry], list[int]]:
    """The estimates, and the rows that were not understood.

    A matrix follows each $name. One that is too wide goes on below, under further headings.
    """
    entries, strays = [], []
    group, section, follows_name, follows_headings = "", "", False, False
    parameters: list[str] = []
    skipped = {"", "grouppars"}
    for row, line in lines:
        label, *values = line.rsplit(maxsplit=len(parameters))
        match = _SECTION.fullmatch(line)
        are_headings = all(re.fullmatch(_PARAMETER, x, re.IGNORECASE) for x in line.split())
        if match:
            group = section if follows_name else group
            section, parameters = match[1], []
        elif section.lower() in skipped:
            pass
        elif are_headings:
            parameters = line.split()
        elif not values or len(values) < len(parameters) or not _are_values(values):
            strays.append(row)
        elif label.lower() == "par" or section.lower() == "items":
            item = section if label.lower() == "par" else label
            entries += [_Entry(row, group, item, *x) for x in zip(parameters, values, strict=True)]
            skipped |= {"means", "cov"} if item != section else set()
        elif follows_headings:  # standard errors and limits come after the estimates
            strays.append(row)
        elif _ABOUT.fullmatch(label):
            cells = zip(parameters, values, strict=True)
            entries += [_Entry(row, group, section, *x, about=label) for x in cells]
        follows_name, follows_headings = bool(match), are_headings
    return entries, strays


def _are_values(cells: Iterable[str]) -> bool:
    return all(is_numeral(x) or x.lower().lstrip("-") in ("na", "nan", "inf") for x in cells)


def reshape(table: Table) -> tuple[Table, Format] | None:
    """A saved list or long table of mirt's, with a row for each item; None for any other table."""
    entries = list(_values(table) or _long(table) or _wide(table))
    return _by_item(table.name, entries, table.separator) if entries else _simplified(table)


def _values(table: Table) -> list[_Entry]:
    """`mod2values(fit)`, which alone names each item's class."""
    names = list(map(fold, table.header))
    if not {"item", "class", "name", "value"} <= set(names):
        return []
    items, classes, parameters = (table.text(names.index(x)) for x in ("item", "class", "name"))
    if not any(re.fullmatch(_PARAMETER, x, re.IGNORECASE) for x in parameters):
        return []
    groups = table.text(names.index("group")) if "group" in names else [""] * len(items)
    columns = {names.index(x): x * (x != "value") for x in ("value", "parnum") if x in names}
    rows = zip(table.rows, groups, items, parameters, classes, strict=True)
    return [
        _Entry(row, group, item, parameter, cells[k], _CLASSES.get(fold(kind), kind), about)
        for (row, cells), group, item, parameter, kind in rows
        if fold(kind) != "grouppars"
        for k, about in columns.items()
    ]


def _long(table: Table) -> list[_Entry]:
    """`coef(fit, as.data.frame = TRUE)`: rows such as Item.1.a1, and a column par per group."""
    names = [name.lower() for name in table.header]
    if "par" not in names:
        return []
    groups = {k: x for k, name in enumerate(names) if (x := _COLUMN.fullmatch(name))}
    columns = map(table.text, range(len(names)))
    labels: list[str] = next((cells for cells in columns if any(map(_is_label, cells))), [])
    return _labelled(
        table,
        [
            (row, str(int(match[2] or 0) + 1), label, cells[k], match[1] or "")
            for k, match in groups.items()
            for (row, cells), label in zip(table.rows, labels, strict=False)
        ],
    )


def _wide(table: Table) -> list[_Entry]:
    """`coef(fit)`: columns such as Item.1.a1, and a first row par."""
    if not (table.rows and any(map(_is_label, table.header))):
        return []
    first = table.rows[0][1]
    if "par" not in (names := list(map(fold, first))):
        return []
    used = [k for k, x in enumerate(table.header) if _is_label(x) or _is_number(first[k])]
    abouts = ["", *table.text(names.index("par"))[1:]]
    return _labelled(
        table,
        [
            (row, "", table.header[k], cells[k], about)
            for (row, cells), about in zip(table.rows, abouts, strict=True)
            if cells is first or _ABOUT.fullmatch(about)
            for k in used
        ],
    )


def _is_label(text: str) -> bool:
    return bool(_OF_ITEM.fullmatch(text)) or _is_population(text)


def _is_population(text: str) -> bool:
    return fold(text).startswith("grouppars")


def _is_number(cell: object) -> bool:
    return is_numeral(cell_text(cell))


def _labelled(table: Table, cells: Sequence[tuple[int, str, str, Any, str]]) -> list[_Entry]:
    entries = []
    for row, group, label, value, about in cells:
        if _is_population(label):
            continue
        if not (match := _OF_ITEM.fullmatch(label)):
            cause = "has lost its item's name" if _NAMELESS.fullmatch(label) else "is not known"
            raise InputError(
                f"{table.name}, row {row}: mirt's parameter {label} {cause}; save mod2values(fit)"
            )
        entries.append(_Entry(row, group, match[1], match[2], value, about=about))
    return entries


def _simplified(table: Table) -> tuple[Table, Format] | None:
    """The whole of `coef(fit, simplify = TRUE)`: items.a1..., the means, and the variance."""
    names = list(map(fold, table.header))
    matches = list(map(_OF_GROUP.fullmatch, table.header))
    if any(match and match[1] for match in matches):
        ids = names.index("") if "" in names else 0
        entries = [
            _Entry(row, match[1], cell_text(cells[ids]), match[2], cells[k])
            for k, match in enumerate(matches)
            if match
            for row, cells in table.rows
        ]
        return _by_item(table.name, entries, table.separator)
    # The variance stands under the factor's name, and like the mean it is repeated in each row.
    population = {k for k, name in enumerate(names) if name == "means" or _is_population(name)}
    if not population:
        return None
    population |= {
        k
        for k, name in enumerate(table.header)
        if name and not (matches[k] or is_known(name)) and _is_one_number(table.text(k))
    }
    kept = [k for k in range(len(names)) if k not in population]
    is_cll = len(population) == 2 and sorted(names[k] for k in kept) == ["", "b"]
    if not (any(matches) or is_cll):  # a matrix of one column is saved without the prefix
        return None
    header = [match[2] if (match := matches[k]) else table.header[k] for k in kept]
    records = [(row, [cells[k] for k in kept]) for row, cells in table.rows]
    return replace(table, header=header, records=records), formats.MIRT


def _is_one_number(cells: Sequence[str]) -> bool:
    return len(set(cells)) == 1 and is_numeral(cells[0])


def _by_item(name: str, entries: Sequence[_Entry], separator: str = "") -> tuple[Table, Format]:
    keys = {group: label_key(group) for group in {entry.group for entry in entries}}
    has_groups = len(set(keys.values())) > 1
    items: dict[tuple[str, str], tuple[int, dict[str, Any]]] = {}
    further: dict[tuple[tuple[str, str], str], dict[str, str]] = {}
    for row, group, item, parameter, value, model, about in entries:
        if about:
            further.setdefault(((keys[group], item), parameter), {})[about.lower()] = cell_text(
                value
            )
            continue
        if (key := (keys[group], item)) not in items:
            labels = {"id": item, "model": model, "group": group * has_groups}
            items[key] = row, {role: text for role, text in labels.items() if text}
        cells = items[key][1]
        if parameter in cells:
            raise InputError(
                f"{name}, row {row}: item {item} has a second {parameter}; keep one fit in a file"
            )
        cells[parameter] = value
    for (key, parameter), stated in further.items():
        cells = items[key][1] if key in items else {}
        if "parnum" in stated:
            cells[formats.NUMBER_PREFIX + parameter] = stated["parnum"]
        elif parameter in cells:
            is_logit = parameter.lower() in ("g", "u") and "a1" in map(str.lower, cells)
            cells[formats.ERROR_PREFIX + parameter] = (
                stated["se"] if "se" in stated else _error(cells[parameter], stated, is_logit)
            )
    return Table.of(name, items.values(), separator), formats.MIRT


def _error(estimate: Any, limits: dict[str, str], is_logit: bool) -> str:
    """From Wald limits. Without IRTpars, mirt finds those of g and u on their logits."""
    if not any(map(numeral, limits.values())):
        return ""
    try:
        (_, low), (percent, high) = sorted((float(x[3:]), _float(y)) for x, y in limits.items())
        width = high - low
        if is_logit:
            p = _float(estimate)
            width = p * (1 - p) * math.log(high * (1 - low) / (low * (1 - high)))
        return repr(width / (2 * NormalDist().inv_cdf(percent / 100)))
    except (ValueError, ZeroDivisionError):
        return f"not given by the limits {' and '.join(limits.values())}"


def _float(cell: object) -> float:
    return float((numeral(cell_text(cell)) or "").replace(",", "."))
