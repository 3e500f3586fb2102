"""What a user's rule or selector is told of the examinees, and the checks on what it returns."""

from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data import limits
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.errors import InputError, require_choice
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import STANDARD_NORMAL, Normal
from irtproof_numeric.data.user_code import UserFunction
from irtproof_numeric.jit.kernels import kernel
from irtproof_numeric.models.dispatch import block_log_probabilities
from irtproof_numeric.models.packed import Packed
from irtproof_numeric.sequential.response_tables import TABLE_CELLS, Answers, ResponseTables

# The EAP's nodes, in standard deviations of the prior.
_NODES = np.linspace(-8, 8, 321)
# Halving the trapezoid rule's step about squares its error, so this much change leaves 1e-10.
_CONVERGED = 1e-6
_NEGLIGIBLE_WEIGHT = 1e-10
# Two calls may differ by this much, as an iteration over a whole batch stops at another step.
_REPEATABLE = 1e-6


class Scoring:
    """What all groups share: each answer's log-probabilities at the θ that were last asked for."""

    def __init__(self, tables: ResponseTables, theta_range: tuple[Number, Number]) -> None:
        self.tables, self.theta_range = tables, theta_range
        self.logs = lru_cache(maxsize=2 * limits.CUTS + 2)(partial(_logs, tables))


class _Sums(NamedTuple):
    n: int
    rows: Integers
    values: Floats


class Record:
    """A group's answers as [step, examinee], with the running sums of their log-probabilities."""

    def __init__(self, scoring: Scoring, answers: Answers) -> None:
        self.scoring, self.answers = scoring, answers
        self._sums: dict[bytes, _Sums] = {}

    def log_likelihood(self, rows: Integers, n: int, theta: bytes) -> Floats:
        """At θ that were asked for one item earlier, only the last answer is added."""
        logs, start = self.scoring.logs(theta), 0
        values: Any = 0.0 if n else np.zeros((len(rows), logs.shape[1]))
        if (kept := self._sums.get(theta)) and kept.n <= n:
            if kept.rows is rows:
                start, values = kept.n, kept.values
            elif (kept.rows.take(at := kept.rows.searchsorted(rows), mode="clip") == rows).all():
                start, values = kept.n, kept.values.take(at, axis=0)
        for step in range(start, n):
            added = logs.take(self.answers[step].take(rows), axis=0)
            values = np.add(added, values, out=added)
        self._sums = {key: sums for key, sums in self._sums.items() if sums.n >= n - 1}
        self._sums[theta] = _Sums(n, rows, values)
        return _read_only(values)


class History:
    """A batch of examinees after the same number of items, `n`. Its arrays are read-only."""

    def __init__(self, record: Record, rows: Integers, n: int) -> None:
        self._record, self._rows, self._n = record, rows, n
        self._tables = record.scoring.tables
        self._estimates: dict[tuple[str, Normal], Floats] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"<History of {len(self):,} examinees after {self.n} items>"

    @property
    def n(self) -> int:
        return self._n

    @property
    def bank(self) -> Bank:
        return self._tables.bank

    @cached_property
    def items(self) -> Integers:
        """The positions in the bank of the items given, as [examinee, n]."""
        return _read_only(self._tables.items.take(self._answers))

    @cached_property
    def responses(self) -> Integers:
        """Their scores, counted from 0, as [examinee, n]."""
        return _read_only(self._tables.responses.take(self._answers))

    def log_likelihood(self, theta: ArrayLike) -> Floats:
        """As [examinee, θ]. `theta` is one θ or several for all, or each one's as [examinee, θ]."""
        points = np.asarray(theta, float)
        if points.ndim > 2 or (points.ndim == 2 and len(points) != len(self)):
            raise InputError(f"θ must be a list, or an array [examinee, θ]; got {points.shape}")
        if points.ndim == 2:
            _require_finite(points)
            values = np.zeros(points.shape)
            own = self.items, self.responses, np.array(points, order="C")
            _add_logs(self._tables.packed, *own, self.bank.max_categories, values)
            return _read_only(values)
        if len(self) * points.size > TABLE_CELLS:
            raise InputError(
                f"{points.size:,} values of θ for each of {len(self):,} examinees are too many;"
                " to give each examinee their own, pass theta[:, None]"
            )
        return self._record.log_likelihood(self._rows, self.n, points.tobytes())

    def estimate(self, method: str, *, prior: Normal = STANDARD_NORMAL) -> Floats:
        """θ by "ml", "wle", "map" or "eap", as [examinee]. With no item yet, the prior's mean."""
        require_choice("the method", method, ("ml", "wle", "map", "eap"))
        if not isinstance(prior, Normal):
            raise InputError(f"the prior must be a Normal; got {prior!r}")
        if (method, prior) not in self._estimates:
            if self.n == 0:
                theta = np.full(len(self), float(prior.mean))
            elif method == "eap":
                theta = self._posterior_mean(prior)
            else:
                theta = self._from_patterns(slice(None), method, prior)
            self._estimates[method, prior] = _read_only(theta)
        return self._estimates[method, prior]

    @cached_property
    def _answers(self) -> Answers:
        return np.ascontiguousarray(self._record.answers[: self.n].take(self._rows, axis=1).T)

    def _posterior_mean(self, prior: Normal) -> Floats:
        """From running sums on a grid, but for those whose posterior the grid does not resolve."""
        nodes = float(prior.mean) + float(prior.sd) * _NODES
        weights = self.log_likelihood(nodes) - _NODES**2 / 2
        weights -= weights.max(axis=1, keepdims=True)
        np.exp(np.maximum(weights, -100, out=weights), out=weights)  # underflow is slow
        mean, coarse = (
            np.einsum("et,t->e", weights[:, ::k], nodes[::k]) / weights[:, ::k].sum(axis=1)
            for k in (1, 2)
        )
        unsure = np.abs(mean - coarse) > _CONVERGED
        unsure |= weights[:, [0, -1]].max(axis=1) > _NEGLIGIBLE_WEIGHT
        unsure |= weights.sum(axis=1) < 2  # a peak between the nodes
        if unsure.any():
            mean[unsure] = self._from_patterns(unsure, "eap", prior)
        return np.asarray(mean)

    def _from_patterns(self, who: Any, method: str, prior: Normal) -> Floats:
        items = self.items[who]
        patterns = np.full((len(items), len(self.bank)), MISSING, np.int8)
        np.put_along_axis(patterns, items, self.responses[who], axis=1)
        ends = self._record.scoring.theta_range
        return route.estimate(self.bank, patterns, method=method, theta_range=ends, prior=prior)[0]

    def _last_alone(self) -> "History":
        record = self._record
        answers = record.answers[: self.n].take(self._rows[-1:], axis=1)
        return History(Record(record.scoring, answers), np.zeros(1, np.int64), self.n)


