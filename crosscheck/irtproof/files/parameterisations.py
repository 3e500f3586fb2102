"""One row of parameters, in any parameterisation, becomes one item."""

import re
from collections.abc import Sequence
from decimal import Context, Decimal
from fractions import Fraction
from itertools import pairwise

from irtproof.files.custom_models import Model, shipped
from irtproof.files.formats import (
    BINARY_MODELS,
    FAMILY_OF,
    LOGISTIC_MODELS,
    SHIPPED,
    UNSCALED,
)
from irtproof.files.model_choice import (
    choose_cumulative_model,
    choose_model,
    evident_model,
    take_mirts_type,
)
from irtproof.files.rows import Question, Row
from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import (
    Item,
    LogisticItem,
    NominalItem,
    PartialCreditItem,
    item_label,
)
from irtproof_numeric.data.numbers import Number, show

_WHICH_D = (
    "the file does not say which constant D multiplies its slopes. Give --D 1 for mirt, flexMIRT,"
    " IRTPRO, TAM, catR, irtQ, PROMIS and Rasch programs; --D 1.7 for NAEP and TIMSS, and for"
    " BILOG-MG and PARSCALE unless they were run in the logistic metric; or --D 1.702"
)
_WHICH_D_UNSCALED = (
    "the file does not say which constant D multiplies its slopes. This model is usually written"
    " without one, so give --D 1, or a column D if other items have another"
)
NO_SLOPE_NEEDED = ("Rasch", "1PL", "PCM", "RSM", "CLL")
_NO_ASYMPTOTE = {"c": 0, "d": 1}
NEUTRAL = {**_NO_ASYMPTOTE, "xi": 1, "D": 1}
_FORTY_DIGITS = Context(prec=40, traps=[])


def item_of(row: Row) -> Item:
    categories = row.values.pop("categories", None)
    item = _users(row, row.users) if row.users else _built_in(row)
    _require_all_used(row, item)
    if categories is not None and categories != item.categories:
        problem = f"says {show(categories)}, but the parameters give {item.categories}"
        raise row.refusal("categories", problem)
    return item


def _built_in(row: Row) -> Item:
    values = row.values
    if "par1" in row.reading.names:
        _name_by_position(row)
    for logit, role in (("logitg", "c"), ("logitu", "d")):
        if logit in values and role not in values:
            values[role] = _logistic(values.pop(logit))
    if "logxi" in values:
        values["xi"] = _exp(values.pop("logxi"))
    if row.reading.format.is_mirt:
        take_mirts_type(row)
    return _nominal(row) if "c1" in values else _sloped(row)


def _users(row: Row, model: Model) -> Item:
    """A parameter is in the column of its very name, or else in the one with that role."""
    given = {}
    for name in [name for name in model.parameters if name in row.own]:
        given[name], role = row.own.pop(name)
        row.values.pop(role or "", None)
    if "D" in given:
        row.values["D"] = given.pop("D")
    is_scaled = "D" in row.values or row.reading.D or "D" not in model.defaults
    if "D" in model.parameters and is_scaled:
        given["D"] = _scale(row)
    lacks_b = "b" in model.parameters and "b" not in given and "b" not in row.values
    if lacks_b and "b1" in row.values and "b1" not in model.parameters:
        row.values["b"] = row.values.pop("b1")
    return _defined(row, model, given)


def _defined(row: Row, model: Model, given: dict[str, Number]) -> Item:
    for name in model.parameters:
        if name not in given and name in row.values:
            given[name] = row.values.pop(name)
        elif name not in given:
            row.defaulted.append(name)
    return model.item(row.id, given)


def _name_by_position(row: Row) -> None:
    numbers = row.series("par")
    has_no_models = "model" not in row.reading.names
    row.model = row.model or (row.reading.model if len(numbers) > 2 or has_no_models else "")
    if not row.model and has_no_models:
        raise row.refusal("model", "numbered parameters need a model; add it or give --model")
    polytomous = row.model and row.model not in BINARY_MODELS
    roles = ["a", *(f"b{k + 1}" for k in range(len(numbers)))] if polytomous else [*"abcd"]
    roles = roles[row.model in row.reading.format.without_slope :]
    if len(numbers) > len(roles):
        raise row.refusal(f"par{len(numbers)}", "is one too many for a binary item")
    for role, number in zip(roles, numbers, strict=False):
        if row.values.setdefault(role, number) != number:
            raise row.refusal(role, "is also among the numbered parameters; keep one")


