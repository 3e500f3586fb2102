"""The parts of a derivation. In a sentence, text between backticks is a formula."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from math import floor
from typing import Any, TypeAlias

from irtproof_derivations.printing.programs import Routine
from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError


class Formulas:
    """A sentence, and the formulas displayed under it."""

    def __init__(self, sentence: str, *formulas: str) -> None:
        self.sentence = sentence
        self.formulas = formulas


class Let(Formulas):
    """Definitions: `z == ...`, `z[k] == ...` or `f(t) == ...`."""


class Given(Formulas):
    """Assumptions, each a chain of < and <=, or of > and >=. They hold from here on."""


class Step(Formulas):
    """Claims, each a chain of equalities and inequalities whose every link is checked."""


class Restated(Step):
    """A definition from `models`, written out. It is checked, but is not counted as a proof."""


@dataclass(frozen=True)
class Code:
    """The claim that a routine, given these arguments, returns its definition."""

    sentence: str
    routine: Routine
    arguments: Mapping[str, Any]
    definition: Any


Line: TypeAlias = Formulas | Code
Size: TypeAlias = Mapping[str, int]
"""`items`, which formulas call J, and `categories`, which is m + 1; either may be absent."""


@dataclass(frozen=True)
class Derivation:
    """`facts` are what the formulas take from the definitions in `models`."""

    lines: Sequence[Line]
    facts: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Topic:
    """`tried` lists the sizes at which every run of the proofs checks it, the default first."""

    name: str
    title: str
    build: Callable[..., Derivation]
    tried: Sequence[Size]
    most: Size

    def size(self, **asked: int | None) -> Size:
        """The default size with what was asked for, or a refusal."""
        size = dict(self.tried[0])
        for name, count in asked.items():
            if count is None:
                continue
            if name not in size:
                raise InputError(f"the topic {self.name} does not take a number of {name}")
            least = 2 if name == "categories" else 1
            limits.require_count(
                f"{name} for {self.name}", count, least=least, most=self.most[name]
            )
            size[name] = int(count)
        return size


def topic(
    name: str, title: str, *, most: Size | None = None, **tried: Sequence[int]
) -> Callable[[Callable[..., Derivation]], Topic]:
    """Declare a topic. `items` and `categories` list the sizes tried, side by side."""
    sizes = [dict(zip(tried, size, strict=True)) for size in zip(*tried.values(), strict=True)]
    return lambda build: Topic(name, title, build, sizes or [{}], most or {})


def decimals_around(number: Any, places: int) -> tuple[str, str]:
    """The decimals just below and above a number, for a step that brackets it."""
    below = Decimal(str(floor(number * 10**places)))
    return f"{below.scaleb(-places):f}", f"{(below + 1).scaleb(-places):f}"
