"""From a rule and keyword options to a whole design."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypedDict, TypeVar, Unpack

import numpy as np

from irtproof.placement import (
    cuts_on_theta,
    is_default,
    place_population,
    place_prior,
    population_words,
)
from irtproof.report.result import plain
from irtproof.reporting_scale import THETA, ReportingScale, ScaleLike, as_scale
from irtproof.routes import require_bank
from irtproof_numeric import route
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design, fit_lengths
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.numbers import Number, NumberLike, as_number, as_numbers, show
from irtproof_numeric.data.population import Normal, Population
from irtproof_numeric.data.rules import RULES, Bayes, ConfidenceInterval, Rule, TunedSPRT
from irtproof_numeric.sequential.indifference import indifference_points

Settled = TypeVar("Settled", Rule, Design)

# Each option of a rule, and the names of the rules that have it.
_OWNERS = {
    field.name: [name for name, rule in RULES.items() if field.name in rule.__dataclass_fields__]
    for rule in RULES.values()
    for field in fields(rule)
}
# Ratios within 1e-10 of a bound are ties. A ratio that varies less than this would have so many
# false ties that they show in its rates.
LEAST_SPREAD = 1e-4


class DesignKeywords(TypedDict, total=False):
    """The fields of `Rule` and `Design`. None means that the option was left out."""

    cut: NumberLike | Sequence[NumberLike] | None
    delta: NumberLike | None
    alpha: NumberLike | None
    beta: NumberLike | None
    confidence: NumberLike | None
    theta_range: Sequence[NumberLike] | None
    prior: Normal | None
    min_items: int | None
    max_items: int | None
    forced: str | None
    curtailment: NumberLike | None
    selection: str | None
    content: str | None
    content_shares: Mapping[str, NumberLike] | None
    randomesque: int | None
    max_exposure: NumberLike | None


def as_design(
    bank: Bank,
    rule: Rule | Design | str,
    scale: ScaleLike = None,
    **options: Unpack[DesignKeywords],
) -> Design:
    """The design that a rule, or a rule's name, and these options describe, fitted to the bank.

    The options are on `scale`. A `Rule` or `Design` is on θ, and an option may repeat what it
    already says, but not contradict it.
    """
    require_bank(bank)
    reporting = as_scale(scale)
    for name in options:
        require_choice("a design option", name, DesignKeywords.__annotations__)
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    of_rule = _on_theta(bank, reporting, {n: given.pop(n) for n in _OWNERS if n in given})
    if isinstance(rule, Design):
        design = replace(_unchanged(rule, given), rule=_as_rule(rule.rule, of_rule))
    else:
        asked = {name: given.pop(name, None) for name in ("min_items", "max_items")}
        for name, length in asked.items():
            if length is not None:
                limits.require_count(name, length, most=limits.TEST_ITEMS)
        lengths = fit_lengths(bank, **asked)
        design = Design(
            rule=_as_rule(rule, of_rule), min_items=lengths[0], max_items=lengths[1], **given
        )
    if not isinstance(rule, str):
        cuts_on_theta(bank, reporting if reporting.is_theta else THETA, design.rule.cuts)
    design.require_fit(bank)
    _require_resolved(bank, design)
    return design


def examinee_population(
    bank: Bank, design: Design, scale: ReportingScale, population: Population
) -> Population:
    """The population on θ. Where none was chosen, a tuned design has its own."""
    rule = design.rule
    if isinstance(rule, TunedSPRT) and rule.population and is_default(population):
        return rule.population
    return place_population(bank, scale, population)


def design_conventions(design: Design, scale: ReportingScale) -> dict[str, object]:
    """Every choice in a design that its results depend on, for a result's `conventions`."""
    rule = design.rule
    cuts = tuple(map(scale.exact_score, rule.cuts))
    stated: dict[str, object] = {"rule": rule.name, **scale.conventions}
    stated |= {"cut": cuts if len(cuts) > 1 else cuts[0], "delta": scale.exact_width(rule.delta)}
    if rule.promises or not isinstance(rule, TunedSPRT):
        stated |= {"alpha": rule.alpha, "beta": rule.beta}
    if isinstance(rule, ConfidenceInterval):
        stated["confidence"] = complement(rule.alpha, rule.beta)
    if rule.name not in ("sprt", "tuned") or design.forced == "estimate":
        stated["theta_range"] = rule.theta_range
    if isinstance(rule, Bayes):
        stated["prior"] = population_words(scale, rule.prior)
    stated |= {name: getattr(design, name) for name in ("min_items", "max_items", "forced")}
    stated |= {"ties": "pass", "selection": design.selection}
    optional = {
        "curtailment": design.curtailment,
        "content": design.content,
        "content_shares": [f"{area}={share}" for area, share in design.content_shares.items()],
        "randomesque": design.randomesque if design.randomesque > 1 else None,
        "max_exposure": design.max_exposure,
    }
    return stated | {name: value for name, value in optional.items() if value}


