"""One analysis runs a test many times, and tabulates its items once."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.sequential.engine import Engine

_last: ContextVar[list[Engine]] = ContextVar("last_engine")


@contextmanager
def reusing_engines() -> Iterator[None]:
    """Keep the last engine until the outermost such block ends."""
    token = _last.set(_last.get([]))
    try:
        yield
    finally:
        _last.reset(token)


def engine_for(bank: Bank, designs: Sequence[Design], admission: Floats | None) -> Engine:
    kept = _last.get([])
    if (
        kept
        and kept[0].tables.bank is bank
        and paths_key(kept[0].designs[0]) == paths_key(designs[0])
    ):
        return kept[0].with_stops(designs, admission)
    kept[:] = [Engine(bank, designs, admission=admission)]
    return kept[0]


def paths_key(design: Design) -> tuple[object, ...]:
    """What decides the items an examinee gets and the statistic after each."""
    # A user's statistic may read any of its rule's fields, and they need not be hashable.
    rule = design.rule
    values: list[object] = [id(rule)] if rule.is_users else []
    owners: list[Rule | Design] = [design] if rule.is_users else [rule, design]
    values += [
        getattr(owner, each.name)
        for owner in owners
        for each in fields(owner)
        if each.name != "rule" and not each.metadata.get("only_stops")
    ]
    return type(design.rule), *(
        frozenset(x.items()) if isinstance(x, Mapping) else x for x in values
    )
