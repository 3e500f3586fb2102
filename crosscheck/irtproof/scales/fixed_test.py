"""A fixed-length test with its cuts and its population, checked once for every analysis."""

import math
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, TypeAlias

from irtproof.calibration.asked import calibration_conventions, split_calibration
from irtproof.departures.asked import Departures
from irtproof.departures.costs import DepartureCosts, Outcome, departure_costs, outcome_of
from irtproof.levels import LevelsLike, level_names
from irtproof.placement import cuts_on_theta, place_population, population_words
from irtproof.report.digits import counted
from irtproof.reporting_scale import ReportingScale, ScaleLike, as_scale
from irtproof.routes import Route, require_bank
from irtproof_numeric.classification.figures import population_figures
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.calibration import Calibration
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.items import NominalItem
from irtproof_numeric.data.numbers import Number, NumberLike, as_numbers, show
from irtproof_numeric.data.population import Population
from irtproof_numeric.fixed_length.characteristic import METHODS, FixedForm, SummedScore
from irtproof_numeric.fixed_length.cuts import (
    Cut,
    is_true_score,
    place_cuts,
    score_boundary,
    true_score_range,
)
from irtproof_numeric.true_score import TIE_SHIFTS

Ties: TypeAlias = Literal["pass", "fail", "split"]
Several: TypeAlias = NumberLike | Iterable[NumberLike]


@dataclass(frozen=True)
class FixedTest:
    """`cut_scores` count from 0, as the routes do; `scores` are those of the form."""

    bank: Bank
    theta_cuts: tuple[Number, ...]
    cut_scores: tuple[Number, ...]
    ties: str
    scores: range
    population: Population
    scale: ReportingScale
    departures: Departures
    levels: tuple[str, ...] = ()
    attempts: int = 1
    calibration: Calibration | None = None

    def __str__(self) -> str:
        items = counted(len(self.bank), "item")
        return f"{items}, scores {self.scores[0]:,} to {self.scores[-1]:,}"

    @cached_property
    def cuts(self) -> list[Cut]:
        """The cuts on the fast route."""
        if not (self.theta_cuts or self.cut_scores):
            raise InputError(
                "give the cut on the θ scale (--cut), as a score (--cut-score) or both"
            )
        return place_cuts(self.bank, self.theta_cuts, self.cut_scores, self.ties)

    def form(self, method: str) -> FixedForm:
        if method == "lee":
            return self.summed
        if self.departures.truth:
            raise InputError(
                "Rudner's method takes the model as true; under departures from it use Lee's"
            )
        return METHODS[method](self.bank, self.cuts, self.attempts)

    @cached_property
    def summed(self) -> SummedScore:
        return SummedScore(self.bank, self.cuts, self.attempts, self.departures.truth)

    def under(self, departures: Departures) -> "FixedTest":
        """The same test, for people who answer otherwise."""
        other = replace(self, departures=departures)
        vars(other)["cuts"] = self.cuts  # they come from the bank alone
        return other

    def costs(self) -> DepartureCosts | None:
        def measure(departures: Departures) -> Outcome:
            return outcome_of(
                population_figures(self.under(departures).summed.over(self.population))
            )

        return departure_costs(self.departures, len(self.cuts), measure)

    @property
    def conventions(self) -> dict[str, object]:
        return {
            "ties": self.ties,
            "lowest_score": self.scores.start // len(self.bank),
            **self.scale.conventions,
            "population": population_words(self.scale, self.population),
            **self.departures.conventions,
            **calibration_conventions(self.bank, self.calibration),
        } | ({"attempts": self.attempts} if self.attempts > 1 else {})

    def precise_options(self, route: Route) -> dict[str, Any]:
        if self.departures.truth:
            raise InputError(
                "the precise route takes the model as true; leave out --digits and --route, or the"
                " departures from the model"
            )
        if self.attempts > 1:
            raise InputError("the precise route takes one attempt; drop --attempts or --digits")
        return {
            "cuts": self.theta_cuts,
            "cut_scores": self.cut_scores,
            "ties": self.ties,
            "digits": route.digits,
        }


