"""What the oracle asks, in Python and as the JSON that an adapter reads."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, Literal, TypeAlias

from irtproof.precise import route
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.items import (
    GradedItem,
    LogisticItem,
    NominalItem,
    PartialCreditItem,
)
from irtproof_numeric.data.items import Item as AnyItem
from irtproof_numeric.data.numbers import as_number, as_numbers

_SEARCH = ("responses", "theta_range")
_PRIOR = ("prior_mean", "prior_sd")
_RATIO = ("responses", "cut", "delta")
_STOPPING = ("alpha", "beta", "min_items")

INPUTS: dict[str, tuple[str, ...]] = {
    "probability": ("theta", "category"),
    "derivative": ("theta", "category"),
    "information": ("theta",),
    "log_likelihood": ("theta", "responses"),
    "score_distribution": ("theta",),
    "lower_tail": ("theta", "score"),
    "upper_tail": ("theta", "score"),
    "ml": _SEARCH,
    "wle": _SEARCH,
    "map": (*_SEARCH, *_PRIOR),
    "eap": ("responses", *_PRIOR),
    "lee": ("cut_score", "nodes", "weights"),
    "rudner": ("cut", "nodes", "weights"),
    "interval": ("cut", "cut_score", "certainty"),
    "sprt_trace": _RATIO,
    "sprt_decision": (*_RATIO, *_STOPPING),
    "glr_trace": (*_RATIO, "theta_range"),
    "glr_decision": (*_RATIO, "theta_range", *_STOPPING),
}
"""The inputs of each quantity, besides its items."""

ONE_ITEM = ("probability", "derivative", "information")
Item: TypeAlias = LogisticItem | GradedItem | PartialCreditItem | NominalItem | CustomItem
FAMILIES: dict[str, type[Item]] = {
    "2PL": LogisticItem,
    "3PL": LogisticItem,
    "4PL": LogisticItem,
    "GRM": GradedItem,
    "GPCM": PartialCreditItem,
    "NRM": NominalItem,
}
"""The families that the case format has."""


@dataclass(frozen=True, kw_only=True)
class Question:
    """One quantity at one input. Every real number in it is a double, and means that double."""

    quantity: str
    items: tuple[Item, ...]
    theta: float = 0.0
    category: int = 1
    responses: tuple[int, ...] = ()
    score: int = 0
    theta_range: tuple[float, ...] = (-6.0, 6.0)
    prior_mean: float = 0.0
    prior_sd: float = 1.0
    nodes: tuple[float, ...] = ()
    weights: tuple[float, ...] = ()
    cut: float = 0.0
    cut_score: float = 0.0
    certainty: float = 0.9
    delta: float = 0.2
    alpha: float = 0.05
    beta: float = 0.05
    min_items: int = 1
    ties: Literal["pass", "fail", "split"] = "pass"  # no case asks for another, but a fault may

    @cached_property
    def bank(self) -> Bank:
        return Bank(self.items)

    @cached_property
    def model(self) -> str:
        """The simplest model that holds all the items, or "mixed"."""
        models = {item.simplest_model for item in self.items}
        return max(models) if len(set(map(type, self.items))) == 1 else "mixed"

    @cached_property
    def depth(self) -> float:
        """How far into the tails the question reaches: its largest logit, in absolute value.

        A graded category between two close thresholds is as rare as one at a logit of −log gap.
        """
        places = self.nodes or (self.theta if self.takes("theta") else self.cut,)
        graded = (item for item in self.items if isinstance(item, GradedItem))
        gaps = (float(y) - float(x) for item in graded for x, y in pairwise(item.b))
        far = (abs(z) for item in self.items for at in places for z in logits(item, at))
        return max([*far, *(-math.log(abs(gap)) for gap in gaps)])

    def takes(self, name: str) -> bool:
        return name in INPUTS[self.quantity]

    def to_json(self) -> dict[str, Any]:
        items = [{"model": item.simplest_model, **as_doubles(item)} for item in self.items]
        inputs = {name: _listed(getattr(self, name)) for name in INPUTS[self.quantity]}
        return {"items": items, **inputs}

    @classmethod
    def from_json(cls, quantity: str, inputs: Mapping[str, Any]) -> "Question":
        require_choice("the quantity", quantity, INPUTS)
        items = tuple(item_from(str(j), **spec) for j, spec in enumerate(inputs["items"], 1))
        given = {name: _input(name, inputs[name]) for name in INPUTS[quantity]}
        question = cls(quantity=quantity, items=items, **given)
        question._require_fit()
        return question

    def _require_fit(self) -> None:
        sizes = self.bank.categories
        if self.quantity in ONE_ITEM and len(sizes) > 1:
            raise InputError(f"{self.quantity} is asked of one item")
        codes = (self.category,) if self.takes("category") else self.responses
        if self.takes("responses") and len(codes) != len(sizes):
            raise InputError("there must be one response for each item")
        is_beyond = any(k >= size for k, size in zip(codes, sizes, strict=False))
        if is_beyond or self.score > self.bank.max_score:
            raise InputError("a category, response or score is higher than the items allow")
        if len(self.theta_range) != 2 or len(self.nodes) != len(self.weights):
            raise InputError("theta_range has two numbers, and each node has one weight")

    def __str__(self) -> str:
        inputs = self.to_json()
        items = [f"{item.pop('model')} {_assignments(item)}" for item in inputs.pop("items")]
        test = "; ".join(items) if len(items) <= 3 else f"{len(items)} {self.model} items"
        return f"{self.quantity} of {test} at {_assignments(inputs)}"


def as_doubles(item: AnyItem) -> dict[str, Any]:
    """The item's parameters by name, as doubles and lists of doubles."""
    return {
        name: list(map(float, value)) if isinstance(value, tuple) else float(value)
        for name, value in item.parameters.items()
    }


