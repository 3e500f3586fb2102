"""Parameter files of calibration programs. Each reader turns its lines into a plain table."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from irtproof.files.columns import is_known
from irtproof.files.formats import ERROR_PREFIX, Format
from irtproof.files.tables import Table, fold, is_numeral, numbered, numeral
from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import as_number

Lines: TypeAlias = Sequence[tuple[int, str]]
Rows: TypeAlias = dict[int, dict[str, Any]]
Parsed: TypeAlias = tuple[Rows, Format] | None

_HEAD = 20
_BLANK = re.compile(r"[\s;,\x1a]*|```\w*")
_GAP = r'[\s;"]'
# Fortran's F10.5: neighbours may touch, and a number that is too large becomes asterisks.
_FIELD = re.compile(r"[-−]?\d{0,4}[.,]\d{5}|\*{10}|NaN")
_FIELDS = rf"(?:{_GAP}{{0,20}}(?:{_FIELD.pattern}))"
_FLEXMIRT_ITEM = re.compile(r'\s*"?1"? *?([\t;, ]).{1,200}?(?:[\s;,"]{1,20}\d{1,3}){4}[\s;,"]')
_BILOG_COUNTS = re.compile(r'[\s;,"]*\d+[\s;,"]+(\d{1,6})[\s;,"]*$')
_BILOG_ITEM = re.compile(rf"(.{{1,40}}?)({_FIELDS}{{12}})[\s;,\d.A-Z]*", re.IGNORECASE)
_PARSCALE_TEST = re.compile(r".{0,8}\s+(\d+)\s+(\d{1,6})\s+(\d)\s+\d+\s+\d+$")
_PARSCALE_ITEM = re.compile(rf"(.{{8}})([ \d]{{4}}\d)(.{{4}})({_FIELDS}{{6}})")
_WINSTEPS_HEADER = re.compile(r'[\s;"]*ENTRY"?([\s;,]+)"?MEASURE\b', re.IGNORECASE)
_LARGEST_LOGIT = 20


class _LineError(Exception):
    """A line's number, and what is wrong with it."""


def read_program_file(name: str, text: str) -> tuple[Table, Format] | None:
    """The table in a file of flexMIRT, BILOG-MG, PARSCALE or Winsteps; None for any other."""
    split = enumerate(re.split(r"\r\n?|\n", text.replace("\xa0", " ")), 1)
    lines = [(row, line.rstrip()) for row, line in split if not _BLANK.fullmatch(line)]
    try:
        parsed = _winsteps(lines) or _parscale(lines) or _bilog(lines) or _flexmirt(lines)
    except _LineError as error:
        raise InputError(f"{name}, row {error.args[0]}: {error.args[1]}") from None
    if parsed is None:
        return None
    rows, form = parsed
    return Table.of(name, rows.items()), form


def _first(pattern: re.Pattern[str], lines: Lines) -> tuple[int, re.Match[str]] | None:
    """The position and match of the first line near the top that starts with the pattern."""
    matches = enumerate(pattern.match(line) for _, line in lines[:_HEAD])
    return next(((j, match) for j, match in matches if match), None)


def _fields(text: str) -> list[str]:
    return [field.replace(",", ".") for field in _FIELD.findall(text)]


def _errors(errors: Mapping[str, str]) -> dict[str, str]:
    return {ERROR_PREFIX + name: error for name, error in errors.items()}


def _with_errors(names: Sequence[str], fields: Sequence[str]) -> dict[str, str]:
    """Each value is followed by its standard error. One without a name is not needed."""
    values, errors = (
        {name: x for name, x in zip(names, fields[k::2], strict=True) if name} for k in (0, 1)
    )
    return values | _errors(errors)


