"""How a sequential test ends, by every response path or by a plain simulation."""

import math
from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from irtproof import plain
from irtproof.compare.checks import SURELY, by_chance
from irtproof.precise.arithmetic import bits_for
from irtproof.precise.sequential.order import item_order
from irtproof.precise.sequential.paths import Paths, items_in_reach
from irtproof.witnesses.figures import Truth
from irtproof.witnesses.items import curves, quadrature_error
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import Population
from irtproof_numeric.data.rules import GLR, SPRT, Rule, TunedSPRT
from irtproof_numeric.data.score_rules import SummedScore
from irtproof_numeric.data.true_model import has_testlets
from irtproof_numeric.sequential.exposure import ExposureControl
from irtproof_numeric.sequential.replay import replay

EVERY_PATH, SIMULATION = "every path", "plain simulation"
FEWEST, MOST = 200, 1_000_000
# The precise route takes long over a supremum or an integral in every state.
STATES_OF_A_SUM, STATES_OF_OTHER_RULES = 4_000, 70
# The precise route ranks the items of a bank up to this size, for a test up to this length.
MOST_ORDERED, _SHORT = 1_000, 20
_ROUNDING = 1e-8


class Stated(NamedTuple):
    """A result's own figure, from a sample of `size` or computed to within `margin`."""

    value: Any
    size: float = math.inf
    margin: float = 0


@dataclass(frozen=True)
class Outcomes:
    """Shares of examinees. The first axis of each array has a fine and a coarse quadrature.

    table: by [·, true category, inside an indifference region, decision, forced, length].
    agreement: the chance that two administrations agree.
    size: the number of examinees, which is infinite if nothing was simulated.
    span: from the least length that the design allows to the greatest.
    retests: by [·, decision, decision on a second administration].
    """

    table: Floats
    exposure: Floats
    agreement: Floats
    size: float
    span: int
    against: str
    retests: Floats | None = None

    @property
    def confusion(self) -> Floats:
        return np.asarray(self.table.sum(axis=(2, 4, 5)))

    @property
    def lengths(self) -> Floats:
        return np.asarray(self.table.sum(axis=(1, 2, 3, 4)))

    def where(self, **conditions: Any) -> Floats:
        """The share with these values, or slices, of `true`, `inside`, `decision` and `forced`."""
        axes = (conditions.get(name, slice(None)) for name in _AXES)
        return np.asarray(self.table[(slice(None), *axes)].reshape(2, -1).sum(axis=1))

    def share(self, shares: Floats, stated: Stated, among: Any = (1, 1)) -> Truth:
        """Of one share or several, within a group that has the share `among` of everyone."""
        shares = (shares.T / among).T
        pooled = shares[0]
        if stated.size < math.inf and np.size(stated.value) == pooled.size:
            own = np.clip(np.nan_to_num(np.reshape(stated.value, pooled.shape)), 0, 1)
            pooled = pooled + (own - pooled) * stated.size / (stated.size + self.size)
        return self.mean(shares, np.abs(pooled * (1 - pooled)), 1, stated, among[0])

    def mean_length(self, stated: Stated) -> Truth:
        means = self.lengths @ np.arange(self.lengths.shape[1])
        return self.mean(means, self.moment(2)[0], self.span, stated)

    def moment(self, power: int) -> Floats:
        """Of the length, about its mean."""
        items = np.arange(self.lengths.shape[1])
        return np.asarray(self.lengths @ (items - self.lengths[0] @ items) ** power)

    def mean(
        self, means: Floats, variance: Any, span: float, stated: Stated, among: float = 1
    ) -> Truth:
        """Of something that has this variance and range from one examinee to another."""
        sampled = (1 / self.size + 1 / stated.size) / among
        error = np.sqrt(variance * sampled)
        allowed = stated.margin + quadrature_error(means) + _ROUNDING * max(span, 1) / among
        if sampled and span:
            allowed = allowed + by_chance(error, 1 / (span * sampled), means[0].size)
        return Truth(means[0], self.against, allowed, allowed + SURELY * error)


_AXES = "true", "inside", "decision", "forced"


def indifference_points(design: Design) -> Floats:
    """θ₁ and θ₂ as [cut, side]."""
    return plain.indifference_edges(design.rule).reshape(2, -1).T


