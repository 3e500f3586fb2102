"""Reading a result's figures, and accounting for every one of them."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import partial
from numbers import Number
from pkgutil import resolve_name
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from irtproof.compare.checks import CONVERGED, Check, Finding, Refused, Unchecked
from irtproof.compare.crosscheck import (
    EACH_OTHER,
    FOUNDATIONS,
    RESULT,
    Crosscheck,
    formula_jobs,
    run_checks,
)
from irtproof.report.result import Result
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError

Record = TypeVar("Record", covariant=True)
R = TypeVar("R", bound=Result)

RELATIONS = "totals, limits and verdicts"
NO_WITNESS = "which have no witness"


class Truth(NamedTuple):
    """What a witness finds, and how far from it a figure may lie. Each is a number or an array.

    `catches` is the size of error that would be caught, if that is more than what is allowed.
    """

    value: Any
    against: str
    allowed: Any = CONVERGED
    catches: Any = 0


@dataclass(frozen=True)
class Figures(Generic[Record]):
    """A result, or a record inside one. A check made through it names the fields that it read.

    `rounding` is the room for what follows from figures that were rounded to few digits.
    """

    record: Record
    subject: str
    rounding: float = 0
    path: str = ""

    def __getitem__(self, name: str) -> Any:
        """A field as doubles."""
        value = getattr(self.record, name)
        return np.array(list(value.values()) if isinstance(value, Mapping) else value, float)

    def part(self, name: str) -> "Figures[Any]":
        return replace(self, record=getattr(self.record, name), path=f"{self.path}{name}.")

    def each(self, name: str) -> list["Figures[Any]"]:
        whole = self.part(name)
        return [
            replace(whole, record=record, path=f"{self.path}{name}[{k}].")
            for k, record in enumerate(whole.record)
        ]

    def compare(self, quantity: str, names: str, truth: Truth, value: Any = None) -> Check:
        """The first of the fields in `names` against the truth, or else a `value` from them."""
        figures = self._named(names)
        stated = self[names.split()[0]] if value is None else np.asarray(value, float)
        stated, true = np.ravel(stated), np.ravel(np.asarray(truth.value, float))
        errors = np.array([math.inf])
        if stated.shape == true.shape:
            same = (stated == true) | (np.isnan(stated) & np.isnan(true))
            with np.errstate(invalid="ignore"):
                errors = np.nan_to_num(np.where(same, 0, abs(stated - true)), nan=math.inf)
        allowed = np.ravel(truth.allowed)
        allowed = allowed + (allowed > 0) * self.rounding * np.abs(true[np.isfinite(true)]).max(
            initial=1
        )
        errors, allowed = np.broadcast_arrays(errors, allowed)
        if not errors.size:
            errors, allowed = np.zeros((2, 1))
        at = np.argmax(errors / np.maximum(allowed, 1e-300))
        return Check(
            f"{self.subject}: {quantity}",
            RESULT,
            truth.against,
            float(errors[at]),
            float(allowed[at]),
            self.path + names.split()[0] + f"[{at}]" * (errors.size > 1),
            values=errors.size,
            figures=figures,
            catches=float(max(allowed.max(), np.max(truth.catches, initial=0))),
        )

    def follows(self, names: str, truth: Any, value: Any = None, allowed: Any = 1e-9) -> Check:
        """A figure against what the result's other figures make it."""
        check = self.compare(RELATIONS, names, Truth(truth, EACH_OTHER, allowed), value)
        return replace(check, quantity=RELATIONS, catches=None)

    def holds(self, names: str, relation: Any) -> Check:
        return self.follows(names, True, np.all(relation), allowed=0)

    def unchecked(self, names: str, words: str) -> Unchecked:
        return Unchecked(self._named(names), words)

    def _named(self, names: str) -> tuple[str, ...]:
        return tuple(re.sub(r"\[\d+]", "", self.path) + name for name in names.split())


@dataclass(frozen=True)
class Witness(Generic[R]):
    """`settings` are the fields that repeat what the user gave, and so are no figures."""

    subject: str
    settings: str
    checks: Callable[[Figures[R]], Iterable[Finding]]

    def __call__(self, result: R) -> Crosscheck:
        """The result's own checks, after those of the formulas that it rests on."""
        assert result.bank is not None
        formulas, notes = formula_jobs(result.bank, quantities=FOUNDATIONS)
        return run_checks([*formulas, partial(self.findings, result)], notes, result.bank, {})

    def findings(self, result: R) -> list[Finding]:
        """A figure that no check read, and for which no reason was given, is listed as such."""
        digits = result.conventions.get("digits")
        rounding = 10.0 ** (3 - digits) if isinstance(digits, int) else 0
        found: list[Finding] = []
        reason, kind = NO_WITNESS, Unchecked
        try:
            for finding in self.checks(Figures(result, self.subject, rounding)):
                found.append(finding)  # what was found before a refusal stands
        except InputError as refusal:
            reason, kind = f"which are beyond their witness ({refusal})", Refused
        known = {name for each in found if not isinstance(each, str) for name in each.figures}
        prefixes = tuple(f"{name}." for name in (*known, *self.settings.split()))
        missed = tuple(
            dict.fromkeys(
                name
                for name, value in figures_of(result)
                if value is not None and not f"{name}.".startswith(prefixes)
            )
        )
        if missed or kind is Refused:
            found.append(kind(missed, f"{', '.join(missed) or 'some figures'}, {reason}"))
        return found


def witness(
    subject: str, settings: str = ""
) -> Callable[[Callable[[Figures[R]], Iterable[Finding]]], Witness[R]]:
    return partial(Witness, subject, settings)


def witness_of(result: Result) -> Witness[Any]:
    if not result._witness:
        raise InputError(f"a {type(result).__name__} has no cross-check of its own")
    found: Witness[Any] = resolve_name(f"{__package__}.{result._witness}")
    return found


def check(result: Result) -> Crosscheck:
    return witness_of(result)(result)


def figures_of(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each public field that holds numbers, a yes or no, or None, under its name in JSON."""
    if isinstance(value, Bank | Design) or path == "conventions":
        return
    if is_dataclass(value):
        for name in (each.name for each in fields(value) if not each.name.startswith("_")):
            yield from figures_of(getattr(value, name), f"{path}.{name}".lstrip("."))
    elif isinstance(value, Mapping | tuple | list):
        entries = list(value.values() if isinstance(value, Mapping) else value)
        for entry in entries if entries and is_dataclass(entries[0]) else entries[:1]:
            yield from figures_of(entry, path)
    elif value is None or isinstance(value, Number | np.ndarray | np.generic):
        yield path, value


def spread(count: int, most: int) -> list[int]:
    """At most `most` positions out of `count`, evenly spaced from the first to the last."""
    return sorted(set(np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()))