def _cells(row: int, line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise _LineError(row, error) from None
    return [cell.strip() for cell in cells] or [""]


def _number(row: int, cell: str) -> Fraction:
    try:
        return Fraction(as_number("each parameter", (numeral(cell) or cell).replace(",", ".")))
    except InputError as error:
        raise _LineError(row, error) from None


def _flexmirt(lines: Lines) -> Parsed:
    """Item lines: 1, label, group, factors, model, categories, parameters. Group lines start 0."""
    if not (located := _first(_FLEXMIRT_ITEM, lines)):
        return None
    start, match = located
    separator = next((mark for mark in "\t;," if mark in match[0]), " ")
    above = (_cells(row, line, separator) for row, line in lines[:start])
    if any(sum(map(is_known, cells)) > 1 or sum(map(is_numeral, cells)) > 3 for cells in above):
        return None  # a table with a header, whose first column is a row number
    body = {row: _cells(row, line.strip(), separator) for row, line in lines[start:]}
    items = {row: cells for row, cells in body.items() if cells[0] != "0"}
    if start and len(items) == len(body):
        return None
    rows = {row: _flexmirt_item(row, cells) for row, cells in items.items()}
    return rows, Format("flexMIRT", D=1, model="GRM")


def _flexmirt_item(row: int, cells: Sequence[str]) -> dict[str, Any]:
    if len(cells) < 8 or cells[0] != "1" or not re.fullmatch(r"\d{1,3}", cells[5]):
        raise _LineError(row, "this is not an item line of a flexMIRT -prm file")
    _, id, group, factors, model, categories, *rest = cells
    if factors != "1":
        raise _LineError(row, f"item {id} has {factors} factors; fit a unidimensional model")
    values, steps = [_number(row, cell) for cell in rest if numeral(cell)], int(categories) - 1
    counts = {"1": 3, "2": steps + 1, "3": 2 * steps + 3}
    if len(values) != counts.get(model) or not 0 < steps < limits.CATEGORIES:
        raise _LineError(row, f"item {id}: these parameters do not fit flexMIRT's model {model}")
    labels = {"id": id, "group": group, "categories": categories}
    if model == "1":
        return labels | {"logitg": rest[0], "intercept": values[1], "a": values[2]}
    if model == "2":
        return labels | numbered("intercept", values[:-1]) | {"a": values[-1]}
    if values[0] or values[steps + 2]:
        raise _LineError(row, f"item {id}: only flexMIRT's default Trend contrasts can be read")
    scores, intercepts = _trend(values[1 : steps + 1]), _trend(values[steps + 3 :])
    parameters = numbered("ak", scores, 0) | numbered("intercept", intercepts, 0)
    return labels | parameters | {"a": values[steps + 1]}


def _trend(contrasts: Sequence[Fraction]) -> list[Fraction]:
    """Values per category from a linear and then Fourier contrasts (Thissen, Cai & Bock, 2010)."""
    linear, *waves = contrasts
    m = len(contrasts)
    return [
        linear * k
        + sum(x * Fraction(math.sin(math.pi * j * (k % m) / m)) for j, x in enumerate(waves, 1))
        for k in range(m + 1)
    ]


def _bilog(lines: Lines) -> Parsed:
    """Item lines: name, subtest, then intercept, slope, threshold, loading, asymptote, drift."""
    if not (located := _first(_BILOG_COUNTS, lines)):
        return None
    start, counts = located
    body = lines[start + 2 :]
    if not any(_BILOG_ITEM.fullmatch(line) for _, line in body[:2]):
        return None
    rows = {}
    for row, line in body:
        if not (match := _BILOG_ITEM.fullmatch(line)):
            raise _LineError(row, "this is not an item line of a BILOG-MG .PAR file")
        names = re.split(r"[\t;]", match[1].replace('"', ""))
        id, subtest = names[:2] if len(names) > 1 else (match[1][:8], match[1][8:])
        parameters = _with_errors(("", "a", "b", "", "c", ""), _fields(match[2]))
        rows[row] = {"id": id, "subtest": subtest} | parameters
    _require_all(lines, rows, int(counts[1]))
    return rows, Format("BILOG-MG")


def _parscale(lines: Lines) -> Parsed:
    """Blocks of item lines (slope, location, guessing), then category values and their errors."""
    if not (located := _first(_PARSCALE_TEST, lines)):
        return None
    start = next(
        (j for j, (_, line) in enumerate(lines) if line[:6].upper() == "GROUP " and j > located[0]),
        None,
    )
    if start is None:
        return None
    test = located[1]
    model = {"3": "GRM", "7": "GPCM"}.get(test[3])
    if model is None:
        raise _LineError(
            lines[located[0]][0],
            f"PARSCALE's model {test[3]} cannot be read; calibrate with LOGISTIC and GRADED or"
            " PARTIAL, with separate location and category parameters",
        )
    blocks: list[tuple[dict[int, re.Match[str]], list[str]]] = []
    for row, line in lines[start + 1 :]:
        if blocks and not _FIELD.sub("", line).strip():
            blocks[-1][1].extend(_fields(line))
        elif match := _PARSCALE_ITEM.fullmatch(line):
            if not blocks or blocks[-1][1]:
                blocks.append(({}, []))
            blocks[-1][0][row] = match
        else:
            raise _LineError(row, "not a PARSCALE item line; keep one test of one group in a file")
    rows = {
        row: _parscale_item(row, match, values, model)
        for items, values in blocks
        for row, match in items.items()
    }
    _require_all(lines, rows, int(test[2]))
    return rows, Format("PARSCALE", model=model, offsets="subtracted")


def _parscale_item(
    row: int, match: re.Match[str], values: Sequence[str], model: str
) -> dict[str, Any]:
    categories = int(match[2].split()[-1])
    if len(values) != 2 * categories:
        raise _LineError(row, f"item {match[3]} needs {categories} category values and errors")
    # One value is a 0 that pads the line: the last if graded, the first if partial credit.
    steps = slice(0, categories - 1) if model == "GRM" else slice(1, categories)
    offsets = numbered("d", values[steps]) | _errors(numbered("d", values[categories:][steps]))
    return {"id": match[3], "block": match[1]} | _with_errors("abc", _fields(match[4])) | offsets


def _require_all(lines: Lines, rows: Rows, announced: int) -> None:
    if len(rows) < announced:
        raise _LineError(lines[-1][0], f"the file ends after {len(rows)} of {announced} items")


def _winsteps(lines: Lines) -> Parsed:
    """An IFILE. Items with a status below -1 have no measure, and are left out."""
    if not (located := _first(_WINSTEPS_HEADER, lines)):
        return None
    start, match = located
    row, line = lines[start]
    if any(re.match(r'[\s;"]*PERSON\b', title) for _, title in lines[:start]):
        raise _LineError(row, "this is a Winsteps person file; write the items with IFILE=")
    separator = next((mark for mark in "\t;," if mark in match[1]), " ")
    header = ["entry", *map(fold, _cells(row, line.lstrip("; \t"), separator)[1:])]
    items = {}
    for row, below in lines[start + 1 :]:
        cells = _cells(row, below.lstrip("; \t"), separator)
        if not is_numeral(cells[0].lstrip("; ")) and below.lstrip().startswith(";"):
            continue
        items[row] = dict(zip(header, cells, strict=False))
        if separator == " " and "name" in header:
            items[row]["name"] = _winsteps_name(line, below, header.index("name"))
    kept = {
        row: cells
        for row, cells in items.items()
        if _number(row, cells.get("st") or cells.get("status") or "1") >= -1
    }
    names = {cells.get("name", "") for cells in kept.values()} - {""}
    id_column = "name" if len(names) == len(kept) else "entry"
    rows = {row: _winsteps_item(row, cells, id_column) for row, cells in kept.items()}
    left_out = len(items) - len(kept)
    note = f" ({left_out} deleted or unmeasured, and left out)" if left_out else ""
    return rows, Format(f"Winsteps{note}", D=1)


def _winsteps_name(header: str, line: str, position: int) -> str:
    """Names hold spaces: they run to the next heading, or to the end of the line."""
    headings = list(re.finditer(r"[^\s;]+", header))
    if position + 1 < len(headings):
        return line[headings[position].start() : headings[position + 1].start()].strip()
    return "".join(line.lstrip("; ").split(maxsplit=position)[position:])


def _winsteps_item(row: int, cells: Mapping[str, str], id_column: str) -> dict[str, Any]:
    id, measure = cells[id_column].lstrip("; "), _number(row, cells.get("measure", ""))
    count, score = (_number(row, cells.get(name, "0")) for name in ("count", "score"))
    stated = cells.get("modlse") or cells.get("error") or cells.get("realse") or ""
    error = _number(row, stated if is_numeral(stated) else "1")
    # A binary item's information is at most 1/4 a response; the error is printed to 0.01.
    if score > count or 0 < count * (error + Fraction(1, 200)) ** 2 < 4:
        raise _LineError(
            row,
            f"item {id} is polytomous, and an IFILE lacks its steps; make a table with the"
            " MEASURE as b, the SFILE's thresholds as tau1, tau2..., and PCM as the model",
        )
    if abs(measure) > _LARGEST_LOGIT:
        raise _LineError(row, f"item {id} is not in logits; rerun with UMEAN=0 and USCALE=1")
    return {"id": id, "model": "Rasch", "b": measure} | _errors({"b": stated})
