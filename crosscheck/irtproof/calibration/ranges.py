"""A test's figures with calibration error, in words and as a table."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from irtproof.calibration.asked import source_words
from irtproof.calibration.measuring import unnumbered
from irtproof.departures.costs import ERRORS, DepartureCosts
from irtproof.levels import cut_name, error_words
from irtproof.report.blocks import Block, Heading, Table, Text, Verdict
from irtproof.report.digits import (
    certainty_words,
    counted,
    fixed,
    percent,
    significant,
    span,
)
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.arrays import Floats
from irtproof_numeric.calibration.ranges import Range as Range
from irtproof_numeric.calibration.ranges import summary
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.calibration import Calibration
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population
from irtproof_numeric.uncertainty import Value

LABELS = {
    "false_pass": "False-pass rate",
    "false_fail": "False-fail rate",
    "accuracy": "Accuracy",
    "wrongly_passed": "Wrongly passed",
    "wrongly_failed": "Wrongly failed",
    "mean_length": "Mean length",
    "consistency": "Consistency of two administrations",
    "kappa": "Kappa",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "pass_rate": "Pass rate",
    "effective_cut": "Effective cut",
    "theta_lower": "Interval: lower {}",
    "theta_upper": "Interval: upper {}",
    "true_score_lower": "Interval: lower true score",
    "true_score_upper": "Interval: upper true score",
    "consistency_below": "Consistency below the cut",
    "consistency_above": "Consistency above the cut",
}
_AT_SEVERAL_CUTS = {
    "false_pass": "Highest false-pass rate",
    "false_fail": "Highest false-fail rate",
    **{name: words.capitalize() for name, words in error_words(cuts=2).items()},
}
_OF_AN_INTERVAL = tuple(LABELS)[-6:]
_OF_A_CUT = ("sensitivity", "specificity", "pass_rate", "effective_cut", *_OF_AN_INTERVAL)
_RATES = ("false_pass", "false_fail")
_SDS_TO_AN_END = 1.645
KNOWN_PARAMETERS = Text(
    "These figures take the item parameters as known, though the bank has standard errors. To see"
    " how far the real ones may differ, give --standard-errors."
)


class Basis(NamedTuple):
    """What was measured: `test` as calibrated, and then with each of `truths` answering."""

    test: Any
    truths: Sequence[Bank]
    calibration: Calibration
    scale: ReportingScale
    levels: Sequence[str]
    certainties: Sequence[Number]
    is_simulated: bool
    population: Population

    @property
    def cuts(self) -> int:
        return len(self.levels) - 1


class CalibrationRanges(Mapping[str, Range]):
    """Each figure's `Range`, by its name in the result. `draws` has its value in each draw.

    A figure of the second cut ends in _2, and so on. Departures from the model are no part of it.
    `headline` names those that the verdict gives, and `promised` has the nominal rates.
    """

    def __init__(
        self,
        basis: Basis,
        as_calibrated: Mapping[str, float],
        draws: Mapping[str, Floats],
        headline: Sequence[str],
        noise: Mapping[str, float] = {},
        promised: Mapping[str, Number] = {},
    ) -> None:
        self.promised = promised
        self.basis, self.draws, self.headline, self.noise = basis, draws, headline, noise
        self._ranges = {
            name: summary(draws[name], as_calibrated[name], noise.get(name, 0))
            for name in sorted(draws, key=_place)
        }

    def __getitem__(self, name: str) -> Range:
        return self._ranges[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ranges)

    def __len__(self) -> int:
        return len(self._ranges)

    def __repr__(self) -> str:
        return repr(self._ranges)

    def with_noise(self, name: str) -> tuple[float, float]:
        """The range, widened for the error of the simulation that places it."""
        figure, reach = self[name], _SDS_TO_AN_END * self.noise.get(name, 0)
        if not reach:
            return figure.low, figure.high
        middle, half = (figure.low + figure.high) / 2, (figure.high - figure.low) / 2
        return middle - math.hypot(half, reach), middle + math.hypot(half, reach)

    def verdict(self, opening: str = "With", *, alone: bool = False) -> Verdict:
        """With `alone`, it says that the departures are left out."""
        source = source_words(self.basis.calibration)
        base = " with neither" if alone else " as calibrated"
        clauses = "; ".join(self._clause(x, k == 0, base) for k, x in enumerate(self.headline))
        subject = f"{opening} calibration error" + " in place of the departures" * alone
        text = f"{subject}, from {source}, expect {clauses}."
        if any(map(self._is_swamped, self.headline)):
            text += " The simulation's own error is larger than some of these ranges show."
        rates = [(self[name], float(nominal)) for name, nominal in self.promised.items()]
        if all(rate.as_calibrated <= nominal for rate, nominal in rates):
            if any(rate.mean - 2 * rate.mean_error > nominal for rate, nominal in rates):
                return Verdict(f"{text} So expect a real rate above the nominal one.", ok=False)
            if any(max(rate.high, rate.mean) > nominal for rate, nominal in rates):
                return Verdict(f"{text} So a real rate may be above the nominal one.")
        return Verdict(text)

    def blocks(self, *, alone: bool = False) -> Iterator[Block]:
        yield Heading("With calibration error")
        if alone:
            yield Text(
                "This table leaves the departures out, so its figures as calibrated are not the"
                " result's own."
            )
        yield self.table()
        yield Text(self._method())

    def table(self) -> Table:
        rows = []
        for name, figure in self.items():
            plain, scale = unnumbered(name)[0], self.basis.scale
            unit, origin, places = 1.0, 0.0, 2 if plain.startswith(("mean", "true")) else 4
            if plain.startswith("theta"):
                unit, origin = float(scale.unit), float(scale.origin)
            if plain.startswith(("theta", "effective")):
                places = scale.places(3)
            values = figure.as_calibrated, figure.mean, figure.low, figure.high
            given, mean, low, high = (origin + unit * x for x in values)
            text = partial(fixed, places=places)
            errors = (text(unit * x) for x in (figure.mean_error, figure.end_error))
            rows.append(
                [self.label(name), text(given), text(mean), span(low, high, places), *errors]
            )
        header = ["", "As calibrated", "Expected", "90% range", "SE of mean", "SE of ends"]
        caption = f"Over {len(self.basis.truths):,} draws of the true bank; SEs are Monte Carlo's"
        return Table(header, rows, caption=caption, name="calibration-error")

    def label(self, name: str) -> str:
        plain, k = unnumbered(name)
        scale, cuts, certainties = self.basis.scale, self.basis.cuts, self.basis.certainties
        label = (LABELS | (_AT_SEVERAL_CUTS if cuts > 1 else {}))[plain].format(scale.name)
        if cuts > 1 and plain in _OF_A_CUT:
            label += f" ({cut_name(self.basis.levels, k % cuts)})"
        if len(certainties) > 1 and plain in _OF_AN_INTERVAL:
            label += f", at {certainty_words(certainties[k // cuts])}"
        return label

    def among(self, costs: DepartureCosts | None) -> DepartureCosts | None:
        """The ranked departures, with the expected cost of calibration error among them."""
        if costs is None:
            return None
        base, outcome = costs.as_calibrated, {}
        for name in ("accuracy", *ERRORS, *["mean_length"] * (base.mean_length is not None)):
            rise = self[name].mean - self[name].as_calibrated
            outcome[name] = Value(getattr(base, name) + rise, standard_error=self[name].mean_error)
        return costs.with_row("calibration", "calibration error, as expected", outcome)

    def _is_swamped(self, name: str) -> bool:
        return 2 * _SDS_TO_AN_END * self.noise.get(name, 0) > self[name].high - self[name].low

    def _clause(self, name: str, is_first: bool, base: str) -> str:
        figure, text = self[name], percent
        if name in _RATES:
            text = partial(significant, digits=3)
        elif name == "mean_length":
            text = partial(fixed, places=1)
        label, mean = self.label(name).lower(), text(figure.mean)
        said = {"accuracy": f"an accuracy of {mean}", **dict.fromkeys(ERRORS, f"{mean} {label}")}
        span = f"{'90% range ' * is_first}{text(figure.low)} to {text(figure.high)}"
        given = f"{text(figure.as_calibrated)}{base * is_first}"
        return f"{said.get(name, f'a {label} of {mean}')} ({span}), against {given}"

    def _method(self) -> str:
        calibration = self.basis.calibration
        text = "The test is built and scored from the estimates, and people answer by each draw. "
        if calibration.draws is not None:
            text += "The draws are used as they were given."
        else:
            form = calibration.form_length
            text += (
                "The draws are shrunk towards the items of the whole bank. "
                if calibration.shrinkage
                else "The draws are not shrunk, so they miss that a test picks overrated items. "
            )
            text += (
                "They assume that the model fits, and that it was calibrated on a random sample who"
                f" each answered {f'{form:,} items' if form else 'every item'}."
            )
            if not calibration.anchored:
                text += " The error in that sample's mean and SD moves all items together."
            if any(item.parameters.get("c") for item in self.basis.truths[0]):
                text += " Where c is poorly determined, a mean's SE can be twice that shown."
        if calibration.standard_errors and (ids := _partly_known(self.basis.test.bank)):
            text += (
                " Standard errors that like items have are missing or 0 for"
                f" {counted(len(ids), 'item')}, such as {ids[0]}; those parameters are taken as"
                " known."
            )
        if self.basis.is_simulated:
            text += " The simulation's own noise is taken out of the ranges, and is in the SEs."
        if any(not math.isfinite(figure.mean) for figure in self.values()):
            text += " A figure that is infinite or undefined in any draw has no finite mean."
        return text


def calibration_verdicts(outcome: Any, opening: str = "With") -> Iterator[Verdict]:
    """Of a result that has `with_calibration_error` and `departures`."""
    if ranges := outcome.with_calibration_error:
        yield ranges.verdict(opening, alone=outcome.departures is not None)


def calibration_blocks(outcome: Any) -> Iterator[Block]:
    """Of a result that has `with_calibration_error`: its section, or what it leaves out."""
    if outcome.with_calibration_error:
        yield from outcome.with_calibration_error.blocks(alone=outcome.departures is not None)
    elif "item_parameters" in outcome.conventions:
        yield KNOWN_PARAMETERS


def calibration_fields(
    ranges: CalibrationRanges | None, costs: DepartureCosts | None
) -> dict[str, Any]:
    return {
        "with_calibration_error": ranges,
        "departures": ranges.among(costs) if ranges else costs,
    }


def _partly_known(bank: Bank) -> list[str]:
    """An empty cell may mean a fixed parameter, or an error that could not be computed."""
    if not bank.has_standard_errors:
        return []
    kinds = [(item.model, item.categories) for item in bank]
    counts = [len(errors.estimates) for errors in bank.item_errors()]
    most = dict(sorted(zip(kinds, counts, strict=True)))
    return [id for id, kind, n in zip(bank.ids, kinds, counts, strict=True) if n < most[kind]]


def _place(name: str) -> tuple[int, int]:
    plain, k = unnumbered(name)
    return k, list(LABELS).index(plain)
