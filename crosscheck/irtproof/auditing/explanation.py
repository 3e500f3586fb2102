"""An audit in plain sentences."""

import math
import shlex
from decimal import ROUND_FLOOR, Context

from irtproof.auditing.content import missed_targets
from irtproof.auditing.findings import AuditFindings
from irtproof.auditing.rates import CutRates, Rates
from irtproof.auditing.stored_population import is_tuned_for
from irtproof.measured import BRACKETED, EXACT, SIMULATED
from irtproof.placement import population_words
from irtproof.report.blocks import Verdict
from irtproof.report.digits import fixed, percent, significant, these_items
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.data.numbers import Number, show
from irtproof_numeric.data.rules import SPRT, Bayes, TunedSPRT
from irtproof_numeric.data.true_model import TrueModel
from irtproof_numeric.sequential.characteristic import Computation, Simulation
from irtproof_numeric.sequential.exact.neyman_pearson import SMALLEST_RATE

MOST_EXPOSED = 5
# A longer list of ids would be broken across lines, and could not be pasted.
MOST_NAMED = 12


def ceiling(value: float) -> str:
    """Rounded up, so that it is still an upper bound."""
    return percent(math.ceil(value * 1e4) / 1e4, 2)


def rate(value: float, nominal: Number = 1) -> str:
    """With enough digits that a rate above its nominal value does not look equal to it."""
    texts = [significant(value, digits) for digits in range(3, 13)]
    telling = (text for text in texts if (float(text) > float(nominal)) == (value > float(nominal)))
    return next(telling, texts[0])


def point_labels(scale: ReportingScale, cut: CutRates) -> dict[str, str]:
    low, high = scale.point_names
    return {
        "false_pass": f"False pass at {low} = {scale.text(cut.theta_1)}",
        "false_fail": f"False fail at {high} = {scale.text(cut.theta_2)}",
    }


def verdict(audit: AuditFindings) -> Verdict:
    accuracy = (
        f"The test classifies {percent(audit.accuracy)} of the population correctly, with"
        f" {fixed(audit.mean_length, 1)} items on average."
    )
    if audit.promises:
        sentences = [_promise(audit), accuracy]
    else:
        simulated = "These figures are simulated." * (audit.method == "simulate")
        sentences = [accuracy, population_errors(audit), simulated]
    if audit.retakes:
        sentences.append(audit.retakes.sentence)
    misses = [missed_targets(audit.content), _missed_exposure(audit)]
    text = " ".join(filter(None, [*sentences, audit.design.rule.stopping_level, *misses]))
    return Verdict(text, False if any(misses) else audit.promise_kept)


def population_errors(rates: Rates) -> str:
    too_high, too_low = percent(rates.wrongly_passed), percent(rates.wrongly_failed)
    if len(rates.cuts) > 1:
        return f"It places {too_high} too high and {too_low} too low."
    below, above = (
        "" if math.isnan(right) else f" ({percent(1 - right)} of those truly {side} the cut)"
        for right, side in ((rates.specificity, "below"), (rates.sensitivity, "above"))
    )
    return f"It wrongly passes {too_high}{below} and wrongly fails {too_low}{above}."


def _missed_exposure(audit: AuditFindings) -> str:
    test = audit._test
    if not (isinstance(test, Simulation) and test.control):
        return ""
    highest = test.highest_exposure(audit.exposure or {})
    if test.control.allows(highest):
        return ""
    return (
        f"The exposure limit is missed: one item is seen by {percent(highest)} of"
        f" examinees, against {percent(audit.design.max_exposure or 0)}."
    )


def _promise(audit: AuditFindings) -> str:
    rule = audit.design.rule
    is_simulated = audit.method == "simulate"
    evidence = "This sample" if is_simulated else "The bracket"
    opening = {
        True: "The promise is kept",
        False: "The promise is not kept",
        None: f"{evidence} cannot tell whether the promise is kept",
    }[audit.promise_kept]
    which = "highest " * (len(audit.cuts) > 1) + "simulated " * is_simulated
    sentences = [
        f"{opening}: the {which}false-pass and false-fail rates are"
        f" {rate(audit.false_pass, rule.alpha)} and {rate(audit.false_fail, rule.beta)}, against"
        f" a nominal {show(rule.alpha)} and {show(rule.beta)}."
    ]
    if audit.promise_kept is False and not audit.first_attempt:
        sentences.append(_remedy(audit))
    return " ".join(filter(None, sentences))


def _remedy(audit: AuditFindings) -> str:
    design = audit.design
    items = these_items(design.max_items, "the best" if design.why_order_varies else "these")
    if isinstance(audit._test.true_bank, TrueModel):
        return ""
    if audit.test_could_keep:
        if audit.true_bank:
            return f"A test of {items} could keep it, if it were scored with the true parameters."
        if len(audit.cuts) > 1:
            return f"At each cut, another rule on {items} could keep it."
        order = ", in a fixed order," if design.why_order_varies else ""
        return f"Other bounds on {items}{order} could keep it; tune searches for them."
    if audit.bank_could_keep is False:
        return "No design could keep it, even with every item in the bank."
    none = f"No rule on {items} could keep it"
    if audit.test_could_keep is None:
        none = f"It may be out of reach on {items}"
    return f"{none}, but a test of the whole bank could." if audit.bank_could_keep else f"{none}."