class Reference(ABC):
    """The same test over again. `work` is roughly the seconds to spend on a sample."""

    attempts = 1

    def __init__(self, bank: Bank, design: Design, true_bank: Bank | None) -> None:
        self.bank, self.design, self.truth = bank, design, true_bank or bank
        self.cuts, self.points = np.array(design.rule.cuts, float), indifference_points(design)
        self.span = design.max_items - design.min_items
        self._at: dict[float, Outcomes] = {}

    @abstractmethod
    def over(self, population: Population, work: float, *, retest: bool = False) -> Outcomes: ...

    @abstractmethod
    def _at_point(self, theta: float, work: float) -> Outcomes: ...

    def retaken(self, attempts: int) -> Self:
        """Decisions of the best of these attempts, with the lengths and exposure of one."""
        other = copy(self)
        other.attempts, other._at = attempts, {}
        return other

    def at(self, theta: float, work: float) -> Outcomes:
        if theta not in self._at:
            self._at[theta] = self._at_point(theta, work)
        return self._at[theta]

    def _table(self, theta: Floats, ends: Any, weights: Any) -> Floats:
        """`ends` has each row's decision, whether it was forced, and its length."""
        true = (theta[:, None] >= self.cuts).sum(axis=1)
        low, high = self.points.T
        inside = ((low < theta[:, None]) & (theta[:, None] < high)).any(axis=1)
        shape = len(self.cuts) + 1, 2, len(self.cuts) + 1, 2, self.design.max_items + 1
        cells = np.ravel_multi_index((true, inside, *ends), shape)
        return np.bincount(cells, weights, math.prod(shape)).reshape(shape).astype(float)


class Summed(Reference):
    """Every way to end has a known probability at each θ."""

    against: str

    @abstractmethod
    def _stops(self, theta: Floats) -> tuple[Any, Floats]:
        """Each way's decision, whether it is forced, and length; and its chance as [way, θ]."""

    @abstractmethod
    def _given(self, ends: Any) -> list[list[int]]:
        """The items that each way gives."""

    def nodes(self, population: Population) -> tuple[Floats, Floats]:
        breaks = np.r_[self.cuts, self.points.ravel()]
        return plain.quadrature(population, breaks, lambda theta: self._stops(theta)[1].T)

    def over(self, population: Population, work: float, *, retest: bool = False) -> Outcomes:
        return self._summed(*self.nodes(population))

    def _at_point(self, theta: float, work: float) -> Outcomes:
        return self._summed(np.array([theta]), np.ones((2, 1)))

    def _summed(self, theta: Floats, weights: Floats) -> Outcomes:
        ends, chances = self._stops(theta)
        rows = np.tile(theta, len(ends)), ends.repeat(len(theta), axis=0).T
        table = np.array([self._table(*rows, (chances * rule).ravel()) for rule in weights])
        exposure = np.zeros((2, len(self.bank)))
        for items, share in zip(self._given(ends), chances @ weights.T, strict=True):
            exposure[:, items] += share[:, None]
        decided = np.eye(len(self.cuts) + 1)[ends[:, 0]].T @ chances
        if self.attempts > 1:
            best = np.diff(decided.cumsum(axis=0) ** self.attempts, axis=0, prepend=0)
            counting = chances * (best / np.maximum(decided, 1e-300))[ends[:, 0]]
            ways = np.array([self._table(*rows, (counting * rule).ravel()) for rule in weights])
            lengths = table.sum(axis=(1, 2, 3, 4), keepdims=True)
            table, decided = ways.sum(axis=-1, keepdims=True) * lengths, best
        agreement = weights @ (decided**2).sum(axis=0)
        retests = np.einsum("rn,jn,kn->rjk", weights, decided, decided)
        return Outcomes(table, exposure, agreement, math.inf, self.span, self.against, retests)


class EveryPath(Summed):
    """The precise route judges each path. Their probabilities are summed in doubles."""

    against = EVERY_PATH

    def __init__(self, bank: Bank, design: Design, true_bank: Bank | None, order: list[int]):
        super().__init__(bank, design, true_bank)
        self.order = order
        in_order = replace(design, selection="order", content=None, content_shares={})
        self.paths = Paths(bank.take(order), in_order, bits_for(15))

    def _stops(self, theta: Floats) -> tuple[Any, Floats]:
        chances = []
        for share, answering in plain.kinds_of_people(self.truth, curves):
            items = plain.probabilities(self.truth.take(self.order), theta, curves=answering)
            stops = list(self.paths.stops([list(item.T) for item in items]))
            chances.append(share * np.array([p for _, _, p in stops]))
        ends = np.array([(stop.decision, stop.forced, n) for n, stop, _ in stops])
        return ends, np.sum(chances, axis=0)

    def _given(self, ends: Any) -> list[list[int]]:
        return [self.order[:length] for length in ends[:, 2]]


