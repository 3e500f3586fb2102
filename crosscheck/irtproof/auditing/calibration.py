"""A sequential test's figures with calibration error."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from irtproof.auditing.departing import TestKeywords
from irtproof.auditing.measuring import measure_performance
from irtproof.auditing.rates import Performance, has_indifference_region
from irtproof.calibration import measuring
from irtproof.calibration.keywords import CalibrationKeywords
from irtproof.calibration.measuring import unnumbered
from irtproof.calibration.ranges import Basis, CalibrationRanges
from irtproof.departures.costs import ERRORS
from irtproof.levels import LevelsLike, level_names
from irtproof.reporting_scale import ReportingScale
from irtproof_numeric import route
from irtproof_numeric.arrays import Floats
from irtproof_numeric.calibration.draws import true_banks
from irtproof_numeric.calibration.ranges import without_noise
from irtproof_numeric.classification.attempts import best_of
from irtproof_numeric.classification.tabulated import Grid, Tabulated
from irtproof_numeric.data.calibration import Calibration
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population
from irtproof_numeric.sequential.across_banks import sweep
from irtproof_numeric.sequential.characteristic import Computation, SequentialTest
from irtproof_numeric.sequential.exact.solver import required_solver
from irtproof_numeric.sequential.indifference import indifference_points
from irtproof_numeric.uncertainty import Value


class AuditKeywords(TestKeywords, CalibrationKeywords, total=False):
    """A design's options, the departures, and calibration error."""


def sequential_ranges(
    test: SequentialTest,
    population: Population,
    scale: ReportingScale,
    certainty: Number,
    performance: Performance,
    calibration: Calibration | None,
    levels: LevelsLike = None,
) -> CalibrationRanges | None:
    """`performance` is that of `test`. Any true bank or departure that it has is left out."""
    if calibration is None:
        return None
    if test.true_bank is not None:
        test = _as_calibrated(test)
        performance = measure_performance(test, population, scale, certainty)
    records = [*enumerate(performance.cuts), *enumerate(performance.standards), (0, performance)]
    stated = {
        measuring.numbered(name, k): record.value(name)
        for k, record in records
        for name in (*record.brackets, *record.standard_errors)
    }
    if not has_indifference_region(test.design.rule):
        del stated["false_pass"], stated["false_fail"]
    return ranges_around(test, population, scale, calibration, stated, certainty, levels)


def ranges_around(
    test: SequentialTest,
    population: Population,
    scale: ReportingScale,
    calibration: Calibration,
    stated: Mapping[str, Value],
    certainty: Number | None = None,
    levels: LevelsLike = None,
) -> CalibrationRanges:
    """Each draw's figure is the `stated` one, plus what the draw changes in an interpolated curve.

    Without a certainty, the effective cut and the interval are left out. So are the rates at θ₁
    and θ₂, unless they are stated.
    """
    truths, points = true_banks(test.bank, calibration), indifference_points(test.design.rule)
    cuts = test.theta_cuts
    grid = Grid(cuts, route.standard_error(test.full_test, cuts), points.ravel(), population)
    has_rates = "false_pass" in stated

    def figures(once: Floats, length: Floats) -> dict[str, float]:
        curve = Tabulated(grid, best_of(test.attempts, once))
        found = measuring.shares(curve.over_population()) | {"mean_length": grid.mean(length)}
        if has_rates:
            at = curve.p[-points.size :].reshape(len(cuts), 2, -1)
            found["false_pass"] = max(p[0, k + 1 :].sum() for k, p in enumerate(at))
            found["false_fail"] = max(p[1, : k + 1].sum() for k, p in enumerate(at))
        if certainty is not None:
            found |= measuring.standards(curve, scale)
            found |= measuring.intervals(curve, [certainty], population)
        return found

    swept = zip(*sweep(test, [test.bank, *truths], grid.theta), strict=True)
    halves = [list(map(figures, *half)) for half in swept]
    calibrated, draws, noise = {}, {}, {}
    for name in halves[0][0]:
        values = np.array([[row[name] for row in half] for half in halves])
        given, limits = stated.get(name) or _own(values[:, 0]), _limits(name, test)
        is_at_limit = np.isin(values[:, 1:], limits).all(axis=0)  # as a bound that is at its cut
        moved = values[:, 1:]
        if np.isfinite(values[:, 0]).all() and math.isfinite(given.value):
            moved = moved + (given.value - values[:, :1])
        with np.errstate(invalid="ignore"):
            drawn, spread = without_noise(moved) if len(moved) > 1 else (moved[0], 0)
        calibrated[name] = given.value
        draws[name] = np.where(is_at_limit, values[0, 1:], drawn.clip(*limits))
        noise[name] = math.hypot(spread, given.standard_error or 0)
    certainties = [] if certainty is None else [certainty]
    names, is_simulated = level_names(levels, len(cuts)), len(halves) > 1
    basis = Basis(test, truths, calibration, scale, names, certainties, is_simulated, population)
    rule = test.design.rule
    promised = (
        {"false_pass": rule.alpha, "false_fail": rule.beta} if rule.promises and has_rates else {}
    )
    is_fixed = np.ptp(draws["mean_length"]) < 1e-9
    headline = *promised, "accuracy", *(ERRORS if is_fixed else ["mean_length"])
    return CalibrationRanges(basis, calibrated, draws, headline, noise, promised)


def _own(halves: Floats) -> Value:
    return Value(float(halves.mean()), standard_error=float(np.ptp(halves)) / 2)


def _limits(name: str, test: SequentialTest) -> tuple[float, float]:
    plain, k = unnumbered(name)
    return {
        "mean_length": (1, test.design.max_items),
        "kappa": (-1, 1),
        "effective_cut": (-math.inf, math.inf),
        "theta_lower": (-math.inf, test.theta_cuts[k]),
        "theta_upper": (test.theta_cuts[k], math.inf),
    }.get(plain, (0, 1))


def _as_calibrated(test: SequentialTest) -> SequentialTest:
    if isinstance(test, Computation):
        return replace(test, true_bank=None, solver=required_solver(test.bank, test.design))
    return replace(test, true_bank=None)