def _sloped(row: Row) -> Item:
    form, names = row.reading.format, row.reading.names
    a = _slope(row)
    if "ak0" in row.values:
        return _scored(row, _required(row, a))
    # If a file has b and b1, an item with b1 alone is polytomous, so d may stay empty.
    is_plain = not any(x in names and f"{x}1" in row.values for x in ("b", "intercept"))
    row.has_steps = "b1" in row.values or "intercept1" in row.values
    has_intercepts = "intercept" in row.values or "intercept1" in row.values
    if has_intercepts:
        b: Sequence[Number] = _divided(row, _required(row, a), _one_or_series(row, "intercept"))
    else:
        b = _thresholds(row)
    if has_intercepts and len(b) > 1 and not form.model:
        model = choose_cumulative_model(row)
    else:
        model = choose_model(row, len(b) > 1 or "shift" in row.values, form.model, form.caveat)
    lacks_slope = a is None and (model or row.reading.model) in NO_SLOPE_NEEDED
    if lacks_slope:
        a, model, row.fits_option = 1, model or "Rasch", row.fits_option or not model
        row.defaulted.append("a")
    a = _required(row, a)
    if "shift" in row.values:
        b = _shifted(row, a, b, model)
    needs_no_D = (model == "Rasch" and a == 1) or (model == "CLL" and lacks_slope)
    if model in SHIPPED:
        limits.require_count("the number of categories", len(b) + 1, most=limits.CATEGORIES)
        roles = ["b"] if model in BINARY_MODELS else [f"b{k + 1}" for k in range(len(b))]
        taken = {"D": _scale(row, needs_no_D, model), "a": a} | dict(zip(roles, b, strict=True))
        return _defined(row, shipped(model, len(b) + 1), taken)
    family = FAMILY_OF[model or "2PL"]
    if family is NominalItem:
        raise row.refusal("model", "a nominal item needs a0, a1... and c0, c1...")
    if family is LogisticItem:
        if is_plain and not model and "d" not in row.values:
            row.defaulted.append("d")
        return _logistic_item(row, _scale(row, needs_no_D), a, b[0], model)
    known = {"a": a, "b": tuple(b) if family.series else b[0]}
    if "D" in family.parameter_names():
        known["D"] = _scale(row)
    given = {
        x: known[x] if x in known else _needed(row, x, model) for x in family.parameter_names()
    }
    return family(id=row.id, model=model, **given)


def _needed(row: Row, role: str, model: str) -> Number:
    if role not in row.values:
        raise row.refusal(role, f"is empty, but a {model} item needs it")
    return row.values.pop(role)


def _slope(row: Row) -> Number | None:
    a = row.values.pop("a" if "a" in row.values else "a1", None)
    if "a2" in row.reading.names:
        for role in [role for role in row.values if re.fullmatch(r"a([2-9]|\d\d+)", role)]:
            if row.values.pop(role):
                raise row.refusal(
                    role, "a second slope makes the bank multidimensional; fit one dimension"
                )
    return a


def _required(row: Row, a: Number | None) -> Number:
    if a is not None:
        return a
    if row.reading.has_slopes:
        raise row.refusal("a", "is empty; fill in the slope")
    has_steps = {"b2", "d2", "tau2"} & row.reading.names.keys()
    models = "pcm" if has_steps else "rasch (or --model cll for R mirt's CLL)"
    problem = f"no slopes were found; name them with --columns a=NAME, or give --model {models}"
    raise Question(str(row.refusal("a", problem)), model=models.split()[0])


def _one_or_series(row: Row, stem: str) -> list[Number]:
    if stem not in row.values:
        return row.series(stem)
    if f"{stem}1" in row.values:
        raise row.refusal(
            stem,
            f"is filled and so is {row.reading.names.get(f'{stem}1')}; if it is their mean,"
            f" leave it out with --columns '{row.reading.names.get(stem)}='; if they are"
            " offsets from it, give --offsets added or --offsets subtracted",
        )
    return [row.values.pop(stem)]


def _thresholds(row: Row) -> Sequence[Number]:
    if not (b := _one_or_series(row, "b")):
        raise row.refusal("b", "is empty; fill it in, or leave the item out")
    return b


def _shifted(row: Row, a: Number, b: Sequence[Number], model: str) -> list[Fraction]:
    """mirt's rating scales: the logit is a (θ + b + c) if graded, and a (θ − b) + c if not."""
    shift = row.values.pop("shift")
    if model == "GRM":
        return [-Fraction(x) - Fraction(shift) for x in b]
    return [Fraction(x) + (_divided(row, a, [shift])[0] if shift else 0) for x in b]


