"""The parts that a design is run with. All groups and threads share them."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from functools import cache, partial

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.sequential.bounds import stopping_bounds
from irtproof_numeric.sequential.estimators import CLOSE, Estimator, Posterior, estimator_of
from irtproof_numeric.sequential.examinees import Examinees
from irtproof_numeric.sequential.history import Checked, History, Record, Scoring
from irtproof_numeric.sequential.procedure import Statistic
from irtproof_numeric.sequential.provisional import ConcaveMode, PosteriorMode, mode_of
from irtproof_numeric.sequential.ranking import rank_items
from irtproof_numeric.sequential.response_tables import Patterns, ResponseTables, aligned
from irtproof_numeric.sequential.rules import procedure_of
from irtproof_numeric.sequential.rules.sprt import LogRatio
from irtproof_numeric.sequential.selection import (
    MeritOrder,
    OwnOrder,
    Selector,
    SharedOrder,
    item_order,
)
from irtproof_numeric.sequential.users_rule import UsersStatistic
from irtproof_numeric.sequential.walks import (
    ByConcaveMode,
    ByEstimator,
    ByMode,
    Cells,
    rank_by_cell,
)

LONGEST_SPAN = 48
_SHORTEST_SPAN, _SHORTEST_WALK = 8, 4
_LARGEST_GROUP = 16_384
# Tests with items of their own come back to their states more often, so fewer stay in cache.
_GROUP_BYTES, _OWN_ORDER_BYTES = 32_000_000, 16_000_000


class Engine:
    """For designs that give an examinee the same items, and the same statistic after each.

    `admission` holds Sympson-Hetter parameters. `skipping` allows for unanswered items.
    """

    def __init__(
        self,
        bank: Bank,
        designs: Sequence[Design],
        *,
        admission: Floats | None,
        skipping: bool = False,
    ) -> None:
        design = designs[0]
        self.rule, self.max_items = design.rule, design.max_items
        if design.why_order_varies or skipping:
            self._ranking, positions = rank_items(bank, design), np.arange(len(bank))
            self._shared = None
        else:
            positions = item_order(bank, design)
            self._shared = SharedOrder(positions)
        self.tables = ResponseTables(bank, positions, self.max_items)
        self._set_stops(designs, admission)
        self._estimator = cache(partial(estimator_of, design, self.tables))  # copies share it
        self._scoring = Scoring(self.tables, self.rule.theta_range)
        self._users_merit = design.selector and Checked(design.selector, items=len(bank))
        self.statistic: Statistic | UsersStatistic
        if self.rule.is_users:
            self.statistic = UsersStatistic(self.rule, self._scoring)
            self.forced_by_estimate = None
        else:
            procedure = procedure_of(self.rule)
            if procedure.statistic and (self.is_by_ml or not procedure.of_estimate):
                self.statistic = procedure.statistic(self.rule, self.tables)
            else:
                assert procedure.of_estimate
                self.statistic = procedure.of_estimate(self.rule, self.estimator)
            self.forced_by_estimate = procedure.forced_by_estimate
        self._mode: PosteriorMode | ConcaveMode | None = None
        self._posterior: Posterior | None = None
        self._cells: Cells | None = None
        if design.selection == "posterior":
            self._posterior = Posterior(design, self.tables)
        elif design.built_in_selection.needs_estimate and design.estimator:
            self._ranking, self._cells = rank_by_cell(design, self.tables, self._ranking)
        elif design.built_in_selection.needs_estimate:
            self._mode = mode_of(self.rule, self.tables)
        # A user's code must not see the filler that stands past the end of a test with skips.
        self._is_stepwise = bool(self._posterior or self._users_merit) or (
            skipping and self.rule.is_users
        )

    def with_stops(self, designs: Sequence[Design], admission: Floats | None) -> "Engine":
        """The same tables, for designs that differ from these only in when they stop."""
        engine = copy(self)
        engine._set_stops(designs, admission)
        return engine

    def _set_stops(self, designs: Sequence[Design], admission: Floats | None) -> None:
        if designs[0].max_exposure is None:
            admission = np.ones(len(self.tables.bank))
        elif admission is None:
            raise InputError("a design with max_exposure needs the result of exposure_control")
        self.designs, self.rule, self._admission = designs, designs[0].rule, admission
        self.bounds = [stopping_bounds(each) for each in designs]
        # From this item on, a design that only lets the first one's test end sooner is that test.
        least = designs[0].min_items
        self.like_first_from = [math.inf] + [
            least if each.min_items < least and _is_but_for_minimum(each, designs[0]) else math.inf
            for each in designs[1:]
        ]
        curtailed = any(each.curtailment for each in designs)
        self.curtailing_ratio = LogRatio(self.rule, self.tables) if curtailed else None

    @property
    def is_by_ml(self) -> bool:
        return self.designs[0].estimator in (None, "ml")

    @property
    def estimator(self) -> Estimator:
        return self._estimator()

    def estimate(self, patterns: Patterns) -> Floats:
        """θ̂, exactly enough to settle its side of each cut."""
        if self.is_by_ml:
            return self.tables.maxima(patterns, *map(float, self.rule.theta_range))[0]
        theta: Floats = self.estimator.final(patterns)[0]
        marks = np.array([*self.rule.cuts, *self.rule.theta_range], float)
        if len(near := np.flatnonzero((abs(theta[:, None] - marks) <= CLOSE).any(axis=1))):
            theta[near] = self.estimator.exact(patterns.take(near))[0]
        return theta

    @property
    def group_size(self) -> int:
        """How many examinees to test side by side. No result depends on it."""
        bytes_each = self.statistic.initial.nbytes + 16 * LONGEST_SPAN * len(self.rule.cuts)
        bytes_each += 10 * len(self.designs) + 4 * self.max_items
        if not self._shared:
            bytes_each += (
                len(self.tables.bank) // 4 + 8 * self.max_items + 32 * len(self._ranking.shares)
            )
        if self._posterior or self._users_merit:
            bytes_each += 24 * len(self.tables.bank)
        if following := self._mode or self._posterior:
            bytes_each += following.initial.nbytes
        if self._cells:
            bytes_each += self.estimator.initial.nbytes + 16 * self.max_items
        room = _GROUP_BYTES if self._shared else _OWN_ORDER_BYTES
        return max(1, min(room // bytes_each, _LARGEST_GROUP))

    def span_end(self, taken: int, soonest_end: int) -> int:
        """Long spans save calls, but whoever stops inside one has answered the rest for nothing."""
        steps = (
            max(taken // 8, _SHORTEST_WALK)
            if self._mode or self._cells
            else max(taken // 2, _SHORTEST_SPAN)
        )
        steps = 1 if self._is_stepwise else max(soonest_end - taken, steps)
        return min(taken + min(steps, LONGEST_SPAN), self.max_items)

    def record(self, count: int) -> Record | None:
        """Room for a group's answers, if a merit or a user's code will ask for them."""
        if not (self.designs[0].has_user_code or self._posterior):
            return None
        return Record(self._scoring, np.empty((self.max_items, count), np.uint32))

    def selector(self, examinees: Examinees, record: Record | None = None) -> Selector:
        if self._shared:
            return self._shared
        kind: Callable[..., OwnOrder] = OwnOrder
        if isinstance(self._mode, ConcaveMode):
            kind = partial(ByConcaveMode, self._mode, examinees.responder(self.tables))
        elif self._mode:
            kind = partial(ByMode, self._mode, examinees.responder(self.tables))
        elif self._cells:
            kind = partial(
                ByEstimator, self.estimator, self._cells, examinees.responder(self.tables)
            )
        elif record and (users := self._users_merit):
            kind = partial(MeritOrder, lambda rows, taken: users(History(record, rows, taken)))
        elif record and (posterior := self._posterior):
            states = aligned(posterior.initial, len(examinees.keys))
            kind = partial(MeritOrder, partial(posterior.mean_information, states, record.answers))
        return kind(
            self.designs[0],
            self._ranking,
            examinees.keys,
            admission=self._admission,
            unanswered=examinees.unanswered,
        )


def _is_but_for_minimum(design: Design, other: Design) -> bool:
    return all(x is vars(other)[name] for name, x in vars(design).items() if name != "min_items")
