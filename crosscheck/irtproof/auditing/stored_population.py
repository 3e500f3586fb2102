"""The population that a saved design was tuned for, as JSON."""

from fractions import Fraction
from typing import Any

from irtproof.report.result import plain
from irtproof_numeric.data.continuous import Continuous
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.numbers import as_number
from irtproof_numeric.data.population import POPULATIONS, Density, Population, as_population
from irtproof_numeric.populations.continuous import Piecewise


def stored_population(population: Population) -> dict[str, Any]:
    """A SciPy distribution is its name and parameters if it has them, or else a fine table."""
    if not isinstance(population, Continuous):
        return {**plain(population), "kind": population.name}
    if not (recipe := population.recipe()):
        return stored_population(Piecewise(population).table())
    name, parameters = recipe
    # As text, since a parameter may be infinite and a scale's unit may be 1/15.
    numbers = {"shift": str(population.shift), "stretch": str(population.stretch)}
    texts = {key: repr(value) for key, value in parameters.items()}
    return {"kind": population.name, "name": name, "parameters": texts, **numbers}


def restored_population(stored: dict[str, Any]) -> Population:
    require_choice("the population's kind", stored["kind"], tuple(POPULATIONS))
    if (kind := POPULATIONS[stored.pop("kind")]) is not Continuous:
        return as_population(kind(**stored))
    from scipy import stats

    family = vars(stats).get(stored["name"])
    if not isinstance(family, stats.rv_continuous):
        raise InputError(f"scipy.stats has no continuous distribution {stored['name']!r}")
    frozen = family(**{key: float(text) for key, text in stored["parameters"].items()})
    shift, stretch = (as_number(key, Fraction(stored[key])) for key in ("shift", "stretch"))
    if stretch <= 0:
        raise ValueError("the population's stretch must be positive")
    return as_population(frozen).rescaled(lambda _: shift, lambda _: stretch)


def is_tuned_for(recorded: Population | None, population: Population) -> bool:
    """Whether a design's record is of this population, as it is or as it was saved."""
    return recorded == population or (
        isinstance(population, Continuous)
        and isinstance(recorded, Density)
        and stored_population(recorded) == stored_population(population)
    )
