"""A multistage panel over again, one whole path at a time."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from irtproof import plain
from irtproof.compare.checks import Finding
from irtproof.precise.cuts import resolve_cuts
from irtproof.witnesses.figures import Figures, Truth
from irtproof.witnesses.items import SUMS, curves, quadrature_error
from irtproof.witnesses.outcomes import Summed
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.score_rules import Multistage

PATHS = "each path's share and accuracy"
_AVERAGED, _FEW = 1e-7, 1e-4


class EveryRoute(Summed):
    """The precise route says which scores reach each threshold."""

    against = SUMS

    def __init__(self, bank: Bank, design: Design, true_bank: Bank | None) -> None:
        super().__init__(bank, design, true_bank)
        assert isinstance(design.rule, Multistage)
        self.rule, self.panel = design.rule, design.rule.panel
        self.places = {
            name: [bank.ids.index(id) for id in module.items]
            for name, module in self.panel.modules.items()
        }
        starts = {path[: n + 1] for path in self.panel.paths for n in range(len(path))}
        self.reached = {start: self._reached(start) for start in starts}

    def _reached(self, path: tuple[str, ...]) -> Any:
        """How many thresholds each score reaches, after these modules."""
        given, module = self.bank.take(self.items_on(path)), self.panel.modules[path[-1]]
        cuts = resolve_cuts(given, module.route_at if module.next else self.rule.cuts, (), "pass")
        return np.array(
            [
                sum(cut.above[k] for cut in cuts)
                + sum(score >= Fraction(x) for x in module.route_scores)
                for k, score in enumerate(given.scores(self.rule.lowest_score))
            ],
            int,
        )

    def items_on(self, path: tuple[str, ...]) -> list[int]:
        return [j for name in path for j in self.places[name]]

    def by_path(self, theta: Floats) -> Floats:
        """[path, category, θ]."""
        reached = [self.reached[path] for path in self.panel.paths]
        pmfs = np.split(self.by_score(theta), np.cumsum([*map(len, reached)])[:-1], axis=1)
        return np.array(
            [
                [pmf[:, own == k].sum(axis=1) for k in range(len(self.cuts) + 1)]
                for pmf, own in zip(pmfs, reached, strict=True)
            ]
        )

    def by_score(self, theta: Floats) -> Floats:
        """[θ, path and summed score]."""
        kinds = plain.kinds_of_people(self.truth, curves)
        return np.asarray(sum(share * self._by_score(theta, own) for share, own in kinds))

    def _by_score(self, theta: Floats, answering: plain.Curves) -> Floats:
        modules = {
            name: plain.scores_of_one_kind(self.truth.take(places), theta, answering)
            for name, places in self.places.items()
        }
        ends = []
        for path in self.panel.paths:
            pmf = np.ones((len(theta), 1))
            for n, name in enumerate(path, 1):
                reached = self.reached[path[:n]]
                pmf = plain.summed(plain.padded([pmf, modules[name]]))[:, : len(reached)]
                if n < len(path):
                    pmf = pmf * (reached == self.panel.modules[name].next.index(path[n]))
            ends.append(pmf)
        return np.hstack(ends)

    def _stops(self, theta: Floats) -> tuple[Any, Floats]:
        ends = [
            (decision, False, len(self.items_on(path)))
            for path in self.panel.paths
            for decision in range(len(self.cuts) + 1)
        ]
        return np.array(ends), self.by_path(theta).reshape(len(ends), -1)

    def _given(self, ends: Any) -> list[list[int]]:
        return [self.items_on(path) for path in self.panel.paths for _ in range(len(self.cuts) + 1)]

    def check_paths(self, figures: Figures[Any], population: Population) -> Iterator[Finding]:
        theta, weights = self.nodes(population)
        by_path, true = self.by_path(theta), (theta >= self.cuts[:, None]).sum(axis=0)
        along = self.by_path(np.array([point.theta for point in figures.record.curve] or [0.0]))
        paths = figures.each("paths")
        yield figures.holds(
            "paths.length", [x.record.modules for x in paths] == [*self.panel.paths]
        )
        for path, joint, at_points in zip(paths, by_path, along, strict=False):
            yield path.follows("length", len(self.items_on(path.record.modules)))
            share = weights @ joint.sum(axis=0)
            yield path.compare(
                PATHS, "share", Truth(share[0], SUMS, _AVERAGED + quadrature_error(share))
            )
            count = len(figures.record.curve)
            yield path.compare(PATHS, "share_at", Truth(at_points.sum(axis=0)[:count], SUMS))
            if share[0] < _FEW:
                yield path.unchecked("accuracy", "the accuracy on a path that next to nobody takes")
                continue
            right = weights @ joint[true, np.arange(len(theta))] / share
            allowed = _AVERAGED / math.sqrt(share[0]) + quadrature_error(right)
            yield path.compare(PATHS, "accuracy", Truth(right[0], SUMS, allowed))
