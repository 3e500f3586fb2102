"""Which model a row is of. Where the layout leaves that open, the row is given a caveat."""

from irtproof.files.formats import BINARY_MODELS, NESTED_LOGIT
from irtproof.files.rows import Question, Row
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import item_label

_GRADED_CAVEAT = "GRM, though sequential items have the same intercepts (--model sequential)"
_RATING_CAVEAT = "3PL, though R mirt's rating-scale items have the same columns (--model rsm)"
_RATING_SCALES = (
    "--model rsm (partial credit) or --model grsm (graded) for R mirt's rating scales, whose c is a"
    " location"
)


def choose_model(row: Row, polytomous: bool, fixed: str, caveat: str = "") -> str:
    """The model that the row, the format and the option name; they must agree.

    `fixed` is the format's model of polytomous items, and `caveat` is for those that take it.
    """
    option = row.reading.model
    row.fits_option |= bool(option) and _family(option) == _family(row.model)
    if (option in BINARY_MODELS) == polytomous:
        # With one step, a polytomous model is the 2PL.
        row.fits_option |= row.has_steps and not (polytomous or row.model)
        option = ""  # --model names the binary items' model or the others', not both
    row.fits_option |= bool(option)
    if not polytomous:
        fixed = ""
    elif row.model in BINARY_MODELS:
        raise row.refusal("model", f"a {row.model} item has one difficulty, not several")
    stated = _agreed(row, fixed)
    if stated and option and _family(stated) != _family(option):
        raise InputError(
            f"{item_label(row.id)} is {stated} in the file; drop --model {option}, and name any"
            " other item's model in a column model"
        )
    model = stated or option or (row.reading.format.usual_model if polytomous else "")
    if polytomous and not model:
        likely = _likely(row)
        raise Question(
            f"{item_label(row.id)} has thresholds and the file names no model; give {likely}",
            model=likely.split()[1],
        )
    _require_answer(row)
    if polytomous and not (row.model or option):
        row.caveat = caveat
    elif not model and not {"c", "logitg"} & row.reading.names.keys() and not row.has_steps:
        row.caveat = row.reading.format.binary_caveat
    if row.values.get("c") and _has_rating_scale_columns(row):
        if polytomous:
            raise row.refusal("c", f"has no place in a {model} item; give {_RATING_SCALES}")
        if not model and "b2" not in row.reading.names:
            row.caveat = _RATING_CAVEAT
    return model


def evident_model(row: Row, model: str) -> str:
    """Of a row whose cells fit no other model, so that --model may be meant for other rows."""
    row.fits_option |= _family(row.reading.model) == model
    return _agreed(row, model)


def choose_cumulative_model(row: Row) -> str:
    """Of a row with several intercepts, in a format that fixes no model."""
    is_sequential = "sequential" in (row.model, row.reading.model)
    return choose_model(row, True, "sequential" if is_sequential else "GRM", _GRADED_CAVEAT)


def take_mirts_type(row: Row) -> None:
    """mirt names no models, but most of its types fill cells of their own."""
    values, names = row.values, row.reading.names
    if {"ak0", "intercept"} <= values.keys() or {"c1", "b"} <= values.keys():
        raise InputError(
            f"{item_label(row.id)} is of {NESTED_LOGIT.name}, which is not built in; delete its row"
        )
    if row.model or row.reading.model in BINARY_MODELS:
        return
    guessing = names.get("c", names.get("logitg", "")).lower()
    if "xi" in values:
        row.model = "5PL"
    elif values.keys() == {"b"} and "a" not in names:
        row.model = "CLL"
    elif guessing not in ("", "c") and "c" not in values and {"intercept", "b"} & values.keys():
        raise row.refusal(
            "c",
            "is empty, which in R mirt marks an item of another type, such as an ideal point;"
            " delete its row, or if it is a 2PL item, say so in a column model",
        )


def _require_answer(row: Row) -> None:
    """Only the user knows what such a table holds. No program's own has a column D or c."""
    reading = row.reading
    is_told = row.model or reading.model or {"D", "c"} & reading.names.keys()
    if reading.format.doubt and not is_told:
        model = (reading.format.model or "2PL").lower()
        question = f"{item_label(row.id)}: {reading.format.doubt}, say so with --model {model}"
        raise Question(question, model=model)


def _agreed(row: Row, fixed: str) -> str:
    if row.model and fixed and _family(row.model) != _family(fixed):
        raise row.refusal("model", f"says {row.model}, but the parameters are a {fixed}'s")
    return row.model or fixed


def _has_rating_scale_columns(row: Row) -> bool:
    names = row.reading.names
    return "a1" in names and all(names.get(x, "").lower() == x for x in ("a1", "b1", "c"))


def _likely(row: Row) -> str:
    if "shift" in row.values or ("c" in row.values and _has_rating_scale_columns(row)):
        return f"{_RATING_SCALES}; otherwise --model gpcm or --model grm"
    if not row.reading.has_slopes:
        return "--model pcm (partial credit), or name the slopes with --columns a=NAME"
    return "--model grm (graded) or --model gpcm (partial credit)"


def _family(model: str) -> str:
    return {"PCM": "GPCM", "RSM": "GPCM", "Rasch": "1PL"}.get(model, model)
