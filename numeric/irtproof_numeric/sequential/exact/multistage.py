"""A multistage test's outcomes: the summed score's distribution, carried along each path.

After Lim, Davey & Wells (2021). At each threshold it is split between the modules that follow.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from irtproof_numeric.arrays import Floats, Integers, as_floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.score_rules import Multistage
from irtproof_numeric.data.true_model import TrueModel
from irtproof_numeric.sequential.exact.outcomes import AdaptiveOutcomes, Tolerance
from irtproof_numeric.sequential.selection import full_test
from irtproof_numeric.true_responses import TrueScores, by_knowledge, convolved
from irtproof_numeric.true_score import terms


class Routes:
    """Thresholds are set by `bank`, and responses come from `true_bank` if there is one."""

    def __init__(self, bank: Bank, design: Design, true_bank: Bank | None) -> None:
        assert isinstance(design.rule, Multistage)
        self._bank, self._rule, self._panel = bank, design.rule, design.rule.panel
        self._place = {id: j for j, id in enumerate(bank.ids)}
        if isinstance(true_bank, TrueModel):
            self._require_whole(true_bank.testlets)
        places = {name: self._positions((name,)) for name in self._panel.modules}
        self._groups = [
            (share, {name: TrueScores(items.take(own)) for name, own in places.items()})
            for share, items in by_knowledge(true_bank or bank)
        ]
        self.bands = cache(self._find_bands)
        self.truth = full_test(bank, design, true_bank)

    def by_path(self, theta: Floats) -> Floats:
        """P(path and category | θ), as [θ, path, category]."""
        categories, each = np.eye(len(self._rule.cuts) + 1), self._each_path(theta)
        return np.stack([pmf @ categories[self.bands(path)] for path, pmf in each], axis=1)

    def by_score(self, theta: Floats) -> Floats:
        """P(path and summed score | θ), with the paths side by side."""
        return np.hstack([pmf for _, pmf in self._each_path(theta)])

    def items_on(self, path: tuple[str, ...]) -> Bank:
        return self._bank.take(self._positions(path))

    def _each_path(self, theta: Floats) -> Iterator[tuple[tuple[str, ...], Floats]]:
        groups = [self._follow(share, scores, theta) for share, scores in self._groups]
        for path, *parts in zip(self._panel.paths, *groups, strict=True):
            yield path, sum(parts[1:], parts[0])

    def _follow(
        self, share: float, scores: Mapping[str, TrueScores], theta: Floats
    ) -> Iterator[Floats]:
        modules = {name: pmf(theta) for name, pmf in scores.items()}

        def follow(path: tuple[str, ...], before: Floats) -> Iterator[Floats]:
            pmf = convolved(before, modules[path[-1]])
            following, bands = self._panel.modules[path[-1]].next, self.bands(path)
            if not following:
                yield pmf
            for k, name in enumerate(following):
                yield from follow((*path, name), pmf * (bands == k))

        return follow((self._panel.start,), np.full((len(theta), 1), share))

    def outcomes(
        self, theta: Floats, tolerance: Tolerance, weights: Floats | None = None
    ) -> AdaptiveOutcomes:
        """Nothing is rounded, so every tolerance is met."""
        by_path = self.by_path(theta)
        ends = np.zeros((len(theta), len(self.truth), by_path.shape[2]))
        is_given = np.zeros((by_path.shape[1], len(self._bank)))
        for k, positions in enumerate(map(self._positions, self._panel.paths)):
            ends[:, len(positions) - 1] += by_path[:, k]
            is_given[k, positions] = 1
        margin, length_margin, forced_margin = np.zeros((3, len(theta)))
        exposure = by_path.sum(axis=2) @ is_given
        return AdaptiveOutcomes(
            ends, 0 * ends[:, 0], margin, length_margin, forced_margin, exposure
        )

    def _require_whole(self, testlets: Mapping[str, str]) -> None:
        """Modules that share a γ are not independent given θ."""
        for path in self._panel.paths:
            first: dict[str, str] = {}
            for name in path:
                for testlet in filter(None, map(testlets.get, self._panel.modules[name].items)):
                    if first.setdefault(testlet, name) != name:
                        raise InputError(
                            f"the testlet {testlet} has items in the modules {first[testlet]} and"
                            f" {name}, which are on one path; keep it within one module"
                        )

    def _positions(self, path: tuple[str, ...]) -> list[int]:
        return [self._place[id] for id in self._panel.items_on(path)]

    def _find_bands(self, path: tuple[str, ...]) -> Integers:
        """For each score after these modules: how many thresholds, or cuts, it reaches."""
        given, module = self.items_on(path), self._panel.modules[path[-1]]
        scores = np.arange(given.max_score + 1)
        points: Sequence[Number] = module.route_at if module.next else self._rule.cuts
        if points:
            thresholds = terms(given, as_floats(points)).boundary("pass")
        else:
            thresholds = as_floats(module.route_scores) - self._rule.lowest_score * len(given)
        return np.asarray((scores[:, None] >= thresholds).sum(axis=1))