def complement(*rates: Number) -> Decimal:
    """1 less these rates, as they print."""
    return (1 - sum((Decimal(show(rate)) for rate in rates), Decimal(0))).normalize()


def _on_theta(bank: Bank, scale: ReportingScale, given: dict[str, Any]) -> dict[str, Any]:
    placed = dict(given)
    if "cut" in given:
        placed["cut"] = cuts_on_theta(bank, scale, as_numbers("the cut", given["cut"]))
    if "delta" in given:
        placed["delta"] = scale.width_to_theta(as_number("delta", given["delta"]))
    if "theta_range" in given:
        ends = as_numbers("the θ range", given["theta_range"])
        placed["theta_range"] = tuple(map(scale.to_theta, ends))
    if "prior" in given:
        if not isinstance(given["prior"], Normal):
            raise InputError(f"the rule bayes takes a Normal prior; got {given['prior']}")
        placed["prior"] = place_prior(bank, scale, given["prior"])
    return placed


def _as_rule(rule: Rule | str, given: dict[str, Any]) -> Rule:
    if not isinstance(rule, Rule):
        require_choice("the rule", rule, tuple(RULES))
    kind = type(rule) if isinstance(rule, Rule) else RULES[rule]
    for name in given.keys() - kind.__dataclass_fields__.keys():
        raise InputError(f"the {name} belongs to the rule {', '.join(_OWNERS[name])} alone")
    if not isinstance(rule, Rule):
        if "cut" not in given:
            raise InputError("give the cut on the θ scale, as in --cut -0.5")
        return kind(**given)
    if isinstance(rule, TunedSPRT) and not rule.promises and {"alpha", "beta"} <= given.keys():
        # They set no bound, so they are only the rates that the user wants it judged by.
        rule = replace(rule, alpha=given["alpha"], beta=given["beta"])
    return _unchanged(rule, given)


def _require_resolved(bank: Bank, design: Design) -> None:
    rule = design.rule
    if not (rule.needs_delta or design.curtailment):
        return
    information = route.information(bank, indifference_points(rule).ravel())
    best = np.sort(information, axis=1)[:, -design.max_items :].sum(axis=1)
    spread = 2 * float(Fraction(rule.delta)) * np.sqrt(best.reshape(-1, 2).max(axis=1).min())
    if spread < LEAST_SPREAD and rule.delta < 0.01:
        raise InputError(
            f"delta is too small: at θ = cut ± {float(rule.delta):g} the items' log ratio hardly"
            " varies, and rounding would make the decisions. Raise it, or use rule glr, which"
            " allows 0"
        )


def _unchanged(settled: Settled, given: dict[str, Any]) -> Settled:
    asked = replace(settled, **given)
    for name in given:
        has, wants = getattr(settled, name), getattr(asked, name)
        if plain(has) != plain(wants):
            on_theta = " on θ" * (name in ("cut", "delta"))
            raise InputError(
                f"the design has {name} {_words(has)}{on_theta}, and an option says"
                f" {_words(wants)}; leave the option out"
            )
    return settled


def _words(value: Any) -> str:
    return ", ".join(map(show, value)) if isinstance(value, tuple) else show(value)
