"""Simulated examinees who take a test several times."""

from irtproof_numeric.sequential.administration import Administration
from irtproof_numeric.sequential.draws import Keys, retest_keys
from irtproof_numeric.sequential.engine import Engine
from irtproof_numeric.sequential.examinees import Simulated


def best_attempt(engine: Engine, group: Simulated, attempts: int) -> tuple[Administration, Keys]:
    """The first attempt with the decisions of the best, and the keys for one attempt more."""
    first, keys = Administration(engine, group), retest_keys(group.keys)
    for _ in range(attempts - 1):
        later, keys = Administration(engine, group._replace(keys=keys)), retest_keys(keys)
        for best, other in zip(first.outcomes, later.outcomes, strict=True):
            higher = other.decision > best.decision
            best.decision[higher], best.forced[higher] = (
                other.decision[higher],
                other.forced[higher],
            )
    return first, keys
