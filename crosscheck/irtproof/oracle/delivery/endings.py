"""Where each test of a log may end and with what, and where the log departs from that."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from irtproof.files.delivery_log import NOT_LOGGED, UNDECIDED
from irtproof.oracle.delivery.estimates import Check, Flags, Steps
from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import MISSING
from irtproof_numeric.data.design import needs_prior
from irtproof_numeric.sequential.administration import Administration
from irtproof_numeric.sequential.bounds import TIE, stopping_bounds
from irtproof_numeric.sequential.engine import Engine
from irtproof_numeric.sequential.examinees import Recorded
from irtproof_numeric.sequential.response_tables import Patterns
from irtproof_numeric.sequential.selection import NO_ITEM, item_order


class Endings(NamedTuple):
    """By row. Between `may` and `must`, and `lowest` and `highest`, a call is too close to make.

    `is_settled` is false where a decision would only be forced.
    """

    judged: Flags
    may: Flags
    must: Flags
    lowest: Integers
    highest: Integers
    is_settled: Flags


def endings(steps: Steps, *, as_logged: bool) -> Endings:
    """By the logged estimates where there are any, or else by the true ones alone."""
    procedure, log = steps.procedure, steps.log
    if procedure.stopping == "statistic":
        return _by_statistic(steps)
    if not procedure.stopping:
        nowhere, none = np.zeros(len(log), bool), np.zeros(len(log), np.int64)
        return Endings(nowhere, nowhere, nowhere, none, none, nowhere)
    is_full = steps.answered >= procedure.design.max_items
    is_full |= log.step + 1 >= len(procedure.bank)
    if procedure.stopping == "length":
        none = np.zeros(len(log), np.int64)
        return Endings(np.ones(len(log), bool), is_full, is_full, none, none, is_full)
    with np.errstate(invalid="ignore"):
        return _by_estimate(steps, is_full, as_logged)


def stop_check(steps: Steps, ends: Endings) -> Check:
    """A test departs at the first step that it should have ended at, or at an end too early."""
    is_last = _is_last(steps)
    overdue = steps.log.so_far(ends.must)
    runs_on = ends.must & (overdue == 1) & ~is_last
    is_early = is_last & ~ends.may & (overdue == 0)
    return Check(ends.judged, ends.judged & (runs_on | is_early), ends.must)


def decision_check(steps: Steps, ends: Endings) -> Check:
    said = steps.log.decisions[steps.log.person]
    judged = _is_last(steps) & ends.judged & (said != NOT_LOGGED) & steps.procedure.has_cut
    if steps.procedure.stopping == "statistic":
        judged &= ends.may
    return Check(judged, judged & ~_allows(ends, said), ends.highest)


def changed_decisions(steps: Steps, ends: Endings) -> tuple[Flags, Flags, Flags]:
    """By examinee: whether the system's decision is known, whether the procedure reaches another
    on the same responses, and whether it reaches none before they run out.

    `ends` are by the true estimates.
    """
    log, procedure = steps.log, steps.procedure
    said, theta = log.decisions, steps.theta.values.numbers[log.last]
    if procedure.stopping in ("ci", "se"):
        by_estimate = np.searchsorted(procedure.cuts, theta, side="right")
        said = np.where((said == NOT_LOGGED) & ~np.isnan(theta), by_estimate, said)
    is_known = (said != NOT_LOGGED) & ends.judged[log.last] & procedure.has_cut
    possible = ends.may & (log.so_far(ends.must) - ends.must == 0)
    ends_in_time = np.logical_or.reduceat(possible, log.first)
    agrees = np.logical_or.reduceat(possible & _allows(ends, said[log.person]), log.first)
    return is_known, is_known & ends_in_time & ~agrees, is_known & ~ends_in_time


def _allows(ends: Endings, said: Integers) -> Flags:
    is_between = (ends.lowest <= said) & (said <= ends.highest)
    return np.asarray(is_between | ((said == UNDECIDED) & ~ends.is_settled))


def _is_last(steps: Steps) -> Flags:
    return np.asarray(np.arange(len(steps.log)) == steps.log.last[steps.log.person])


def _known(steps: Steps, which: int, as_logged: bool) -> tuple[Floats, Floats]:
    """The estimate (0) or its standard error (1) at each row, and how closely it is known."""
    (logged, printing, _), tolerance = (steps.theta, steps.se)[which], steps.procedure.tolerance
    is_used = logged.logged & as_logged
    reach = printing + TIE + tolerance * steps.procedure.is_tolerance_stated
    if is_used.all():
        return logged.numbers, reach
    values = np.where(is_used, logged.numbers, steps.true[which])
    return values, np.where(is_used, reach, tolerance + printing)


def _by_estimate(steps: Steps, is_full: Flags, as_logged: bool) -> Endings:
    procedure, design, cuts = (
        steps.procedure,
        steps.procedure.design,
        np.array(steps.procedure.cuts),
    )
    (theta, reach), (error, error_reach) = (_known(steps, k, as_logged) for k in (0, 1))
    lowest, highest = (np.searchsorted(cuts, theta + side * reach, "right") for side in (-1, 1))
    if procedure.stopping == "se":
        may, must = (error + side * error_reach <= procedure.stop_se for side in (-1, 1))
    else:
        lower, upper, threshold = stopping_bounds(replace(design, min_items=1))
        gaps = theta[:, None] - cuts
        z = np.where(gaps > 0, upper[0], -lower[0])
        room = abs(gaps) - z * error[:, None]
        doubt = reach[:, None] + abs(z) * error_reach[:, None]
        may, must = ((room >= side * doubt).all(axis=1) for side in (-1, 1))
        if design.forced != "estimate" and threshold:
            leaning = np.count_nonzero(gaps >= threshold * error[:, None], axis=1)
            is_forced = is_full & ~must & ~np.isin(steps.true[0], procedure.theta_range)
            lowest, highest = (np.where(is_forced & ~may, leaning, x) for x in (lowest, highest))
    # Systems differ on an extreme pattern that has no ML estimate, or lies across a cut.
    all_lowest, all_highest = steps.is_all
    is_open = (
        ~steps.has_estimate | (all_lowest & (highest > 0)) | (all_highest & (lowest < len(cuts)))
    )
    lowest[all_lowest], highest[all_highest] = 0, len(cuts)
    if (
        procedure.estimator == "ml"
    ):  # whatever stands in for the estimate, the likelihood has a side
        highest[all_lowest & steps.is_sound], lowest[all_highest & steps.is_sound] = 0, len(cuts)
    is_due = steps.answered >= design.min_items
    may, must = is_due & np.where(is_open, _is_last(steps), may), is_due & must & ~is_open
    is_settled = must & (procedure.stopping == "ci")
    judged = steps.is_sound[steps.log.last][steps.log.person]
    return Endings(
        judged,
        may | is_full,
        must | is_full,
        lowest,
        highest,
        is_settled | (procedure.stopping == "se"),
    )


class _LoggedOrder(NamedTuple):
    """A selector that gives the items of the log, which are [step, examinee]."""

    items: Integers
    lengths: Integers

    def longest(self, count: int) -> Integers:
        return self.lengths

    def choose(self, rows: Integers, start: int, stop: int) -> Integers:
        return self.items[start:stop].take(rows, axis=1)

    def given(self, rows: Integers, stop: int) -> Integers:
        return self.choose(rows, 0, stop)


class _Following(Engine):
    order: _LoggedOrder

    def selector(self, examinees: Any, record: Any = None) -> Any:
        return self.order


def _by_statistic(steps: Steps) -> Endings:
    """The engine's own loop, on the logged items. Its decision is forced where they run out."""
    log, bank, design = steps.log, steps.procedure.bank, steps.procedure.design
    ahead = item_order(bank, design) if design.curtailment else np.full(design.max_items, NO_ITEM)
    prior = design.prior if needs_prior(design.estimator, None) else None
    plain = replace(design, selection="order", randomesque=1, max_exposure=None, prior=prior)
    engine = _Following(bank, [plain], admission=None, skipping=True)
    may, is_settled = np.zeros((2, len(log)), bool)
    lowest, highest = np.zeros((2, len(log)), np.int64)
    judged = steps.is_sound[log.last][log.person]
    used = judged & (log.responses != MISSING) & (steps.answered <= design.max_items)
    everyone = np.flatnonzero(used)
    edges = np.searchsorted(log.person[everyone], range(0, len(log.first), engine.group_size))
    for rows in filter(len, np.split(everyone, edges[1:])):
        _, first, person, lengths = np.unique(log.person[rows], True, True, True)
        items = np.tile(ahead[:, None], len(first))
        items[steps.answered[rows] - 1, person] = log.items[rows]
        responses = np.full((len(first), len(bank)), MISSING, np.int8)
        responses[person, log.items[rows]] = log.responses[rows]
        engine.order, group = (
            _LoggedOrder(items, lengths),
            Recorded(first.astype(np.uint64), responses),
        )
        ((decision, length, forced),) = Administration(engine, group).outcomes
        at = rows[first + length - 1]
        is_full = (length == design.max_items) | (
            log.step[log.last[log.person[at]]] + 1 >= len(bank)
        )
        may[at], is_settled[at], lowest[at], highest[at] = (
            ~forced | is_full,
            ~forced,
            decision,
            decision,
        )
        (calls,) = np.nonzero(forced & is_full)
        if len(calls) and design.forced != "estimate" and not design.rule.is_users:
            answers = group.answer(engine.tables, calls, items[:, calls])
            patterns = Patterns(
                np.ascontiguousarray(answers.T), np.arange(len(calls)), length[calls]
            )
            lead = engine.statistic.exact(patterns) - engine.bounds[0].threshold
            lowest[at[calls]] -= np.count_nonzero(
                abs(lead) <= TIE, axis=1
            )  # a tie may fall either way
    return Endings(judged, may, may, lowest, highest, is_settled)
