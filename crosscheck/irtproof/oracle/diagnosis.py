"""Naming the faults that explain the failures, without guessing."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice

from irtproof.oracle.error_budgets import SEARCHED
from irtproof.oracle.faults import FAULTS, Fault, fitted_faults
from irtproof.oracle.grading import EXAMINED, Case, Mark, grouped, shuffled, within
from irtproof.oracle.reference_values import Values
from irtproof.oracle.symptoms import SATURATED, SYMPTOMS, Symptom, cancels
from irtproof_numeric.data.errors import InputError

_PROBES = 3
# A fault explains a value if it predicts it within tolerance, or 100 times as well as the truth.
_NEARER = 100
# The digits that a fault must gain on the truth, over all values, lest coarse values fit by chance.
# A clamp has many levels to try and a fitted constant any value, so they need more. A fault that
# explains a single failure needs one more still.
_FORMULA_DIGITS, _CLAMP_DIGITS, _FITTED_DIGITS = 1, 2, 3


@dataclass(frozen=True)
class Finding:
    fault: Fault | Symptom
    marks: Sequence[Mark]


def diagnose(marks: Sequence[Mark]) -> tuple[list[Finding], list[Mark]]:
    """The findings, those of wrong values first, and the examined failures that none explains.

    Each quantity and model is taken alone, since a program has other code for each.
    """
    groups = grouped(marks, lambda mark: (mark.case.question.quantity, mark.case.question.model))
    suspects = [suspect for suspect in map(_Suspect, groups.values()) if suspect.open]
    findings = [
        *_choose(suspects, lambda suspect: suspect.try_faults(of_tails=False)),
        *_choose(suspects, lambda suspect: suspect.try_faults(of_tails=True)),
        *_choose(suspects, _Suspect.try_constants),
    ]
    shown = [pair for suspect in suspects for pair in suspect.take_symptoms()]
    for symptom, pairs in grouped(shown, lambda pair: pair[0]).items():
        findings.append(Finding(symptom, [mark for _, mark in pairs]))
    findings.sort(key=lambda finding: all(mark.status != "wrong" for mark in finding.marks))
    return findings, [mark for suspect in suspects for mark in suspect.open]


def simplest(marks: Iterable[Mark]) -> Mark:
    """A wrong value before a lost tail; then the fewest items, and the least far out."""
    return min(marks, key=_size)


def predicted(fault: Fault, case: Case) -> Values | None:
    try:
        return fault.predict(case.question, case.truth)
    except (InputError, ArithmeticError):
        return None


class _Suspect:
    """One quantity of one model. `open` holds the examined failures that are still unexplained."""

    def __init__(self, marks: Sequence[Mark]) -> None:
        marks = shuffled(marks)
        self.passes = [mark for mark in marks if mark.status == "accurate"]
        failures = [mark for mark in marks if mark.status in ("wrong", "loses-tails")]
        self.open: list[Mark] = []
        for kind in grouped(failures, lambda mark: (mark.status, mark.is_numeric)).values():
            first = simplest(kind)
            self.open += [first, *islice((m for m in kind if m is not first), EXAMINED - 1)]

    def try_faults(self, *, of_tails: bool) -> Iterator[Finding]:
        failures = self._numeric()
        if any(m.status == "wrong" or m.case.question.quantity not in SEARCHED for m in failures):
            least = _CLAMP_DIGITS if of_tails else _FORMULA_DIGITS
            for fault in (fault for fault in FAULTS if fault.is_of_tails == of_tails):
                if marks := self._explained(fault, failures, least):
                    yield Finding(fault, marks)

    def try_constants(self) -> Iterator[Finding]:
        """One failure gives the constant, so it takes three to believe it."""
        failures = self._numeric()
        if clear := list(filter(_is_clear, failures)):
            source = max(clear, key=lambda mark: abs(mark.case.truth[0]))
            for fault in fitted_faults(source.case.question, source.case.truth, source.observed[0]):
                marks = self._explained(fault, failures, _FITTED_DIGITS)
                if len({float(mark.case.truth[0]) for mark in marks}) >= 3:
                    yield Finding(fault, marks)

    def _numeric(self) -> list[Mark]:
        """A clear failure rules out most faults at once, and the largest errors show a clamp."""
        marks = sorted((m for m in self.open if m.is_numeric), key=lambda m: -max(m.errors))
        probes = _ids(marks[:_PROBES]) | _ids(nlargest(_PROBES, marks, lambda m: m.relative_error))
        return sorted(marks, key=lambda m: (not _is_clear(m), m.case.id not in probes))

    def take_symptoms(self) -> list[tuple[Symptom, Mark]]:
        matched = [(next((s for s in SYMPTOMS if s.shows(mark)), None), mark) for mark in self.open]
        # A program that also gives NaN at ordinary θ is not diagnosed as failing in the tails.
        everywhere = {m.answer.trouble for s, m in matched if s is None and not m.is_numeric}
        shown = [
            (symptom, mark)
            for symptom, mark in matched
            if symptom and (mark.is_numeric or mark.answer.trouble not in everywhere)
        ]
        self.close([mark for _, mark in shown])
        return shown

    def close(self, explained: Iterable[Mark]) -> None:
        ids = _ids(explained)
        self.open = [mark for mark in self.open if mark.case.id not in ids]

    def _explained(self, fault: Fault, failures: Sequence[Mark], least_digits: int) -> list[Mark]:
        """The failures that the fault gives, or none if a value speaks against it."""
        explained: list[Mark] = []
        digits, misses = 0.0, 0
        for mark in failures:
            if (values := predicted(fault, mark.case)) is None:
                continue
            residuals = mark.distances(values)
            is_near = within(residuals, _reach(mark, with_slack=True))
            gained = _digits_gained(mark, residuals) if is_near else 0.0
            # Where a fault changes little, float32's noise may be most of the error.
            is_noisy = mark.precision.rounding and mark.loosest.precision != mark.precision
            if gained or (is_near and is_noisy and explained):
                if not explained and self._contradicts(fault):
                    return []
                explained.append(mark)
                digits += gained * _is_evidence(mark, residuals)
            else:
                misses += 1
            if (_is_clear(mark) and not is_near) or (not explained and misses == 2 * _PROBES):
                return []
        return explained if digits >= least_digits + (len(explained) == 1) else []

    def _contradicts(self, fault: Fault) -> bool:
        """Far out a wrong formula can pass by luck, as when 1 − P and the truth both give 0."""
        predictions = ((mark, predicted(fault, mark.case)) for mark in self.passes)
        changed = ((m, x) for m, x in predictions if x is not None and x is not m.case.truth)
        for mark, values in islice(changed, EXAMINED):
            may_be_luck = mark.case.question.depth > SATURATED and not fault.is_of_tails
            if not within(mark.distances(values), _reach(mark, with_slack=may_be_luck)):
                return True
        return False


def _choose(
    suspects: Sequence[_Suspect], trial: Callable[[_Suspect], Iterable[Finding]]
) -> list[Finding]:
    """One fault for each suspect: that which explains most in all, with any that fit as well."""
    fits = [(suspect, finding) for suspect in suspects for finding in trial(suspect)]
    chosen = []
    while fits:
        by_fault = grouped(fits, lambda fit: (fit[1].fault.name, fit[1].fault.says)).values()
        totals = [
            Finding(group[0][1].fault, [mark for _, finding in group for mark in finding.marks])
            for group in by_fault
        ]
        best = max(totals, key=lambda finding: len(finding.marks)).marks
        equals = [finding for finding in totals if _ids(finding.marks) == _ids(best)]
        chosen += [
            forms[0] for forms in grouped(equals, lambda finding: finding.fault.name).values()
        ]
        settled = {suspect for suspect in suspects if _ids(suspect.open) & _ids(best)}
        for suspect in settled:
            suspect.close(best)
        fits = [(suspect, finding) for suspect, finding in fits if suspect not in settled]
    return chosen


def _is_clear(mark: Mark) -> bool:
    """Wrong, and not so far out that a second fault could be the cause."""
    return mark.status == "wrong" and mark.case.question.depth <= SATURATED


def _is_evidence(mark: Mark, residuals: Sequence[float]) -> bool:
    """An asymptote, or what rounding leaves of a tail, fits every fault that steepens a curve."""
    parameters = mark.case.question.items[0].parameters
    if set(mark.observed) <= {0, 1, parameters.get("c", 0), parameters.get("d", 1)}:
        return False
    return within(residuals, _reach(mark)) or not cancels(mark)


def _reach(mark: Mark, *, with_slack: bool = False) -> list[float]:
    """How far a faulty program's value may be from the fault's exact answer."""
    pairs = zip(mark.allowed, mark.loosest.slack, strict=True)
    return [2 * allowed + with_slack * slack for allowed, slack in pairs]


def _digits_gained(mark: Mark, residuals: Sequence[float]) -> float:
    """How many more digits the fault gets right than the truth does, or 0 if it is no better."""
    gains = []
    rows = zip(mark.errors, residuals, mark.allowed, mark.loosest.allowed, strict=True)
    for error, residual, allowed, loosest in rows:
        if error > allowed:
            if residual >= error or residual > max(2 * loosest, error / _NEARER):
                return 0.0
            gains.append(math.log10(min(error / max(residual, allowed, 1e-300), 1e16)))
    return max(gains, default=0.0)


def _size(mark: Mark) -> tuple[bool, int, int, float]:
    question = mark.case.question
    categories = sum(item.categories for item in question.items)
    return mark.status != "wrong", len(question.items), categories, question.depth


def _ids(marks: Iterable[Mark]) -> set[str]:
    return {mark.case.id for mark in marks}
