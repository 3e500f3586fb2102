"""Each path through a multistage panel: who takes it, and how often it decides rightly."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irtproof.report.blocks import Table
from irtproof.report.digits import fixed
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.score_rules import Multistage
from irtproof_numeric.sequential.characteristic import Computation, SequentialTest
from irtproof_numeric.sequential.exact.multistage import Routes
from irtproof_numeric.sequential.exact.population import population_nodes

_LEVEL = 2


@dataclass(frozen=True, kw_only=True)
class PanelPath:
    """`accuracy` is among those who take the path. `share_at` is by the θ of the audit's curve."""

    modules: tuple[str, ...]
    length: int
    share: float
    accuracy: float
    share_at: tuple[float, ...]


def panel_paths(
    test: SequentialTest, population: Population, theta: Sequence[float]
) -> tuple[PanelPath, ...]:
    rule = test.design.rule
    if not isinstance(rule, Multistage):
        return ()
    assert isinstance(test, Computation)
    routes = test.solver.model
    assert isinstance(routes, Routes)
    nodes, weights = population_nodes(routes.truth, rule, population, _LEVEL)
    by_path = routes.by_path(np.r_[nodes, theta])
    true = np.searchsorted(test.theta_cuts, nodes, side="right")
    right = weights @ by_path[np.arange(len(nodes)), :, true]
    taking = by_path.sum(axis=2)
    shares = weights @ taking[: len(nodes)]
    return tuple(
        PanelPath(
            modules=path,
            length=len(rule.panel.items_on(path)),
            share=float(shares[k]),
            accuracy=float(right[k] / shares[k]) if shares[k] else math.nan,
            share_at=tuple(taking[len(nodes) :, k].tolist()),
        )
        for k, path in enumerate(rule.panel.paths)
    )


def path_tables(paths: Sequence[PanelPath]) -> list[Table]:
    rows = [
        [" → ".join(x.modules), str(x.length), fixed(x.share), fixed(x.accuracy)] for x in paths
    ]
    header = ["Path", "Items", "Share of the population", "Accuracy on the path"]
    return [Table(header, rows, caption="Each path, at one attempt", name="paths")] if rows else []