def _divided(row: Row, a: Number, intercepts: Sequence[Number]) -> list[Fraction]:
    """b = −d/a."""
    if a == 0:
        raise row.refusal("a", "a slope of 0 gives no difficulty; leave the item out")
    above, below = a.as_integer_ratio()
    return [Fraction(-p * below, q * above) for p, q in (d.as_integer_ratio() for d in intercepts)]


def _scored(row: Row, a: Number) -> Item:
    """mirt's divide-by-total form: the logit of category k is a ak_k θ + d_k."""
    scores, intercepts = row.series("ak", 0), row.series("intercept", 0)
    if len(scores) != len(intercepts):
        raise row.refusal("ak0", f"{len(scores)} scores for {len(intercepts)} intercepts")
    if scores != list(range(len(scores))):
        slopes = tuple(Fraction(a) * Fraction(score) for score in scores)
        evident_model(row, "NRM")
        return NominalItem(id=row.id, a=slopes, c=tuple(intercepts))
    b = _divided(row, a, [Fraction(y) - Fraction(x) for x, y in pairwise(intercepts)])
    model = evident_model(row, "GPCM")
    return PartialCreditItem(id=row.id, D=_scale(row), a=a, b=tuple(b), model=model)


def _nominal(row: Row) -> Item:
    """Our own form starts at a0, c0. mirt's starts at a1, c1; catR's leaves category 0 out."""
    first = 0 if {"a0", "c0"} & row.values.keys() else 1
    a, c = row.series("a", first), row.series("c", first)
    if not a:
        raise row.refusal("c1", "if these are graded intercepts, name them intercept1...")
    evident_model(row, "NRM")
    if first and row.reading.format.model == "NRM":
        a, c = [0, *a], [0, *c]
    elif first and (a[0] or c[0]) and not (sums_to_zero(a) and sums_to_zero(c)):
        raise row.refusal("a1", "may be category 0 or 1; number the columns from a0 and c0")
    if row.values.pop("D", 1) != 1:
        raise row.refusal("D", "a nominal item has no D; leave the cell empty")
    return NominalItem(id=row.id, a=tuple(a), c=tuple(c))


def _logistic_item(row: Row, D: Number, a: Number, b: Number, model: str) -> Item:
    needed = LOGISTIC_MODELS.get(model, "")
    c, d = (
        _needed(row, role, model) if role in needed else usual
        for role, usual in _NO_ASYMPTOTE.items()
    )
    if not model:
        c, d = row.values.pop("c", c), row.values.pop("d", d)
    return LogisticItem(id=row.id, D=D, a=a, b=b, c=c, d=d, model=model)


def _scale(row: Row, is_optional: bool = False, model: str = "") -> Number:
    option = row.reading.D
    stated = row.values.pop("D", row.reading.format.D)
    if stated is not None:
        if option is not None and float(stated) != float(option):
            raise InputError(
                f"{item_label(row.id)} has D = {show(stated)} in this file"
                f" ({row.reading.format.name}); drop --D {show(option)}"
            )
        return stated
    if option is not None:
        return option
    if is_optional:
        row.defaulted.append("D")
        return 1
    if "D" in row.reading.names:
        raise row.refusal("D", "is empty; fill it in, or give --D")
    advice = _WHICH_D_UNSCALED if model in UNSCALED else _WHICH_D
    raise Question(f"{item_label(row.id)}: {advice}", D="1")


def _require_all_used(row: Row, item: Item) -> None:
    unplaced = ((name, value) for name, (value, role) in row.own.items() if not role)
    for role, value in (*row.values.items(), *unplaced):
        if value == value and value != NEUTRAL.get(role):
            raise row.refusal(
                role,
                f"{show(value)} has no place in a {item.model} item; correct the model or"
                " clear the cell",
            )


def sums_to_zero(values: Sequence[Number]) -> bool:
    return abs(sum(map(float, values))) <= 0.005 * len(values)  # as printed to two places


def _logistic(logit: Number) -> Decimal:
    """1/(1 + exp(−logit)) to 40 digits. mirt writes ±999 for the logits of 0 and 1."""
    if logit <= -999:
        return Decimal(0)
    odds_against = _exp(Decimal(show(logit)).copy_negate())
    return _FORTY_DIGITS.divide(1, _FORTY_DIGITS.add(1, odds_against))


def _exp(x: Number) -> Decimal:
    return _FORTY_DIGITS.exp(Decimal(show(x)))
