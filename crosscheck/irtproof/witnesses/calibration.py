"""The witness of the figures with calibration error: some draws over again, and their summary."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np

from irtproof.auditing.calibration_plan import SIZES, CalibrationPlan
from irtproof.calibration.measuring import unnumbered
from irtproof.calibration.ranges import Basis, CalibrationRanges
from irtproof.compare.checks import STANDARD_ERRORS, Check, Finding, by_chance
from irtproof.scales.fixed_test import FixedTest
from irtproof.witnesses.confusion import from_curve, right_and_wrong
from irtproof.witnesses.crossings import check_consistency, check_crossings
from irtproof.witnesses.figures import Figures, Truth, witness
from irtproof.witnesses.forms import Form
from irtproof.witnesses.items import SUMS, quadrature_error
from irtproof.witnesses.outcomes import Reference, Stated, reference
from irtproof.witnesses.panels import EveryRoute
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.score_rules import Multistage

DRAWN = "figures under a draw of the true bank"
SUMMARY = "means and ranges over the draws"
# Roughly the seconds for each sample, and what interpolation may do to a probability.
WORK, INTERPOLATED = 0.1, 1e-3
_AVERAGED, _FEW = 1e-9, 1e-6
_CROSSINGS = ("effective_cut", "theta_lower", "theta_upper")


def check_ranges(result: Figures[Any]) -> Iterator[Finding]:
    """As calibrated, and under the two draws that pass the fewest and the most people wrongly."""
    if result.record.with_calibration_error is None:
        return
    figures = result.part("with_calibration_error")
    ranges, basis = figures.record, figures.record.basis
    calibrated = {name: figure.as_calibrated for name, figure in ranges.items()}
    check = _form if isinstance(basis.test, FixedTest) else _test
    named = (figures.path + "as_calibrated",)
    yield from (replace(x, figures=named) for x in check(figures, basis, None, calibrated))
    for k in np.argsort(ranges.draws["wrongly_passed"])[[0, -1]]:
        values = {name: float(drawn[k]) for name, drawn in ranges.draws.items()}
        yield from (replace(x, figures=()) for x in check(figures, basis, basis.truths[k], values))
    for name, figure in ranges.items():
        yield from _summary(replace(figures, record=figure), ranges, name)
    yield f"Of the {len(basis.truths):,} draws of the true bank, two were computed again."
    if basis.calibration.draws is None:
        yield result.unchecked("", "that the draws of the true bank follow its posterior")


def _summary(figure: Figures[Any], ranges: CalibrationRanges, name: str) -> Iterator[Check]:
    values, noise = ranges.draws[name].tolist(), ranges.noise.get(name, 0)
    if not all(map(math.isfinite, values)):
        yield figure.holds("mean low high mean_error end_error", not math.isfinite(figure["mean"]))
        return
    points, mean = statistics.quantiles(values, n=20), statistics.fmean(values)
    for field, value in (("mean", mean), ("low", points[0]), ("high", points[-1])):
        yield figure.compare(SUMMARY, field, Truth(value, SUMS, 1e-10 * max(abs(value), 1)))
    pairs = (len(values) + 1) // 2
    edges = [2 * math.ceil(pairs * k / 10) for k in range(11)]
    sums = [math.fsum(x - mean for x in values[start:stop]) for start, stop in pairwise(edges)]
    error = math.sqrt(10) * statistics.stdev(sums) / len(values)
    normal, reach = statistics.NormalDist(), max(points[9] - points[0], points[-1] - points[9])
    z = normal.inv_cdf(0.95)
    of_ends = max(math.sqrt(0.05 * 0.95 / len(values)) / normal.pdf(z) * reach / z, 2 * error)
    for field, value in (("mean_error", error), ("end_error", of_ends)):
        truth = Truth(math.hypot(value, noise), SUMS, 1e-3 * value + 1e-10)
        yield figure.compare(SUMMARY, field, truth)


def _shares(confusion: Floats, agreement: Floats) -> dict[str, tuple[Floats, Any]]:
    """From [rule, true, decided]: each figure as a part and a whole, by each rule."""
    everyone, chance = np.ones(2), (confusion.sum(axis=1) ** 2).sum(axis=1)
    shares = {
        **{name: (part, everyone) for name, part in right_and_wrong(confusion).items()},
        "consistency": (agreement, everyone),
        "kappa": (agreement - chance, 1 - chance),
    }
    for k in range(1, confusion.shape[1]):
        above, below, suffix = confusion[:, k:], confusion[:, :k], f"_{k}" * (k > 1)
        for name, part, whole in (
            ("sensitivity", above[..., k:], above),
            ("specificity", below[..., :k], below),
            ("pass_rate", confusion[..., k:], confusion),
        ):
            shares[name + suffix] = part.sum(axis=(1, 2)), whole.sum(axis=(1, 2))
    return {name: pair for name, pair in shares.items() if pair[1].min() > _FEW}


def _rows(
    figures: Figures[Any], basis: Basis, values: dict[str, float]
) -> Iterator[tuple[Figures[Any], int, float, dict[str, float]]]:
    """Each interval's figures under their plain names; its cut, certainty and crossings."""
    for n in range(basis.cuts * len(basis.certainties)):
        own = {unnumbered(x)[0]: value for x, value in values.items() if unnumbered(x)[1] == n}
        found = {name: own[name] for name in _CROSSINGS if name in own}
        if "effective_cut" in found:
            origin, unit = float(basis.scale.origin), float(basis.scale.unit)
            found["effective_cut"] = (found["effective_cut"] - origin) / unit
        row = replace(figures, record=SimpleNamespace(**own))
        yield row, n % basis.cuts, float(basis.certainties[n // basis.cuts]), found


def _form(
    figures: Figures[Any], basis: Basis, truth: Bank | None, values: dict[str, float]
) -> Iterator[Any]:
    test: FixedTest = basis.test
    form = Form.of_test(test, truth, points=math.inf)
    cuts = np.array([cut.theta for cut in test.cuts])
    overall = from_curve(form.p_above, cuts, test.population)
    for name, (part, whole) in _shares(overall.confusion, overall.agreement).items():
        if name in values:
            allowed = _AVERAGED / whole[0] + quadrature_error(part / whole)
            expected = Truth(part[0] / whole[0], SUMS, allowed)
            yield figures.compare(DRAWN, name, expected, values[name])
    for row, k, certainty, found in _rows(figures, basis, values):
        yield from form.check_crossings(row, k, found, cuts[k], certainty)
        if hasattr(row.record, "consistency_below"):
            yield from check_consistency(row, cuts[k], test.population)
            for end in ("lower", "upper"):
                name, bound = f"true_score_{end}", found[f"theta_{end}"]
                yield form.check_true_score(row, name, bound, row[name] - test.scores.start)


def _test(
    figures: Figures[CalibrationRanges], basis: Basis, truth: Bank | None, values: dict[str, float]
) -> Iterator[Any]:
    test, noise = basis.test, figures.record.noise
    again: Reference
    if isinstance(test.design.rule, Multistage):
        again = EveryRoute(test.bank, test.design, truth)
    else:
        again = reference(test.bank, test.design, truth, getattr(test, "control", None))
    again = again.retaken(test.attempts)

    def stated(name: str, unit: float = 1) -> Stated:
        margin = INTERPOLATED * unit + 2 * STANDARD_ERRORS * noise.get(name, 0)
        return Stated(values[name], margin=margin)

    overall = again.over(basis.population, WORK, retest=True)
    for name, (part, whole) in _shares(overall.confusion, overall.agreement).items():
        # A sample may by chance have nobody from a group of which it expects under 15.
        if basis.is_simulated and math.isnan(values[name]) and whole[0] * test.examinees < 15:
            yield figures.unchecked(name, "the figures of a group with next to nobody in it")
        elif name == "kappa":  # it is not a share, but it moves with one
            part, whole, value = overall.agreement, np.ones(2), 1 - whole[0] * (1 - values[name])
            expected = overall.share(part, stated(name, 3))
            yield figures.compare(
                DRAWN, name, expected._replace(allowed=3 * expected.allowed), value
            )
        else:
            yield figures.compare(
                DRAWN, name, overall.share(part, stated(name), whole), values[name]
            )
    own = stated("mean_length", test.design.max_items)
    if basis.is_simulated:  # a length that nobody had is not in the sample's standard error
        own = own._replace(margin=own.margin + by_chance(0, test.examinees / test.design.max_items))
    length = overall.mean_length(own)
    yield figures.compare(f"{DRAWN}: mean length", "mean_length", length, values["mean_length"])
    for name, side in (("false_pass", 0), ("false_fail", 1)):
        rates = []
        for k, theta in enumerate(again.points[:, side] if name in values else ()):
            at = again.at(float(theta), WORK)
            wrong = at.where(decision=slice(k + 1) if side else slice(k + 1, None))
            rates.append(at.share(wrong, stated(name)))
        if rates:
            highest = Truth(*max(rates)[:2], *np.max([rate[2:] for rate in rates], axis=0))
            yield figures.compare(DRAWN, name, highest, values[name])
    for row, k, certainty, found in _rows(figures, basis, values):

        def above(theta: float, level: float, name: str, k: int = k) -> Truth:
            at, doubt = again.at(theta, WORK / 2), 0.0
            if basis.is_simulated:  # that of a probability at one θ, which the crossing rests on
                doubt = 2 * STANDARD_ERRORS * math.sqrt(level * (1 - level) / test.per_point)
            passing = at.where(decision=slice(k + 1, None))
            return at.share(passing, Stated(level, margin=3 * INTERPOLATED + doubt))

        yield from check_crossings(row, DRAWN, found, again.cuts[k], certainty, above)


@witness("plan of a calibration", "margin")
def plan(figures: Figures[CalibrationPlan]) -> Iterator[Finding]:
    result = figures.record
    yield from check_ranges(figures)
    is_within = {}
    for tried in figures.each("tried"):
        ranges, size = tried.record._ranges, tried.record.calibration_n
        distances = [
            abs(end - ranges[name].as_calibrated)
            for name in result.rates
            for end in statistics.quantiles(ranges.draws[name].tolist(), n=20)[::18]
        ]
        yield tried.compare(SUMMARY, "distance", Truth(max(distances), SUMS, 1e-10))
        yield tried.follows("calibration_n", ranges.basis.calibration.n)
        is_within[size] = max(distances) <= result.margin
    enough = [size for size in is_within if is_within[size]]
    yield figures.follows("feasible", bool(enough))
    yield figures.holds("calibration_n", result.calibration_n == min(enough, default=None))
    smaller = [size for size in SIZES if size < (result.calibration_n or math.inf)]
    yield figures.holds("calibration_n", not smaller or is_within.get(smaller[-1]) is False)
    shown = result.with_calibration_error.basis.calibration.n
    yield figures.follows("calibration_n", result.calibration_n or SIZES[-1], shown)
