"""The oracle's result: a verdict, its causes and the failures behind it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from irtproof.compare.tolerance import UNITS
from irtproof.oracle.answers import NOT_OFFERED, TROUBLES, listing
from irtproof.oracle.diagnosis import diagnose, gravity, simplest
from irtproof.oracle.evidence import Finding
from irtproof.oracle.expectations import FAILED, Expectation
from irtproof.oracle.grading import Mark, Status, grouped
from irtproof.oracle.precision import Precision, Standard
from irtproof.oracle.quantities import DISCRETE, SEARCHED
from irtproof.oracle.questions import Question, as_doubles
from irtproof.oracle.traits import shared_traits
from irtproof.report.blocks import Block, Facts, Figure, Heading, Table, Text, Verdict
from irtproof.report.digits import counted
from irtproof.report.figures import legend_above
from irtproof.report.result import Result, result
from irtproof_numeric.progress import step

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WORST_FIRST: tuple[Status, ...] = ("wrong", "loses-tails", "accurate", "unsupported")
_LOST = 0.01
_MOST_SECTIONS = 12


@dataclass(frozen=True, kw_only=True)
class Failure:
    """`observed` and `true` are text, since either may be NaN, ∞ or beyond float64."""

    id: str
    status: Status
    quantity: str
    input: Mapping[str, Any]
    observed: str
    true: str
    expected: bool
    _question: Question = field(repr=False)

    def facts(self, label: str) -> dict[str, str]:
        return {label: f"{self._question} [{self.id}]", "gives": self.observed, "true": self.true}

    def __str__(self) -> str:
        return f"{self._question}: gives {self.observed}, true {self.true}"


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """`explains` counts the examined failures that the fault accounts for."""

    fault: str
    explanation: str
    where: tuple[str, ...]
    explains: int
    smallest: Failure
    _gravity: tuple[int, int] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Unexplained:
    """Examined failures that no known fault reproduces. Every one of them has what is `shared`."""

    where: tuple[str, ...]
    shared: tuple[str, ...]
    failures: int
    smallest: Failure
    _gravity: tuple[int, int] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Tally:
    """One quantity of one model. `tails_begin` is the lost tail that lies least far out."""

    quantity: str
    model: str
    verdict: Status
    accurate: int
    loses_tails: int
    wrong: int
    unsupported: int
    precision: str
    tails_begin: Failure | None


@result
class Judgement(Result):
    """`verdict` is accurate, loses-tails or wrong. `ok` also heeds `strict` and `expected`.

    `worse_than_expected` maps the id of each failure that exceeds its entry to what that records.
    `expected_without_limit` has the ids of the failures whose entry would excuse any answer.
    `not_offered` counts the cases that were left out for each feature that the program lacks.
    """

    subject: str
    verdict: Status
    ok: bool
    counts: Mapping[str, int]
    precision: str
    diagnoses: tuple[Diagnosis, ...]
    examined: int
    unexplained: int
    unexplained_groups: tuple[Unexplained, ...]
    not_offered: Mapping[str, int]
    smallest_unexplained: Failure | None
    tails_begin: Failure | None
    tails_lost: Failure | None
    quantities: tuple[Tally, ...]
    failures: tuple[Failure, ...]
    no_longer_failing: tuple[str, ...]
    worse_than_expected: Mapping[str, str]
    expected_without_limit: tuple[str, ...]
    note: str = ""
    _marks: Sequence[Mark]

    @property
    def title(self) -> str:
        return f"Oracle: {self.subject}"

    def blocks(self) -> Iterator[Block]:
        yield Verdict(self._summary(), ok=self.ok and (self.verdict == "accurate" or None))
        if self.note:
            yield Text(self.note)
        yield from self._against_expectations()
        yield from self._causes()
        if self.examined < len(self.failures):
            yield Text(
                f"Faults were tested on {self.examined:,} of the {len(self.failures):,} failures."
            )
        if self.tails_begin:
            yield Heading("Where digits begin to be lost")
            yield Facts(self.tails_begin.facts("first at"))
        if self.tails_lost and self.tails_lost is not self.tails_begin:
            yield Facts(self.tails_lost.facts(f"{_LOST:.0%} off at"))
        if self.no_longer_failing:
            yield Text(f"Expected to fail, but did not: {', '.join(self.no_longer_failing)}")
        if self.not_offered:
            left_out = ", ".join(f"{name} ({n:,})" for name, n in self.not_offered.items())
            yield Text(f"Cases left out, as they need a feature that is not offered: {left_out}.")
        yield self._table()
        yield Figure(
            "Each value's error, by how far into a tail its input lies.", self._draw, name="errors"
        )

    def _causes(self) -> Iterator[Block]:
        """The gravest first, whether it has a name or not."""
        rivals = grouped(self.diagnoses, lambda diagnosis: diagnosis.smallest.id)
        sections: list[Diagnosis | Unexplained] = [first for first, *_ in rivals.values()]
        sections = sorted([*sections, *self.unexplained_groups], key=lambda x: x._gravity)
        for found in sections[:_MOST_SECTIONS]:
            where, example = "; ".join(found.where), found.smallest.facts("smallest")
            if isinstance(found, Unexplained):
                only = f", only {' and '.join(found.shared)}" * bool(found.shared)
                yield Heading(f"No known fault explains {counted(found.failures, 'failure')}{only}")
                yield Facts({"in": where, **example})
                continue
            yield Heading(f"It {found.explanation} ({found.fault})")
            yield Facts({"explains": f"{counted(found.explains, 'failure')} in {where}", **example})
            for rival in rivals[found.smallest.id][1:]:
                yield Text(f"The values also fit this: it {rival.explanation} ({rival.fault}).")
        if lesser := sections[_MOST_SECTIONS:]:
            names = dict.fromkeys(getattr(found, "fault", "unexplained") for found in lesser)
            yield Text(f"Less grave, and in the JSON output: {', '.join(names)}.")

    def _against_expectations(self) -> Iterator[Block]:
        if worse := [x for x in self.failures if x.id in self.worse_than_expected]:
            shown = min(worse, key=lambda failure: _WORST_FIRST.index(failure.status))
            yield Heading(f"Beyond what was recorded: {counted(len(worse), 'failure')}")
            yield Facts({**shown.facts("such as"), "recorded": self.worse_than_expected[shown.id]})
        if unlimited := len(self.expected_without_limit):
            yield Text(
                f"Any answer would be excused in {counted(unlimited, 'case')}, for which no value"
                " is recorded. Saving the expected failures to a new file records the values."
            )

    def _summary(self) -> str:
        wrong, tails, accurate, unsupported = (self.counts[status] for status in _WORST_FIRST)
        graded = counted(wrong + tails + accurate, "answer")
        loss = "lose the tails" if self.tails_begin else "are only approximate"
        text = {
            "wrong": f"Wrong in {wrong:,} of {graded}.",
            "loses-tails": f"Right in absolute terms, but {tails:,} of {graded} {loss}.",
            "accurate": f"Accurate: {graded}, all within tolerance.",
        }[self.verdict]
        if wrong and tails:
            text += f" Another {tails:,} {loss}."
        troubles: Counter[object] = Counter(mark.answer.trouble for mark in self._marks)
        if listed := [
            f"{name}: {troubles[name]:,}" for name in (*TROUBLES, "not run") if troubles[name]
        ]:
            text += f" Among the wrong, {', '.join(listed)}."
        if "precision" in self.conventions:
            text += f" Judged at the precision stated: {self.conventions['precision']}."
        elif self.precision != "float64":
            text += f" Judged at the precision found: {self.precision}."
        if expected := sum(failure.expected for failure in self.failures):
            text += f" Expected to fail: {expected:,}."
        return text + (f" Not supported: {counted(unsupported, 'case')}." if unsupported else "")

    def _table(self) -> Table:
        rows = [
            [
                *(tally.quantity, tally.model, tally.verdict),
                *(f"{n:,}" for n in (tally.accurate, tally.loses_tails, tally.wrong)),
                _onset(tally.tails_begin),
            ]
            for tally in self.quantities
            if tally.verdict != "unsupported"
        ]
        header = ["quantity", "model", "verdict", "accurate", "tails", "wrong", "tails from logit"]
        return Table(header, rows, align="lll", name="verdicts")

    def _draw(self, ax: "Axes") -> None:
        for status, marker in zip(_WORST_FIRST, "x^.", strict=False):
            marks = [mark for mark in self._marks if mark.status == status and mark.is_numeric]
            if marks:
                depths = [mark.case.question.depth for mark in marks]
                errors = [min(max(mark.relative_error, 1e-17), 10) for mark in marks]
                ax.plot(depths, errors, marker, linestyle="", label=status, rasterized=True)
        ax.set(xscale="symlog", yscale="log", xlim=(0, None), xlabel="Largest |logit| of the input")
        ax.set_ylabel("Relative error (shown from 1e-17 to 10)")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_major_formatter("{x:g}")
        if ax.lines:
            legend_above(ax)


def judge(
    subject: str,
    marks: Sequence[Mark],
    *,
    standard: Standard,
    conventions: Mapping[str, object],
    expected: Sequence[Expectation],
) -> Judgement:
    failed = [mark for mark in marks if mark.status in FAILED]
    entries = {mark.case.id: [x for x in expected if x.covers(mark)] for mark in failed}
    failures = {
        mark.case.id: _failure(mark, any(x.excuses(mark) for x in entries[mark.case.id]))
        for mark in failed
    }
    with step("Looking for known faults"):
        findings, unexplained = diagnose([m for m in marks if m.answer.trouble != "not run"])
    strict, stated = standard.strict, standard.precision or Precision(tolerance=standard.tolerance)
    left_out = (mark for mark in marks if mark.answer == NOT_OFFERED)
    passed = [mark for mark in marks if mark.status == "accurate"]
    still_failing = set().union(*entries.values())
    groups = grouped(marks, lambda mark: (mark.case.question.quantity, mark.case.question.model))
    return Judgement(
        subject=subject,
        verdict=_worst(marks),
        ok=all(f.expected or (f.status != "wrong" and not strict) for f in failures.values()),
        counts=dict.fromkeys(_WORST_FIRST, 0) | Counter(mark.status for mark in marks),
        precision=_precision(marks),
        diagnoses=tuple(_diagnosis(finding, failures) for finding in findings),
        examined=len({mark.case.id for finding in findings for mark in finding.marks})
        + len(unexplained),
        unexplained=len(unexplained),
        unexplained_groups=_unexplained(unexplained, marks, failures),
        not_offered=Counter(" and ".join(mark.case.question.features) for mark in left_out),
        smallest_unexplained=failures[simplest(unexplained).case.id] if unexplained else None,
        tails_begin=_tails_begin(marks, failures),
        tails_lost=_tails_begin([m for m in failed if m.relative_error >= _LOST], failures),
        quantities=tuple(_tally(group, failures) for group in groups.values()),
        failures=tuple(failures.values()),
        no_longer_failing=tuple(
            x.pattern for x in expected if x not in still_failing and any(map(x.covers, passed))
        ),
        worse_than_expected={
            id: str(recorded[0])
            for id, recorded in entries.items()
            if recorded and not failures[id].expected
        },
        expected_without_limit=tuple(
            id for id, recorded in entries.items() if any(x.is_unlimited for x in recorded)
        ),
        conventions={
            **conventions,
            "truth": "precise route",
            "tolerance": f"{UNITS} roundings of the value and each input",
            **({"precision": str(stated)} if standard.is_stated else {}),
            "strict": strict,
        },
        _marks=marks,
    )


def _failure(mark: Mark, expected: bool) -> Failure:
    question, truth, answer = mark.case.question, mark.case.truth, mark.answer
    observed, true = str(answer), listing(truth)
    if len(answer.values) == len(truth) > 4:
        k = max(range(len(truth)), key=lambda k: mark.errors[k] / (abs(truth[k]) + 1e-300))
        observed, true = f"{listing(answer.values[k : k + 1])} at index {k}", listing([truth[k]])
    elif answer.trouble is None and len(answer.values) != len(truth):
        observed = f"{counted(len(answer.values), 'number')} in place of {len(truth)}"
    return Failure(
        id=mark.case.id,
        status=mark.status,
        quantity=question.quantity,
        input=question.to_json(),
        observed=observed,
        true=true,
        expected=expected,
        _question=question,
    )


def _diagnosis(finding: Finding, failures: Mapping[str, Failure]) -> Diagnosis:
    questions = [mark.case.question for mark in finding.marks]
    asked = {as_doubles(item).get("D", 0) for question in questions for item in question.items}
    others = [listing([D]) for D in sorted(asked - {0}) if f"D-{D:g}" != finding.fault.name]
    return Diagnosis(
        fault=finding.fault.name,
        explanation=finding.fault.says.replace("{D}", " or ".join(others[:3])),
        where=_where(finding.marks),
        explains=len(finding.marks),
        smallest=failures[simplest(finding.marks).case.id],
        _gravity=gravity(finding.marks),
    )


def _unexplained(
    unexplained: Sequence[Mark], marks: Sequence[Mark], failures: Mapping[str, Failure]
) -> tuple[Unexplained, ...]:
    """By quantity and kind of failure. Those that share the same traits are then one group."""
    judged = [m for m in marks if m.answer.trouble not in ("unsupported", "not run")]
    cases = grouped(judged, lambda mark: mark.case.question.quantity)
    parts = grouped(unexplained, lambda m: (m.case.question.quantity, m.status, m.is_numeric))
    alike: dict[tuple[Any, ...], list[Mark]] = {}
    for (quantity, *kind), part in parts.items():
        alike.setdefault((shared_traits(part, cases[quantity]), *kind), []).extend(part)
    groups = (
        Unexplained(
            where=_where(group),
            shared=shared,
            failures=len(group),
            smallest=failures[simplest(group).case.id],
            _gravity=gravity(group),
        )
        for (shared, *_), group in alike.items()
    )
    return tuple(sorted(groups, key=lambda group: group._gravity))


def _where(marks: Iterable[Mark]) -> tuple[str, ...]:
    places = grouped((mark.case.question for mark in marks), lambda question: question.quantity)
    return tuple(f"{x} of {', '.join(sorted({q.model for q in qs}))}" for x, qs in places.items())


def _tally(marks: Sequence[Mark], failures: Mapping[str, Failure]) -> Tally:
    question, counts = marks[0].case.question, Counter(mark.status for mark in marks)
    return Tally(
        quantity=question.quantity,
        model=question.model,
        verdict=_worst(marks),
        accurate=counts["accurate"],
        loses_tails=counts["loses-tails"],
        wrong=counts["wrong"],
        unsupported=counts["unsupported"],
        precision=str(marks[0].precision),
        tails_begin=_tails_begin(marks, failures),
    )


def _worst(marks: Iterable[Mark]) -> Status:
    return min((mark.status for mark in marks), key=_WORST_FIRST.index)


def _precision(marks: Sequence[Mark]) -> str:
    answered = (m for m in marks if m.answer.values and m.case.question.quantity not in DISCRETE)
    by_quantity = {mark.case.question.quantity: mark.precision for mark in answered}
    by_precision = grouped(by_quantity, lambda quantity: str(by_quantity[quantity]))
    if len(by_precision) <= 1:
        return next(iter(by_precision), "float64")
    return "; ".join(
        f"{text} ({', '.join(by_precision[text])})" for text in by_precision if text != "float64"
    )


def _tails_begin(marks: Sequence[Mark], failures: Mapping[str, Failure]) -> Failure | None:
    lost = [
        mark
        for mark in marks
        if mark.status == "loses-tails" and mark.case.question.quantity not in SEARCHED
    ]
    first = min(lost, key=lambda mark: mark.case.question.depth, default=None)
    return failures[first.case.id] if first else None


def _onset(failure: Failure | None) -> str:
    return f"{failure._question.depth:.1f}" if failure else ""
