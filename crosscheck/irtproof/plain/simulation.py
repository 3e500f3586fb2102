"""A test from its first item to its decision, for many examinees at once."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from irtproof.plain.departures import DepartingPeople
from irtproof.plain.estimators import Sharpness, estimator_of
from irtproof.plain.items import (
    Curves,
    Flags,
    Floats,
    Ints,
    floats,
    probabilities,
    survey,
    textbook_curves,
)
from irtproof.plain.likelihood import Terms, indifference_edges
from irtproof.plain.merits import OwnMerits, has_own_merits
from irtproof.plain.responses import Responder
from irtproof.plain.selection import GIVEN, Pools, Selector, estimate_points
from irtproof.plain.stopping import TOO_NEAR, Stopping
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.true_model import TrueModel


class Taken(NamedTuple):
    """By examinee, except `exposure`, which counts by item.

    forced: the test reached its greatest length, and no category was settled there.
    shortfall: how far the items that `replay` was told to follow are from the design's choice.
    closest: in `replay`, the least distance of a statistic from a bound or threshold, or of the
        estimate's peak from the next highest. See `TOO_NEAR`.
    estimate, se: at the end of the test, if `estimates` were asked for, and otherwise NaN.
    """

    decision: Ints
    length: Ints
    forced: Flags
    exposure: Ints
    shortfall: Floats
    closest: Floats
    estimate: Floats
    se: Floats


class PlainTest:
    """`true_bank` gives the responses, by id. `admission` is each item's Sympson-Hetter chance.

    order: the items' positions if everyone gets them in one order, or else None.
    cost: roughly the seconds per examinee and item given. No clock has a part in it.
    """

    def __init__(
        self,
        bank: Bank,
        design: Design,
        *,
        true_bank: Bank | None = None,
        admission: ArrayLike | None = None,
        curves: Curves = textbook_curves,
        estimates: bool = False,
    ) -> None:
        if design.has_user_code:
            raise InputError("the plain simulator does not run a rule or selector of your own")
        design.require_fit(bank)
        chances = None if admission is None else floats(admission)
        if chances is None and design.max_exposure is not None:
            raise InputError("Sympson-Hetter control needs each item's probability of admission")
        if chances is not None and chances.shape != (len(bank),):
            raise InputError(f"give a probability of admission for each of {len(bank):,} items")
        self.bank, self.design, self._curves = bank, design, curves
        by_id = {item.id: item for item in true_bank or bank}
        if any(j.id not in by_id or by_id[j.id].categories != j.categories for j in bank):
            raise InputError("the true bank must have the bank's items, with the same categories")
        self._true_items = [by_id[id] for id in bank.ids]
        self._model = None
        if isinstance(true_bank, TrueModel):
            self._model = replace(true_bank, items=tuple(self._true_items))

        points = estimate_points(design)
        whole = survey(bank, points, curves) if design.why_order_varies else None
        self._selector = Selector(bank, design, chances, whole and whole[0], curves)
        self.order = self._selector.order
        in_use = self.order or range(len(bank))
        items = [bank.items[j] for j in in_use]
        information, self._steepest = whole or survey(items, points, curves)
        most = np.sort(information, axis=1)[:, -design.max_items :].sum(axis=1).max()
        curtailed = items if design.curtailment is not None else []
        at_edges = probabilities(curtailed, indifference_edges(design.rule), curves)
        sharpness = Sharpness(self._steepest, most)
        self._stopping = Stopping(bank, design, sharpness, at_edges)
        self._estimator = estimator_of(design, sharpness) if estimates else None
        if has_own_merits(design):
            self._selector.own = OwnMerits(bank, design, sharpness, curves)
        if true_bank is not None:
            self._steepest = survey([self._true_items[j] for j in in_use], points, curves)[1]

        current = {"current": points} if self._selector.follows_estimate else {}
        sums, grids = {*self._stopping.sums, *current}, self._stopping.grids | current
        for part in filter(None, (self._estimator, self._selector.own)):
            sums, grids = sums | {*part.sums}, grids | part.grids
        self._terms = Terms(bank, grids, sums, curves)
        columns = sum(table.shape[1] for table in self._terms.tables.values())
        # A batch's sums should stay in the processor's cache, and its pools well within memory.
        room = 2**18 if self._selector.own else 2**24
        self._pool_batch = max(16, min(2**19 // (columns + 15), room // len(bank)))
        self._batch = max(16, 2**19 // (columns + 15)) if self.order else self._pool_batch
        self.cost = self._cost(columns)

    def simulate(self, theta: ArrayLike, rng: np.random.Generator) -> Taken:
        """Test one examinee at each θ."""
        theta = floats(theta)
        if not np.isfinite(theta).all():
            raise InputError("each examinee's θ must be a finite number")
        if self._model:
            people = DepartingPeople(self._model, theta, rng, self._curves)
            return self._give(len(theta), people.answers, rng, None, is_replay=False)
        responder = Responder(self._true_items, theta, self._steepest, self._curves)

        def answers(who: Ints) -> Callable[[Ints], Ints]:
            node, weights = responder.place(theta[who])
            return lambda items: responder.respond(items, node, weights, rng.random(len(who)))

        return self._give(len(theta), answers, rng, None, is_replay=False)

    def replay(self, responses: ArrayLike, items: ArrayLike | None = None) -> Taken:
        """Test examinees who have answered every item, as [examinee, item].

        `items` is [examinee, step], with −1 after the end. Those items are given in place of the
        design's own choice, which takes over if they end before the test does.
        """
        scores = np.asarray(responses)
        if scores.shape[1:] != (len(self.bank),) or not np.all(
            (scores >= 0) & (scores < self.bank.categories) & (scores == np.floor(scores))
        ):
            raise InputError("give each examinee's response to every item, counted from 0")
        followed = None if items is None else np.asarray(items, dtype=np.intp)
        if followed is not None and (
            followed.shape[:-1] != (len(scores),) or (followed >= len(self.bank)).any()
        ):
            raise InputError("give each examinee's items as positions in the bank")

        def answers(who: Ints) -> Callable[[Ints], Ints]:
            return lambda items: scores[who, items].astype(np.intp)

        return self._give(len(scores), answers, np.random.default_rng(0), followed, is_replay=True)

    def _give(
        self,
        size: int,
        answers: Callable[[Ints], Callable[[Ints], Ints]],
        rng: np.random.Generator,
        followed: Ints | None,
        *,
        is_replay: bool,
    ) -> Taken:
        decision, length = np.zeros((2, size), dtype=np.intp)
        forced, exposure = np.zeros(size, dtype=bool), np.zeros(len(self.bank), dtype=np.intp)
        shortfall, closest = np.zeros(size), np.full(size, np.inf)
        estimate, precision = np.full((2, size), np.nan)
        order = self.order if followed is None else None
        batch = self._batch if order else self._pool_batch
        for start in range(0, size, batch):
            who = np.arange(start, min(start + batch, size))
            sums, answer = self._terms.start(len(who)), answers(who)
            self._selector.add_prior(sums)
            pools = Pools(self._selector, 0 if order else len(who), rng)
            testing = np.ones(len(who), dtype=bool)
            for step in range(self.design.max_items):
                if order:
                    items = np.array(order[step : step + 1])
                    exposure[items] += np.count_nonzero(testing)
                else:
                    views, lead = self._selector.views(step, sums, len(who), with_doubt=is_replay)
                    items = pools.choose(step, who - start, views[0])
                    if followed is not None and step < followed.shape[1]:
                        is_told = testing & (followed[who, step] >= 0)
                        items = np.where(is_told, followed[who, step], items)
                        short = np.min(
                            [pools.shortfall(step, who - start, x, items) for x in views], 0
                        )
                        is_clear = is_told & ((lead > TOO_NEAR) | np.isinf(short))
                        shortfall[who] = np.maximum(shortfall[who], np.where(is_clear, short, 0))
                    pools.mark(who - start, items, GIVEN)
                    np.add.at(exposure, items[testing], 1)
                self._terms.add(sums, items, answer(items))
                if step + 1 < self.design.min_items:
                    continue
                near = np.full(len(who), np.inf) if is_replay else None
                ending = self._stopping.look(step + 1, sums, testing, near)
                if near is not None:
                    closest[who] = np.minimum(closest[who], np.where(testing, near, np.inf))
                done = who[ending.rows]
                decision[done], forced[done] = ending.decision, ending.forced
                length[done], testing[ending.rows] = step + 1, False
                if self._estimator and len(done):
                    final = self._estimator({name: x[ending.rows] for name, x in sums.items()})
                    estimate[done], precision[done] = final.theta, final.precision
                if not testing.any():
                    break
                # Dropping examinees copies every array, so wait until there are enough to drop.
                if np.count_nonzero(testing) < 0.85 * len(who):
                    sums = {name: values.compress(testing, axis=0) for name, values in sums.items()}
                    who, testing = who[testing], testing[testing]
                    answer = answers(who)
        se = 1 / np.maximum(precision, 1e-150)
        return Taken(decision, length, forced, exposure, shortfall, closest, estimate, se)

    def _cost(self, columns: int) -> float:
        nanoseconds = 8 + 5 * (self.bank.max_categories - 1) + 2 * columns
        if "even" in self._stopping.statistic.sums:
            nanoseconds += 50
        if not self.order:
            nanoseconds += 100 + self.design.max_items // len(self._selector.members)
            nanoseconds += 200 * (self._selector.admission is not None) + len(self.bank) // 8
        if self._selector.own:
            nanoseconds += 500 + 40 * len(self.bank)
        return (nanoseconds + 80 * (self._model is not None)) * 1e-9
