"""Banks that may be the true one, given the estimates."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats
from irtproof_numeric.calibration import standard_errors
from irtproof_numeric.calibration.asymptotes import without_prior
from irtproof_numeric.calibration.coordinates import (
    FAMILIES,
    LOCATION,
    SLOPE,
    Coordinates,
    differences,
)
from irtproof_numeric.calibration.likelihood import NODES, Likelihood, people_by_evidence
from irtproof_numeric.calibration.posterior import posterior_draws
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.calibration import LEAST_SAMPLE, Calibration
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import Item, LogisticItem, item_label
from irtproof_numeric.data.standard_errors import ItemErrors
from irtproof_numeric.progress import step

_FIXED_SLOPE = ("Rasch", "PCM", "RSM")
_LEAST_INFORMATION = 0.02  # of all the items, about a person's θ in SDs
_LEAST_ALIKE = 3  # estimates do not tie, so this many equal values were held equal


def true_banks(bank: Bank, calibration: Calibration) -> list[Bank]:
    """Each has the bank's items in order. Neighbours are not independent: see `summary`."""
    if calibration.draws is not None:
        return calibration.used_draws()
    return Posterior(bank, calibration).banks()


class Posterior:
    """Of the items of `pool`, which is all that was calibrated with the bank's.

    An item that was picked from a pool for its slope was picked partly for its error, and only the
    whole pool shows by how much.
    """

    def __init__(self, bank: Bank, calibration: Calibration) -> None:
        self.bank, self.calibration = bank, calibration
        require_drawable(bank, calibration)
        self.pool = pool = pool_of(bank, calibration)
        limits.require_count("the number of calibrated items", len(pool), most=limits.TEST_ITEMS)
        if calibration.n and len(pool) < 3:
            raise InputError(
                "fewer than three items cannot be calibrated by themselves; read the whole bank and"
                " choose from it with --items, or use --standard-errors"
            )
        self.share = min((calibration.form_length or len(pool)) / len(pool), 1)
        free = self._free_by_errors() if calibration.standard_errors else _free_by_model(pool)
        self.kinds = _grouped(
            (type(item), item.categories, columns) for item, columns in zip(pool, free, strict=True)
        )
        self.shifts = not calibration.anchored and any(LOCATION in columns for columns in free)
        # Slopes that were held equal have one error, which is that of the unit.
        if calibration.standard_errors:
            self.stretches = self.shifts and all(SLOPE in columns for columns in free if columns)
        else:
            self.stretches = self.shifts and not any(item.model in _FIXED_SLOPE for item in pool)

    def banks(self) -> list[Bank]:
        count, wanted = self.calibration.count, set(self.bank.ids)
        random = np.random.default_rng([self.calibration.seed, 16])
        shift, log_factor = (_in_opposite_pairs(random, count, 2) / np.sqrt(self.people)).T
        shared = defaultdict[str, Floats](lambda: _in_opposite_pairs(random, count, 1))
        drawn: dict[str, list[Item]] = {item.id: [item] * count for item in self.bank}
        for likelihood in self.likelihoods:
            coordinates = likelihood.coordinates
            if wanted.isdisjoint(item.id for item in coordinates.items):
                continue
            z = np.repeat(coordinates.estimates[None], count, axis=0)
            if len(likelihood.free):
                with step("Drawing the true parameters"):
                    shrinkage = self.calibration.shrinkage
                    z = likelihood.whole(posterior_draws(likelihood, count, shrinkage, random))
            if self.calibration.standard_errors:
                z += self._shared_errors(coordinates, shared)
            if self.stretches and LOCATION in likelihood.free:
                z = coordinates.stretch(z, log_factor[:, None, None] / math.sqrt(2))
            if self.shifts and LOCATION in likelihood.free:
                z[..., LOCATION] += shift[:, None]
            drawn |= _items(coordinates, z, wanted)
        name = f"a draw of the true {self.bank.name}"
        return [
            replace(self.bank, items=items, name=name, standard_errors={}, pool=None)
            for items in zip(*drawn.values(), strict=True)
        ]

    @property
    def likelihoods(self) -> list[Likelihood]:
        """One for each kind of item."""
        return self._evidence[0]

    @property
    def people(self) -> Floats:
        """How many the sample's mean rests on, and its SD."""
        return np.maximum(self._evidence[1], LEAST_SAMPLE) / self.share

    @cached_property
    def _evidence(self) -> tuple[list[Likelihood], Floats]:
        population = self.calibration.population
        mean, sd = float(population.mean), float(population.sd)
        information = route.information(self.pool, mean + sd * NODES) * sd**2
        total = information.sum(axis=1) * self.share
        people = people_by_evidence(total)
        if people.sum(axis=1) @ information.sum(axis=1) < _LEAST_INFORMATION:
            raise InputError(
                f"the items measure next to nothing in the calibration sample ({population}); give"
                " its mean and SD on θ with --calibration-population"
            )
        # An item's own response is among those that measure θ, which wins back a part of the loss.
        gains = 1 + people.sum(axis=1) @ (information / (1 + total[:, None] + information))
        likelihoods, sizes = [], np.empty((0, 2))
        for (family, _, free), positions in self.kinds.items():
            coordinates = FAMILIES[family]([self.pool.items[j] for j in positions], population)
            unit = Likelihood(coordinates, np.array(free, int), people, gains[positions])
            if self.calibration.n:
                unit = replace(unit, sizes=self.calibration.n * unit.sizes)
                unit = without_prior(unit) if self.calibration.shrinkage else unit
            elif free:
                each = replace(unit, sizes=np.ones(len(positions)))
                errors = self._errors(coordinates)
                unit, suggested = standard_errors.matched(each, errors, self.of_scale(unit))
                sizes = np.vstack([sizes, suggested])
            likelihoods.append(unit)
        if not len(sizes):
            sizes = np.full((1, 2), self.calibration.n or math.inf)
        return likelihoods, np.median(sizes, axis=0)

    def of_scale(self, likelihood: Likelihood) -> Floats:
        """What the sample's mean and SD do to the columns, by one SD and with one response each."""
        z = likelihood.coordinates.estimates
        stretched = differences(lambda x: likelihood.coordinates.stretch(z, x), np.zeros(1), [0])
        ways = np.zeros((*z.shape, 2))
        ways[:, LOCATION, 0], ways[..., 1:] = self.shifts, self.stretches * stretched / math.sqrt(2)
        return math.sqrt(self.share) * ways[:, likelihood.free]

    def _errors(self, coordinates: Coordinates) -> list[ItemErrors]:
        return [self.pool.standard_errors.get(item.id, ItemErrors()) for item in coordinates.items]

    def _free_by_errors(self) -> list[tuple[int, ...]]:
        free = {}
        for (family, _), js in _grouped((type(x), x.categories) for x in self.pool).items():
            items = [self.pool.items[j] for j in js]
            coordinates = FAMILIES[family](items, self.calibration.population)
            errors = self._errors(coordinates)
            slopes = standard_errors.moves(coordinates, errors)
            for item, moves, each in zip(items, slopes, errors, strict=True):
                free[item.id] = standard_errors.free_columns(item.id, moves, each)
        return [free[id] for id in self.pool.ids]

    def _shared_errors(self, coordinates: Coordinates, normals: dict[str, Floats]) -> Floats:
        """Of estimates that several items have in common, as [draw, item, column]."""
        total = np.zeros((self.calibration.count, *coordinates.estimates.shape))
        errors = self._errors(coordinates)
        for j, slopes in enumerate(standard_errors.moves(coordinates, errors)):
            for estimate, slope in zip(errors[j].estimates, slopes.T, strict=True):
                if estimate.shared:
                    total[:, j] += estimate.standard_error * normals[estimate.shared] * slope
        return total


