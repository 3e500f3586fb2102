"""One row of parameters, in any parameterisation, becomes one item."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
    Format,
)
from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import (
    ColumnError,
    Item,
    LogisticItem,
    NominalItem,
    PartialCreditItem,
    item_label,
)
from irtproof_numeric.data.numbers import Number, show

_WHICH_D = (
    "the file does not say which constant D multiplies its slopes. Give --D 1 for mirt, flexMIRT,"
    " IRTPRO, catR, irtQ, PROMIS and Rasch programs; --D 1.7 for NAEP, and for BILOG-MG and"
    " PARSCALE unless they were run in the logistic metric; or --D 1.702"
)
_WHICH_D_UNSCALED = (
    "the file does not say which constant D multiplies its slopes. This model is usually written"
    " without one, so give --D 1, or a column D if other items have another"
)
NO_SLOPE_NEEDED = ("Rasch", "1PL", "PCM", "RSM")
_NO_ASYMPTOTE = {"c": 0, "d": 1}
_NEUTRAL = {**_NO_ASYMPTOTE, "xi": 1}
_FORTY_DIGITS = Context(prec=40, traps=[])


@dataclass(frozen=True)
class Reading:
    """What all rows share: the format, the options, and each role's column name."""

    format: Format
    D: Number | None
    model: str
    names: Mapping[str, str]


