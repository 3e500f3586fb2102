"""A sequential test under departures from the model."""

from dataclasses import replace

from irtproof.departures.asked import Departures
from irtproof.departures.costs import DepartureCosts, Outcome, departure_costs, outcome_of
from irtproof.departures.keywords import DepartureKeywords
from irtproof_numeric.classification.figures import population_figures
from irtproof_numeric.data.design import DesignKeywords
from irtproof_numeric.data.population import Population
from irtproof_numeric.sequential.characteristic import Computation, SequentialTest, Simulation

# Exposure only ranks the items, so a wide bracket serves.
_EXPOSURE_TOLERANCE = 2e-3


class TestKeywords(DesignKeywords, DepartureKeywords, total=False):
    """A design's options, and the departures."""


def with_its_leak(
    departures: Departures, sample: Simulation, population: Population, method: str = "auto"
) -> Departures:
    """The items that leak are those that the test, as calibrated, shows to the most people."""
    if not departures.leaked:
        return departures
    test = replace(sample, true_bank=None).by_method(method, population, _EXPOSURE_TOLERANCE)
    return departures.leaking(test.theta_cuts, test.exposure(test.over(population)))


def sequential_costs(
    departures: Departures,
    test: SequentialTest,
    sample: Simulation,
    population: Population,
    known: dict[Departures, Outcome],
) -> DepartureCosts | None:
    """From the same draws as `test`, or computed as it is. `known` outcomes are not found again."""

    def measure(under: Departures) -> Outcome:
        if under in known:
            return known[under]
        other = replace(test if isinstance(test, Simulation) else sample, true_bank=under.truth)
        exact = other.computed(2 * test.tolerance) if isinstance(test, Computation) else None
        overall = (exact or other).over(population)
        return outcome_of(population_figures(overall.category_means), overall.mean_length)

    return departure_costs(departures, len(test.theta_cuts), measure)
