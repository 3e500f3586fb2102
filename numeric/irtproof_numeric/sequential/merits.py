"""Merits that are computed anew for each examinee at each step, from the design's estimator."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.curves import information
from irtproof_numeric.data.design import Design
from irtproof_numeric.sequential.estimators import Estimator, Posterior
from irtproof_numeric.sequential.ranking import nearest_cut
from irtproof_numeric.sequential.response_tables import Answers, Patterns, aligned

Merit: TypeAlias = Callable[[Integers, int], Floats]
"""Of these rows, after so many items: [row, item], or [1, item] for all. Steps come in order."""


class Following:
    """One group's estimates, from `answers`, [step, examinee], as they are filled in."""

    def __init__(self, design: Design, estimator: Estimator, answers: Answers) -> None:
        self._design, self._estimator, self._answers = design, estimator, answers
        self._states = aligned(estimator.initial, answers.shape[1])

    def merit(self, rows: Integers, taken: int) -> Floats:
        design, estimator, bank = self._design, self._estimator, self._estimator.tables.bank
        if taken:
            estimator.add(self._states, rows, self._answers[taken - 1 : taken].take(rows, axis=1))
        else:
            rows = rows[:1]
        if design.selection == "posterior":
            assert isinstance(estimator, Posterior)
            return estimator.mean_information(self._states, rows)
        theta = self._theta(rows, taken)
        if design.selection == "estimate":
            return information(bank, theta)
        return information(bank, np.array(design.rule.cuts, float))[nearest_cut(design.rule, theta)]

    def _theta(self, rows: Integers, taken: int) -> Floats:
        estimator = self._estimator
        if not taken:
            if estimator.method in ("map", "eap"):
                return np.array([float(estimator.prior.mean)])
            return np.array([sum(map(float, estimator.theta_range)) / 2])
        theta: Floats = estimator.read(self._states, rows)[0]
        if len(unsure := np.flatnonzero(np.isnan(theta))):
            answers = np.ascontiguousarray(self._answers[:taken].take(rows[unsure], axis=1).T)
            patterns = Patterns(answers, np.arange(len(unsure)), np.full(len(unsure), taken))
            theta[unsure] = estimator.exact(patterns)[0]
        return theta