def uncertainty_caption(audit: AuditFindings) -> str:
    if isinstance(audit._test, Simulation):
        return SIMULATED.capitalize()
    return (BRACKETED if audit.algorithm == "lattice" else EXACT).capitalize()


def _how(audit: AuditFindings) -> str:
    test = audit._test
    if isinstance(test, Simulation):
        return (
            f"Simulated, because {audit.why}: samples of {test.examinees:,} from the population and"
            f" {test.per_point:,} at each {audit._scale.name}."
        )
    assert isinstance(test, Computation)
    note = f"No simulation: {audit.why}."
    if any(errors := audit.quadrature_errors.values()):
        accuracy, length = (f"{error:.0e}" if error else "0" for error in errors)
        note += f" Averaging over θ adds an estimated {accuracy} to the error in accuracy"
        note += f" and {length} to that in length."
    if not audit.tolerance_met:
        note += (
            f" The tolerance of {test.tolerance:g} was not reached, though the brackets hold: the"
            " lattice met its limit of work or memory, or some log ratios lie on a bound."
        )
    return note


def reasons(audit: AuditFindings) -> dict[str, str]:
    """Sentences by topic. A topic with nothing to say is left out."""
    topics = {
        "The rates": _gap,
        "Population": _other_population,
        "As calibrated": _drift,
        "Accuracy": _population,
        "Minimum length": _minimum,
        "Order": _order,
        "Best possible": _limits,
        "Exposure": _exposure,
        "Method": _how,
    }
    return {topic: text for topic, explain in topics.items() if (text := explain(audit))}


def _gap(audit: AuditFindings) -> str:
    """Why the rate that is furthest above its nominal value, or nearest to it, is what it is."""
    rule, test = audit.design.rule, audit._test
    if not audit.promises:
        return rule.why_no_promise
    if first := audit.first_attempt:
        return (
            "The bounds are set for one attempt, where the rates are"
            f" {rate(first.false_pass, rule.alpha)} and {rate(first.false_fail, rule.beta)}."
            " Each retake is another chance of a false pass."
        )
    nominal = {"false_pass": float(rule.alpha), "false_fail": float(rule.beta)}
    size = test.per_point if isinstance(test, Simulation) else 0
    ranked = sorted(
        ((cut, name) for cut in audit.cuts for name in nominal),
        key=lambda pair: -getattr(*pair) / nominal[pair[1]],
    )
    for cut, name in ranked:
        if cut.is_within(name, nominal[name], size) is False:
            return _excess(audit, cut, name, nominal[name], size)
    if not audit.promise_kept:
        more = "a larger --per-point" if size else "a smaller --tolerance"
        return f"Their uncertainty reaches both sides of nominal; {more} would narrow it."
    if not isinstance(rule, SPRT):
        return ""
    cut, name = ranked[0]
    return (
        f"Of the {name.replace('_', '-')} rate, {fixed(getattr(cut, f'{name}_by_bound'))} comes"
        f" from the bounds and {fixed(getattr(cut, f'{name}_forced'))} from forced decisions."
        " Wald's formulas assume that the log ratio stops exactly on a bound, with no limit on"
        " the length either way."
    )


def _other_population(audit: AuditFindings) -> str:
    rule = audit.design.rule
    if (
        not isinstance(rule, TunedSPRT)
        or rule.promises
        or is_tuned_for(rule.population, audit._population)
    ):
        return ""
    if rule.population is None:
        return "The design does not record the population that it was tuned for."
    words = population_words(audit._scale, rule.population)
    return f"The bounds were tuned for another population: {words}."


def _excess(audit: AuditFindings, cut: CutRates, name: str, nominal: float, size: int) -> str:
    design, words = audit.design, name.replace("_", "-")
    calibrated = audit.as_calibrated and audit.as_calibrated.cuts[audit.cuts.index(cut)]
    if calibrated and calibrated.is_within(name, nominal, size) is not False:
        return f"The {words} rate is too high because people do not answer as the bank says."
    if not design.rule.rates_set_bounds:
        return f"These bounds were not tuned to a {words} rate of {rate(nominal)}."
    if cut.is_within(f"{name}_by_bound", nominal, size) is not False:
        return _truncation(audit, cut, name)
    if calibrated:
        cause = "they were set for people who answer as the bank says"
    elif design.curtailment:
        cause = "curtailment counts among them, and makes the forced decision ahead of time"
    elif design.rule.is_users:
        cause = f"nothing ties the {design.rule.name} rule's rates to α and β"
    elif isinstance(design.rule, SPRT):
        cause = "Wald's formulas ensure no more than α/(1 − β) and β/(1 − α)"
    else:
        cause = f"α and β set the {design.rule.name} rule's bounds, but do not limit its rates"
    by_bound = rate(getattr(cut, f"{name}_by_bound"))
    return f"The bounds alone give a {words} rate of {by_bound}, as {cause}."