def require_drawable(bank: Bank, calibration: Calibration) -> None:
    for item in bank:
        if problem := _why_not_drawn(item):
            raise InputError(f"{item_label(item.id)} {problem}; give the bank's draws with --draws")
    if calibration.standard_errors:
        bank.item_errors()


def _why_not_drawn(item: Item) -> str:
    if type(item) not in FAMILIES:
        return (
            f"has the model {item.model}, and calibration error is modelled only for logistic,"
            " graded and partial-credit items"
        )
    return "" if float(item.parameters["a"]) else "has a slope of 0, and so no difficulty"


def pool_of(bank: Bank, calibration: Calibration) -> Bank:
    """The bank's items, and those that they were picked from as far as they can be drawn."""
    if bank.pool is None:
        return bank
    try:
        whole = bank.pool()
    except InputError as error:
        raise InputError(
            f"calibration error needs all the items that these were picked from: {error}"
        ) from None
    errors = {**whole.standard_errors, **bank.standard_errors}
    others = {
        item.id: item
        for item in whole
        if not _why_not_drawn(item)
        and not (calibration.standard_errors and errors.get(item.id, ItemErrors()).problem)
    }
    return Bank(tuple((others | {item.id: item for item in bank}).values()), standard_errors=errors)


def _free_by_model(pool: Bank) -> list[tuple[int, ...]]:
    """A parameter was estimated unless its model fixes it, or all items that have it agree."""
    free = [set(range(2 if type(item) is LogisticItem else item.categories)) for item in pool]
    every = [(item.parameters, columns) for item, columns in zip(pool, free, strict=True)]
    for name, column, absent in (("c", 2, 0), ("d", 3, 1)):
        having = [(x[name], columns) for x, columns in every if x.get(name, absent) != absent]
        counts = Counter(value for value, _ in having)
        for value, columns in having:
            # Rounded estimates do tie, so only a value that most items share counts as fixed.
            if counts[value] < max(_LEAST_ALIKE, len(having) / 2):
                columns.add(column)
    slopes = {abs(float(x["a"])) for x, _ in every}
    for item, columns in zip(pool, free, strict=True):
        if item.model in (*_FIXED_SLOPE, "1PL") or len(slopes) == 1:
            columns.remove(SLOPE)
    return [tuple(sorted(columns)) for columns in free]


def _grouped(keys: Iterable[Any]) -> dict[Any, list[int]]:
    positions = defaultdict(list)
    for j, key in enumerate(keys):
        positions[key].append(j)
    return positions


def _in_opposite_pairs(random: np.random.Generator, count: int, columns: int) -> Floats:
    """Standard normals, spread evenly, so that an error common to all items adds little noise."""
    pairs = (count + 1) // 2
    strata = random.permuted(np.tile(np.arange(pairs), (columns, 1)), axis=1).T
    halves = ndtri((strata + 1 - random.random(strata.shape)) / (2 * pairs))
    halves *= random.choice([-1, 1], strata.shape)
    return np.stack([halves, -halves], axis=1).reshape(-1, columns)[:count]


def _items(coordinates: Coordinates, z: Floats, wanted: set[str]) -> dict[str, list[Item]]:
    """A parameter that no draw moves keeps its exact value."""
    parameters = coordinates.parameters_at(z)
    still = (parameters == coordinates.parameters_at(coordinates.estimates)).all(axis=0)
    drawn = {}
    for j, item in enumerate(coordinates.items):
        if item.id in wanted:
            rows = np.where(still[j], coordinates.values(item), parameters[:, j])
            drawn[item.id] = [coordinates.item(j, row.tolist()) for row in rows]
    return drawn