def with_parameters(item: Item, /, **values: Any) -> Item:
    if isinstance(item, CustomItem):
        return replace(item, values=tuple((item.parameters | values).values()))
    return replace(item, **values)


def slope(item: Item) -> float:
    """D a, or for a nominal item the spread of its slopes. A factor that a model lacks is 1."""
    if isinstance(item, CustomItem):
        return math.prod(float(item.parameters.get(name, 1)) for name in ("D", "a"))
    if isinstance(item, NominalItem):
        return float(max(item.a)) - float(min(item.a))
    return float(item.D) * float(item.a)


def logits(item: Item, theta: float) -> list[float]:
    """The logit at each threshold or step, or of each category against the first."""
    if isinstance(item, CustomItem):
        return _log_odds(item, theta)
    if isinstance(item, NominalItem):
        lines = [float(a) * theta + float(c) for a, c in zip(item.a, item.c, strict=True)]
        return [line - lines[0] for line in lines[1:]]
    locations = item.b if isinstance(item.b, tuple) else (item.b,)
    return [slope(item) * (theta - float(b)) for b in locations]


@lru_cache(maxsize=4096)
def _log_odds(item: CustomItem, theta: float) -> list[float]:
    """Of each category against the one below it. A probability of 0 counts as e^−1,000,000."""
    logs = route.log_probabilities(Bank((item,)), [theta], digits=17)[0, 0]
    return [y - x for x, y in pairwise(max(float(log), -1e6) for log in logs)]


def item_from(id: str, /, model: str, **given: Any) -> Item:
    require_choice("the model", model, FAMILIES)
    return FAMILIES[model](id=id, **given)


def _input(name: str, value: Any) -> Any:
    if name == "responses":
        return tuple(_count(name, x) for x in value)
    default = getattr(Question, name)
    if isinstance(default, tuple):
        return tuple(map(float, as_numbers(name, value)))
    return _count(name, value) if isinstance(default, int) else float(as_number(name, value))


def _count(name: str, value: Any) -> int:
    if not isinstance(value, int) or value < 0:
        raise InputError(f"{name} must be a whole number from 0; got {value!r}")
    return value


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def _assignments(values: Mapping[str, Any]) -> str:
    usual = (("c", 0), ("d", 1))
    return ", ".join(f"{k}={_short(v)}" for k, v in values.items() if (k, v) not in usual)


def _short(value: Any) -> str:
    if not isinstance(value, list):
        return repr(value).removesuffix(".0")
    return f"({', '.join(map(_short, value))})" if len(value) <= 12 else f"({len(value)} values)"
