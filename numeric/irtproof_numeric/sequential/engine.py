"""The parts that a design is run with. All groups and threads share them."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.sequential.bounds import stopping_bounds
from irtproof_numeric.sequential.estimators import CLOSE, Estimator, Posterior, estimator_of
from irtproof_numeric.sequential.examinees import Examinees
from irtproof_numeric.sequential.history import Checked, History, Record, Scoring
from irtproof_numeric.sequential.merits import Following, Merit
from irtproof_numeric.sequential.procedure import Statistic
from irtproof_numeric.sequential.provisional import PosteriorMode
from irtproof_numeric.sequential.ranking import rank_items, ranks_anew
from irtproof_numeric.sequential.response_tables import Patterns, ResponseTables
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

LONGEST_SPAN = 48
_SHORTEST_SPAN = 8
_LARGEST_GROUP = 16_384
_GROUP_BYTES = 32_000_000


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
        self.designs, design = designs, designs[0]
        self.rule, self.max_items = design.rule, design.max_items
        if design.max_exposure is None:
            admission = np.ones(len(bank))
        elif admission is None:
            raise InputError("a design with max_exposure needs the result of exposure_control")
        self._admission = admission
        if design.why_order_varies or skipping:
            self._ranking, positions = rank_items(bank, design), np.arange(len(bank))
            self._shared = None
        else:
            positions = item_order(bank, design)
            self._shared = SharedOrder(positions)
        self.tables = ResponseTables(bank, positions, self.max_items)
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
        self.bounds = [stopping_bounds(each) for each in designs]
        curtailed = any(each.curtailment for each in designs)
        self.curtailing_ratio = LogRatio(self.rule, self.tables) if curtailed else None
        adaptive = design.built_in_selection.needs_estimate
        self._mode: PosteriorMode | None = None
        self._selecting: Estimator | None = None
        if design.selection == "posterior" and design.estimator != "eap":
            self._selecting = Posterior(design, self.tables)
        elif adaptive and ranks_anew(design):
            self._selecting = self.estimator
        elif adaptive:
            self._mode = PosteriorMode(self.rule, self.tables)
        # A user's code must not see the filler that stands past the end of a test with skips.
        self._is_stepwise = adaptive or ranks_anew(design) or (skipping and self.rule.is_users)

    @property
    def is_by_ml(self) -> bool:
        return self.designs[0].estimator in (None, "ml")

    @cached_property
    def estimator(self) -> Estimator:
        return estimator_of(self.designs[0], self.tables)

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
                len(self.tables.bank) + 8 * self.max_items + 32 * len(self._ranking.shares)
            )
        if ranks_anew(self.designs[0]):
            bytes_each += 24 * len(self.tables.bank)
        if following := self._mode or self._selecting:
            bytes_each += following.initial.nbytes
        return max(1, min(_GROUP_BYTES // bytes_each, _LARGEST_GROUP))

    def span_end(self, taken: int, soonest_end: int) -> int:
        """Long spans save calls, but whoever stops inside one has answered the rest for nothing."""
        steps = 1 if self._is_stepwise else max(soonest_end - taken, taken // 2, _SHORTEST_SPAN)
        return min(taken + min(steps, LONGEST_SPAN), self.max_items)

    def record(self, count: int) -> Record | None:
        """Room for a group's answers, if a merit or a user's code will ask for them."""
        if not (self.designs[0].has_user_code or self._selecting):
            return None
        return Record(self._scoring, np.empty((self.max_items, count), np.uint32))

    def selector(self, examinees: Examinees, record: Record | None = None) -> Selector:
        merit = record and self._merit(record)
        kind = partial(MeritOrder, merit) if merit else OwnOrder
        return self._shared or kind(
            self.designs[0],
            self._ranking,
            examinees.keys,
            admission=self._admission,
            estimator=self._mode,
            unanswered=examinees.unanswered,
        )

    def _merit(self, record: Record) -> Merit | None:
        if users := self._users_merit:
            return lambda rows, taken: users(History(record, rows, taken))
        if self._selecting:
            return Following(self.designs[0], self._selecting, record.answers).merit
        return None
