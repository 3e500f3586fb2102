"""One test's outcomes at some θ, under each of many true banks that differ little."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.characteristic import Computation, SequentialTest, Simulation
from irtproof_numeric.sequential.exact.endings import Endings
from irtproof_numeric.sequential.exact.enumeration import StateGraph
from irtproof_numeric.sequential.exact.lattice import Lattice
from irtproof_numeric.sequential.exact.outcomes import Tolerance
from irtproof_numeric.sequential.exact.population import SHORT_TEST
from irtproof_numeric.sequential.exact.solver import Model, required_solver
from irtproof_numeric.sequential.replay import replay
from irtproof_numeric.sequential.response_tables import ResponseTables
from irtproof_numeric.sequential.selection import item_order

# The middle of a wide bracket is accurate, and its error is much the same under every bank.
_LONG, _SHORT = Tolerance(5e-3, np.inf), Tolerance(1e-3, np.inf)
# The simulation is as large as that of the population and of this many points.
_POINTS = 10
_CELLS_AT_ONCE = 2**22


class Sweep(NamedTuple):
    """Of one attempt: P(category) and the mean length, as [half, bank, θ].

    A simulation has two independent halves, and a computation one.
    """

    p: Floats
    length: Floats


def sweep(test: SequentialTest, truths: Sequence[Bank], theta: Floats) -> Sweep:
    """`test` has no true bank of its own."""
    if isinstance(test, Computation):
        return _computed(test, truths, theta)
    assert isinstance(test, Simulation)
    size = (test.examinees + _POINTS * test.per_point) / len(theta)
    points = []
    with step("Simulating the draws of the true bank", len(theta)) as advance:
        for k, point in enumerate(theta.tolist()):
            random = np.random.default_rng([test.seed, k])
            points.append(_simulated(test, truths, point, size, random))
            advance(1)
    means = np.stack(points, axis=2)
    return Sweep(means[..., 1:], means[..., 0])


def _computed(test: Computation, truths: Sequence[Bank], theta: Floats) -> Sweep:
    bank, design, model = test.bank, test.design, test.solver.model
    order = item_order(bank, design).tolist() if isinstance(model, Lattice | StateGraph) else []

    def under(truth: Bank) -> Model:
        """The states and their decisions do not depend on the truth, and are slow to lay out."""
        if isinstance(model, Lattice | StateGraph):
            return replace(model, truth=truth.take(order))
        if isinstance(model, Endings):
            tables = ResponseTables(truth, np.arange(len(bank)), design.max_items)
            return replace(model, tables=tables)
        return required_solver(bank, design, true_bank=truth).model

    tolerance = _SHORT if design.max_items <= SHORT_TEST else _LONG
    found = []
    with step("Computing each draw of the true bank", len(truths)) as advance:
        for truth in truths:
            outcomes = under(truth).outcomes(theta, tolerance, np.full(len(theta), 1 / len(theta)))
            found.append((outcomes.p_category, outcomes.mean_length))
            advance(1)
    return Sweep(*(np.array(each)[None] for each in zip(*found, strict=True)))


def _simulated(
    test: Simulation, truths: Sequence[Bank], theta: float, size: float, random: np.random.Generator
) -> Floats:
    """[half, bank, the length and then each category].

    As many examinees answer by each bank, and every one of them counts for every bank, in
    proportion to the chance of their responses under it (Veach & Guibas 1995). So the noise in a
    difference between banks shrinks with the difference.
    """
    from scipy.sparse import csr_array

    items, width = len(test.bank), test.bank.max_categories
    logs = np.array([route.log_probabilities(truth, [theta])[0] for truth in truths])
    thresholds = np.exp(logs).cumsum(axis=2)[..., :-1]
    thresholds[:, np.arange(width - 1) >= np.array(test.bank.categories)[:, None] - 1] = np.inf
    by_answer = np.ascontiguousarray(logs.reshape(len(truths), -1).T)
    categories = np.eye(len(test.theta_cuts) + 1)
    totals = np.zeros((2, len(truths), 1 + len(categories)))
    pairs = int(np.ceil(size / len(truths) / 2))
    at_once = max(_CELLS_AT_ONCE // (2 * len(truths) * max(items, len(truths))), 1)
    for start in range(0, pairs, at_once):
        uniforms = random.random((2 * min(at_once, pairs - start), len(truths), items), np.float32)
        responses = np.zeros(uniforms.shape, np.int8)
        for k in range(width - 1):
            responses += uniforms >= thresholds[..., k].astype(np.float32)
        seed, given = int(random.integers(2**62)), responses.reshape(-1, items)
        paths = replay(test.bank, test.design, given, seed=seed, control=test.control)
        is_taken = np.arange(paths.items.shape[1]) < paths.length[:, None]
        answers = paths.items[is_taken] * width + paths.responses[is_taken]
        rows = np.ones(len(answers)), answers, np.r_[0, np.cumsum(paths.length)]
        weights = csr_array(rows, (len(given), items * width)) @ by_answer
        weights = np.exp(weights - weights.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        outcomes = np.column_stack([paths.length, categories[paths.decision]])
        half = len(given) // 2
        totals += weights.reshape(2, half, -1).mT @ outcomes.reshape(2, half, -1)
    return np.asarray(totals / totals[..., 1:].sum(axis=2, keepdims=True))