class Sampled(Reference):
    """The sizes follow from the design and a guess at its mean length, and never from a clock."""

    against = SIMULATION

    def __init__(
        self, bank: Bank, design: Design, true_bank: Bank | None, control: ExposureControl | None
    ) -> None:
        super().__init__(bank, design, true_bank)
        self.control, self.random = control, np.random.default_rng(0)

    @abstractmethod
    def _take(self, theta: Floats) -> tuple[Any, Floats]:
        """Each examinee's decision, whether it was forced, and length; and each item's count."""

    @abstractmethod
    def _size(self, work: float, theta: Floats) -> int: ...

    def over(self, population: Population, work: float, *, retest: bool = False) -> Outcomes:
        size = self._size(work / self.attempts, plain.draw(population, FEWEST, self.random))
        return self._counted(plain.draw(population, size, self.random), retest)

    def _at_point(self, theta: float, work: float) -> Outcomes:
        size = self._size(work / self.attempts, np.full(FEWEST, theta))
        return self._counted(np.full(size, theta), False)

    def _best(self, theta: Floats) -> tuple[Any, Floats]:
        ends, given = self._take(theta)
        if self.attempts > 1:
            ends = np.hstack([ends, self._take(np.tile(theta, self.attempts - 1))[0]])
        decision, forced, length = np.reshape(ends, (3, self.attempts, -1))
        best = decision.argmax(axis=0), np.arange(len(theta))
        return (decision[best], forced[best], length[0]), given

    def _counted(self, theta: Floats, retest: bool) -> Outcomes:
        ends, given = self._best(theta)
        twice = np.full((len(self.cuts) + 1,) * 2, 0 if retest else math.nan, float)
        if retest:
            np.add.at(twice, (ends[0], self._best(theta)[0][0]), 1 / len(theta))
        shares = (
            self._table(theta, ends, None) / len(theta),
            given / len(theta),
            twice.trace(),
            twice,
        )
        table, exposure, agreement, retests = (np.array([x, x]) for x in shares)
        return Outcomes(table, exposure, agreement, len(theta), self.span, self.against, retests)


class PlainlySampled(Sampled):
    def __init__(
        self, bank: Bank, design: Design, true_bank: Bank | None, control: ExposureControl | None
    ) -> None:
        super().__init__(bank, design, true_bank, control)
        admission = control.admission if control else None
        self.test = plain.PlainTest(
            bank, design, true_bank=true_bank, admission=admission, curves=curves
        )

    def _take(self, theta: Floats) -> tuple[Any, Floats]:
        taken = self.test.simulate(theta, self.random)
        return (taken.decision, taken.forced, taken.length), taken.exposure.astype(float)

    def _size(self, work: float, theta: Floats) -> int:
        """A small sample that is then dropped tells how long these tests are."""
        length = self.design.max_items
        if work / (self.test.cost * length) > 10 * len(theta):
            length = self.test.simulate(theta, self.random).length.mean()
        return int(np.clip(work / (self.test.cost * length), FEWEST, MOST))


class WithUsersCode(Sampled):
    """Only the engine can run a user's rule or selector. All around it is done over."""

    against = "plain responses, replayed"
    _CELLS_A_SECOND = 1e6

    def _take(self, theta: Floats) -> tuple[Any, Floats]:
        responses = plain.draw_true_responses(self.truth, theta, self.random, curves=curves)
        seed = int(self.random.integers(2**31))
        paths = replay(self.bank, self.design, responses, seed=seed, control=self.control)
        given = np.bincount(paths.items[paths.items >= 0], minlength=len(self.bank))
        return (paths.decision, paths.forced, paths.length), given.astype(float)

    def _size(self, work: float, theta: Floats) -> int:
        return int(np.clip(work * self._CELLS_A_SECOND / len(self.bank), FEWEST, MOST))


def fixed_order(bank: Bank, design: Design) -> list[int] | None:
    """The items of the longest test, if all examinees get them in one order."""
    if design.why_order_varies:
        return None
    ordering = replace(design, rule=with_same_points(design.rule), forced="midpoint")
    if design.content or len(bank) > MOST_ORDERED or design.max_items > _SHORT:
        order = plain.PlainTest(bank, ordering, curves=curves).order
        return order and order[: design.max_items]
    return item_order(bank, ordering)[: design.max_items]


def with_same_points(rule: Rule) -> Rule:
    """A built-in rule with the same cuts and δ, which are all that a fixed order depends on."""
    return GLR(cut=rule.cut, delta=rule.delta, theta_range=rule.theta_range)


def reference(
    bank: Bank, design: Design, true_bank: Bank | None, control: ExposureControl | None
) -> Reference:
    """The precise route where it reaches soon, and otherwise a simulation."""
    if design.has_user_code:
        return WithUsersCode(bank, design, true_bank, control)
    is_ratio = isinstance(design.rule, SPRT | TunedSPRT) and design.forced != "estimate"
    is_sum = is_ratio or isinstance(design.rule, SummedScore)
    most = STATES_OF_A_SUM if is_sum else STATES_OF_OTHER_RULES
    order = fixed_order(bank, design)
    if (
        order
        and not has_testlets(true_bank)
        and items_in_reach(bank.take(order), most) == len(order)
    ):
        return EveryPath(bank, design, true_bank, order)
    return PlainlySampled(bank, design, true_bank, control)
