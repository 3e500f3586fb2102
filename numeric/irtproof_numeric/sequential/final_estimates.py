"""What a simulation keeps of the estimates that tests end with, and of the items they share."""

import math
from collections.abc import Sequence
from threading import Lock

import numpy as np

from irtproof_numeric.classification.errors import TERMS, Errors, figures, terms
from irtproof_numeric.sequential.administration import Administration
from irtproof_numeric.sequential.examinees import Simulated
from irtproof_numeric.uncertainty import Value, proportion

BATCHES = 64
# Sums of multiples of this are exact, so neither threads nor groups change them.
_GRAIN = 2.0**-26
# A derivative by a complex step has no difference to round.
_STEP = 1e-100


class FinalEstimates:
    """It watches a simulation of people around `centre`. Overlap needs the bank's `items`."""

    def __init__(self, centre: float, limits: Sequence[float], items: int = 0) -> None:
        self._centre, self._limits, self._adding = centre, limits, Lock()
        self._products = np.zeros((1 + TERMS, 1 + TERMS))
        self._given = np.zeros((BATCHES, items), np.int64)
        self._sizes = np.zeros(BATCHES, np.int64)

    def __call__(self, group: Simulated, administration: Administration) -> None:
        estimates, length = administration.final_estimates()[0], administration.outcomes[0].length
        at_limits = np.isin(estimates, self._limits)
        own = terms(group.theta - self._centre, estimates - self._centre, 0, at_limits)
        table = np.vstack([np.ones(len(own)), own.T])
        products = [np.rint(table * (term / _GRAIN)).sum(axis=1) * _GRAIN for term in table]
        batch = (group.keys % np.uint64(BATCHES)).astype(np.intp)
        with self._adding:
            self._products += products
            if self._given.size:
                items = administration.selector.given(np.arange(len(length)), length.max())
                cells = batch * self._given.shape[1] + items
                np.add.at(self._given.ravel(), cells[np.arange(len(items))[:, None] < length], 1)
                np.add.at(self._sizes, batch, 1)

    @property
    def errors(self) -> Errors:
        """With standard errors by the delta method."""
        count = self._products[0, 0]
        means = self._products[0, 1:] / count
        covariance = self._products[1:, 1:] / count - np.outer(means, means)
        steps = means + 1j * _STEP * np.eye(TERMS)
        slopes = np.array([figures(step, 10 * _GRAIN).imag for step in steps]) / _STEP
        errors = np.sqrt(np.einsum("jf,jk,kf->f", slopes, covariance, slopes).clip(0) / count)
        found = Errors(*map(Value, figures(means, 10 * _GRAIN).tolist(), errors.tolist()))
        return found._replace(at_limits=proportion(means[-1], count))

    @property
    def overlap(self) -> Value:
        """The items that two examinees share on average, over the mean length.

        The standard error is the jackknife's, over batches of examinees.
        """
        batches = np.column_stack([self._given, self._sizes])[self._sizes > 0]
        counts = (batches.sum(axis=0) - np.vstack([0 * batches[0], batches])).astype(float)
        given, others = counts[:, :-1], counts[:, -1] - 1
        with np.errstate(divide="ignore", invalid="ignore"):
            value, *left_out = (given * (given - 1)).sum(axis=1) / (given.sum(axis=1) * others)
        return Value(float(value), math.sqrt(np.var(left_out) * (len(left_out) - 1)))
