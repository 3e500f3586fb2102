"""Estimates of θ, from response patterns or from the summed score."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from irtproof.files.patterns import examinee_names, response_notes, scored_sheet, unanswered_items
from irtproof.files.selection import listed
from irtproof.placement import place_prior, population_words
from irtproof.quantities import Values
from irtproof.report.blocks import Block, Table, Text
from irtproof.report.digits import Digits, fixed, significant
from irtproof.report.files import write_csv
from irtproof.report.result import Result, plain, result
from irtproof.reporting_scale import ReportingScale, ScaleLike, as_scale
from irtproof.routes import Route, RouteName, require_bank
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import maxima_convention
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.numbers import NumberLike, as_numbers
from irtproof_numeric.data.population import STANDARD_NORMAL, Population, as_population
from irtproof_numeric.data.rules import THETA_RANGE
from irtproof_numeric.estimation.likelihood import answer_counts
from irtproof_numeric.populations import distribution_of
from irtproof_numeric.progress import step

Method: TypeAlias = Literal["ml", "wle", "map", "eap"]

_MAXIMISED = {"ml": "likelihood", "wle": "weighted likelihood", "map": "posterior density"}


@result
class _OnScale(Result):
    """Estimates of θ; with a reporting scale, also as `scaled_score` and its standard error."""

    theta: Values
    standard_error: Values
    _prior: Population
    _scale: ReportingScale

    @property
    def scaled_score(self) -> Values:
        return np.asarray(self._scale.score(self.theta.astype(float)))

    @property
    def scaled_standard_error(self) -> Values:
        return np.asarray(float(self._scale.unit) * self.standard_error.astype(float))

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), **plain(self._scaled)}

    @property
    def _scaled(self) -> dict[str, Values]:
        names = () if self._scale.is_theta else ("scaled_score", "scaled_standard_error")
        return {name: getattr(self, name) for name in names}

    def _texts(self, spread: str) -> tuple[list[str], Iterator[list[str]]]:
        """A header, and each estimate with its error. Precise digits are always those of θ."""
        header, columns = [], []
        if self._scaled:
            header += [self._scale.name, spread]
            columns += [(values, self._scale.places(4)) for values in self._scaled.values()]
        if not self._scaled or self.theta.dtype == object:
            header += ["θ", spread]
            columns += [(self.theta, 4), (self.standard_error, 4)]
        rows = range(len(self.theta))
        return header, ([fixed(values[n], places) for values, places in columns] for n in rows)


@result
class Estimates(_OnScale):
    """`theta`, `standard_error` and the fields from `examinee` to `answered` are by examinee.

    `at_end` marks a maximum at an end of the θ range, and `answered` counts the items answered.
    Someone who answered none has NaN (null in JSON) for θ and its standard error, by any method.
    """

    method: str
    examinee: Sequence[str]
    at_end: Values
    answered: Values
    unanswered_items: Sequence[str]
    ignored_columns: Sequence[str]
    _responses: Values
    _notes: Sequence[str]

    _witness = "scoring:estimates"
    _about = (
        "Where each person stands on what the test measures, judged from their answers, and how"
        " precisely that is known."
    )

    @property
    def title(self) -> str:
        return f"{self.method.upper()} estimates of {_estimand(self._scale)}"

    def blocks(self) -> Iterator[Block]:
        if blank := [name or "(no id)" for name in compress(self.examinee, self.answered == 0)]:
            yield Text(
                f"No answers, so no estimate, for {len(blank):,} of {len(self.examinee):,}"
                f" examinees: {listed(blank)}."
            )
        yield from map(Text, self._notes)
        spread = "posterior SD" if self.method == "eap" else "standard error"
        header, texts = self._texts(spread)
        rows = zip(self.examinee, texts, self.answered.tolist(), self.at_end, strict=True)
        yield Table(
            ["examinee", *header, "answered", ""],
            [
                [name, *text, str(n), "at the range's end" if at_end else ""]
                if n
                else [name, *[""] * len(header), "0", "no estimate"]
                for name, text, n, at_end in rows
            ],
            align="l" + "r" * len(header) + "rl",
            name="estimates",
        )
        if self.at_end.any():
            yield Text(
                f"For {self.at_end.sum():,} of {len(self.examinee):,} examinees the"
                f" {_MAXIMISED[self.method]} is highest at an end of the θ range. What is shown is"
                " that end, so it moves with --theta-range, and its standard error gives no"
                " confidence interval. --method eap needs no range."
            )

    def to_csv(self, path: str | Path) -> None:
        theta, error, *scaled = (
            np.where(self.answered > 0, values, np.array(None))
            for values in (self.theta, self.standard_error, *self._scaled.values())
        )
        columns = (each.tolist() for each in (theta, error, self.at_end, self.answered, *scaled))
        header = ["examinee", "theta", "standard_error", "at_end", "answered", *self._scaled]
        write_csv(path, header, zip(self.examinee, *columns, strict=True))


@result
class ScoreEstimates(_OnScale):
    """Per summed score: the posterior mean and SD of θ, and the score's share of the prior."""

    score: tuple[int, ...]
    probability: Values

    _witness = "scoring:summed_score_eap"
    _about = (
        "For each summed score: where those who get it stand on average, how widely they spread,"
        " and how common the score is."
    )

    @property
    def title(self) -> str:
        return f"EAP estimates of {_estimand(self._scale)} from the summed score"

    def blocks(self) -> Iterator[Block]:
        header, texts = self._texts("posterior SD")
        rows = zip(self.score, texts, self.probability, strict=True)
        yield Table(
            ["score", *header, "share of population"],
            [[str(score), *text, significant(share, 4)] for score, text, share in rows],
            align="r",
            name="score-table",
        )

    def to_csv(self, path: str | Path) -> None:
        columns = self.theta, self.standard_error, self.probability, *self._scaled.values()
        header = ["score", "theta", "standard_error", "probability", *self._scaled]
        write_csv(path, header, zip(self.score, *(each.tolist() for each in columns), strict=True))


