"""The statistics of the stopping rules. A new rule needs a `Statistic` and its bounds."""

from typing import Any, Protocol

from numpy.typing import NDArray

from irtproof_numeric.arrays import Floats, Integers
from irtproof_numeric.data.rules import GLR, ILR, Bayes, ConfidenceInterval, Rule
from irtproof_numeric.sequential.response_tables import Answers, Patterns, ResponseTables
from irtproof_numeric.sequential.statistics.confidence import StandardisedEstimate
from irtproof_numeric.sequential.statistics.integrated import IntegratedRatio
from irtproof_numeric.sequential.statistics.ratio import LogRatio
from irtproof_numeric.sequential.statistics.suprema import SupremaRatio


class Statistic(Protocol):
    """A quick bracket at every step, and the exact value for the few steps it leaves in doubt."""

    @property
    def initial(self) -> NDArray[Any]:
        """One examinee's state before the first item."""

    def extend(
        self, states: NDArray[Any], rows: Integers, answers: Answers, room: Floats
    ) -> tuple[Floats, Floats]:
        """Take in answers[step, row], and bracket the statistic as (low, high)[step, cut, row].

        They are written in `room`, which is [2, step, cut, row].
        """

    def exact(self, patterns: Patterns) -> Floats:
        """The statistic as [string, cut]."""


def statistic_of(rule: Rule, tables: ResponseTables) -> Statistic:
    if isinstance(rule, GLR):
        return SupremaRatio(rule, tables)
    if isinstance(rule, ILR | Bayes):
        return IntegratedRatio(rule, tables)
    if isinstance(rule, ConfidenceInterval):
        return StandardisedEstimate(rule, tables)
    return LogRatio(rule, tables)
