"""One simulation of a classification test, without the rest of an audit."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Unpack

from irtproof.auditing.content import AreaShare, area_shares, content_tables, missed_targets
from irtproof.auditing.departing import TestKeywords, sequential_costs, with_its_leak
from irtproof.auditing.designs import as_design, design_conventions, examinee_population
from irtproof.departures.asked import Departures
from irtproof.departures.costs import DepartureCosts, outcome_of
from irtproof.placement import population_words
from irtproof.report.blocks import Block, Table, Verdict
from irtproof.report.digits import fixed
from irtproof.report.result import Result, result
from irtproof.reporting_scale import ReportingScale, ScaleLike, as_scale
from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.classification.figures import population_figures
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.custom import maxima_convention
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import STANDARD_NORMAL, Population
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.sequential.characteristic import Simulation
from irtproof_numeric.sequential.engine_reuse import reusing_engines

_FIGURES = ("accuracy", "mean_length", "forced_share")


@result
class Simulated(Result):
    """`confusion` counts examinees by [true category, decision], and `lengths` by length."""

    accuracy: float
    mean_length: float
    forced_share: float
    standard_errors: dict[str, float]
    confusion: Integers
    lengths: Integers
    content: tuple[AreaShare, ...]
    departures: DepartureCosts | None
    _exposure: Floats
    _sample: Simulation
    _population: Population
    _scale: ReportingScale

    _witness = "sequential:simulation"
    title = "Simulated classification test"

    def blocks(self) -> Iterator[Block]:
        if missed := missed_targets(self.content):
            yield Verdict(missed, ok=False)
        if self.departures:
            yield self.departures.verdict()
        yield Table(
            ["figure", "value", "standard error"],
            [
                [name.replace("_", " "), fixed(getattr(self, name)), fixed(error)]
                for name, error in self.standard_errors.items()
            ],
            name="rates",
        )
        yield from content_tables(self.content)
        if self.departures:
            yield from self.departures.blocks()


@reusing_engines()
def simulate(
    bank: Bank,
    rule: Rule | type[Rule] | Design | str = "sprt",
    *,
    examinees: int = 10_000,
    population: Population = STANDARD_NORMAL,
    scale: ScaleLike = None,
    seed: int = 0,
    **options: Unpack[TestKeywords],
) -> Simulated:
    """Test a sample of the population. `rule` and `options` are as for `audit`."""
    reporting = as_scale(scale)
    asked, of_design = Departures.split(bank, reporting, options)
    design = as_design(bank, rule, reporting, **of_design)
    population = examinee_population(bank, design, reporting, population)
    sample = Simulation(bank=bank, design=design, examinees=examinees, per_point=1, seed=seed)
    departures = with_its_leak(asked, sample, population)
    sample = replace(sample, true_bank=departures.truth).with_exposure_control(population)
    tally, costs = sample.over(population), None
    if departures.truth:
        known = {
            departures: outcome_of(population_figures(tally.category_means), tally.mean_length)
        }
        costs = sequential_costs(departures, sample, sample, population, known)
    return Simulated(
        **{name: getattr(tally, name).value for name in _FIGURES},
        standard_errors={name: getattr(tally, name).standard_error for name in _FIGURES},
        confusion=tally.confusion,
        lengths=tally.lengths,
        content=area_shares(
            bank, design, tally.exposure_rates, tally.lengths[1:] / examinees, examinees
        ),
        conventions=design_conventions(bank, design, reporting)
        | {"population": population_words(reporting, population)}
        | departures.conventions
        | maxima_convention(departures.truth or ())
        | {"examinees": examinees, "seed": seed},
        departures=costs,
        bank=bank,
        _exposure=tally.exposure_rates,
        _sample=sample,
        _population=population,
        _scale=reporting,
    )