def _estimand(scale: ReportingScale) -> str:
    return "θ" if scale.is_theta else "the scaled score"


def estimate(
    bank: Bank,
    responses: object,
    *,
    method: Method = "ml",
    theta_range: Sequence[NumberLike] = THETA_RANGE,
    prior: Population = STANDARD_NORMAL,
    lowest_score: int = 0,
    scale: ScaleLike = None,
    route: RouteName | None = None,
    digits: int | None = None,
) -> Estimates:
    """Estimate θ for each row of a response file, data frame or array [pattern, item].

    `ml` is the global maximum of the likelihood on `theta_range`, `wle` Warm's (1989) weighted
    one, `map` the posterior's mode there, and `eap` its mean (Bock & Mislevy 1982). Each uses
    the items that the examinee answered. With `scale=(A, B)`, the range and a normal or SciPy prior
    are on the scale A + B θ.
    """
    require_choice("method", method, get_args(Method))
    require_bank(bank)
    reporting = as_scale(scale)
    ends = tuple(map(reporting.to_theta, as_numbers("the θ range", theta_range)))
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError("the θ range is two numbers, its lower end and then its upper")
    prior = as_population(prior)
    if method in ("map", "eap"):
        prior = place_prior(bank, reporting, prior)
    if method == "map":
        distribution_of(prior).mean_and_precision()  # on every route, refuses any but a normal
    chosen = Route(route, digits)
    sheet = scored_sheet(bank, responses, lowest_score)
    answered = answer_counts(sheet.responses)
    unanswered = unanswered_items(bank, sheet)
    with step("Estimating θ"):
        theta, error, at_end = chosen.call(
            "estimate", bank, sheet.responses, method=method, theta_range=ends, prior=prior
        )
    conventions = {**chosen.conventions, **reporting.conventions, "lowest_score": lowest_score}
    if method != "eap":
        conventions |= {"theta_range": ends, **maxima_convention(bank)}
    if method in ("map", "eap"):
        conventions["prior"] = prior if reporting.is_theta else population_words(reporting, prior)
    return Estimates(
        method=method,
        examinee=examinee_names(sheet),
        theta=_if_answered(chosen, theta, answered),
        standard_error=_if_answered(chosen, error, answered),
        at_end=np.asarray(at_end, dtype=bool) & (answered > 0),
        answered=answered,
        unanswered_items=unanswered,
        ignored_columns=sheet.ignored_columns,
        _responses=sheet.responses,
        _prior=prior,
        _notes=list(response_notes(bank, sheet, unanswered)),
        _scale=reporting,
        conventions=conventions,
        bank=bank,
    )


def _if_answered(route: Route, values: Values, answered: Values) -> Values:
    """With no answers MAP and EAP are the prior's own, which say nothing of the person."""
    shown = np.full_like(values, Digits("NaN") if route.digits else np.nan)
    shown[answered > 0] = route.shown(values[answered > 0])
    return shown


def summed_score_eap(
    bank: Bank,
    *,
    prior: Population = STANDARD_NORMAL,
    lowest_score: int = 0,
    scale: ScaleLike = None,
    route: RouteName | None = None,
    digits: int | None = None,
) -> ScoreEstimates:
    """The table from summed score to θ: E[θ | score] and its SD (Thissen et al. 1995)."""
    chosen = Route(route, digits)
    require_bank(bank)
    reporting = as_scale(scale)
    prior = place_prior(bank, reporting, prior)
    possible = bank.scores(lowest_score)
    with step("Estimating θ from each score"):
        theta, error, probability = chosen.call("summed_score_eap", bank, prior=prior)
    return ScoreEstimates(
        score=tuple(possible),
        theta=chosen.shown(theta),
        standard_error=chosen.shown(error),
        probability=chosen.shown(probability),
        _prior=prior,
        _scale=reporting,
        conventions={**chosen.conventions, **reporting.conventions, "lowest_score": lowest_score}
        | {"prior": prior if reporting.is_theta else population_words(reporting, prior)},
        bank=bank,
    )