def _truncation(audit: AuditFindings, cut: CutRates, name: str) -> str:
    forced = getattr(cut, f"{name}_forced") / getattr(cut, name)
    text = (
        f"Truncation: decisions forced at item {audit.design.max_items:,} make up"
        f" {percent(forced, 0)} of the {name.replace('_', '-')} rate."
    )
    if not isinstance(audit.design.rule, SPRT):
        return text
    length = "length_at_theta_1" if name == "false_pass" else "length_at_theta_2"
    wald = getattr(audit.wald, length, math.inf)
    needs = f", which Wald puts at {wald:,.0f} items on average" if wald < math.inf else ""
    return f"{text} The nominal rates assume that the test goes on to a bound{needs}."


def _drift(audit: AuditFindings) -> str:
    if not (other := audit.as_calibrated):
        return ""
    if not audit.has_indifference_region:
        return f"If people answered as the bank says, accuracy would be {percent(other.accuracy)}."
    return (
        f"If people answered as the bank says, the rates would be {rate(other.false_pass)}"
        f" and {rate(other.false_fail)}, and accuracy {percent(other.accuracy)}."
    )


def _population(audit: AuditFindings) -> str:
    inside = audit.errors_inside_by_bound + audit.errors_inside_forced
    errors = inside + audit.errors_outside_by_bound + audit.errors_outside_forced
    forced = audit.errors_inside_forced + audit.errors_outside_forced
    if errors < 1e-6 or not (forced or audit.has_indifference_region):
        return ""
    low, high = audit._scale.point_names
    promise = f"It was never promised: α and β speak of {low} and {high} alone. " * audit.promises
    if isinstance(audit.design.rule, Bayes) and audit.promises and not audit.first_attempt:
        promise = "Under its prior, this rule limits the errors made at a bound, not forced ones. "
    between = f"{percent(inside / errors, 0)} fall between {low} and {high}, and "
    return (
        f"{promise}Of the population's errors, {between * audit.has_indifference_region}"
        f"{percent(forced / errors, 0)} are forced decisions."
    )


def _minimum(audit: AuditFindings) -> str:
    if not (other := audit.without_minimum):
        return ""
    held, free = (
        f"{percent(rates.accuracy, 2)} correct with {fixed(rates.mean_length, 1)} items"
        for rates in (audit, other)
    )
    if held == free:
        return f"Requiring {audit.design.min_items:,} items makes next to no difference."
    return f"Requiring {audit.design.min_items:,} items gives {held}, in place of {free}."


def _order(audit: AuditFindings) -> str:
    if not (best := audit.shortest_order):
        return ""
    searched = "No order" if best.exhaustive else "No swap of two neighbours"
    if round(best.mean_length, 2) >= round(audit.mean_length, 2):
        found = "No order" if best.exhaustive else "No order that was found"
        return f"{found} of these items is shorter by 0.01 items on average."
    option = shlex.join(["--selection", "order", "--items", ",".join(best.items)])
    if len(best.items) > MOST_NAMED:
        option = "the order that --json gives as shortest_order,"
    return (
        f"With {option} the test takes {fixed(best.mean_length, 2)} items on average, in place of"
        f" {fixed(audit.mean_length, 2)}, and decides alike. {searched} is shorter."
    )


def _limits(audit: AuditFindings) -> str:
    if audit.ceiling is None or audit.least_error_sum is None:
        return ""
    items = these_items(audit.limits_cover)
    if audit.design.why_order_varies:
        items = f"the bank's {audit.limits_cover:,} items, however they are chosen,"
    text = f"No test on {items} can have an accuracy above {ceiling(audit.ceiling)}"
    if "maxima" in audit.conventions:
        text += " (converged, not proved)"
    if audit.least_error_sum >= SMALLEST_RATE and audit.promises:
        floor = Context(prec=3, rounding=ROUND_FLOOR)
        least = floor.create_decimal_from_float(audit.least_error_sum)
        text += f", or α + β below {rate(float(least))}"
        text += " at the hardest cut" if len(audit.cuts) > 1 else ""
    if audit.method != "exact" and audit.accuracy > audit.ceiling:
        text += ". A simulated figure can pass such a limit by chance"
    return f"{text}."


def _exposure(audit: AuditFindings) -> str:
    if not (exposure := audit.exposure):
        return ""
    ranked = sorted(exposure, key=exposure.__getitem__, reverse=True)[:MOST_EXPOSED]
    most = ", ".join(f"{name} ({percent(exposure[name])})" for name in ranked)
    unused = sum(share == 0 for share in exposure.values())
    if audit.design.max_exposure and audit.departures:
        most += "; the limit on exposure was set for people who answer as the bank says"
    return f"Most seen: {most}. {unused:,} of the {len(exposure):,} items were never given."
