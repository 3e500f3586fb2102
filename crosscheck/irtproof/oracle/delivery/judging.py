"""`oracle.log`."""

from collections.abc import Iterator, Mapping
from typing import Any, Unpack

import numpy as np

from irtproof.files.delivery_log import UNDECIDED, read_log
from irtproof.files.selection import listed
from irtproof.oracle.delivery import choices
from irtproof.oracle.delivery.causes import Inquiry
from irtproof.oracle.delivery.endings import changed_decisions, decision_check, endings, stop_check
from irtproof.oracle.delivery.estimates import Check, Steps, as_logged
from irtproof.oracle.delivery.procedure import procedure_of
from irtproof.oracle.delivery.result import Aspect, Departure, LogJudgement
from irtproof.precise import administered
from irtproof.report.digits import counted, significant
from irtproof.reporting_scale import ReportingScale, ScaleLike, as_scale
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.design import Design, DesignKeywords
from irtproof_numeric.data.errors import CheckFailedError, InputError
from irtproof_numeric.data.numbers import NumberLike
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.progress import step


def log(
    bank: Bank,
    source: Any,
    rule: Rule | type[Rule] | Design | str | None = None,
    *,
    start_theta: NumberLike | None = None,
    tolerance: NumberLike | None = None,
    lowest_score: int = 0,
    columns: Mapping[str, str] | None = None,
    scale: ScaleLike = None,
    **options: Unpack[DesignKeywords],
) -> LogJudgement:
    """Judge a file, data frame or mapping of columns that has a row for each item given.

    Its columns are `examinee`, `item` and `response`, then any of `step`, `theta`, `se` and
    `decision`; `columns` maps these to other names. `rule`, `scale` and `options` are as for
    `audit`, but the cut may be left out. The first item of an adaptive test is judged only with
    `start_theta`. `tolerance` is how far an estimate or standard error may be off, in place of
    0.001 and the rounding that the log shows.
    """
    reporting = as_scale(scale)
    stated: dict[str, Any] = {"start_theta": start_theta, "tolerance": tolerance}
    procedure = procedure_of(
        bank, rule, reporting, dict(options), lowest_score=lowest_score, **stated
    )
    with step("Reading the log"):
        cuts = len(procedure.cuts)
        record = read_log(source, bank, columns=columns or {}, lowest_score=lowest_score, cuts=cuts)
    unit, may_be_rounded = float(reporting.unit), tolerance is None
    theta = as_logged(record.theta, float(reporting.origin), unit, may_be_rounded=may_be_rounded)
    se = as_logged(record.se, 0, unit, may_be_rounded=may_be_rounded)
    steps = Steps(procedure, record, theta, se)
    with step("Judging each step"):
        ends = endings(steps, as_logged=True)
        checks = {
            "item": choices.item_check(steps),
            "estimate": steps.estimate_check(),
            "se": steps.error_check(),
            "stop": stop_check(steps, ends),
            "decision": decision_check(steps, ends),
        }
        if procedure.has_cut and procedure.stopping != "statistic":
            ends = endings(steps, as_logged=False)
        is_known, is_changed, is_open = changed_decisions(steps, ends)
    if not any(check.judged.any() for check in checks.values()):
        raise InputError(
            f"nothing in {record.name} can be judged; log theta or se, or state the design with"
            " --cut, --rule, --selection or --max-items"
        )
    with step("Looking for causes"):
        inquiry = Inquiry(steps)
        aspects = {x: _aspect(x, steps, check, inquiry, reporting) for x, check in checks.items()}
    departs = np.array([check.departs for check in checks.values()])
    (rows,) = np.nonzero(departs.any(axis=0))
    rows = rows[np.unique(record.person[rows], return_index=True)[1]]
    names = np.array(list(checks))[departs[:, rows].argmax(axis=0)].tolist()
    departures = tuple(
        _departure(name, steps, checks[name], row, reporting)
        for name, row in zip(names, rows.tolist(), strict=True)
    )
    # Within the tolerances a close call may go either way, and that is no change.
    is_departing = np.isin(np.arange(len(record.examinees)), record.person[rows])
    is_changed, is_open = is_changed & is_departing, is_open & is_departing
    roundings = {f"{name}_rounded_to": x.rounding for name, x in (("theta", theta), ("se", se))}
    return LogJudgement(
        subject=record.name,
        ok=not departures,
        examinees=len(record.examinees),
        steps=len(record),
        departing=len(departures),
        first_departure=departures[0] if departures else None,
        aspects=aspects,
        decisions_known=int(is_known.sum()),
        decisions_changed=int(is_changed.sum()),
        decisions_open=int(is_open.sum()),
        changed_examinees=tuple(record.examinees[k] for k in np.flatnonzero(is_changed).tolist()),
        departures=departures,
        notes=list(_notes(steps)),
        conventions=procedure.conventions(reporting)
        | {name: str(rounding) for name, rounding in roundings.items() if rounding},
        bank=bank,
    )


