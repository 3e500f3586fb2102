"""The departures ranked by the wrong decisions that each adds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from irtproof.departures.asked import Departures
from irtproof.levels import error_words
from irtproof.measured import SIMULATED, Measured, stated
from irtproof.report.blocks import Axes, Block, Figure, Heading, Table, Text, Verdict
from irtproof.report.digits import percent
from irtproof.report.figures import legend_above
from irtproof_numeric.classification.figures import Figures
from irtproof_numeric.data.true_model import turned_items
from irtproof_numeric.progress import step
from irtproof_numeric.uncertainty import Value

ERRORS = ("wrongly_passed", "wrongly_failed")
MOST_NAMED = 12
# A bracket narrower than this does not show in the table.
_UNSEEN = 1e-7

Outcome: TypeAlias = Mapping[str, Value]
"""A test's accuracy, its `ERRORS`, and its mean length if that varies."""


@dataclass(frozen=True, kw_only=True)
class DepartureCost(Measured):
    """Shares of the population under one departure.

    `cost` is the rise in those wrongly passed plus the rise in those wrongly failed. A fall in one
    does not make up for a rise in the other.
    """

    name: str
    description: str
    cost: float
    accuracy: float
    wrongly_passed: float
    wrongly_failed: float
    mean_length: float | None
    _departures: Departures | None


@dataclass(frozen=True, kw_only=True)
class DepartureCosts:
    """`ranked` has each departure alone, the costliest first. `together` is None if there is one.

    A linking error is there twice: as it was given, and the other way.
    """

    as_calibrated: DepartureCost
    ranked: tuple[DepartureCost, ...]
    together: DepartureCost | None
    leaked_items: tuple[str, ...]
    _departures: Departures
    _labels: tuple[str, ...]

    def with_row(self, name: str, description: str, outcome: Outcome) -> "DepartureCosts":
        """With one more among the ranked, which is no part of `together`."""
        calibrated = {error: self.as_calibrated.value(error) for error in ERRORS}
        row = _row(name, description, outcome, calibrated, None)
        return replace(self, ranked=_ranked([*self.ranked, row]))

    @property
    def real(self) -> DepartureCost:
        """Under all that was asked for."""
        (name, *_) = self._departures.each_alone()
        return self.together or next(row for row in self.ranked if row.name == name)

    @property
    def costliest(self) -> DepartureCost | None:
        """None if there is nothing to compare, or if the first two are too near to tell apart."""
        first = self.ranked[0]
        kind = first.name.removesuffix("_other_way")
        rival = next((row for row in self.ranked if not row.name.startswith(kind)), None)
        if rival is None:
            return None
        room = 2 * sum(row.value("cost").uncertainty for row in (first, rival)) + _UNSEEN
        return first if first.cost - rival.cost > room else None

    @property
    def errors(self) -> str:
        """The real ones beside those as calibrated, as a clause."""
        real, base, (high, low) = self.real, self.as_calibrated, self._labels
        return (
            f"{percent(real.wrongly_passed)} of people are {high} and"
            f" {percent(real.wrongly_failed)} {low}, against {percent(base.wrongly_passed)} and"
            f" {percent(base.wrongly_failed)} as calibrated"
        )

    def verdict(self) -> Verdict:
        text = f"These figures are under {self._departures}: {self.errors}."
        if costliest := self.costliest:
            text += f" Taken one at a time, the costliest is {costliest.description}."
        return Verdict(text)

    def blocks(self) -> Iterator[Block]:
        yield Heading("What the departures cost")
        yield self._table()
        caption = "The wrong decisions that each departure adds, the costliest first."
        yield Figure(caption, self._draw, name="departure-costs")
        high, low = self._labels
        yield Text(
            f"A cost is the rise in the share {high} plus the rise in the share {low}; a fall in"
            " one does not make up for a rise in the other."
        )
        if any(row.name == "calibration" for row in self.ranked):
            yield Text(
                "The row of calibration error is a mean over draws of the true bank, ± one standard"
                " error. It is no part of any other row."
            )
        if self.leaked_items:
            yield Text(f"Leaked: {_listed(self.leaked_items)}.")
        if turned := turned_items(self._departures.bank, self._departures.true_bank):
            yield Text(
                f"The true slopes of {_listed(turned)} go against the bank's, so P(pass) need not"
                " rise with θ. An interval ends where a scan of θ last finds too little certainty,"
                " and may hold people who are classified with enough."
            )

    @property
    def _rows(self) -> list[DepartureCost]:
        return [*self.ranked, *filter(None, [self.together])]

    def _table(self) -> Table:
        rows = [self.as_calibrated, *self._rows]
        columns = {"cost": "cost", **dict(zip(ERRORS, self._labels, strict=True))}
        columns["accuracy"] = "accuracy"
        if self.as_calibrated.mean_length is not None:
            columns["mean_length"] = "mean length"
        how = "computed"
        if self.as_calibrated.standard_errors:
            how = SIMULATED
        elif any(row.value("accuracy").uncertainty >= _UNSEEN for row in rows if row._departures):
            how = "computed, ± a bracket"
        return Table(
            ["departure", *columns.values()],
            [
                [
                    row.description,
                    *("" if getattr(row, x) is None else row.text(x) for x in columns),
                ]
                for row in rows
            ],
            caption=f"Shares of the population, {how}",
            name="departure-costs",
        )

    def _draw(self, ax: Axes) -> None:
        from textwrap import fill

        rows, base = self._rows, self.as_calibrated
        high, low = (
            100 * np.maximum([getattr(row, x) - getattr(base, x) for row in rows], 0)
            for x in ERRORS
        )
        places = np.arange(len(rows))
        ax.barh(places, high, 0.6, edgecolor="black", label=self._labels[0])
        style = {"facecolor": "white", "edgecolor": "black", "hatch": "//"}
        bars = ax.barh(places, low, 0.6, left=high, label=self._labels[1], **style)  # type: ignore[arg-type]
        ax.bar_label(bars, [percent(row.cost, 2) for row in rows], padding=3)
        ax.set_yticks(places, [fill(row.description, 26) for row in rows])
        ax.set(xlabel="added, % of the population", ylim=(len(rows) - 0.4, -0.6))
        ax.set_xlim(0, 1.2 * max((high + low).max(), 0.01))
        legend_above(ax)


