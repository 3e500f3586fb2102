"""The result of tuning, in a few sentences."""

import math

from irtproof.auditing.content import missed_targets
from irtproof.auditing.explanation import ceiling, rate
from irtproof.auditing.tuned.findings import TuningFindings
from irtproof.auditing.tuned.simulated import REFUTING
from irtproof.departures.costs import ERRORS
from irtproof.measured import value_text
from irtproof.report.blocks import Verdict
from irtproof.report.digits import counted, fixed, percent, these_items
from irtproof_numeric.data import limits
from irtproof_numeric.data.numbers import show
from irtproof_numeric.sequential.exact.frontier import HELD, departure
from irtproof_numeric.uncertainty import Value


def verdict(found: TuningFindings) -> Verdict:
    if found.disagreements:
        names = ", ".join(name.replace("_", " ") for name in found.disagreements)
        return Verdict(f"The simulation disagrees on {names}. Do not use this design.", False)
    if (control := found._sample.control) and not control.met:
        return Verdict(
            f"The exposure limit is missed: with the bounds that were found, one item is seen by"
            f" {percent(control.highest_rate)} of examinees, against"
            f" {percent(found.design.max_exposure or 0)}.",
            False,
        )
    if not found.feasible:
        gap = _accuracy_gap(found) if found.target_accuracy else _rates_gap(found)
        if not (found.free_standard or found.impossible):
            gap += " The search held the standard; --free-standard lets it move."
        return Verdict(gap, False)
    missed, length = missed_targets(found.content), found.real_given("mean_length")
    saves = found.max_loss is None or found.real("mean_length").value < length
    passed, failed = (percent(found.real(name).value) for name in ERRORS)
    before = " and ".join(percent(found.real_given(name)) for name in ERRORS)
    sentences = [
        _achieved(found),
        "No shorter design than the given one was found." * (not saves),
        _expected_standard(found) or _standard(found),
        f"It wrongly passes {passed} of the population and wrongly fails {failed}; the given"
        f" design, {before} with {fixed(length, 1)} items.",
        _exposure(found),
        "An independent simulation agrees."
        if found.method == "exact"
        else "No figure comes from the simulated examinees of the search; ± is one standard error.",
        missed,
    ]
    return Verdict(" ".join(filter(None, sentences)), saves and not missed)


def _achieved(found: TuningFindings) -> str:
    length, what = found.real("mean_length").value, f"the real rates are {_rates(found)}"
    if found.target_accuracy:
        what = f"{_accuracy(found)} are classified correctly"
    how = _under(found) + ", within sampling error" * found._falls_short
    text = f"The target is met{how}: {what}, with {fixed(length, 1)} items on average."
    if found.max_loss is None:
        return text
    change = length / found.real_given("mean_length") - 1
    return (
        f"{text} That is {percent(abs(change))} {'more' if change > 0 else 'fewer'} items than the"
        f" given design, and {_against_given(found)}; {_points(found.max_loss)} less was allowed."
    )


def _under(found: TuningFindings) -> str:
    if found.with_calibration_error:
        return " in expectation under calibration error"
    return f" under {found.departures._departures}" if found.departures else ""


def _accuracy(found: TuningFindings) -> str:
    value, error, _ = found.real("accuracy")
    return percent(value, 2) + (f" ± {fixed(max(100 * error, 0.01), 2)}" if error else "")


def _rates(found: TuningFindings) -> str:
    rule = found.design.rule
    if found.method == "exact":
        return f"{rate(found.false_pass, rule.alpha)} and {rate(found.false_fail, rule.beta)}"
    return " and ".join(value_text(found.real(name)) for name in ("false_pass", "false_fail"))


def _gain(found: TuningFindings) -> Value:
    if found.difference:
        return found.difference.value("accuracy")
    return Value(found.accuracy - found.given.accuracy)


def _against_given(found: TuningFindings) -> str:
    change, error, _ = _gain(found)
    size = value_text(Value(100 * abs(change), 100 * error if error else None), 3)
    return f"{size} percentage points {'less' if change < 0 else 'more'} accuracy"


def _points(share: float) -> str:
    return f"{100 * share:g}"


def _expected_standard(found: TuningFindings) -> str:
    if not (ranges := found.with_calibration_error):
        return ""
    cut, places = ranges["effective_cut"], found._scale.places(3)
    mean, low, high = (fixed(x, places) for x in (cut.mean, cut.low, cut.high))
    aim = "was free to move" if found.free_standard else "was aimed at the cut"
    return f"The standard {aim}: expect an effective cut of {mean} (90% range {low} to {high})."