def _aspect(
    name: str, steps: Steps, check: Check, inquiry: Inquiry, scale: ReportingScale
) -> Aspect:
    (rows,) = np.nonzero(check.departs)
    if len(rows) and name == "estimate":
        _confirm_estimate(steps, rows[0])
    examined, causes = inquiry.causes(name, check) if len(rows) else (0, [])
    return Aspect(
        judged=int(check.judged.sum()),
        departures=len(rows),
        examinees=len(np.unique(steps.log.person[rows])),
        first=_departure(name, steps, check, rows[0], scale) if len(rows) else None,
        examined=examined,
        causes=tuple(causes),
    )


def _confirm_estimate(steps: Steps, row: int) -> None:
    """The precise route has to agree before a system is told that its estimate is wrong."""
    procedure, record = steps.procedure, steps.log
    rows = np.arange(row - record.step[row], row + 1)
    rows = rows[record.responses[rows] != MISSING]
    precise, _ = administered.estimate(
        procedure.bank.take(record.items[rows].tolist()),
        tuple(enumerate(record.responses[rows].tolist())),
        method=procedure.estimator,
        theta_range=procedure.theta_range,
        prior=procedure.prior,
        digits=6,
    )
    fast, error = steps.true[:, row]
    if abs(fast - float(precise)) > 1e-5 * max(1, error):
        raise CheckFailedError(
            f"at row {record.lines[row]} the fast route estimates {fast}, and the precise route"
            f" {float(precise)}; this is a fault in irtproof"
        )


def _departure(name: str, steps: Steps, check: Check, row: int, scale: ReportingScale) -> Departure:
    record, ids, expected = steps.log, steps.procedure.bank.ids, check.expected[row]
    person = record.person[row]
    if name == "item":
        logged = ids[record.items[row]] + ", a second time" * bool(steps.is_repeat[row])
        among = steps.procedure.design.randomesque
        wanted = ids[expected] + f", or another of the best {among}" * (among > 1)
        wanted = wanted if expected >= 0 else "an unused item"
    elif name == "estimate":
        logged, wanted = significant(record.theta.numbers[row]), scale.text(expected)
    elif name == "se":
        logged, wanted = map(significant, (record.se.numbers[row], expected * float(scale.unit)))
    elif name == "stop":
        logged, wanted = ("goes on", "stops") if expected else ("stops", "goes on")
    else:
        logged, wanted = (_category(steps, k) for k in (record.decisions[person], expected))
    return Departure(
        examinee=record.examinees[person],
        step=int(record.step[row]) + 1,
        row=int(record.lines[row]),
        aspect=name,
        logged=logged,
        expected=wanted,
    )


def _category(steps: Steps, k: int) -> str:
    if k == UNDECIDED:
        return "undecided"
    return ("fail", "pass")[k] if len(steps.procedure.cuts) == 1 else f"category {k}"


def _notes(steps: Steps) -> Iterator[str]:
    """What was not judged, and why."""
    procedure, record = steps.procedure, steps.log
    if reason := choices.why_unranked(procedure):
        yield f"Items were checked only for repeats, as {reason}."
    elif procedure.selection in choices.BY_ESTIMATE and procedure.start_theta is None:
        yield "First items were not judged; --start-theta says where the test begins."
    is_logged = record.theta.logged | record.se.logged
    if extreme := int(np.sum(is_logged & steps.is_sound & ~steps.has_estimate)):
        yield (
            f"At {counted(extreme, 'step')} all answers so far were the lowest or the highest. ML"
            " has no maximum there, so the estimate was checked only for its direction."
        )
    if steps.is_repeat.any():
        yield "After an item that came twice, an examinee's estimates and stop were not judged."
    if record.ignored_columns:
        yield f"Columns that were ignored: {listed(record.ignored_columns)}."
