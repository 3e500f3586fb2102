"""Estimates of θ, from response patterns or from the summed score."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from irtproof.banks.selection import listed
from irtproof.quantities import Values
from irtproof.report.blocks import Block, Table, Text
from irtproof.report.digits import Digits, fixed, significant
from irtproof.report.files import write_csv
from irtproof.report.progress import step
from irtproof.report.result import Result, result
from irtproof.routes import Route, RouteName, require_bank, require_population
from irtproof.scoring.patterns import examinee_sheet, response_notes, unanswered_items
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.numbers import NumberLike, as_numbers
from irtproof_numeric.data.population import STANDARD_NORMAL, Normal, Population
from irtproof_numeric.data.rules import THETA_RANGE

Method: TypeAlias = Literal["ml", "wle", "map", "eap"]

_MAXIMISED = {"ml": "likelihood", "wle": "weighted likelihood", "map": "posterior density"}


@result
class Estimates(Result):
    """From `examinee` to `answered`, one entry per examinee.

    `at_end` marks a maximum at an end of the θ range, and `answered` counts the items answered.
    Someone who answered none has NaN (null in JSON) for θ and its standard error, by any method.
    """

    method: str
    examinee: Sequence[str]
    theta: Values
    standard_error: Values
    at_end: Values
    answered: Values
    unanswered_items: Sequence[str]
    ignored_columns: Sequence[str]
    _notes: Sequence[str]

    @property
    def title(self) -> str:
        return f"{self.method.upper()} estimates of θ"

    def blocks(self) -> Iterator[Block]:
        if blank := [name or "(no id)" for name in compress(self.examinee, self.answered == 0)]:
            yield Text(
                f"No answers, so no estimate, for {len(blank):,} of {len(self.examinee):,}"
                f" examinees: {listed(blank)}."
            )
        yield from map(Text, self._notes)
        spread = "posterior SD" if self.method == "eap" else "standard error"
        yield Table(
            ["examinee", "θ", spread, "answered", ""],
            [
                [name, fixed(theta), fixed(error), str(n), "at the range's end" if at_end else ""]
                if n
                else [name, "", "", "0", "no estimate"]
                for name, theta, error, at_end, n in self._rows()
            ],
            align="lrrrl",
        )
        if self.at_end.any():
            yield Text(
                f"For {self.at_end.sum():,} of {len(self.examinee):,} examinees the"
                f" {_MAXIMISED[self.method]} is highest at an end of the θ range. The θ shown is"
                " that end, so it moves with --theta-range, and its standard error gives no"
                " confidence interval. --method eap needs no range."
            )

    def to_csv(self, path: str | Path) -> None:
        write_csv(path, ["examinee", "theta", "standard_error", "at_end", "answered"], self._rows())

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        theta, error = (
            np.where(self.answered > 0, values, np.array(None))
            for values in (self.theta, self.standard_error)
        )
        columns = (column.tolist() for column in (theta, error, self.at_end, self.answered))
        return zip(self.examinee, *columns, strict=True)


@result
class ScoreEstimates(Result):
    """Per summed score: the posterior mean and SD of θ, and the score's share of the prior."""

    score: tuple[int, ...]
    theta: Values
    standard_error: Values
    probability: Values

    @property
    def title(self) -> str:
        return "EAP estimates of θ from the summed score"

    def blocks(self) -> Iterator[Block]:
        yield Table(
            ["score", "θ", "posterior SD", "share of population"],
            [[str(s), fixed(t), fixed(sd), significant(p, 4)] for s, t, sd, p in self._rows()],
            align="r",
        )

    def to_csv(self, path: str | Path) -> None:
        write_csv(path, ["score", "theta", "standard_error", "probability"], self._rows())

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        columns = (self.theta.tolist(), self.standard_error.tolist(), self.probability.tolist())
        return zip(self.score, *columns, strict=True)


def estimate(
    bank: Bank,
    responses: object,
    *,
    method: Method = "ml",
    theta_range: Sequence[NumberLike] = THETA_RANGE,
    prior: Population = STANDARD_NORMAL,
    lowest_score: int = 0,
    route: RouteName | None = None,
    digits: int | None = None,
) -> Estimates:
    """Estimate θ for each row of a response file, data frame or array [pattern, item].

    `ml` is the global maximum of the likelihood on `theta_range`, `wle` Warm's (1989) weighted
    one, `map` the posterior's mode there, and `eap` its mean (Bock & Mislevy 1982). Each uses
    the items that the examinee answered.
    """
    require_choice("method", method, get_args(Method))
    ends = as_numbers("the θ range", theta_range)
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise InputError("the θ range is two numbers, its lower end and then its upper")
    require_population(prior)
    if method == "map" and not isinstance(prior, Normal):
        raise InputError("the MAP estimate needs a normal prior; with nodes use eap")
    chosen = Route(route, digits)
    sheet = examinee_sheet(bank, responses, lowest_score)
    answered = np.count_nonzero(sheet.responses != MISSING, axis=1)
    unanswered = unanswered_items(bank, sheet)
    with step("Estimating θ"):
        theta, error, at_end = chosen.call(
            "estimate", bank, sheet.responses, method=method, theta_range=ends, prior=prior
        )
    conventions = {**chosen.conventions, "lowest_score": lowest_score}
    if method != "eap":
        conventions["theta_range"] = ends
    if method in ("map", "eap"):
        conventions["prior"] = prior
    return Estimates(
        method=method,
        examinee=sheet.examinees,
        theta=_if_answered(chosen, theta, answered),
        standard_error=_if_answered(chosen, error, answered),
        at_end=np.asarray(at_end, dtype=bool) & (answered > 0),
        answered=answered,
        unanswered_items=unanswered,
        ignored_columns=sheet.ignored_columns,
        _notes=list(response_notes(bank, sheet, unanswered)),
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
    route: RouteName | None = None,
    digits: int | None = None,
) -> ScoreEstimates:
    """The table from summed score to θ: E[θ | score] and its SD (Thissen et al. 1995)."""
    chosen = Route(route, digits)
    require_bank(bank)
    require_population(prior)
    possible = bank.scores(lowest_score)
    with step("Estimating θ from each score"):
        theta, error, probability = chosen.call("summed_score_eap", bank, prior=prior)
    return ScoreEstimates(
        score=tuple(possible),
        theta=chosen.shown(theta),
        standard_error=chosen.shown(error),
        probability=chosen.shown(probability),
        conventions={**chosen.conventions, "lowest_score": lowest_score, "prior": prior},
        bank=bank,
    )