def checked_test(
    bank: Bank,
    cut: Several | None,
    cut_score: Several | None,
    ties: str,
    lowest_score: int,
    population: Population,
    scale: ScaleLike,
    *,
    levels: LevelsLike = None,
    attempts: int = 1,
    departures: Mapping[str, Any] | None = None,
) -> FixedTest:
    require_rising(bank)
    limits.require_count("attempts", attempts, most=limits.ATTEMPTS)
    require_choice("ties", ties, TIE_SHIFTS)
    reporting, scores = as_scale(scale), bank.scores(lowest_score)
    cuts, on_form = _rising_numbers("cut", cut), _rising_numbers("cut score", cut_score)
    if cuts and on_form and len(cuts) != len(on_form):
        raise InputError(f"{len(cuts)} cuts need as many cut scores, or none; got {len(on_form)}")
    cuts = cuts_on_theta(bank, reporting, cuts, scores=range(0) if on_form else scores)
    population = place_population(bank, reporting, population)
    from_zero = tuple(Fraction(score) - scores.start for score in on_form)
    for given, score in zip(on_form, from_zero, strict=True):
        if not 0 <= score_boundary(score, ties) <= bank.max_score:
            raise InputError(
                f"the cut score {show(given)} puts everyone on one side: scores run from"
                f" {scores[0]} to {scores[-1]}, with items scored from {lowest_score}"
                " (--lowest-score)"
            )
        if not (cuts or is_true_score(bank, score)):
            low, high = (scores.start + limit for limit in true_score_range(bank))
            raise InputError(
                f"no θ has the true score {show(given)}: true scores lie strictly between {low:.6g}"
                f" and {high:.6g}. Say who is truly above the cut with --cut"
            )
    names = level_names(levels, len(cuts or on_form)) if cuts or on_form else ()
    calibration, departures = split_calibration(bank, departures or {})
    asked = Departures.of(bank, reporting, departures)
    test = FixedTest(
        bank,
        cuts,
        from_zero,
        ties,
        scores,
        population,
        reporting,
        asked,
        names,
        attempts,
        calibration,
    )
    return test.under(asked.leaking([each.theta for each in test.cuts])) if asked.leaked else test


def _rising_numbers(name: str, values: Several | None) -> tuple[Number, ...]:
    numbers = () if values is None else as_numbers(f"the {name}", values)
    limits.require_count(f"the number of {name}s", len(numbers), least=0, most=limits.CUTS)
    if any(float(lower) >= float(upper) for lower, upper in pairwise(numbers)):
        raise InputError(f"{name}s must rise; got {', '.join(map(show, numbers))}")
    return numbers


def require_rising(bank: Bank) -> None:
    """Refuse a bank in which a higher summed score need not mean a higher θ."""
    require_bank(bank)
    steps = {item.id: item.slope_steps for item in bank}
    if wrong := [id for id in steps if min(steps[id]) < 0]:
        others = f" (nor do {len(wrong) - 1} more)" if len(wrong) > 1 else ""
        falling = {id for id in wrong if max(steps[id]) <= 0}
        remedies = [_reversal_advice(bank, falling)] if falling else []
        nominal = {item.id for item in bank if isinstance(item, NominalItem)}
        if unordered := [id for id in wrong if id in nominal - falling]:
            remedies.append(
                f"Score the categories of {', '.join(unordered)} in the order of their slopes,"
                " and list them so."
            )
        remedies.append(f"{'Or leave' if remedies else 'Leave'} such items out with --items")
        raise InputError(
            f"the score of item {wrong[0]} does not rise with θ{others}, so a higher sum need not"
            f" mean a higher θ. {' '.join(remedies)}"
        )
    if not any(max(item_steps) > 0 for item_steps in steps.values()):
        raise InputError("every slope is 0, so the summed score says nothing about θ")


def _reversal_advice(bank: Bank, falling: set[str]) -> str:
    """The whole option as it should be, given what has been reversed already."""
    needed = falling ^ set(bank.reversed_items)
    option = "--reverse " + shlex.quote(",".join(id for id in bank.ids if id in needed))
    if not needed:
        return "Before reversal the scores rose, so drop --reverse."
    if bank.reversed_items:
        return f"Give {option} in place of the present list."
    return f"Give {option} to score reverse-keyed items the other way round."


def two_routes(name: str | None, digits: int | None) -> Route:
    route = Route(name, digits)
    require_choice("route", route.name, ("fast", "precise"))
    return route


def rule_words(boundary: float) -> str:
    """The rule on observed scores that a boundary on the form's own scale stands for."""
    least = math.floor(boundary) + 1
    half = f", and half of those at {least - 1}" if boundary % 1 == 0 else ""
    return f"{least} or more{half}"
