"""Grading a table of values that a program has already produced."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from irtproof.files.building import build_items
from irtproof.files.columns import find_column, is_known, understand
from irtproof.files.custom_models import Catalogue, UsersModel, catalogue
from irtproof.files.tables import Table, fold, read_table
from irtproof.oracle.answers import Answer
from irtproof.oracle.diagnosis import diagnose
from irtproof.oracle.faults import FAULTS
from irtproof.oracle.grading import Case, Mark, mark_all
from irtproof.oracle.judgement import Judgement, judge
from irtproof.oracle.precision import LONG_INPUT, Arithmetic, Standard, standard_of
from irtproof.oracle.questions import Item, Question, as_doubles, item_from, with_parameters
from irtproof.oracle.reference_values import true_values
from irtproof.oracle.table_questions import asked_in, needed_inputs, quantities_in
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import NumberLike
from irtproof_numeric.progress import step

MOST_ROWS = 1_000_000

_OWN_COLUMNS = {
    "quantity": ("quantity",),
    "theta": ("theta", "θ", "ability"),
    "value": ("value",),
    "category": ("category",),
    "case": ("case",),
    "responses": ("response", "responses"),
}
"""Every other input has its own name."""


def grade(
    table: Any,
    *,
    D: NumberLike | None = None,
    model: str | None = None,
    columns: Mapping[str, str] | None = None,
    offsets: str | None = None,
    zero_offsets: str | None = None,
    models: Iterable[UsersModel] = (),
    strict: bool = False,
    precision: Arithmetic | None = None,
    tolerance: NumberLike | None = None,
) -> Judgement:
    """Judge a file, data frame or mapping of columns that has an item on each row.

    Its columns are a bank's, with `quantity`, `value` and that quantity's inputs, such as `theta`.
    Rows with the same `case` are the items of one test. `strict`, `precision` and `tolerance` are
    as for `run`, and the other keywords as for `read_bank`.
    """
    standard = standard_of(strict, precision, tolerance)
    mapping = dict(columns or {})
    names = {fold(name) for name in (*mapping.values(), *sum(_OWN_COLUMNS.values(), ()))} - {""}
    cells = read_table(
        table,
        knows=lambda name: fold(name) in names or is_known(name),
        expected="quantity, theta, value and item parameters such as a and b",
    )
    if not 0 < len(cells.rows) <= MOST_ROWS:
        raise InputError(f"{cells.name} has {len(cells.rows):,} rows; give 1 to {MOST_ROWS:,}")
    own = _own_columns(cells, mapping, {"quantity": True, "value": True})
    quantities = quantities_in(cells, own["quantity"])
    own |= _own_columns(cells, mapping, {"case": False, **needed_inputs(quantities)})
    options = {"D": D, "model": model, "offsets": offsets, "zero_offsets": zero_offsets}
    items, ids, assumed = _items(cells, own, mapping, options, catalogue(models))
    stated = {"assumed_model": ", and ".join(assumed)} if assumed else {}
    asked = list(asked_in(cells, own, quantities, items, ids))
    answered = []
    with step("Computing the true values", len(asked)) as advance:
        for row, question, answer in asked:
            try:
                truth = true_values(question)
            except InputError as error:
                raise InputError(f"{cells.place(row)}: {error}") from None
            answered.append(
                (Case(id=f"row {cells.rows[row][0]}", question=question, truth=truth), answer)
            )
            advance(1)
    with step("Marking"):
        marks = _marks(answered, standard)
        return judge(cells.name, marks, standard=standard, conventions=stated, expected=())


def _marks(answered: Sequence[tuple[Case, Answer]], standard: Standard) -> list[Mark]:
    """Short inputs count as rounded only if that, and no known fault, accounts for the errors."""
    marks = mark_all(answered, _printed_inputs([case.question for case, _ in answered]), standard)
    if all(x.digits >= LONG_INPUT for mark in marks for x in mark.precision.inputs.values()):
        return marks
    exact = mark_all(answered, {}, standard)
    findings, unexplained = diagnose(exact)
    formulas = [fault for fault in FAULTS if not fault.is_of_tails]
    is_explained = not unexplained and all(finding.fault in formulas for finding in findings)
    return exact if is_explained else marks


def _own_columns(
    table: Table, mapping: dict[str, str], roles: Mapping[str, bool]
) -> dict[str, int]:
    """Where these are, each required or not. Takes their entries out of `mapping`."""
    positions = {}
    for role, is_required in roles.items():
        usual = _OWN_COLUMNS.get(role, (fold(role),))
        if mapping.get(role) == "" and not is_required:
            continue
        if name := mapping.pop(role, None):
            places = [find_column({x: k for k, x in enumerate(table.header)}, name)]
        else:
            places = [k for k, x in enumerate(table.header) if fold(x) in usual]
        if len(places) > 1:
            raise InputError(
                f"{table.name} has {len(places)} columns for {role}; rename the others"
            )
        if places and places[0] is not None:
            positions[role] = places[0]
        elif name or is_required:
            raise InputError(
                f"{table.name} has no column {name or role} among {', '.join(table.header)};"
                f" add it, or name yours with --columns {role}=NAME"
            )
    return positions


def _items(
    table: Table,
    own: Mapping[str, int],
    mapping: Mapping[str, str],
    options: Mapping[str, Any],
    models: Catalogue,
) -> tuple[list[Item], list[str] | None, list[str]]:
    """Each row's item, with its parameters as doubles; any ids; and what was assumed of them."""
    mapping = {**mapping, **{table.header[k]: "" for k in own.values()}}
    roles = understand(table, mapping, models=models, model=options["model"])
    used = [*roles.numbers.values(), *roles.own.values()]
    used += [k for role, k in roles.labels.items() if role != "id"]
    keys = [tuple(cells[k] for k in used) for _, cells in table.rows]
    first_rows = {key: row for row, key in reversed(list(enumerate(keys)))}
    rows = sorted(first_rows.values())
    ids = [f"on row {table.rows[row][0]}" for row in rows]
    built, assumed, _ = build_items(table.take(rows), roles, ids, **options)
    rounded = (
        with_parameters(x, **as_doubles(x))
        if isinstance(x, CustomItem)
        else item_from(x.id, x.simplest_model, **as_doubles(x))
        for x in built
    )
    items = {keys[row]: item for row, item in zip(rows, rounded, strict=True)}
    named = table.text(roles.labels["id"]) if "id" in roles.labels else None
    return [items[key] for key in keys], named, list(dict.fromkeys(assumed.values()))


def _printed_inputs(questions: Sequence[Question]) -> dict[str, list[Decimal]]:
    """The distinct values of θ and of each parameter but D, in their shortest form."""
    inputs: dict[str, set[float]] = {"theta": {question.theta for question in questions}}
    for item in {id(item): item for question in questions for item in question.items}.values():
        for name, value in as_doubles(item).items():
            inputs.setdefault(name, set()).update(value if isinstance(value, list) else [value])
    return {name: [Decimal(repr(x)) for x in inputs[name]] for name in inputs if name != "D"}
