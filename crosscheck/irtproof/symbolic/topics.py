"""Listing, showing and proving the derivations."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import overload

from irtproof.files import custom_models, formats
from irtproof.files.custom_models import UsersModel
from irtproof.report.blocks import Block, Table, Text, Verdict
from irtproof.report.result import Result, result
from irtproof.symbolic import handbook
from irtproof.symbolic.derivation import CheckedDerivation, check_all
from irtproof_derivations.item_model import ItemModel
from irtproof_derivations.proof.steps import Size, Topic
from irtproof_derivations.topics import CHAPTERS, TOPICS, code, defined
from irtproof_numeric import progress
from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError

_MODELS = ("2pl", "3pl", "4pl", "graded", "nominal", "partial-credit")
ITEM_INFORMATION = [f"{model}-information" for model in _MODELS]
MOST_CATEGORIES = 8
_CORE = {*ITEM_INFORMATION, "kl-information", "score-recursion", *(x.name for x in code.TOPICS)}
CORE = [name for name in TOPICS if name in _CORE]


@dataclass(frozen=True)
class ListedTopic:
    """`most` is the limit on each size that the topic takes."""

    topic: str
    title: str
    chapter: str
    most: Size


@result
class Topics(Result):
    topics: tuple[ListedTopic, ...]

    @property
    def title(self) -> str:
        return "Derivations"

    def blocks(self) -> Iterator[Block]:
        yield Text(
            "Show one with `irtproof derive TOPIC`, or all with `irtproof derive --html FILE`."
        )
        yield Text(f"These models are topics too: {', '.join(formats.SHIPPED)}.")
        rows = [
            [
                entry.topic,
                entry.title,
                *(str(entry.most.get(n, "")) for n in ("items", "categories")),
            ]
            for entry in self.topics
        ]
        header = ["topic", "shows", "items", "categories"]
        yield Table(header, rows, "The numbers are the largest sizes that a topic takes.", "ll")

    def to_html(self, path: str | Path, *, command: str = "") -> None:
        """Write the whole handbook."""
        handbook.write_handbook(path)

    def to_latex(self) -> str:
        """The whole handbook, for pdflatex."""
        return handbook.as_latex()


@overload
def derive(
    topic: None = None, *, items: int | None = None, categories: int | None = None
) -> Topics: ...
@overload
def derive(
    topic: str | UsersModel, *, items: int | None = None, categories: int | None = None
) -> CheckedDerivation: ...
def derive(
    topic: str | UsersModel | None = None,
    *,
    items: int | None = None,
    categories: int | None = None,
) -> Topics | CheckedDerivation:
    """Check a derivation and show it, at the given size. With no topic, list the topics.

    A model from `custom_model`, or the name of a shipped one such as "ogive", is a topic too.
    """
    if topic is not None:
        if _is_model(topic):
            model = sized_model(topic, categories)
            # A built-in topic's name would bring its figure along.
            name = model.name + " (custom)" * (model.name in TOPICS)
            chosen, categories = defined.topic_of(model, name), None
        else:
            chosen = topic_named(str(topic))
        size = chosen.size(items=items, categories=categories)
        with progress.step(f"Proving {chosen.name}"):
            return CheckedDerivation.of(chosen, size)
    if items is not None or categories is not None:
        raise InputError("a number of items or categories needs a topic")
    return Topics(
        topics=tuple(
            ListedTopic(entry.name, entry.title, chapter, entry.most)
            for chapter, entries in CHAPTERS.items()
            for entry in entries
        )
    )


def sized_model(model: str | UsersModel, categories: int | None) -> ItemModel:
    """The sequential model has three categories unless another number is asked for."""
    if isinstance(model, str) and formats.shipped_named(model) == "sequential":
        categories = 3 if categories is None else categories
        limits.require_count("categories for sequential", categories, least=2, most=MOST_CATEGORIES)
    return custom_models.model_for(model, categories)


def _is_model(topic: str | UsersModel) -> bool:
    if not isinstance(topic, str):
        return hasattr(topic, "item_model")
    is_registered = formats.model_key(topic) in custom_models.catalogue()
    return _folded(topic) not in TOPICS and (is_registered or bool(formats.shipped_named(topic)))


def _folded(name: str) -> str:
    return "-".join(str(name).lower().replace("_", " ").split())


def topic_named(name: str) -> Topic:
    folded = _folded(name)
    if folded in TOPICS:
        return TOPICS[folded]
    containing = [topic for topic in TOPICS if folded in topic.split("-")]
    close = containing or difflib.get_close_matches(folded, TOPICS, cutoff=0.5)
    hint = f"did you mean {' or '.join(close)}? " if close else ""
    raise InputError(f"there is no topic {name}; {hint}`irtproof derive` lists them")


@result
class Proofs(Result):
    """Counts of steps: proved for every size, proved at each size tried, and only evaluated.

    Definitions and assumptions claim nothing, and are not among the `steps`.
    """

    ok: bool
    derivations: int
    steps: int
    proved: int
    proved_at_size: int
    numerical: int
    definitions: int
    assumptions: int
    failures: tuple[str, ...]

    @property
    def title(self) -> str:
        return "Proofs"

    def verdict(self) -> Verdict:
        if not self.ok:
            return Verdict(f"Not proved: {'; '.join(self.failures)}.", False)
        text = (
            f"All {self.steps} steps of {self.derivations} derivations hold: {self.proved} proved"
            f" for every size, {self.proved_at_size} at the sizes tried"
        )
        numerical = f", and {self.numerical} checked numerically" if self.numerical else ""
        apart = f"{self.definitions} definitions and {self.assumptions} assumptions"
        return Verdict(f"{text}{numerical} (not counting {apart}).", True)

    def blocks(self) -> Iterator[Block]:
        yield self.verdict()


def prove(*, core: bool = False) -> Proofs:
    """Check every derivation at each size that it lists.

    With `core`, only the generated code, information and the score recursion, each at one size.
    """
    checked = check_all([TOPICS[name] for name in (CORE if core else TOPICS)], every_size=not core)
    steps = [step for derivation in checked for step in derivation.steps]
    proved = [step for step in steps if step.status == "proved"]
    failures = tuple(failure for derivation in checked for failure in derivation.failures())
    return Proofs(
        ok=not failures,
        derivations=len(checked),
        steps=sum(step.status not in ("definition", "assumption") for step in steps),
        proved=sum(not step.size for step in proved),
        proved_at_size=sum(bool(step.size) for step in proved),
        numerical=sum(step.status == "numerical" for step in steps),
        definitions=sum(step.status == "definition" for step in steps),
        assumptions=sum(step.status == "assumption" for step in steps),
        failures=failures,
    )