class Checked:
    """Calls a user's function of a history, for a number per examinee, or per examinee and item."""

    def __init__(self, function: UserFunction, *, items: int | None = None) -> None:
        self._function, self._items = function, items
        self._repeated: set[int] = set()

    def __call__(self, history: History, *arguments: float) -> Floats:
        values = self._values(history, *arguments)
        # Seeds, enumeration and checkpoints rest on this. It is tried as the length doubles.
        if history.n.bit_length() not in self._repeated:
            again = self._values(history._last_alone(), *arguments)
            if not np.allclose(again[-1], values[-1], _REPEATABLE, _REPEATABLE):
                raise self._function.refusal(
                    f"gives one examinee different values in two calls, {_after(history)}; they"
                    " must depend on that examinee's history alone, with no random numbers"
                )
            self._repeated.add(history.n.bit_length())
        return values

    def _values(self, history: History, *arguments: float) -> Floats:
        returned, refusal = self._function(history, *arguments), self._function.refusal
        try:
            values = np.asarray(returned).astype(float, casting="same_kind", copy=False)
        except (TypeError, ValueError):
            raise refusal(f"must return an array of real numbers; got {returned!r:.60}") from None
        count, items = len(history), self._items
        shapes = [(count,)] if items is None else [(count, items), (1, items), (items,)]
        if values.shape not in shapes:
            axes = "[examinee]" if items is None else "[examinee, item]"
            raise refusal(f"must return an array {axes}, here {shapes[0]}; got {values.shape}")
        if np.isnan(values.min()):
            raise refusal(f"returned NaN {_after(history)}")
        return values if items is None else values.reshape(-1, items)


def _after(history: History) -> str:
    return f"after item {history.n}" if history.n else "before the first item"


def _read_only(values: NDArray[Any]) -> NDArray[Any]:
    values.flags.writeable = False
    return values


def _require_finite(theta: Floats) -> None:
    if not (np.abs(theta) <= limits.MAGNITUDE).all():
        raise InputError(f"θ must be finite and within ±{limits.MAGNITUDE:,.0f}")


def _logs(tables: ResponseTables, theta: bytes) -> Floats:
    points = np.frombuffer(theta).copy()
    _require_finite(points)
    return tables.log_probabilities(points)


@kernel
def _add_logs(
    packed: Packed, items: Integers, responses: Integers, theta: Floats, width: int, sums: Floats
) -> None:
    logs = np.empty((width, theta.shape[1]))
    for row in range(len(items)):
        for step in range(items.shape[1]):
            block_log_probabilities(packed, items[row, step], theta[row], logs)
            for k in range(theta.shape[1]):
                sums[row, k] += logs[responses[row, step], k]
