"""Banks from files, data frames and arrays."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from irtproof.files import covariance, custom_models, error_columns, formats, mirt, tam
from irtproof.files.building import Built, build_items
from irtproof.files.columns import Columns, is_known, own_columns, parameters_of, understand
from irtproof.files.custom_models import Catalogue, UsersModel
from irtproof.files.formats import Format
from irtproof.files.generated import example_bank
from irtproof.files.headings import name_spanned_columns
from irtproof.files.other_columns import AS_TEXT
from irtproof.files.programs import read_program_file
from irtproof.files.selection import choose_rows, matching, named_ids
from irtproof.files.sources import cell_text, read_sheets
from irtproof.files.standard_errors import ErrorReader, OnDemand, carried, restored
from irtproof.files.tables import Table, fold, is_path, is_summary, numeral, read_table, table_in
from irtproof.report.files import FORMULA_STARTS
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import NumberLike
from irtproof_numeric.data.standard_errors import ItemErrors

_EXPECTED = "item parameters such as a and b; name yours with --columns a=NAME,b=NAME"


def read_bank(
    source: Any,
    *,
    D: NumberLike | None = None,
    model: str | None = None,
    items: str | Iterable[object] | None = None,
    where: Mapping[str, object] | None = None,
    columns: Mapping[str, str] | None = None,
    reverse: str | Iterable[object] | None = None,
    offsets: str | None = None,
    zero_offsets: str | None = None,
    se_file: Any = None,
    models: Iterable[UsersModel] = (),
) -> Bank:
    """Read a bank from a file, a data frame, a mapping of columns, "example:NAME" or a `Bank`.

    `D` multiplies the slopes, and `model` names the polytomous items' model; each is needed only
    if the source does not fix it, and refused if it contradicts the source. `items` chooses ids,
    in that order, and `where` rows by their text columns. `columns` maps a role (id, a, b, b1...)
    to the source's name for it, or a name to "" to leave that column out, or to "text" to keep it.
    `reverse` names the items to score the other way round; responses to them are still given as the
    source codes them. `offsets` ("added" or "subtracted") says how offsets from a location give the
    steps, and `zero_offsets` ("padding" or "steps") what zeros at the end of a row's offsets are.
    `se_file` holds the standard errors, in the source's layout or as R mirt's `vcov(fit)`.
    `models` are your own, from `custom_model`, which the source or `model` may then name.
    """
    if isinstance(source, str) and source.startswith("example:"):
        source = example_bank(source.removeprefix("example:"))
    known: Catalogue = custom_models.catalogue(models)
    options = (D, model, items, where, columns, reverse, offsets, zero_offsets, se_file)
    is_as_it_is = D is model is offsets is zero_offsets is se_file is None
    if isinstance(source, Bank) and not columns and is_as_it_is:
        return _reversed(_chosen(source, items, where or {}), reverse, source.ids)
    if isinstance(source, Bank):
        known = custom_models.held_in(source)
    return read_with(known, source, *options)


def _chosen(bank: Bank, items: str | Iterable[object] | None, where: Mapping[str, object]) -> Bank:
    if items is None and not where:
        return bank
    text = {**bank.columns, "id": bank.ids, "model": [item.model for item in bank]}
    text = {name: list(map(cell_text, text[name])) for name in ("id", "model", *bank.columns)}
    chosen = bank.take(choose_rows(bank.name, text, items, where))
    if not where:
        return chosen
    # The rows of one form or subscale are a pool by themselves.
    return replace(chosen, pool=None if items is None else partial(_chosen, bank, None, where))


def read_with(
    models: Catalogue,
    source: Any,
    D: NumberLike | None = None,
    model: str | None = None,
    items: str | Iterable[object] | None = None,
    where: Mapping[str, object] | None = None,
    columns: Mapping[str, str] | None = None,
    reverse: str | Iterable[object] | None = None,
    offsets: str | None = None,
    zero_offsets: str | None = None,
    se_file: Any = None,
) -> Bank:
    """Read the source's table, in which these users' models may be named."""
    conditions = dict(where or {})
    mapping, named_errors = error_columns.named_errors(columns or {})
    table, form = _open(source, conditions, mapping, models)
    if not table.rows:
        raise InputError(f"{table.name} has a header but no items")
    versioned = _check_version(table)
    roles = understand(table, mapping, form, models=models, model=model)
    error_columns.refuse_errors_as_bank(table, roles, mapping)
    text = _text(table, roles, versioned)
    whole, every_id = table, text["id"]
    reported = _reported(table, roles, every_id, named_errors, se_file)
    rows = choose_rows(table.name, text, items, conditions)
    text = {name: [cells[row] for row in rows] for name, cells in text.items()}
    table = table.take(rows)
    _check_ids(
        table, text["id"], may_be_summary=items is None and not (versioned or "id" in mapping)
    )
    turned = set(source.reversed_items if isinstance(source, Bank) else ())
    built = build_items(
        table,
        roles,
        text["id"],
        D=D,
        model=model,
        offsets=offsets,
        zero_offsets=zero_offsets,
        is_part=len(rows) < len(every_id),
        keep_rows=bool(reported.cells),
    )
    is_inherited = se_file is None and not named_errors
    if isinstance(source, Bank) and is_inherited:
        errors = _unchanged_errors(source, built)
    elif "errors" in roles.labels and is_inherited:
        cells = table.text(roles.labels["errors"])
        errors = OnDemand(text["id"], lambda j: restored(cells[j], built.items[j], table.name))
    elif any(map(any, reported.cells.values())):
        read = ErrorReader(whole, roles, reported).errors
        errors = OnDemand(text["id"], lambda j: read(rows[j], built.rows[j], built.items[j]))
    else:
        errors = {}
    bank = Bank(
        built.items,
        columns={name: tuple(text[name]) for name in text if name not in ("id", "model")},
        name=table.name,
        format=roles.format.name,
        reversed_items=tuple(id for id in text["id"] if id in turned),
        assumed=source.assumed if isinstance(source, Bank) else built.assumed,
        standard_errors=errors,
        source_ids=(source.source_ids if isinstance(source, Bank) else ()) or tuple(every_id),
    )
    if items is not None:
        others = D, model, None, where, columns, reverse, offsets, zero_offsets
        bank = replace(bank, pool=partial(read_with, models, source, *others))
    return _reversed(bank, reverse, every_id)


def _reported(
    table: Table, roles: Columns, ids: Sequence[str], named: Mapping[str, str], se_file: Any
) -> error_columns.Reported:
    own = error_columns.errors_beside(table, roles, named)
    if se_file is None:
        return own
    names = set(map(fold, table.header))

    def knows(name: str) -> bool:
        is_error = error_columns.is_error_name(name) or covariance.is_label(name)
        return fold(name) in names or is_known(name) or is_error

    second = read_table(se_file, knows=knows, expected="the bank's parameters, or R mirt's labels")
    if covariance.is_covariance(second):
        return covariance.errors_from(second, table, roles, own)
    return error_columns.errors_in(second, table, roles, ids)


def _unchanged_errors(source: Bank, built: Built) -> Mapping[str, ItemErrors]:
    kept = set(source.items) if source.standard_errors else set()
    ids = [item.id for item in built.items if item in kept]
    return OnDemand(ids, lambda j: source.standard_errors.get(ids[j], ItemErrors()))


def _reversed(bank: Bank, reverse: object, every_id: Iterable[str]) -> Bank:
    """`reverse` may name any item of the source, so that one list serves all of its forms.

    An item that was reversed already is turned back.
    """
    if reverse is None:
        return bank
    ids = set(named_ids(bank.name, "--reverse", reverse, dict.fromkeys(every_id), " to reverse"))
    against_source = ids ^ set(bank.reversed_items)

    def errors(j: int) -> ItemErrors:
        item, given = bank.items[j], bank.standard_errors.get(bank.ids[j], ItemErrors())
        return carried(given, item, custom_models.reversed_item) if item.id in ids else given

    return replace(
        bank,
        standard_errors=OnDemand(bank.ids, errors) if bank.standard_errors else {},
        items=tuple(custom_models.reversed_item(item) if item.id in ids else item for item in bank),
        reversed_items=tuple(id for id in bank.ids if id in against_source),
    )


def bank_from_arrays(
    *,
    b: Any,
    a: Any = None,
    c: Any = None,
    d: Any = None,
    xi: Any = None,
    D: Any = None,
    model: str | Sequence[str] | None = None,
    ids: Iterable[object] | None = None,
    columns: Mapping[str, Iterable[object]] | None = None,
    reverse: str | Iterable[object] | None = None,
) -> Bank:
    """Build a bank from one value per item; all but `b` may be one value for all.

    An entry of `b` is a difficulty or a row of thresholds, which may end in NaN or None. `model`
    names the polytomous items' model, or each item's. `columns` adds text, such as content areas.
    `reverse` is as for `read_bank`.
    """
    each_model = None if isinstance(model, str) else model
    others = {"a": a, "c": c, "d": d, "xi": xi, "D": D, "model": each_model, "id": ids}
    _require_one_order({"b": b, **others, **(columns or {})})
    if not _is_sequence(b):
        raise InputError("b must have a difficulty, or a row of thresholds, for each item")
    rows = [list(row) if _is_sequence(row) else [row] for row in _entries(b)]
    table: dict[str, Any] = {
        f"b{k + 1}": [row[k] if k < len(row) else None for row in rows]
        for k in range(max([1, *map(len, rows)]))
    }
    for name, values in others.items():
        if values is not None:
            cells = _entries(values) if _is_sequence(values) else [values] * len(rows)
            table[name] = ["NaN" if str(cell) == "nan" else cell for cell in cells]
    bank = read_bank(
        {**(columns or {}), **table},
        model=model if isinstance(model, str) else None,
        columns={x: AS_TEXT for x in map(cell_text, columns or {}) if x and not is_known(x)}
        | {name: name for name in table},
        reverse=reverse,
    )
    return replace(bank, name="bank", format="arrays")


def _is_sequence(value: object) -> bool:
    is_single = isinstance(value, str) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Iterable) and not is_single


def _entries(values: Any) -> list[Any]:
    """A data frame gives its rows, where iterating it would give its column names."""
    array = values.to_numpy() if hasattr(values, "columns") else values
    return list(array.tolist() if hasattr(array, "tolist") else array)


def _require_one_order(arrays: Mapping[str, Any]) -> None:
    """Values are paired by position, so none may be unordered, or labelled in another order."""
    for name, values in arrays.items():
        if isinstance(values, Mapping | set | frozenset):
            raise InputError(f"{name} must be in the items' order; got a {type(values).__name__}")
    labels = {name: list(x.index) for name, x in arrays.items() if hasattr(x, "iloc")}
    for (name, first), (other, second) in pairwise(labels.items()):
        if first != second and set(first) == set(second):
            raise InputError(f"{name} and {other} list the items in different orders; align them")


def _open(
    source: Any, where: dict[str, object], mapping: Mapping[str, str], models: Catalogue
) -> tuple[Table, Format | None]:
    """The source's table, and its format if that is known by now. Takes `sheet` out of `where`."""
    given = {fold(role if name in ("", AS_TEXT) else name) for role, name in mapping.items()}
    given |= set(map(fold, parameters_of(models)))

    def knows(name: str) -> bool:
        return (
            fold(name) in given or is_known(name) or formats.is_mark(name) or mirt.is_heading(name)
        )

    if isinstance(source, Bank):
        table = read_table(own_columns(source), knows=knows, expected=_EXPECTED)
        return replace(table, name=source.name), Format(source.format)
    if not is_path(source):
        return by_item(read_table(source, knows=knows, expected=_EXPECTED))
    name, sheets = str(source), read_sheets(source)
    if "sheet" in where and "" not in sheets:
        wanted = matching(f"{name}, sheets", sheets, where.pop("sheet"), are_names=True)
        sheets = {sheet: text for sheet, text in sheets.items() if sheet in wanted}
    filled = [text for text in sheets.values() if text.strip()]
    for read in (mirt.read_printed, read_program_file) if len(filled) == 1 else ():
        if found := read(name, filled[0]):
            return found
    return by_item(table_in(name, sheets, knows=knows, expected=_EXPECTED))


