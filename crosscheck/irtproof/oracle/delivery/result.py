"""The verdict on a delivery log."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from irtproof.report.blocks import Block, Facts, Heading, Table, Text, Verdict
from irtproof.report.digits import counted
from irtproof.report.files import write_csv
from irtproof.report.result import Result, result

_NOUNS = {
    "item": "item chosen",
    "estimate": "estimate",
    "se": "standard error",
    "stop": "stop",
    "decision": "decision",
}


@dataclass(frozen=True, kw_only=True)
class Departure:
    """`step` counts from 1, and `row` is the row of the log's source."""

    examinee: str
    step: int
    row: int
    aspect: str
    logged: str
    expected: str

    def facts(self) -> dict[str, str]:
        place = f"examinee {self.examinee}, step {self.step} (row {self.row:,})"
        return {"first at": place, "logged": self.logged, "expected": self.expected}


@dataclass(frozen=True)
class LogCause:
    """`explains` counts the examined departures that the fault reproduces."""

    fault: str
    explanation: str
    explains: int


@dataclass(frozen=True, kw_only=True)
class Aspect:
    """One thing that a system does. `judged`, `departures` and `examined` count steps.

    Several `causes` are alternatives that the log cannot tell apart.
    """

    judged: int
    departures: int
    examinees: int
    examined: int
    first: Departure | None
    causes: tuple[LogCause, ...]


@result
class LogJudgement(Result):
    """`departing` counts examinees, and `departures` has the first of each.

    Of the `decisions_known`, the procedure makes another on the same responses for
    `decisions_changed`, and would have gone on testing `decisions_open`.
    """

    subject: str
    ok: bool
    examinees: int
    steps: int
    departing: int
    first_departure: Departure | None
    aspects: Mapping[str, Aspect]
    decisions_known: int
    decisions_changed: int
    decisions_open: int
    changed_examinees: tuple[str, ...]
    departures: tuple[Departure, ...]
    notes: Sequence[str]

    @property
    def title(self) -> str:
        return f"Oracle: {self.subject}"

    def blocks(self) -> Iterator[Block]:
        yield Verdict(self._summary(), ok=self.ok)
        found = [
            (name, aspect, aspect.first) for name, aspect in self.aspects.items() if aspect.first
        ]
        for name, aspect, first in sorted(found, key=lambda x: x[2] != self.first_departure):
            reach = (
                f"{counted(aspect.departures, 'step')} of {counted(aspect.examinees, 'examinee')}"
            )
            yield Heading(f"The {_NOUNS[name]} departs at {reach}")
            yield Facts(first.facts())
            is_whole = aspect.examined == aspect.departures
            these = "them" if is_whole else f"the {aspect.examined:,} examined"
            for number, cause in enumerate(aspect.causes):
                share = "all" if cause.explains == aspect.examined else f"{cause.explains:,}"
                yield Text(
                    f"{'The log also fits this' if number else 'Likely cause'}: it"
                    f" {cause.explanation} ({cause.fault}). That reproduces {share} of {these}."
                )
            if not aspect.causes:
                yield Text("No known fault reproduces these steps.")
        rows = [
            [_NOUNS[name], *(f"{n:,}" for n in (x.judged, x.departures, x.examinees))]
            for name, x in self.aspects.items()
        ]
        yield Table(["", "steps judged", "depart", "examinees"], rows, name="departures")
        yield from map(Text, self.notes)

    def _summary(self) -> str:
        everyone = counted(self.examinees, "examinee")
        if self.ok:
            judged = ", ".join(_NOUNS[name] for name, x in self.aspects.items() if x.judged)
            text = (
                f"Nothing departs in {counted(self.steps, 'step')} of {everyone}. Judged: {judged}."
            )
        else:
            text = f"The log departs from the design for {self.departing:,} of {everyone}."
        if self.decisions_known and (self.decisions_changed or not self.ok):
            text += (
                f" On the same responses, the design decides otherwise for"
                f" {self.decisions_changed:,} of {self.decisions_known:,}."
            )
        if self.decisions_open:
            text += (
                f" It would have gone on testing {self.decisions_open:,}, who could go either way."
            )
        return text

    def to_csv(self, path: str | Path) -> None:
        """Write each examinee's first departure, and whether their decision would change."""
        changed = set(self.changed_examinees)
        rows = ([*vars(x).values(), int(x.examinee in changed)] for x in self.departures)
        write_csv(path, [*Departure.__annotations__, "decision_changes"], rows)
