"""Running a classification test on responses that are already known."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.bank import MISSING, Bank
from irtproof_numeric.data.design import Design
from irtproof_numeric.jit.kernels import in_groups
from irtproof_numeric.sequential.administration import Administration
from irtproof_numeric.sequential.draws import examinee_keys
from irtproof_numeric.sequential.engine import Engine
from irtproof_numeric.sequential.examinees import Recorded
from irtproof_numeric.sequential.exposure import ExposureControl
from irtproof_numeric.sequential.response_tables import Patterns
from irtproof_numeric.sequential.selection import NO_ITEM
from irtproof_numeric.sequential.verdicts import GO_ON, Verdicts

_TRACED_TOGETHER = 64
_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Paths:
    """What happened to each examinee.

    By examinee: `decision`, the category, or −1 if nothing was answered; `length`; `forced`; and
    `ran_out`, which marks a decision forced early because no answered item was left.
    By [examinee, step], and −1 past the last step: `items`, as positions in the bank; `responses`;
    and `verdict`, the category that the step settles or forces, or −1 to go on.
    """

    decision: Verdicts
    length: Integers
    forced: NDArray[np.bool_]
    ran_out: NDArray[np.bool_]
    items: NDArray[np.int32]
    responses: NDArray[np.int8]
    verdict: Verdicts
    _engine: Engine = field(repr=False)

    def traces(
        self, examinees: Integers | slice = _ALL, advance: Callable[[int], None] | None = None
    ) -> Floats:
        """The rule's statistic as [examinee, step, cut]; NaN past the last step."""
        items, responses = self.items[examinees], self.responses[examinees]
        traces = np.full((*items.shape, len(self._engine.rule.cuts)), np.nan)

        def trace(part: slice) -> None:
            taken = items[part] != NO_ITEM
            answers = (self._engine.tables.first[items[part]] + responses[part]) * taken
            rows, steps = map(np.ascontiguousarray, np.nonzero(taken))
            patterns = Patterns(answers.astype(np.uint32), rows, steps + 1)
            traces[part][rows, steps] = self._engine.statistic.exact(patterns)

        in_groups(trace, len(items), _TRACED_TOGETHER, advance)
        return traces


def replay(
    bank: Bank,
    design: Design,
    responses: ArrayLike,
    *,
    seed: int = 0,
    stop: bool = True,
    control: ExposureControl | None = None,
    advance: Callable[[int], None] | None = None,
) -> Paths:
    """Test each row of responses[examinee, item], as if its unanswered items were not in the bank.

    Without `stop` the steps go on to the last item, though the decision is still the first one.
    Row i draws its random choices as examinee i of a simulation with this seed does.
    """
    given = np.asarray(responses, np.int8)
    admission = control.admission if control else None
    engine = Engine(bank, [design], admission=admission, skipping=bool((given == MISSING).any()))
    count, steps = len(given), (len(given), design.max_items)
    paths = Paths(
        decision=np.empty(count, np.int8),
        length=np.empty(count, np.int64),
        forced=np.empty(count, bool),
        ran_out=np.empty(count, bool),
        items=np.empty(steps, np.int32),
        responses=np.empty(steps, np.int8),
        verdict=np.full(steps, GO_ON, np.int8),
        _engine=engine,
    )

    def test(part: slice) -> None:
        group = Recorded(examinee_keys(seed, 0, part.start, part.stop), given[part])
        administration = Administration(engine, group, stop=stop, record=paths.verdict[part])
        paths.decision[part], paths.length[part], paths.forced[part] = administration.outcomes[0]
        paths.ran_out[part] = paths.forced[part] & (administration.longest < design.max_items)
        rows = np.arange(part.stop - part.start)
        items = administration.selector.given(rows, design.max_items).T
        steps_taken = paths.length[part] if stop else administration.longest
        past = np.arange(design.max_items) >= steps_taken[:, None]
        paths.items[part] = np.where(past, NO_ITEM, items)
        paths.responses[part] = np.where(past, MISSING, given[part][rows[:, None], items])
        paths.verdict[part][past] = GO_ON

    in_groups(test, count, engine.group_size, advance)
    return paths
