"""How far the estimate that a sequential test ends with lies from θ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from irtproof_numeric import route
from irtproof_numeric.arrays import Floats
from irtproof_numeric.classification.errors import Errors, ListedScores
from irtproof_numeric.data.design import Design
from irtproof_numeric.data.population import Discrete, Population
from irtproof_numeric.data.true_model import has_testlets, items_alone
from irtproof_numeric.populations import distribution_of
from irtproof_numeric.progress import step
from irtproof_numeric.sequential.characteristic import Computation, SequentialTest, Simulation
from irtproof_numeric.sequential.exact.walk import in_order
from irtproof_numeric.sequential.final_estimates import FinalEstimates
from irtproof_numeric.sequential.replay import replay
from irtproof_numeric.true_responses import by_knowledge, linked

MOST_PATTERNS = 20_000


def limits_of(design: Design) -> list[float]:
    """The least and greatest estimate. An EAP has none."""
    return [] if design.estimator == "eap" else [*map(float, design.rule.theta_range)]


@dataclass(frozen=True)
class SampledScores:
    """`watched` has seen the sample's population, if that was simulated already."""

    sample: Simulation
    watched: FinalEstimates | None = None

    def at(self, theta: Sequence[float]) -> list[Errors]:
        with step("Simulating the scores at fixed θ", len(theta)) as advance:
            errors = []
            for point in theta:
                errors.append(self._of(Discrete((point,), (1,)), self.sample.per_point))
                advance(1)
        return errors

    def over(self, population: Population) -> Errors:
        return self.watched.errors if self.watched else self._of(population, self.sample.examinees)

    def _of(self, who: Population, examinees: int) -> Errors:
        watch = FinalEstimates(distribution_of(who).centre, limits_of(self.sample.design))
        replace(self.sample, attempts=1, examinees=examinees, watch=watch).over(who)
        return watch.errors


def listed_scores(test: SequentialTest) -> ListedScores | None:
    """For a computed test in a fixed order, if it has few enough response patterns."""
    design = test.design
    if not isinstance(test, Computation) or design.why_order_varies or design.has_user_code:
        return None
    items, ordered, truth = in_order(test.bank, design, test.true_bank)
    if has_testlets(truth) or math.prod(items.categories) > MOST_PATTERNS:
        return None
    every = np.indices(items.categories).reshape(len(items), -1).T
    patterns = np.unique(replay(items, ordered, every).responses, axis=0)
    kinds = [(share, items_alone(own)) for share, own in by_knowledge(truth)]

    def chances(theta: Floats) -> Floats:
        at = linked(truth, theta)
        parts = (share * np.exp(route.log_likelihood(own, patterns, at).T) for share, own in kinds)
        return np.asarray(sum(parts))

    estimates, _, _ = route.estimate(
        items,
        patterns,
        method=design.estimator or "ml",
        theta_range=design.rule.theta_range,
        prior=design.estimator_prior,
    )
    return ListedScores(chances, estimates, limits_of(design))
