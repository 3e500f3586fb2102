"""Searches over many forms of a test, and their cut scores, for one that classifies consistently.

A rule's consistency reaches a share of both true groups just when it is certain enough at two
values of θ, the innermost of that share on each side. So a search needs no roots, and the score
distributions at those two θ judge every cut score at once.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, combinations, islice
from typing import NamedTuple

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import Population
from irtproof_numeric.fixed_length.cuts import Cut, place_cuts
from irtproof_numeric.fixed_length.interval import Interval, intervals
from irtproof_numeric.populations.groups import Group
from irtproof_numeric.scores import summed_distribution

_GOLDEN = (math.sqrt(5) - 1) / 2
_LEAST_GAIN = 1e-9
_START_ITEMS = 200
_BATCH_CELLS = 1_000_000
# Budgets in the units of `_cost`: every form, and one round of swaps from each start.
_EXHAUSTIVE_WORK = 4e9
_SWAP_WORK = 2e8


class Form(NamedTuple):
    positions: Integers
    cut: Cut
    interval: Interval

    @property
    def consistency(self) -> float:
        """That of the group which fares worse."""
        return min(self.interval.consistency_below, self.interval.consistency_above)


@dataclass(frozen=True)
class Planner:
    """The true groups divide at `theta`. Each form gets the whole cut score that suits it best."""

    bank: Bank
    theta: float
    ties: str
    certainty: Number
    population: Population

    def form(self, positions: Integers, guess: float = 1 - _LEAST_GAIN) -> Form:
        """The test made of these items, which may repeat. A `guess` at its consistency saves time.

        Each round takes the cut score that errs least where the last one just failed.
        """
        items = self.bank.items
        test = Bank(tuple(replace(items[j], id=str(k)) for k, j in enumerate(positions)))

        def errors(consistency: float) -> Floats:
            return self._errors(*route.score_distribution(test, self._innermost(consistency)))

        def least_erring(errors: Floats) -> Form:
            score = int(errors.argmin()) + (self.ties == "pass")  # everyone has 0 or more
            cuts = place_cuts(test, [self.theta], [score], self.ties)
            (interval,) = intervals(test, cuts, [self.certainty], self.population)
            return Form(positions, cuts[0], interval)

        best = least_erring(errors(guess))
        while (aim := best.consistency + _LEAST_GAIN) < 1:
            if (found := errors(aim)).min() > self._allowed:
                break
            if (other := least_erring(found)).consistency <= best.consistency:
                break
            best = other
        return best

    def typical_order(self, length: int) -> Integers:
        """The items over and over, ordered so that the first few are as informative as the rest."""
        spread = (0.5 + _GOLDEN * np.arange(len(self.bank))) % 1
        return np.resize(self._by_information[spread.argsort().argsort()], length)

    def lengths_that_reach(
        self, consistency: float, most: int, advance: Callable[[int], None]
    ) -> list[int]:
        """Each length whose first items of the typical order reach `consistency` by some rule."""
        p = route.probabilities(self.bank, self._innermost(consistency))
        low, high = np.ones((2, 1))
        lengths = []
        for length, j in enumerate(self.typical_order(most), 1):
            low, high = np.convolve(low, p[0, j]), np.convolve(high, p[1, j])
            if self._errors(low, high).min() <= self._allowed:
                lengths.append(length)
            advance(1)
        return lengths

    def can_try_all(self, length: int) -> bool:
        return math.comb(len(self.bank), length) <= _EXHAUSTIVE_WORK / self._cost(length)

    def most_informative(self, length: int) -> Form:
        return self.form(self._by_information[:length])

    def best_of_all(self, length: int, advance: Callable[[int], None]) -> Form:
        best = self.most_informative(length)
        for forms in self._batches(combinations(range(len(self.bank)), length), length):
            best = self._best_among(best, forms)
            advance(len(forms))
        return best

    def best_by_swaps(self, length: int) -> Form:
        """The best of several local searches, from ever less informative runs of items.

        A short form has few cut scores to choose from, which gives it many local optima; so it
        gets more starts.
        """
        starts = min(_START_ITEMS // length, len(self.bank) - length) + 1
        runs = (self._by_information[k : k + length] for k in range(starts))
        width = max(math.isqrt(int(_SWAP_WORK / starts / self._cost(length))), 2)
        visited: set[frozenset[int]] = set()
        peaks = (self._climb(self.form(run), width, visited) for run in runs)
        return max(peaks, key=lambda form: form.consistency)

    def _climb(self, best: Form, width: int, visited: set[frozenset[int]]) -> Form:
        """Make the best of the width² likeliest swaps, until a form whose swaps have been tried."""
        length = len(best.positions)
        while (items := frozenset(best.positions.tolist())) not in visited:
            visited.add(items)
            is_kept = np.isin(self._by_information, best.positions)
            kept, spare = self._by_information[is_kept][::-1], self._by_information[~is_kept]
            leaving = range(min(width, length))
            swaps = (
                (*kept[:k], j, *kept[k + 1 :])
                for k in leaving
                for j in spare[: width**2 // len(leaving)]
            )
            for forms in self._batches(swaps, length):
                best = self._best_among(best, forms)
        return best

    def _best_among(self, best: Form, forms: Integers) -> Form:
        while len(forms) and (aim := best.consistency + _LEAST_GAIN) < 1:
            p = route.probabilities(self.bank, self._innermost(aim))
            errors = self._errors(*(summed_distribution(side[forms]) for side in p)).min(axis=1)
            better, likeliest = errors <= self._allowed, errors.argmin()
            if better[likeliest]:
                found = self.form(forms[likeliest], aim)
                best = max(best, found, key=lambda form: form.consistency)
            better[likeliest] = False
            forms = forms[better]
        return best

    def _innermost(self, consistency: float) -> list[float]:
        groups = Group(self.population, high=self.theta), Group(self.population, low=self.theta)
        return [group.innermost(consistency) for group in groups]

    def _errors(self, low: Floats, high: Floats) -> Floats:
        """The worse error at the two θ, for each cut score that leaves scores on both sides."""
        false_above, false_below = low[..., ::-1].cumsum(axis=-1)[..., ::-1], high.cumsum(axis=-1)
        if self.ties == "split":
            return np.asarray(np.maximum(false_above - low / 2, false_below - high / 2))
        return np.asarray(np.maximum(false_above[..., 1:], false_below[..., :-1]))

    def _batches(self, forms: Iterator[tuple[int, ...]], length: int) -> Iterator[Integers]:
        size = _BATCH_CELLS // (length * self.bank.max_categories) + 1
        while (flat := np.fromiter(chain.from_iterable(islice(forms, size)), np.int64)).size:
            yield flat.reshape(-1, length)

    def _cost(self, length: int) -> float:
        """Roughly the nanoseconds that one form takes."""
        cells = length * self.bank.max_categories
        return 150 * length + 20 * cells + cells**2 / 10

    @cached_property
    def _allowed(self) -> float:
        return float(1 - Fraction(self.certainty))

    @cached_property
    def _by_information(self) -> Integers:
        return np.argsort(-route.information(self.bank, [self.theta])[0], kind="stable")
