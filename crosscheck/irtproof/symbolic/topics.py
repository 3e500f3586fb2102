"""Listing, showing and proving the derivations."""

import difflib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import overload

from irtproof.files import custom_models, formats
from irtproof.files.custom_models import UsersModel
from irtproof.report.blocks import Block, Table, Text, Verdict
from irtproof.report.result import Result, result
from irtproof.symbolic import handbook
from irtproof.symbolic.derivation import CheckedDerivation
from irtproof.symbolic.sections import Section, check_all
from irtproof_derivations.item_model import ItemModel
from irtproof_derivations.proof.steps import Size, Topic
from irtproof_derivations.topics import PARTS, TOPICS, code, defined
from irtproof_numeric import progress
from irtproof_numeric.data import limits
from irtproof_numeric.data.errors import InputError

_MODELS = ("2pl", "3pl", "4pl", "graded", "nominal", "partial-credit")
ITEM_INFORMATION = [f"{model}-information" for model in _MODELS]
MOST_CATEGORIES = 8
_CORE = {
    *ITEM_INFORMATION,
    *("fisher-information", "category-information", "kl-information", "score-recursion"),
    *(x.name for x in code.TOPICS),
}
CORE = [name for name in TOPICS if name in _CORE]


@dataclass(frozen=True)
class ListedTopic:
    """`most` is the limit on each size that the topic takes."""

    topic: str
    title: str
    chapter: str
    section: str
    most: Size


@result
class Topics(Result):
    topics: tuple[ListedTopic, ...]

    @property
    def title(self) -> str:
        return "Derivations"

    def blocks(self) -> Iterator[Block]:
        yield Text(
            "Show one with `irtproof derive TOPIC`, or the whole course with `irtproof derive"
            " --html FILE`. `irtproof derive 3 --notebook FILE` writes Chapter 3 for Jupyter."
        )
        yield Text(f"These models are topics too: {', '.join(formats.SHIPPED)}.")
        rows = [
            [
                entry.section,
                entry.topic,
                entry.title,
                *(str(entry.most.get(n, "")) for n in ("items", "categories")),
            ]
            for entry in self.topics
        ]
        header = ["section", "topic", "shows", "items", "categories"]
        yield Table(
            header,
            rows,
            "The numbers are the largest sizes that a topic takes.",
            "lll",
            name="topics",
        )

    def to_html(self, path: str | Path, *, title: str = "", command: str = "") -> None:
        """Write the whole handbook."""
        if title:
            raise InputError("the course keeps its own title")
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
            return CheckedDerivation.of(Section.of(chosen, size))
    if items is not None or categories is not None:
        raise InputError("a number of items or categories needs a topic")
    return Topics(
        topics=tuple(
            ListedTopic(entry.name, entry.title, chapter.title, f"{chapter.label}.{k}", entry.most)
            for chapter in PARTS
            for k, entry in enumerate(chapter.topics, 1)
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

    Definitions and assumptions claim nothing, and what is `cited` is not checked. None of them is
    among the `steps`.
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
    cited: int = 0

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
        cited = f" Not checked: {self.cited} cited from elsewhere." if self.cited else ""
        return Verdict(f"{text}{numerical} (not counting {apart}).{cited}", True)

    def blocks(self) -> Iterator[Block]:
        yield self.verdict()


def prove(*, core: bool = False) -> Proofs:
    """Check every derivation at each size that it lists.

    With `core`, only the generated code, information and the score recursion, each at one size,
    and the result of each chain without its working.
    """
    checked = check_all([TOPICS[name] for name in (CORE if core else TOPICS)], quick=core)
    entries = [entry for section in checked for entry in section.entries]
    found = Counter(entry.status for entry in entries)
    at_size = sum(entry.status == "proved" and bool(entry.size) for entry in entries)
    failures = tuple(failure for section in checked for failure in section.failures())
    return Proofs(
        ok=not failures,
        derivations=len(checked),
        steps=found["proved"] + found["numerical"] + found["not proved"],
        proved=found["proved"] - at_size,
        proved_at_size=at_size,
        numerical=found["numerical"],
        definitions=found["definition"],
        assumptions=found["assumption"],
        failures=failures,
        cited=found["cited"],
    )
