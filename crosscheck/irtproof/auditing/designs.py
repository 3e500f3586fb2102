"""From a rule and keyword options to a whole design."""

from dataclasses import MISSING, replace
from fractions import Fraction
from typing import Any, TypeVar, Unpack

import numpy as np

from irtproof import plugins
from irtproof.auditing.summed_scores import with_both_cuts
from irtproof.files.panels import read_panel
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
from irtproof.scales.fixed_test import require_rising
from irtproof_numeric import route
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import maxima_convention
from irtproof_numeric.data.design import (
    OPTIONS,
    Design,
    DesignKeywords,
    fit_lengths,
    needs_prior,
    require_owner,
)
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.numbers import Default, as_number, as_numbers, show
from irtproof_numeric.data.panel import Panel
from irtproof_numeric.data.population import Normal, Population, as_population
from irtproof_numeric.data.rules import FixedLength, Rule, StandardError
from irtproof_numeric.data.score_rules import Multistage, SummedScore
from irtproof_numeric.data.user_code import UserFunction
from irtproof_numeric.sequential.bounds import stopping_bounds
from irtproof_numeric.sequential.history import History as History
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.sequential.rules import is_log_ratio, procedure_of

Settled = TypeVar("Settled", Rule, Design)

# Ratios within 1e-10 of a bound are ties. A ratio that varies less than this would have so many
# false ties that they show in its rates.
LEAST_SPREAD = 1e-4


def as_design(
    bank: Bank,
    rule: Rule | type[Rule] | Design | str,
    scale: ScaleLike = None,
    lowest_score: int = 0,
    **options: Unpack[DesignKeywords],
) -> Design:
    """The design that a rule, or a rule's name, and these options describe, fitted to the bank.

    The options are on `scale`. A `Rule` or `Design` is on θ, and an option may repeat what it
    already says, but not contradict it.
    """
    require_bank(bank)
    reporting = as_scale(scale)
    kind = Multistage if rule == "sprt" and options.get("panel") else rule_type(rule)
    own = [] if kind in plugins.BUILT_IN else kind.own_options()
    for name in options:
        require_choice("a design option", name, [*OPTIONS, *own])
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    of_design = Design.__dataclass_fields__.keys() - kind.__dataclass_fields__.keys()
    of_rule = {name: given.pop(name) for name in [*given] if name not in of_design}
    if "prior" in given:
        given["prior"] = _on_theta(bank, reporting, "prior", given["prior"])
    of_rule = rule_fields(bank, kind, reporting, of_rule)
    if kind is SummedScore and not isinstance(rule, Design):
        given = {"min_items": 1, "max_items": len(bank)} | given
        if not isinstance(rule, Rule):
            of_rule = with_both_cuts(bank, of_rule, lowest_score)
    if kind is Multistage and not isinstance(rule, Design):
        of_rule |= {} if isinstance(rule, Rule) else {"lowest_score": lowest_score}
        given = _of_panel(bank, getattr(rule, "panel", of_rule.get("panel")), given)
    if isinstance(given.get("selection"), str):
        given["selection"] = plugins.selection_named(given["selection"])
    if isinstance(rule, Design):
        design = replace(_unchanged(rule, given), rule=_as_rule(rule.rule, of_rule))
    else:
        asked = {name: given.pop(name, None) for name in ("min_items", "max_items")}
        for name, length in asked.items():
            if length is not None:
                limits.require_count(name, length, most=limits.TEST_ITEMS)
        lengths = fit_lengths(bank, **asked)
        if kind is FixedLength:
            longest = asked["max_items"] or min(len(bank), limits.TEST_ITEMS)
            lengths = asked["min_items"] or longest, longest
        design = Design(
            rule=_as_rule(rule if isinstance(rule, Rule) else kind, of_rule),
            min_items=lengths[0],
            max_items=lengths[1],
            **given,
        )
    if isinstance(rule, Rule | Design):
        cuts_on_theta(bank, reporting if reporting.is_theta else THETA, design.rule.cuts)
    design.require_fit(bank)
    _require_resolved(bank, design)
    if design.rule.is_users:
        plugins.require_usable(design.rule)
        stopping_bounds(design)  # refuses bounds that cross
    return design


def _of_panel(bank: Bank, panel: Panel | None, given: dict[str, Any]) -> dict[str, Any]:
    """The fields of a design, which a panel settles."""
    if panel is None:
        raise InputError("give the panel's file, as in --panel panel.toml")
    if given:
        raise InputError(f"a panel says which items are given, so leave out {', '.join(given)}")
    paths = [panel.items_on(path) for path in panel.paths]
    used = set().union(*paths)
    if positions := [j for j, id in enumerate(bank.ids) if id in used]:
        require_rising(bank.take(positions))
    lengths = [min(len(items), len(bank)) for items in paths]
    return {"min_items": min(lengths), "max_items": max(lengths)}


def rule_type(rule: Rule | type[Rule] | Design | str) -> type[Rule]:
    if isinstance(rule, Rule | Design):
        return type(rule.rule if isinstance(rule, Design) else rule)
    return rule if isinstance(rule, type) and issubclass(rule, Rule) else plugins.rule_named(rule)


