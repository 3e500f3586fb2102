"""Every way in which a test with a user's rule or selector can end, each found by running it.

No paths are merged, as nothing is known of what the user's code looks at.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.sequential.exact.enumeration import PATHS
from irtproof_numeric.sequential.exact.outcomes import AdaptiveOutcomes, Tolerance
from irtproof_numeric.sequential.replay import replay
from irtproof_numeric.sequential.response_tables import ResponseTables
from irtproof_numeric.sequential.selection import full_test, item_order

_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Endings:
    """The sparse `answers`, [path, answer], and `ends`, [path, length × decision × forced], are 1
    where a path has that answer, or ends so. `tables` numbers the answers to the true items.
    """

    answers: Any
    ends: Any
    tables: ResponseTables
    categories: int
    truth: Bank

    def outcomes(
        self, theta: Floats, tolerance: Tolerance, weights: Floats | None = None
    ) -> AdaptiveOutcomes:
        """Nothing is rounded, so every tolerance is met."""
        ends = np.empty((len(theta), self.ends.shape[1]))
        exposure = np.zeros((len(theta), len(self.tables.bank)))
        size = max(_CELLS_AT_ONCE // max(self.answers.shape), 1)
        for start in range(0, len(theta), size):
            part = slice(start, start + size)
            chances = np.exp(self.answers @ self.tables.log_probabilities(theta[part]))
            ends[part] = (self.ends.T @ chances).T
            np.add.at(exposure[part].T, self.tables.items, self.answers.T @ chances)
        ends = ends.reshape(len(theta), len(self.truth), self.categories, 2)
        margin, length_margin, forced_margin = np.zeros((3, len(theta)))
        return AdaptiveOutcomes(
            ends.sum(axis=3), ends[:, -1, :, 1], margin, length_margin, forced_margin, exposure
        )


def by_ending(bank: Bank, design: Design, true_bank: Bank | None) -> Endings | None:
    """None if items are drawn at random, or the longest test can have more than PATHS patterns."""
    from scipy.sparse import csr_array, vstack

    options = np.array(bank.categories)
    if design.why_order_is_random:
        return None
    widest = np.argsort(options) if design.why_order_varies else item_order(bank, design)
    if math.prod(options[widest[-design.max_items :]].tolist()) > PATHS:
        return None
    tables = ResponseTables(true_bank or bank, np.arange(len(bank)), design.max_items)
    categories, steps = len(design.rule.cuts) + 1, np.arange(design.max_items)
    answers, ends = [], []
    # A pattern is settled for its first steps, and has 0 from there on. Another response at one of
    # those later steps makes a new pattern, so each path is run exactly once.
    waiting = [(np.zeros((1, len(bank)), np.int8), np.zeros(1, np.int64))]
    while waiting:
        patterns, settled = waiting.pop()
        paths = replay(bank, design, patterns)
        is_taken = steps < paths.length[:, None]
        path, step = np.nonzero(is_taken)
        answer = tables.first[paths.items[path, step]] + paths.responses[path, step]
        shape = len(patterns), len(tables.items)
        answers.append(csr_array((np.ones(len(path)), (path, answer)), shape))
        ends.append(((paths.length - 1) * categories + paths.decision) * 2 + paths.forced)
        others = np.arange(1, options.max()) < options[paths.items][..., None]
        branches = np.argwhere(others & (is_taken & (steps >= settled[:, None]))[..., None])
        size = max(_CELLS_AT_ONCE // len(bank), 1)
        for start in range(0, len(branches), size):
            path, step, other = branches[start : start + size].T
            changed = patterns[path]
            changed[np.arange(len(path)), paths.items[path, step]] = other + 1
            waiting.append((changed, step + 1))
    end = np.concatenate(ends)
    shape = len(end), design.max_items * categories * 2
    by_end = csr_array((np.ones(len(end)), (np.arange(len(end)), end)), shape)
    truth = full_test(bank, design, true_bank)
    return Endings(vstack(answers, "csr"), by_end, tables, categories, truth)
