"""A bank: items in order, with the text columns that came with them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, TypeVar
from unicodedata import normalize

from irtproof_numeric.data import limits
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import Item
from irtproof_numeric.data.standard_errors import ItemErrors

MISSING = -1
"""The response code for an item that was not answered."""

EMPTY_CELLS = {"", ".", "-", "–", "—", "na", "n/a", "n.a.", "#n/a", "<na>", "null", "none"}
"""How files spell a cell with no value, in lower case."""

T = TypeVar("T")


def label_key(label: object) -> str:
    """The same for labels that differ only in letter case, spacing or a final full stop."""
    return "".join(normalize("NFKC", str(label)).casefold().split()).rstrip(".")


def require_lowest_score(lowest_score: object) -> None:
    limits.require_count("lowest_score", lowest_score, least=-1_000, most=1_000)


@dataclass(frozen=True, repr=False)
class Bank:
    """Items of any mix of models. `columns` holds text per item, such as its content area.

    `reversed_items` has the ids of the items that are scored here the other way round than in the
    bank's source. Their parameters are already reversed; responses to them are when they are read.
    `assumed` says, by id, which model was taken for an item whose source left that open.
    `standard_errors` has the source's, by id. `source_ids` are all of its ids in order, if these
    items are a choice from it. `pool()` then gives the items that they were picked from.
    """

    items: tuple[Item, ...]
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict, kw_only=True, hash=False)
    name: str = field(default="bank", kw_only=True, compare=False)
    format: str = field(default="", kw_only=True, compare=False)
    reversed_items: tuple[str, ...] = field(default=(), kw_only=True, compare=False)
    assumed: Mapping[str, str] = field(default_factory=dict, kw_only=True, compare=False)
    standard_errors: Mapping[str, ItemErrors] = field(
        default_factory=dict, kw_only=True, compare=False
    )
    source_ids: tuple[str, ...] = field(default=(), kw_only=True, compare=False)
    pool: "Callable[[], Bank] | None" = field(default=None, kw_only=True, compare=False)
    _memo: dict[Any, Any] = field(default_factory=dict, init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "items", tuple(self.items))
        limits.require_count("the number of items", len(self), most=limits.BANK_ITEMS)
        for position, item in enumerate(self.items, 1):
            if not isinstance(item, Item) or type(item) is Item:
                raise InputError(
                    f"a bank holds items such as LogisticItem; entry {position:,} is {item!r:.60}"
                )
        if len(set(self.ids)) < len(self):
            repeated, count = Counter(self.ids).most_common(1)[0]
            raise InputError(f"item {repeated} appears {count} times; give each item its own id")

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __repr__(self) -> str:
        models = Counter(item.model for item in self)
        return f"<Bank {self.name}: {', '.join(f'{n} {model}' for model, n in models.items())}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_memo": {}}

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(item.id for item in self)

    @cached_property
    def categories(self) -> tuple[int, ...]:
        return tuple(item.categories for item in self)

    @cached_property
    def max_categories(self) -> int:
        return max(self.categories)

    @cached_property
    def max_score(self) -> int:
        return sum(self.categories) - len(self)

    @cached_property
    def assumptions(self) -> tuple[str, ...]:
        """What was assumed of these items, each once."""
        return tuple(dict.fromkeys(self.assumed[id] for id in self.ids if id in self.assumed))

    @cached_property
    def has_standard_errors(self) -> bool:
        """Whether the source gives any of these items one, usable or not."""
        given = (self.standard_errors.get(id) for id in self.ids)
        return any(errors and (errors.estimates or errors.problem) for errors in given)

    def item_errors(self) -> tuple[ItemErrors, ...]:
        """Each item's standard errors. Refuse a bank that has none, or one that is unusable."""
        if not self.has_standard_errors:
            raise InputError(
                f"{self.name} has no standard errors for these items; add columns such as se_a and"
                " se_b, name their file with --se-file, or give --calibration-n"
            )
        every = tuple(self.standard_errors.get(id, ItemErrors()) for id in self.ids)
        if problem := next((errors.problem for errors in every if errors.problem), ""):
            raise InputError(problem)
        return every

    @cached_property
    def sha256(self) -> str:
        """A hash of the ids, models and exact parameters in order, whatever form they came in."""
        digest = hashlib.sha256()
        for item in self:
            ratios = [
                [x.as_integer_ratio() for x in (value if isinstance(value, tuple) else [value])]
                for value in item.parameters.values()
            ]
            digest.update(repr((item.id, type(item).__name__, ratios)).encode())
            if isinstance(item, CustomItem):
                digest.update(repr(item.definition.probabilities).encode())
        return digest.hexdigest()

    def scores(self, lowest_score: int = 0) -> range:
        """The summed scores of a form whose items are scored from `lowest_score`."""
        require_lowest_score(lowest_score)
        least = lowest_score * len(self)
        return range(least, least + self.max_score + 1)

    def take(self, positions: Iterable[int]) -> "Bank":
        """The items at these positions, in that order."""
        chosen = list(positions)
        columns = {name: tuple(cells[j] for j in chosen) for name, cells in self.columns.items()}
        items, turned = tuple(self.items[j] for j in chosen), set(self.reversed_items)
        reversed_items = tuple(item.id for item in items if item.id in turned)
        return replace(
            self,
            items=items,
            columns=columns,
            reversed_items=reversed_items,
            source_ids=self.source_ids or self.ids,
            pool=self.pool or partial(replace, self),
        )

    def areas(self, column: str) -> dict[str, list[int]]:
        """Each content area's positions, under its first spelling and in order of first mention."""
        members: dict[str, list[int]] = {}
        for position, label in enumerate(self.area_labels(column)):
            members.setdefault(label, []).append(position)
        return members

    def area_labels(self, column: str) -> tuple[str, ...]:
        """Each item's area. Letter case and spacing do not count, there or in the column's name."""
        cells = self._column(column)
        keys = {cell: label_key(cell) for cell in cells}
        no_area = {"nan", *map(label_key, EMPTY_CELLS)}
        if empty := {cell for cell, key in keys.items() if key in no_area}:
            first, *others = (j for j, cell in enumerate(cells) if cell in empty)
            more = f" (and {len(others):,} more)" if others else ""
            spelled = f", as {cells[first]} marks an empty cell" if keys[cells[first]] else ""
            raise InputError(
                f"item {self.ids[first]}{more} has no area in the column {column}{spelled};"
                " name its area, or leave it out with --items or --where"
            )
        labels = {key: cell for cell, key in reversed(keys.items())}
        return tuple(labels[keys[cell]] for cell in cells)

    def _column(self, name: str) -> tuple[str, ...]:
        alike = [other for other in self.columns if label_key(other) == label_key(name)]
        if not alike:
            known = ", ".join(self.columns) or "none"
            raise InputError(f"the bank has no column {name}; its text columns: {known}")
        if len(alike) > 1 and name not in alike:
            raise InputError(f"the column {name} may be {' or '.join(alike)}; spell it as one")
        cells = self.columns[name if name in alike else alike[0]]
        if len(cells) != len(self):
            raise InputError(f"the column {name} has {len(cells):,} cells for {len(self):,} items")
        return cells

    def derived(self, compute: Callable[["Bank"], T]) -> T:
        """`compute(bank)`, computed once. A route keeps its own form of the bank here."""
        if compute not in self._memo:
            self._memo[compute] = compute(self)
        kept: T = self._memo[compute]
        return kept

    def require_test_length(self) -> None:
        """Refuse a bank that is too long to be taken whole, as one test."""
        if len(self) > limits.TEST_ITEMS:
            raise InputError(
                f"a test has at most {limits.TEST_ITEMS:,} items and this one has {len(self):,};"
                " choose some with --items or --where"
            )
