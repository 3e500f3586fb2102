"""Steps that a table gives as a location and offsets from it."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from irtproof.files.formats import BINARY_MODELS
from irtproof.files.rows import ALSO, Offsets, Question, Reading, Row
from irtproof.files.tables import numbered
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import item_label
from irtproof_numeric.data.numbers import Number

_SIGNS = {"added": 1, "subtracted": -1}
_ZEROS = ("padding", "steps")


def with_steps(
    rows: Iterable[Row], reading: Reading, sign: str | None, zeros: str | None
) -> Iterable[Row]:
    """The rows, with b1, b2... in place of a location and its offsets.

    `sign` and `zeros` are the options --offsets and --zero-offsets.
    """
    sign, zeros = _choice("--offsets", sign, [*_SIGNS]), _choice("--zero-offsets", zeros, _ZEROS)
    form, names = reading.format, reading.names
    stems = [x for x in ("tau", "d", "b") if "b" in names and f"{x}1" in names]
    if not stems:
        if sign or zeros:
            option = "--offsets" if sign else "--zero-offsets"
            raise InputError(f"no columns hold a location and its offsets; drop {option}")
        return rows
    if form.offsets and sign not in ("", form.offsets):
        raise InputError(f"offsets are {form.offsets} in this file ({form.name}); drop --offsets")
    # Rasch programs differ on the sign of d. Tables with slopes follow Muraki (1992).
    usual = {"tau": "added", "d": "subtracted" if reading.has_slopes else ""}
    signs = {stem: sign or form.offsets or usual.get(stem, "") for stem in stems}
    rows = list(rows)
    located = [row for row in rows if "b" in row.values and not row.users]
    taken = [(row, *found) for row in located if (found := _take(row, signs))]
    questions = [_which_sign(row, x) for row, x, steps in taken if any(steps) and not signs[x]][:1]
    if not (zeros or form.offsets):
        open_rows = [(row, steps) for row, _, steps in taken if _stated_steps(row) is None]
        questions += _which_zeros(open_rows, has_binary_rows=len(taken) < len(located))
    if questions:
        trial = {"offsets": sign or form.offsets or "added", "zero_offsets": zeros or "padding"}
        raise Question(ALSO.join(questions), **trial)
    for row, stem, offsets in taken:
        # The sign is left open only if every offset is 0.
        steps = _count_steps(row, offsets, is_padded=zeros == "padding")
        row.offsets = Offsets(stem, steps, _SIGNS[signs[stem] or "added"])
        place(row, offsets, row.offsets)
    return rows


def place(row: Row, offsets: Sequence[Number], how: Offsets) -> None:
    if how.steps:
        location = Fraction(row.values.pop("b"))
        steps = (location + how.sign * Fraction(x) for x in offsets[: how.steps])
        row.values |= numbered("b", steps)


def _count_steps(row: Row, offsets: Sequence[Number], *, is_padded: bool) -> int:
    least = _stated_steps(row)
    if least is None:
        least = 0 if is_padded else len(offsets)
    steps = len(offsets)
    while steps > max(least, 0) and offsets[steps - 1] == 0:
        steps -= 1
    return steps


def _choice(option: str, value: object, choices: Sequence[str]) -> str:
    if value is not None and str(value).lower() not in choices:
        raise InputError(f"{option} takes {' or '.join(choices)}; got {value!r:.60}")
    return str(value or "").lower()


def _take(row: Row, signs: dict[str, str]) -> tuple[str, list[Number]] | None:
    """Remove the row's offsets. Its b1, b2... count as such only once their sign is given."""
    stems = [stem for stem in signs if f"{stem}1" in row.values]
    if len(stems) != 1 or (stems == ["b"] and not signs["b"]):
        return None
    return stems[0], row.series(stems[0])


def _stated_steps(row: Row) -> Number | None:
    if "categories" in row.values:
        return row.values["categories"] - 1
    return 0 if row.model in BINARY_MODELS else None


def _which_sign(row: Row, stem: str) -> str:
    b, d = row.reading.names["b"], row.reading.names[f"{stem}1"]
    return (
        f"{item_label(row.id)}: the file does not say whether its first step is {b} + {d} or"
        f" {b} − {d}; give --offsets added (ConQuest, PISA 2012) or --offsets subtracted"
    )


def _which_zeros(rows: Sequence[tuple[Row, list[Number]]], *, has_binary_rows: bool) -> list[str]:
    """A table whose binary items leave the offsets empty has no need to pad with 0.

    But IRTPRO and PARSCALE print one more offset, of 0, for every item.
    """
    stepped = [(row, offsets) for row, offsets in rows if any(offsets)]
    all_start, all_end = (
        len(stepped) > 1 and all(len(x) > 2 and x[k] == 0 for _, x in stepped) for k in (0, -1)
    )
    if all_start:
        return [
            "the first offset is 0 for every item. If it is no step, delete its column and number"
            " the others from 1; otherwise give --zero-offsets steps"
        ]
    if has_binary_rows and not all_end:
        return []
    return [
        f"{item_label(row.id)} has offsets of 0 at its end. Give --zero-offsets padding if they"
        " only fill the row, so that an item with no others is binary, or --zero-offsets steps if"
        " each is a step"
        for row, offsets in rows
        if len(offsets) > 1 and offsets[-1] == 0
    ][:1]
