"""Putting the cases to a program."""

import os
import shlex
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from irtproof.oracle import caseset
from irtproof.oracle.answers import Answer, excerpt
from irtproof.oracle.expectations import Expectation, read_expected, write_expected
from irtproof.oracle.grading import Case, grouped, mark_all
from irtproof.oracle.judgement import Judgement, judge
from irtproof.oracle.junit import write_junit
from irtproof.oracle.program import Program
from irtproof.report.files import require_all_writable
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.progress import step

PATIENCE = 30.0
"""Seconds that crashes and hangs may cost before the kinds of case that cause them are left out."""

_TRIES = 20
_LONGEST_WAIT = 86_400


def run(
    command: Sequence[str | os.PathLike[str]],
    *,
    seed: int | None = None,
    cases: str | Path | None = None,
    quantity: str | Iterable[str] = (),
    tier: caseset.Tier | None = None,
    timeout: float = 5,
    startup: float = 15,
    expected: str | Path | None = None,
    save_expected: str | Path | None = None,
    junit: str | Path | None = None,
    strict: bool = False,
) -> Judgement:
    """Judge a program that reads a JSON request a line, and writes a JSON answer a line.

    `command` is an argument list, run without a shell. `seed`, `cases` (a file), `quantity` and
    `tier` choose the cases. Each answer may take `timeout` seconds, and the first after a start
    `startup` more. Failures no worse than the file `expected` records leave the result `ok`;
    `save_expected` writes such a file, and `junit` a JUnit XML report. With `strict`, lost tails
    are not `ok`.
    """
    if isinstance(command, str) or not command:
        raise InputError("give the program and its arguments as a list, or after -- in the command")
    if not (0 < timeout <= _LONGEST_WAIT and 0 <= startup <= _LONGEST_WAIT):
        raise InputError(
            f"--timeout and --startup are seconds, above 0 and at most {_LONGEST_WAIT:,}"
        )
    arguments = [os.fspath(argument) for argument in command]
    read = [*filter(os.path.isfile, arguments), cases, expected]
    require_all_writable([junit, save_expected], inputs=read)
    chosen = caseset.cases(seed=seed, file=cases, quantity=quantity, tier=tier)
    entries = read_expected(expected, chosen.seed) if expected else []
    answers = _ask_all(Program(arguments, timeout=timeout, startup=startup), chosen.cases)
    judgement = judge_answers(
        excerpt(shlex.join(arguments)), chosen, answers, strict=strict, expected=entries
    )
    if junit:
        write_junit(junit, judgement)
    if save_expected:
        write_expected(save_expected, judgement._marks, chosen.seed)
    return judgement


def request_of(case: Case) -> dict[str, Any]:
    return {"id": case.id, "quantity": case.question.quantity, **case.question.to_json()}


def judge_answers(
    subject: str,
    chosen: caseset.CaseSet,
    answers: Sequence[Answer],
    *,
    strict: bool,
    expected: Sequence[Expectation],
) -> Judgement:
    if all(answer.trouble == "unsupported" for answer in answers):
        raise InputError(
            f"{subject} supports none of the {len(answers):,} cases, so nothing was judged"
        )
    marks = mark_all(list(zip(chosen.cases, answers, strict=True)), {})
    conventions = {"case_format": caseset.VERSION, "seed": chosen.seed}
    return judge(subject, marks, strict=strict, conventions=conventions, expected=expected)


def _ask_all(program: Program, cases: Sequence[Case]) -> list[Answer]:
    """The quantities take turns, so that a fault in one is not taken for a dead program."""
    turns = zip_longest(*grouped(cases, lambda case: case.question.quantity).values())
    ask, answers = _Patience(program.ask, max(PATIENCE, 3 * program.timeout)).ask, {}
    try:
        with step("Asking the program", len(cases)) as advance:
            for case in (case for turn in turns for case in turn if case):
                answers[case.id] = ask(case)
                advance(1)
    finally:
        program.close(gently=len(answers) == len(cases))
    return [answers[case.id] for case in cases]


class _Patience:
    """Bounds the time that crashes and hangs cost. A case that is left out counts as failed."""

    def __init__(self, ask: Callable[[dict[str, Any]], Answer], seconds: float) -> None:
        self._ask, self._seconds = ask, seconds
        self._lost = 0.0
        self._mishaps = 0
        self._has_answered = False
        self._troubled: set[tuple[str, ...]] = set()
        self._is_restarting = False

    def ask(self, case: Case) -> Answer:
        kind = case.question.quantity, case.question.model, case.tier
        if not self._has_answered and (self._mishaps >= _TRIES or self._lost > self._seconds):
            return Answer(trouble="not run", message="the program never gave an answer")
        if self._lost > self._seconds * (1 if kind in self._troubled else 2):
            return Answer(trouble="not run", message="crashes and hangs had taken too long")
        start = time.monotonic()
        answer = self._ask(request_of(case))
        if answer.is_mishap or self._is_restarting:
            self._lost += time.monotonic() - start
        self._is_restarting = answer.is_mishap
        if answer.is_mishap:
            self._mishaps += 1
            self._troubled.add(kind)
        else:
            self._has_answered = True
        return answer