def by_item(table: Table) -> tuple[Table, Format | None]:
    """The table with a row for each item and a name for each column."""
    if fold(formats.VERSION_COLUMN) in map(fold, table.header):
        return table, None
    return mirt.reshape(table) or tam.reshape(table) or (name_spanned_columns(table), None)


def _check_version(table: Table) -> bool:
    """Whether the table states its version. One that does not is of version 1."""
    names = list(map(fold, table.header))
    if fold(formats.VERSION_COLUMN) not in names:
        return False
    for cell in set(table.text(names.index(fold(formats.VERSION_COLUMN)))):
        if numeral(cell) and not re.fullmatch(rf"{formats.VERSION}([.,]0*)?", cell):
            raise InputError(
                f"{table.name} is in bank format {cell}, and this irtproof reads format"
                f" {formats.VERSION}; upgrade irtproof"
            )
    return True


def _text(table: Table, roles: Columns, versioned: bool) -> dict[str, list[str]]:
    positions = {role: k for role, k in roles.labels.items() if role in ("id", "model")}
    positions |= {
        name: k
        for name, k in roles.text.items()
        if name not in positions
        and not name.startswith((formats.ERROR_PREFIX, formats.NUMBER_PREFIX))
    }
    text = {name: table.text(k) for name, k in positions.items()}
    if versioned and table.separator:
        text = {_unguarded(name): list(map(_unguarded, cells)) for name, cells in text.items()}
    if "id" not in text:
        text["id"] = [f"item {row + 1}" for row in range(len(table.rows))]
    return text


def _unguarded(cell: str) -> str:
    """Undo the apostrophe that keeps a spreadsheet from running text."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


def _check_ids(table: Table, ids: Sequence[str], *, may_be_summary: bool) -> None:
    if len(ids) > limits.BANK_ITEMS:
        raise InputError(
            f"{table.name} has {len(ids):,} items and a bank holds at most {limits.BANK_ITEMS:,};"
            " choose some with --where"
        )
    if "" in ids:
        raise InputError(f"{table.place(ids.index(''))}: the item has no id; give it one")
    ((id, count),) = Counter(ids).most_common(1)
    if count > 1:
        raise InputError(
            f"{table.name}: item {id} appears {count} times; give each item its own id, or choose"
            " one form with --where"
        )
    if may_be_summary and is_summary(ids[-1]):
        raise InputError(
            f"{table.place(-1)}: {ids[-1]} looks like a summary of the rows above; delete it, or"
            " if it is an item, give it another id"
        )
