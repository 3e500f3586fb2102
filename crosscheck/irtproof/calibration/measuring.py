"""The headline figures of any operating characteristic, by name."""

from collections.abc import Sequence

from irtproof.reporting_scale import ReportingScale
from irtproof_numeric.classification.characteristic import CategoryMeans, OperatingCharacteristic
from irtproof_numeric.classification.crossings import effective_cuts, unreliability_intervals
from irtproof_numeric.classification.figures import population_figures
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population

OVERALL = ("accuracy", "wrongly_passed", "wrongly_failed", "consistency", "kappa")


def numbered(name: str, position: int) -> str:
    """A figure of the first cut has its plain name, and that of the second ends in _2."""
    return f"{name}_{position + 1}" if position else name


def unnumbered(name: str) -> tuple[str, int]:
    plain, _, number = name.rpartition("_")
    return (plain, int(number) - 1) if number.isdecimal() else (name, 0)


def shares(means: CategoryMeans) -> dict[str, float]:
    figures = population_figures(means)
    return {name: getattr(figures, name).value for name in OVERALL} | {
        numbered(name, k): figure.value
        for k, cut in enumerate(figures.cuts)
        for name, figure in cut._asdict().items()
    }


def standards(test: OperatingCharacteristic, scale: ReportingScale) -> dict[str, float]:
    return {
        numbered("effective_cut", k): float(scale.score(cut.value))
        for k, cut in enumerate(effective_cuts(test))
    }


def intervals(
    test: OperatingCharacteristic, certainties: Sequence[Number], population: Population
) -> dict[str, float]:
    """They are numbered through the cuts at each certainty in turn."""
    found = (
        interval
        for level in certainties
        for interval in unreliability_intervals(test, [level] * len(test.theta_cuts), population)
    )
    return {
        numbered(name, k): figure.value
        for k, interval in enumerate(found)
        for name, figure in interval._asdict().items()
    }
