"""A sequential test, for the first screen of its report."""

import math
from collections.abc import Iterator
from dataclasses import replace
from statistics import median_high
from typing import Any

from irtproof.auditing.findings import AuditFindings
from irtproof.auditing.rates import Performance
from irtproof.auditing.tuned.verdict import moved_standard
from irtproof.board.counts import union
from irtproof.board.summary import IF_EXACT, Outcomes
from irtproof.board.words import Words, words_for
from irtproof.report.digits import counted, fixed, listing
from irtproof.report.summary import Summary
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.score_rules import Multistage, SummedScore
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.uncertainty import Value


def outcomes(
    rates: Performance, design: Design, sample: Simulation, levels: tuple[str, ...], **rest: Any
) -> Outcomes:
    """`rest` are the fields of `Outcomes` that depend on the kind of result."""
    bank = sample.bank
    # Rated items and summed scores are the marks of a questionnaire.
    is_exam = median_high(bank.categories) == 2 and not isinstance(design.rule, SummedScore)
    words = words_for(levels, is_exam=is_exam)
    shares = [rates.value(name) for name in ("accuracy", "wrongly_passed", "wrongly_failed")]
    return Outcomes(
        test=_sentence(bank, design, rates, words),
        bank=bank.name,
        words=words,
        levels=levels,
        theta_cuts=design.rule.cuts,
        confusion=rates.confusion,
        uncertain=_uncertain(rates, sample.examinees),
        may_miss_some=len(levels) > 2,
        examinees=sample.examinees if "accuracy" in rates.standard_errors else 0,
        margin=max(share.margin or 0 for share in shares),
        attempts=sample.attempts,
        **rest,
    )


def of_audit(audit: AuditFindings) -> Summary:
    alerts = list(missed_limits(audit, audit._sample))
    ranges = audit.with_calibration_error
    if ranges and ranges.verdict().ok is False:
        alerts.insert(0, "In borderline cases, expect more errors than the test’s design promises.")
    elif audit.promise_kept is False:
        alerts.insert(0, "In borderline cases, the test errs more often than its design promises.")
    return outcomes(
        audit,
        audit.design,
        audit._sample,
        audit.levels,
        certainty=audit.certainty,
        population=audit._population,
        scale=audit._scale,
        departures=audit.departures,
        ranges=ranges,
        may_take_others=bool(audit._test.scan_points),
        alerts=alerts,
    ).summary()


def of_tuning(tuning: Any) -> Summary:
    """Beside the design that tuning started from."""
    alerts = list(missed_limits(tuning, tuning._sample))
    if tuning.disagreements:
        alerts.insert(0, "Do not use this design: a second calculation disagrees with its figures.")
    elif not tuning.feasible:
        alerts.insert(0, "No design was found that meets the target. This is the nearest one.")
    ranges = tuning.with_calibration_error
    if not ranges and (moved := moved_standard(tuning)):
        alerts.append(f"In effect this test applies a {moved} standard than the cut that was set.")
    tuned, given = (
        outcomes(
            rates,
            design,
            tuning._sample,
            tuning.levels,
            certainty=tuning.conventions["certainty"],
            population=tuning._population,
            scale=tuning._scale,
            departures=tuning.departures if rates is tuning else None,
            ranges=ranges if rates is tuning else None,
            alerts=alerts,
        )
        for rates, design in ((tuning, tuning.design), (tuning.given, tuning.given_design))
    )
    before = f"Before tuning, the test took {average_length(tuning.given)} items on average"
    errors = given.errors() + f", {IF_EXACT}" * bool(ranges)
    return replace(tuned, remark=f"{before}, with {errors}.").summary()


def average_length(rates: Performance) -> str:
    about = "about " * ("mean_length" in rates.standard_errors)
    return about + fixed(rates.mean_length, 1 if rates.mean_length < 10 else 0)


def missed_limits(rates: Performance, sample: Simulation) -> Iterator[str]:
    if any(share.is_missed for share in rates.content):
        yield "The test does not give each content area its intended share of the items."
    control = sample.control
    if control and not control.allows(sample.highest_exposure(rates.exposure or {})):
        yield "Some items are shown to more people than the limit allows."


def _sentence(bank: Bank, design: Design, rates: Performance, words: Words) -> str:
    rule = design.rule
    lengths = [n for n, p in enumerate(rates.p_length, 1) if p]
    least, most = design.min_items, design.max_items
    if isinstance(rule, Multistage):
        least, most = lengths[0], lengths[-1]
    items = counted(most, "item")
    if isinstance(rule, SummedScore):
        scores = listing(list(map(str, rule.cut_score)))
        by = f"cut scores of {scores}" if len(rule.cuts) > 1 else f"a score of {scores} or more"
        return (
            f"A form of {items} decides {words.decides}, by {by}, and stops as soon as the outcome"
            f" is certain: after {average_length(rates)} items on average."
        )
    if least < most:
        items = f"{least:,} to {items} ({average_length(rates)} on average)"
    if isinstance(rule, Multistage):
        return (
            f"A test of {items}, in which the score so far chooses each next block of items,"
            f" decides {words.decides}."
        )
    kind, pool = "A test", f" from a bank of {len(bank):,}" * (most < len(bank))
    if design.built_in_selection.needs_estimate:
        kind, pool = "An adaptive test", f", chosen for each person{pool},"
    stops = ", and stops once the answers so far are enough" * (least < most)
    return f"{kind} of {items}{pool} decides {words.decides}{stops}."


def _uncertain(rates: Performance, examinees: int) -> Value:
    """The share in any cut's unreliability interval, from that of each true group outside it."""
    spans, doubt = [], 0.0
    is_simulated = "accuracy" in rates.standard_errors
    for k, standard in enumerate(rates.standards):
        below = min(sum(map(sum, rates.confusion[: k + 1])), 1)
        sure_below, sure_above = (
            Value(0) if math.isnan(side.value) else side  # nobody is on that side
            for side in map(standard.value, ("consistency_below", "consistency_above"))
        )
        spans.append((below * sure_below.value, 1 - (1 - below) * sure_above.value))
        # Errors are added, which is on the safe side however they are correlated.
        doubt += below * sure_below.uncertainty + (1 - below) * sure_above.uncertainty
        if is_simulated:
            gap = abs(sure_above.value - sure_below.value)
            doubt += gap * math.sqrt(below * (1 - below) / examinees)
    doubt = 1 if math.isnan(doubt) else doubt
    return Value(union(spans), doubt) if is_simulated else Value(union(spans), margin=doubt)
