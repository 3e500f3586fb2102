"""The keywords that ask for calibration error. Nothing heavy is imported."""

from typing import Any, TypedDict

from irtproof.departures.keywords import DepartureKeywords
from irtproof_numeric.data.calibration import Calibration


class CalibrationKeywords(TypedDict, total=False):
    """One of these gives the result its `with_calibration_error`.

    calibration_n: how many people answered each item in the calibration.
    standard_errors: take the bank's own.
    draws: posterior draws, as a file, a data frame or banks.
    calibration: a `Calibration`, which also describes the calibration's design.
    """

    calibration_n: int | None
    standard_errors: bool
    draws: Any
    calibration: Calibration | None


class ModelKeywords(DepartureKeywords, CalibrationKeywords, total=False):
    """Departures from the model, and calibration error."""


KEYWORDS = tuple(CalibrationKeywords.__annotations__)