@dataclass
class Row:
    """Building the item takes from `values` what it uses. Nothing may be left.

    `assumed` collects the roles whose cell is empty and whose usual value was taken. `own` has the
    cells under the names of users' parameters, each with the role that its column also has, if any.
    """

    reading: Reading
    id: str
    model: str
    values: dict[str, Number]
    own: dict[str, tuple[Number, str | None]] = field(default_factory=dict)
    assumed: list[str] = field(default_factory=list)

    def item(self, users_model: "Model | None" = None) -> Item:
        categories = self.values.pop("categories", None)
        item = self._users(users_model) if users_model else self._built_in()
        self._require_all_used(item)
        if categories is not None and categories != item.categories:
            problem = f"says {show(categories)}, but the parameters give {item.categories}"
            raise self.refusal("categories", problem)
        return item

    def _built_in(self) -> Item:
        values = self.values
        if "par1" in self.reading.names:
            self._name_by_position()
        for logit, role in (("logitg", "c"), ("logitu", "d")):
            if logit in values and role not in values:
                values[role] = _logistic(values.pop(logit))
        return self._nominal() if "c1" in values else self._sloped()

    def _users(self, model: Model) -> Item:
        """A parameter is in the column of its very name, or else in the one with that role."""
        given = {}
        for name in [name for name in model.parameters if name in self.own]:
            given[name], role = self.own.pop(name)
            self.values.pop(role or "", None)
        if "D" in given:
            self.values["D"] = given.pop("D")
        if "D" not in model.parameters:
            if self.values.get("D") == 1:
                del self.values["D"]
        elif "D" in self.values or self.reading.D or "D" not in model.defaults:
            given["D"] = self._scale()
        lacks_b = "b" in model.parameters and "b" not in given and "b" not in self.values
        if lacks_b and "b1" in self.values and "b1" not in model.parameters:
            self.values["b"] = self.values.pop("b1")
        return self._defined(model, given)

    def _defined(self, model: Model, given: dict[str, Number]) -> Item:
        for name in model.parameters:
            if name not in given and name in self.values:
                given[name] = self.values.pop(name)
            elif name not in given:
                self.assumed.append(name)
        return model.item(self.id, given)

    def refusal(self, role: str, problem: str) -> InputError:
        return ColumnError(self.id, role, problem)

    def _series(self, stem: str, first: int = 1) -> list[Number]:
        series: list[Number] = []
        while (role := f"{stem}{first + len(series)}") in self.values:
            series.append(self.values.pop(role))
        if self.values and any(re.fullmatch(rf"{stem}[1-9]\d*", other) for other in self.values):
            raise self.refusal(role, "is empty, but a later one is filled; fill it in")
        return series

    def _name_by_position(self) -> None:
        numbers = self._series("par")
        self.model = self.model or (self.reading.model if len(numbers) > 2 else "")
        if not self.model and "model" not in self.reading.names:
            raise self.refusal("model", "numbered parameters need a model; add it or give --model")
        polytomous = self.model and self.model not in BINARY_MODELS
        roles = ["a", *(f"b{k + 1}" for k in range(len(numbers)))] if polytomous else [*"abcd"]
        roles = roles[self.model in self.reading.format.without_slope :]
        if len(numbers) > len(roles):
            raise self.refusal(f"par{len(numbers)}", "is one too many for a binary item")
        for role, number in zip(roles, numbers, strict=False):
            if self.values.setdefault(role, number) != number:
                raise self.refusal(role, "is also among the numbered parameters; keep one")

    def _sloped(self) -> Item:
        a = self._slope()
        if "ak0" in self.values:
            return self._scored(self._required(a))
        fixed, names = self.reading.format.model, self.reading.names
        # If a file has b and b1, an item with b1 alone is polytomous, so c and d may stay empty.
        is_plain = not any(x in names and f"{x}1" in self.values for x in ("b", "intercept"))
        if "intercept" in self.values or "intercept1" in self.values:
            b: Sequence[Number] = self._divided(self._required(a), self._one_or_series("intercept"))
            fixed = "GRM"
        else:
            b = self._thresholds()
        model = self._model(len(b) > 1, fixed)
        if a is None and (model or self.reading.model) in NO_SLOPE_NEEDED:
            a = 1
            self.assumed.append("a")
        a = self._required(a)
        D = self._scale(is_rasch=model == "Rasch" and a == 1, model=model)
        if model in SHIPPED:
            limits.require_count("the number of categories", len(b) + 1, most=limits.CATEGORIES)
            roles = ["b"] if model in BINARY_MODELS else [f"b{k + 1}" for k in range(len(b))]
            taken = {"D": D, "a": a, **dict(zip(roles, b, strict=True))}
            return self._defined(shipped(model, len(b) + 1), taken)
        family = FAMILY_OF[model or "2PL"]
        if family is NominalItem:
            raise self.refusal("model", "a nominal item needs a0, a1... and c0, c1...")
        if family is LogisticItem:
            if is_plain and not model:
                self.assumed += [role for role in _NO_ASYMPTOTE if role not in self.values]
            return self._logistic_item(D, a, b[0], model)
        known = {"D": D, "a": a, "b": tuple(b) if family.series else b[0]}
        given = {
            x: known[x] if x in known else self._needed(x, model) for x in family.parameter_names()
        }
        return family(id=self.id, model=model, **given)

    def _needed(self, role: str, model: str) -> Number:
        if role not in self.values:
            raise self.refusal(role, f"is empty, but a {model} item needs it")
        return self.values.pop(role)

    def _slope(self) -> Number | None:
        a = self.values.pop("a" if "a" in self.values else "a1", None)
        if "a2" in self.reading.names:
            for role in [role for role in self.values if re.fullmatch(r"a([2-9]|\d\d+)", role)]:
                if self.values.pop(role):
                    raise self.refusal(
                        role, "a second slope makes the bank multidimensional; fit one dimension"
                    )
        return a

    def _required(self, a: Number | None) -> Number:
        if a is not None:
            return a
        if {"a", "a1", "par1"} & self.reading.names.keys():
            raise self.refusal("a", "is empty; fill in the slope")
        raise self.refusal(
            "a", "no slopes were found; name them with --columns a=NAME, or give --model rasch"
        )

    def _one_or_series(self, stem: str) -> list[Number]:
        if stem not in self.values:
            return self._series(stem)
        if f"{stem}1" in self.values:
            raise self.refusal(
                stem,
                f"is filled and so is {self.reading.names.get(f'{stem}1')}; if it is their mean,"
                f" leave it out with --columns {self.reading.names.get(stem)}=; if they are"
                " offsets, name them tau1, tau2... (added) or d1, d2... (subtracted)",
            )
        return [self.values.pop(stem)]

    def _thresholds(self) -> Sequence[Number]:
        for stem, sign in (("tau", 1), ("d", -1)):
            if "b" in self.values and f"{stem}1" in self.values:
                location = Fraction(self.values.pop("b"))
                return [location + sign * Fraction(offset) for offset in self._series(stem)]
        if not (b := self._one_or_series("b")):
            raise self.refusal("b", "is empty; fill it in, or leave the item out")
        return b

    def _divided(self, a: Number, intercepts: Sequence[Number]) -> list[Fraction]:
        """b = −d/a."""
        if a == 0:
            raise self.refusal("a", "a slope of 0 gives no difficulty; leave the item out")
        above, below = a.as_integer_ratio()
        return [
            Fraction(-p * below, q * above) for p, q in (d.as_integer_ratio() for d in intercepts)
        ]

    def _scored(self, a: Number) -> Item:
        """mirt's divide-by-total form: the logit of category k is a ak_k θ + d_k."""
        scores, intercepts = self._series("ak", 0), self._series("intercept", 0)
        if len(scores) != len(intercepts):
            raise self.refusal("ak0", f"{len(scores)} scores for {len(intercepts)} intercepts")
        if scores != list(range(len(scores))):
            slopes = tuple(Fraction(a) * Fraction(score) for score in scores)
            self._model(True, "NRM")
            return NominalItem(id=self.id, a=slopes, c=tuple(intercepts))
        b = self._divided(a, [Fraction(y) - Fraction(x) for x, y in pairwise(intercepts)])
        model = self._model(True, "GPCM")
        return PartialCreditItem(id=self.id, D=self._scale(), a=a, b=tuple(b), model=model)

    def _nominal(self) -> Item:
        """Our own form starts at a0, c0. mirt's starts at a1, c1; catR's leaves category 0 out."""
        first = 0 if {"a0", "c0"} & self.values.keys() else 1
        a, c = self._series("a", first), self._series("c", first)
        if not a:
            raise self.refusal("c1", "if these are graded intercepts, name them intercept1...")
        self._model(True, "NRM")
        if first and self.reading.format.model == "NRM":
            a, c = [0, *a], [0, *c]
        elif first and (a[0] or c[0]) and not (_sums_to_zero(a) and _sums_to_zero(c)):
            raise self.refusal("a1", "may be category 0 or 1; number the columns from a0 and c0")
        if self.values.pop("D", 1) != 1:
            raise self.refusal("D", "a nominal item has no D; leave the cell empty")
        return NominalItem(id=self.id, a=tuple(a), c=tuple(c))

    def _logistic_item(self, D: Number, a: Number, b: Number, model: str) -> Item:
        needed = LOGISTIC_MODELS.get(model, "")
        c, d = (
            self._needed(role, model) if role in needed else usual
            for role, usual in _NO_ASYMPTOTE.items()
        )
        if not model:
            c, d = self.values.pop("c", c), self.values.pop("d", d)
        return LogisticItem(id=self.id, D=D, a=a, b=b, c=c, d=d, model=model)

    def _model(self, polytomous: bool, fixed: str) -> str:
        """The model that the row, the format and the option name; they must agree."""
        option = self.reading.model
        if (option in BINARY_MODELS) == polytomous:
            option = ""  # --model names the binary items' model or the others', not both
        if not polytomous:
            fixed = ""
        elif self.model in BINARY_MODELS:
            raise self.refusal("model", f"a {self.model} item has one difficulty, not several")
        if self.model and fixed and _family(self.model) != _family(fixed):
            raise self.refusal("model", f"says {self.model}, but the parameters are a {fixed}'s")
        stated = self.model or fixed
        if stated and option and _family(stated) != _family(option):
            raise InputError(
                f"{item_label(self.id)} is {stated} in the file; drop --model {option}"
            )
        model = stated or option or (self.reading.format.usual_model if polytomous else "")
        if polytomous and not model:
            raise InputError(
                f"{item_label(self.id)} has several thresholds and the file names no model; give"
                " --model grm (graded) or --model gpcm (partial credit)"
            )
        return model

    def _scale(self, *, is_rasch: bool = False, model: str = "") -> Number:
        option = self.reading.D
        stated = self.values.pop("D", self.reading.format.D)
        if stated is not None:
            if option is not None and float(stated) != float(option):
                raise InputError(
                    f"{item_label(self.id)} has D = {show(stated)} in this file"
                    f" ({self.reading.format.name}); drop --D {show(option)}"
                )
            return stated
        if option is not None:
            return option
        if is_rasch:
            self.assumed.append("D")
            return 1
        if "D" in self.reading.names:
            raise self.refusal("D", "is empty; fill it in, or give --D")
        advice = _WHICH_D_UNSCALED if model in UNSCALED else _WHICH_D
        raise InputError(f"{item_label(self.id)}: {advice}")

    def _require_all_used(self, item: Item) -> None:
        unplaced = ((name, value) for name, (value, role) in self.own.items() if not role)
        for role, value in (*self.values.items(), *unplaced):
            if value == value and value != _NEUTRAL.get(role):
                raise self.refusal(
                    role,
                    f"{show(value)} has no place in a {item.model} item; correct the model or"
                    " clear the cell",
                )


def _family(model: str) -> str:
    return {"PCM": "GPCM", "RSM": "GPCM", "Rasch": "1PL"}.get(model, model)


def _sums_to_zero(values: Sequence[Number]) -> bool:
    return abs(sum(map(float, values))) <= 0.005 * len(values)  # as printed to two places


def _logistic(logit: Number) -> Decimal:
    """1/(1 + exp(−logit)) to 40 digits. mirt writes ±999 for the logits of 0 and 1."""
    if logit <= -999:
        return Decimal(0)
    odds_against = _FORTY_DIGITS.exp(Decimal(show(logit)).copy_negate())
    return _FORTY_DIGITS.divide(1, _FORTY_DIGITS.add(1, odds_against))