def outcome_of(figures: Figures, mean_length: Value | None = None) -> Outcome:
    shares = {name: getattr(figures, name) for name in ("accuracy", *ERRORS)}
    return shares | ({"mean_length": mean_length} if mean_length else {})


def outcome_in(rates: Measured) -> Outcome:
    return {name: rates.value(name) for name in ("accuracy", *ERRORS, "mean_length")}


def departure_costs(
    departures: Departures, cuts: int, measure: Callable[[Departures], Outcome]
) -> DepartureCosts | None:
    """None if there is no departure."""
    if not (alone := departures.each_alone()):
        return None
    cases = {name: (each.words[0], each) for name, each in alone.items()}
    if "linking" in alone:
        opposite = alone["linking"].linked_the_other_way()
        cases["linking_other_way"] = f"{opposite.words[0]} (the other way)", opposite
    if len(alone) > 1:
        cases["together"] = "together, as given", departures
    rows = {}
    with step("Measuring each departure", len(cases) + 1) as advance:
        calibrated = measure(departures.none)
        for name, (words, each) in cases.items():
            advance(1)
            rows[name] = _row(name, words, measure(each), calibrated, each)
    base = _row("as_calibrated", "none: as calibrated", calibrated, calibrated, departures.none)
    together = rows.pop("together", None)
    return DepartureCosts(
        as_calibrated=base,
        ranked=_ranked(list(rows.values())),
        together=together,
        leaked_items=departures.leaked_items,
        _departures=departures,
        _labels=tuple(error_words(cuts).values()),
    )


def _row(
    name: str, description: str, outcome: Outcome, calibrated: Outcome, under: Departures | None
) -> DepartureCost:
    simulated = outcome["accuracy"].standard_error is not None
    cost, reach = 0.0, 0.0
    for error in ERRORS:
        rise = outcome[error].value - calibrated[error].value
        # A sum of standard errors is at least that of the difference, however the two covary.
        both = outcome[error].uncertainty + calibrated[error].uncertainty
        cost += max(rise, 0)
        reach += both * (rise > -(3 if simulated else 1) * both)
    reach *= outcome is not calibrated
    total = Value(cost, standard_error=reach) if simulated else Value(cost, margin=reach)
    figures = {"mean_length": None} | stated(cost=total, **outcome)
    return DepartureCost(name=name, description=description, _departures=under, **figures)  # type: ignore[arg-type]


def _ranked(rows: Sequence[DepartureCost]) -> tuple[DepartureCost, ...]:
    return tuple(sorted(rows, key=lambda row: -row.cost))


def _listed(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - MOST_NAMED:,} more" * (len(ids) > MOST_NAMED)
    return ", ".join(ids[:MOST_NAMED]) + more