def moved_standard(found: TuningFindings) -> str:
    """Which way the standard has moved, if by more than sampling error."""
    p_pass, error, _ = found.value("p_pass_at_cut")
    allowed = HELD * found._held_in_search + REFUTING * (error or 0)
    if departure(p_pass) == 1 or abs(p_pass - 0.5) <= allowed:
        return ""
    return "lower" if p_pass > 0.5 else "higher"


def _standard(found: TuningFindings) -> str:
    p_pass, error, _ = found.value("p_pass_at_cut")
    stated = value_text(Value(p_pass, error or None), 3)
    chance = f"an examinee at the cut passes with probability {stated}"
    if departure(p_pass) == 1:
        return f"The standard is held: {chance}."
    moved = moved_standard(found)
    if found._held_in_search and not moved:
        return f"The standard is held, within sampling error: {chance}."
    if math.isfinite(found.effective_cut):
        places = found._scale.places(3)
        chance += f", and the effective cut is {fixed(found.effective_cut, places)}"
    if not moved:
        aim = "was free to move" if found.free_standard else "could not be held exactly"
        return f"The standard {aim}: {chance}."
    if found.free_standard:
        return f"The standard is {moved} than the cut: {chance}."
    return f"The standard is {moved} than the cut, and no nearer one was found: {chance}."


def _exposure(found: TuningFindings) -> str:
    if not (found.exposure and (limit := found.design.max_exposure)):
        return ""
    highest = max(found.exposure.values())
    # The control is set, and its limit judged, as calibrated.
    cause = ", an excess that sampling error explains" * (highest > limit and not found.departures)
    return (
        f"Exposure control was set anew for a limit of {percent(limit)}, and the most exposed item"
        f" is seen by {percent(highest)}{cause}."
    )


def _accuracy_gap(found: TuningFindings) -> str:
    assert found.target_accuracy is not None
    target, best = f"an accuracy of {_points(found.target_accuracy)}%", _accuracy(found)
    if found.max_loss is not None:
        target = f"the given design's accuracy, to within {_points(found.max_loss)} points"
        best += f", which is {_against_given(found)}"
    target += _under(found)
    costs = "" if found.false_pass_cost == 1 else " at these costs"
    if found.ceiling is None:
        return (
            f"No bounds were found that give {target}{costs}, with room for sampling error: the"
            f" most careful classify correctly {best}. {_more(found, '--examinees')}"
        )
    text = f"No bounds were found that give {target}{costs}"
    if found.impossible:
        text = f"{target[0].upper()}{target[1:]} is out of reach"
    text += (
        f": the best found is {best}, and no decision from"
        f" {these_items(found.design.max_items)} can exceed {ceiling(found.ceiling)}."
    )
    if (whole := found.whole_bank) and whole.items > found.design.max_items:
        text += f" With all {whole.items:,} in the bank, the ceiling is {ceiling(whole.ceiling)}."
    if "maxima" in found.conventions:
        text += " With models defined in SymPy a ceiling is converged, not proved."
    return text


def _rates_gap(found: TuningFindings) -> str:
    rule, bank = found.design.rule, found.bank
    targets, items = f"{show(rule.alpha)} and {show(rule.beta)}", found.design.max_items
    targets += _under(found)
    if found.method != "exact":
        return (
            f"No bounds were found that give rates of {targets}, with room for sampling error: the"
            f" nearest are {_rates(found)}. {_more(found, '--per-point')}"
        )
    text = f"Rates of {targets} are out of reach"
    if not found.impossible:
        text = f"No constant bounds were found that give rates of {targets}"
    text += f" with {these_items(items)}: the nearest are {_rates(found)}."
    if found.departures:
        return text
    if found.items_needed is None:
        return f"{text} Not even {limits.TEST_ITEMS:,} such items would do; try a larger delta."
    if found.items_needed <= len(bank):
        return f"{text} A maximum length of {found.items_needed:,} would give them."
    return (
        f"{text} They need about {found.items_needed:,} items: the bank's {len(bank):,},"
        " and new ones like those in the test."
    )


def _more(found: TuningFindings, option: str) -> str:
    longer = f"Allow more than {counted(found.design.max_items, 'item')}; or if"
    longer = longer if found.design.max_items < len(found.bank) else "If"
    return f"{longer} that is near the target, raise {option}."
