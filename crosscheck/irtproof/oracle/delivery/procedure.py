"""The test that a log is held against, from the user's options."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from irtproof.auditing.designs import as_design, design_conventions, rule_type
from irtproof.oracle.error_budgets import SEARCH_SLACK
from irtproof.oracle.precision import as_tolerance
from irtproof.placement import population_words
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric import route
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import DefaultInt, NumberLike, as_number, as_numbers
from irtproof_numeric.data.population import Normal
from irtproof_numeric.data.rules import Bayes, ConfidenceInterval, FixedLength, Rule, StandardError

Stopping: TypeAlias = Literal["statistic", "ci", "se", "length", ""]

_NEED_A_CUT = ("cut", "kl", "nearest-cut")
_OF_CUT_RULES = ("alpha", "beta", "confidence", "forced", "curtailment")
_STOPPING: dict[type[Rule], Stopping] = {
    ConfidenceInterval: "ci",
    StandardError: "se",
    FixedLength: "length",
}


@dataclass(frozen=True, kw_only=True)
class Procedure:
    """Everything is on θ. An empty `stopping` or `selection` is not judged.

    `design` has the lengths, the range and the controls on selection. Its rule counts only if
    `stopping` is statistic or ci, and its cuts only if `has_cut`.

    The fields with defaults are for a suspected fault to replace. With `error_table`, a standard
    error comes from that table at the logged θ, and from a MAP's prior if `error_has_prior`.
    """

    bank: Bank
    design: Design
    has_cut: bool
    stopping: Stopping
    stop_se: float
    selection: str
    start_theta: float | None
    estimator: str
    is_estimator_stated: bool
    prior: Normal
    tolerance: float
    is_tolerance_stated: bool
    scorer: Callable[["Procedure", Any], tuple[Floats, Floats]] | None = None
    information: Callable[[Bank, Floats], Floats] = route.information
    error_table: str = ""
    error_has_prior: bool = True

    @property
    def cuts(self) -> list[float]:
        return list(map(float, self.design.rule.cuts)) if self.has_cut else []

    @property
    def theta_range(self) -> tuple[float, float]:
        low, high = self.design.rule.theta_range
        return float(low), float(high)

    def conventions(self, scale: ReportingScale) -> dict[str, object]:
        stated = design_conventions(self.bank, self.design, scale)
        unused = ["prior", "ties", "estimator", "stop_se"]
        if self.stopping not in ("statistic", "ci"):
            unused += [*_OF_CUT_RULES, *["delta"] * (self.selection != "kl")]
            unused += ["cut"] * (not self.has_cut) + ["min_items"] * (self.stopping != "se")
            stated["rule"] = {"se": "se", "length": "fixed length"}.get(self.stopping, "not judged")
        unused += ["delta"] * (self.stopping == "ci" and self.selection != "kl")
        unused += ["max_items"] * (not self.stopping)
        stated = {name: value for name, value in stated.items() if name not in unused}
        if self.stopping == "se":
            stated["stop_se"] = scale.exact_width(self.stop_se)
        stated |= {"selection": self.selection or "not judged", "estimator": self.estimator}
        stated["theta_range"] = tuple(map(scale.exact_score, self.design.rule.theta_range))
        is_bayesian = self.estimator in ("map", "eap") or isinstance(self.design.rule, Bayes)
        if is_bayesian or self.selection == "posterior":
            stated["prior"] = population_words(scale, self.prior)
        if self.start_theta is not None:
            stated["start_theta"] = scale.exact_score(self.start_theta)
        return stated | {"tolerance": scale.exact_width(self.tolerance)}


def procedure_of(
    bank: Bank,
    rule: Rule | type[Rule] | Design | str | None,
    scale: ReportingScale,
    options: dict[str, Any],
    *,
    start_theta: NumberLike | None,
    tolerance: NumberLike | None,
    lowest_score: int,
) -> Procedure:
    """With a cut the defaults are a design's. Without one, only what is stated is judged."""
    given = {name: value for name, value in options.items() if value is not None}
    if "panel" in given:
        raise InputError("the log of a multistage panel cannot be judged")
    has_cut = "cut" in given or "cut_score" in given or isinstance(rule, Rule | Design)
    rule = rule or ("se" if "stop_se" in given else "sprt" if has_cut else None)
    kind = rule_type(rule or "fixed")
    stopping = _STOPPING.get(kind, "statistic") if rule or "max_items" in given else ""
    if stopping in ("se", "length", "") and (unused := given.keys() & _OF_CUT_RULES):
        raise InputError(f"{min(unused)} belongs to a rule that stops by a cut, such as --rule ci")
    if not has_cut and given.get("selection") in _NEED_A_CUT:
        raise InputError(f"selection by {given['selection']} needs the cut, as in --cut -0.5")
    if not has_cut and kind in (StandardError, FixedLength):
        # A design needs a cut. This one is never judged.
        ends = as_numbers("the θ range", given.get("theta_range", 0))
        given["cut"] = (
            sum(map(float, ends)) / len(ends) if "theta_range" in given else DefaultInt(0)
        )
        if kind is StandardError:
            given.setdefault("selection", "estimate")
        else:
            given.pop("min_items", None)
    design = as_design(bank, rule or "fixed", scale, lowest_score, **given)
    selection = str(design.selection) if has_cut or "selection" in given else ""
    return Procedure(
        bank=bank,
        design=design,
        has_cut=has_cut,
        stopping="statistic" if stopping == "length" and has_cut else stopping,
        stop_se=float(design.rule.stop_se) if isinstance(design.rule, StandardError) else 0.0,
        selection=selection,
        start_theta=None
        if start_theta is None
        else float(scale.to_theta(as_number("start_theta", start_theta))),
        estimator=design.estimator or "ml",
        is_estimator_stated=design.estimator is not None,
        prior=design.estimator_prior,
        tolerance=SEARCH_SLACK
        if tolerance is None
        else as_tolerance(tolerance) / float(scale.unit),
        is_tolerance_stated=tolerance is not None,
    )