def rule_fields(
    bank: Bank, kind: type[Rule], scale: ReportingScale, options: dict[str, Any]
) -> dict[str, Any]:
    """A rule's options as its fields hold them. A user's own are not on the reporting scale."""
    own = [] if kind in plugins.BUILT_IN else kind.own_options()
    return {
        name: plugins.as_declared(kind, name, x) if name in own else _on_theta(bank, scale, name, x)
        for name, x in options.items()
    }


def examinee_population(
    bank: Bank, design: Design, scale: ReportingScale, population: Population
) -> Population:
    """The population on θ. Where none was chosen, a tuned design has its own."""
    if design.rule.tuned_for and is_default(population):
        return design.rule.tuned_for
    return place_population(bank, scale, population)


def design_conventions(bank: Bank, design: Design, scale: ReportingScale) -> dict[str, object]:
    """Every choice in a design that its results depend on, for a result's `conventions`."""
    rule, of_rule = design.rule, design.rule.conventions
    uses_estimate = design.forced == "estimate" or design.built_in_selection.needs_estimate
    uses_estimate |= design.estimator is not None
    if is_log_ratio(rule) and not (uses_estimate or design.selector):
        del of_rule["theta_range"]
    stated: dict[str, object] = {"rule": rule.name, **scale.conventions}
    own = {name: of_rule.pop(name) for name in rule.own_options()} if rule.is_users else {}
    stated |= {name: _as_stated(scale, name, of_rule[name]) for name in OPTIONS if name in of_rule}
    stated |= own
    if isinstance(rule, SummedScore | Multistage):
        stated["lowest_score"] = rule.lowest_score
    if isinstance(rule, Multistage):
        del stated["theta_range"]
        return stated | {"ties": "pass"} | maxima_convention(bank)
    stated |= {name: getattr(design, name) for name in ("min_items", "max_items", "forced")}
    stated |= {"ties": "pass", "selection": design.selection}
    for name, value in vars(design).items():
        if name in OPTIONS and value and value != OPTIONS[name].default:
            stated[name] = _as_stated(scale, name, value)
    if isinstance(rule, StandardError | FixedLength):
        stated.setdefault("estimator", "ml")
    if needs_prior(design.estimator, design.selection):
        stated["prior"] = _as_stated(scale, "prior", design.estimator_prior)
    return stated | maxima_convention(bank)


def _as_stated(scale: ReportingScale, name: str, value: Any) -> object:
    match OPTIONS[name].metadata["kind"]:
        case "cuts" if isinstance(value, tuple):
            return tuple(map(scale.exact_score, value))
        case "cuts":
            return scale.exact_score(value)
        case "width":
            return scale.exact_width(value)
        case "prior":
            return population_words(scale, value)
        case "choice" | "panel":
            return str(value)
        case "shares":
            return [f"{area}={share}" for area, share in value.items()]
    return value


def _on_theta(bank: Bank, scale: ReportingScale, name: str, value: Any) -> Any:
    match OPTIONS[name].metadata["kind"]:
        case "cuts":
            return cuts_on_theta(bank, scale, as_numbers(f"the {name}", value))
        case "width":
            return scale.width_to_theta(as_number(name, value))
        case "range":
            return tuple(map(scale.to_theta, as_numbers("the θ range", value)))
        case "panel" if not isinstance(value, Panel):
            return read_panel(value)
        case "prior" if isinstance(value, Normal):
            return place_prior(bank, scale, value)
        case "prior":
            raise InputError(f"a design takes a Normal prior; got {as_population(value)}")
    return value


def _as_rule(rule: Rule | type[Rule], given: dict[str, Any]) -> Rule:
    for name in given:
        require_owner(name, [rule_type(rule)])
    if not isinstance(rule, Rule):
        if "cut" not in given:
            raise InputError("give the cut on the θ scale, as in --cut -0.5")
        if rule is StandardError and "stop_se" not in given:
            raise InputError("the rule se needs its limit, as in --rule se --stop-se 0.3")
        for name in rule.own_options():
            declared = rule.__dataclass_fields__[name]
            if name not in given and declared.default is declared.default_factory is MISSING:
                raise InputError(
                    f"the rule {rule.name} needs its {name}, as in --rule-option {name}=VALUE"
                )
        rule, given = plugins.construct(rule, given), {}
    if not rule.is_users:
        procedure_of(rule)  # refuses an unknown type
    elif not rule.promises:
        left_out = {name for name in ("alpha", "beta") if isinstance(getattr(rule, name), Default)}
        rule = replace(rule, **{name: given[name] for name in left_out & given.keys()})
    if not (rule.rates_set_bounds or rule.promises) and {"alpha", "beta"} <= given.keys():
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
    asked = replace(settled, **given) if given else settled
    for name in given:
        has, wants = getattr(settled, name), getattr(asked, name)
        if has != wants if isinstance(has, UserFunction) else plain(has) != plain(wants):
            kind = OPTIONS[name].metadata["kind"] if name in OPTIONS else None
            on_theta = " on θ" * (kind in ("cuts", "width"))
            raise InputError(
                f"the design has {name} {_words(has)}{on_theta}, and an option says"
                f" {_words(wants)}; leave the option out"
            )
    return settled


def _words(value: Any) -> str:
    return ", ".join(map(show, value)) if isinstance(value, tuple) else show(value)
