"""The generated route: a bank's quantities in float64, from generated code alone."""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial, reduce
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from irtproof_derivations.forms import FAMILIES, arguments
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.custom import CustomItem, Definition
from irtproof_numeric.data.errors import InputError

Array: TypeAlias = NDArray[np.float64]
Abilities: TypeAlias = Iterable[Any]

_MODULES = {name: import_module(f"irtproof_derivations.generated.{name}") for name in FAMILIES}


class NotGeneratedError(InputError):
    """This route has no code for a quantity of a user's model."""


def total_information(bank: Bank, theta: Abilities) -> Array:
    total: Array = information(bank, theta).sum(axis=1)
    return total


def standard_error(bank: Bank, theta: Abilities) -> Array:
    """From the roots of information's terms, which outlast their squares far from the items."""
    points = _floats(theta)
    scores = _by_category("log_derivative", bank, points)
    roots = scores * np.exp(log_probabilities(bank, points) / 2)
    with np.errstate(divide="ignore", over="ignore"):
        error: Array = 1 / np.hypot.reduce(np.hypot.reduce(roots, axis=2), axis=1)
    return error


def expected_score(bank: Bank, theta: Abilities) -> Array:
    table = probabilities(bank, theta)
    expected: Array = (table * np.arange(table.shape[2])).sum(axis=(1, 2))
    return expected


def score_distribution(bank: Bank, theta: Abilities) -> Array:
    """The coefficients of the generating polynomial Π_j Σ_k P_jk t^k."""
    products = [
        reduce(np.convolve, (P[:count] for P, count in zip(items, bank.categories, strict=True)))
        for items in probabilities(bank, theta)
    ]
    return np.array(products).reshape(-1, bank.max_score + 1)


def score_tails(bank: Bank, theta: Abilities) -> tuple[Array, Array]:
    """P(S ≤ s) and P(S ≥ s), each summed from its own end."""
    pmf = score_distribution(bank, theta)
    return pmf.cumsum(axis=1), pmf[:, ::-1].cumsum(axis=1)[:, ::-1]


def log_likelihood(bank: Bank, responses: NDArray[np.integer[Any]], theta: Abilities) -> Array:
    logs = log_probabilities(bank, theta)
    totals = np.empty((len(responses), len(logs)))
    for row, pattern in enumerate(np.asarray(responses)):
        answered = np.flatnonzero(pattern != MISSING)
        totals[row] = logs[:, answered, pattern[answered]].sum(axis=1)
    return totals


def _floats(numbers: Iterable[Any]) -> list[float]:
    return [float(number) for number in numbers]


def _bank_arguments(bank: Bank) -> list[tuple[str | Definition, list[Any]]]:
    return [
        (item.definition, _floats(item.values)) if type(item) is CustomItem else arguments(item)
        for item in bank
    ]


def _calls(quantity: str, bank: Bank) -> list[tuple[Callable[..., Any], list[Any]]]:
    functions = {name: getattr(module, f"{name}_{quantity}") for name, module in _MODULES.items()}
    return [
        (functions[family] if isinstance(family, str) else _printed(family, quantity), values)
        for family, values in bank.derived(_bank_arguments)
    ]


def _printed(model: Definition, quantity: str) -> Callable[..., Any]:
    """A function of the code that is printed for a user's model."""
    if quantity not in ("probabilities", "information"):
        raise NotGeneratedError(
            f"the code printed for the model {model.name} has only probabilities and information"
        )
    function = _printed_code(model)[f"model_{quantity}"]

    def call(*inputs: float) -> Any:
        try:
            return function(*inputs)
        except (ArithmeticError, ValueError):  # where other languages give infinity or NaN
            return np.nan if quantity == "information" else [np.nan] * len(model.probabilities)

    return call


@lru_cache(maxsize=64)
def _printed_code(model: Definition) -> dict[str, Any]:
    from sympy import Dummy, Symbol

    from irtproof_derivations.custom import program
    from irtproof_derivations.definition import as_sympy

    theta, parameters = Dummy("theta"), list(map(Symbol, model.parameters))
    P = [as_sympy(P_k, [theta, *parameters]) for P_k in model.probabilities]
    functions: dict[str, Any] = {}
    try:
        exec(program("model", P, theta, parameters, "python"), functions)  # no text of the user's
    except InputError as error:
        raise NotGeneratedError(f"no code is printed for the model {model.name}: {error}") from None
    return functions


def _by_item(quantity: str, bank: Bank, *abilities: Abilities) -> Array:
    calls = _calls(quantity, bank)
    points = zip(*map(_floats, abilities), strict=True)
    table = [[function(*point, *values) for function, values in calls] for point in points]
    return np.array(table).reshape(-1, len(bank))


def _by_category(quantity: str, bank: Bank, theta: Abilities, padding: float = 0.0) -> Array:
    points = _floats(theta)
    table = np.full((len(points), len(bank), max(bank.categories)), padding)
    for j, (function, values) in enumerate(_calls(quantity, bank)):
        count = bank.categories[j]
        rows = [function(point, *values) for point in points]
        table[:, j, :count] = np.reshape(rows, (-1, count))
    return table


probabilities = partial(_by_category, "probabilities")
log_probabilities = partial(_by_category, "log_probabilities", padding=-np.inf)
first_derivative = partial(_by_category, "first_derivative")
second_derivative = partial(_by_category, "second_derivative")
observed_information = partial(_by_category, "observed_information")
information = partial(_by_item, "information")
kl_information = partial(_by_item, "kl_information")
