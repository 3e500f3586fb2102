"""A fixed form's figures with calibration error."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from irtproof.calibration import measuring
from irtproof.calibration.measuring import numbered, unnumbered
from irtproof.calibration.ranges import Basis, CalibrationRanges
from irtproof.defaults import CERTAINTY
from irtproof.departures.costs import ERRORS
from irtproof.levels import level_names
from irtproof.scales.fixed_test import FixedTest
from irtproof_numeric import route
from irtproof_numeric.calibration.draws import true_banks
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.progress import step
from irtproof_numeric.roots import FAR

_CONSISTENCIES = ("consistency_below", "consistency_above")


def accuracy_ranges(test: FixedTest, method: str) -> CalibrationRanges | None:
    if test.calibration is None:
        return None
    if method != "lee":
        raise InputError(
            "Rudner's method takes the parameters as known; with their error use Lee's"
        )
    truths = true_banks(test.bank, test.calibration)
    return _ranges(test, truths, [CERTAINTY], ("accuracy", "sensitivity", "specificity"))


def interval_ranges(test: FixedTest, certainties: Sequence[Number]) -> CalibrationRanges | None:
    if test.calibration is None:
        return None
    return _ranges(test, true_banks(test.bank, test.calibration), certainties, _CONSISTENCIES)


def planned_ranges(
    form: FixedTest, test: FixedTest, positions: Sequence[int], certainty: Number
) -> CalibrationRanges | None:
    """Of a form of these items of the test's bank. An item's copies all have its one error."""
    if test.calibration is None:
        return None
    draws = (
        replace(test.departures.none, true_bank=x) for x in true_banks(test.bank, test.calibration)
    )
    truths = [truth for draw in draws if (truth := draw.on(positions).true_bank)]
    return _ranges(replace(form, calibration=test.calibration), truths, [certainty], _CONSISTENCIES)


def _ranges(
    test: FixedTest, truths: Sequence[Bank], certainties: Sequence[Number], headline: Sequence[str]
) -> CalibrationRanges:
    test = test.under(test.departures.none)
    assert test.calibration

    def figures(truth: Bank | None) -> dict[str, float]:
        form = test.under(replace(test.departures, true_bank=truth)).summed
        shares = measuring.shares(form.over(test.population))
        bounds = measuring.intervals(form, certainties, test.population)
        if headline != _CONSISTENCIES:
            ends = {name: x for name, x in bounds.items() if name.startswith("theta")}
            return shares | measuring.standards(form, test.scale) | ends
        return {x: shares[x] for x in ("accuracy", *ERRORS)} | bounds | _true_scores(test, bounds)

    rows = []
    with step("Computing each draw of the true bank", len(truths)) as advance:
        for truth in truths:
            rows.append(figures(truth))
            advance(1)
    calibrated = figures(None)
    levels = level_names(test.levels or None, len(test.cuts))
    basis = Basis(
        test, truths, test.calibration, test.scale, levels, certainties, False, test.population
    )
    draws = {name: np.array([row[name] for row in rows]) for name in calibrated}
    said = ("accuracy", *ERRORS) if len(test.cuts) > 1 else headline
    return CalibrationRanges(basis, calibrated, draws, said)


def _true_scores(test: FixedTest, bounds: dict[str, float]) -> dict[str, float]:
    """Those that the bank gives the bounds, on the form's own scoring."""
    names = [unnumbered(name) for name in bounds if name.startswith("theta")]
    theta = np.array([bounds[numbered(*name)] for name in names]).clip(-FAR, FAR)
    scores = test.scores.start + route.expected_score(test.bank, theta)
    return {
        numbered(name.replace("theta", "true_score"), k): score
        for (name, k), score in zip(names, scores.tolist(), strict=True)
    }
