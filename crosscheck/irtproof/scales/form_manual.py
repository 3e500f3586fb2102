"""A fixed form's technical manual, and its decisions when it is scored by pattern."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from irtproof import defaults
from irtproof.manual import tables
from irtproof.manual.estimates import estimate_scoring
from irtproof.manual.measuring import Setting
from irtproof.manual.records import Classification, Manual
from irtproof.manual.summed_scores import Sum, summed_score_fields
from irtproof.placement import place_prior, population_words
from irtproof.report.blocks import Block, Section
from irtproof.report.digits import percent
from irtproof.scales.fixed_test import FixedTest
from irtproof_numeric.arrays import as_floats
from irtproof_numeric.data.design import Design, needs_prior
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.numbers import Number
from irtproof_numeric.data.population import STANDARD_NORMAL, Normal
from irtproof_numeric.data.rules import FixedLength
from irtproof_numeric.fixed_length.cuts import share_above
from irtproof_numeric.progress import step

# Rudner's figures and those of scoring by pattern may stand beside them.
_BY_SUM = ", for the summed score"


@dataclass(frozen=True)
class Scorings:
    """The keywords of `accuracy` that say how a form is scored, and what to tabulate."""

    test: FixedTest
    theta: Sequence[Number]
    manual: bool
    score_range: object
    estimator: Any
    prior: Normal | None
    examinees: int
    seed: int

    def __post_init__(self) -> None:
        if self.prior is not None and not isinstance(self.prior, Normal):
            raise InputError(f"the prior of a form's scores is a Normal; got {self.prior}")
        if self.prior and not (self.manual or needs_prior(self.estimator, None)):
            raise InputError("the prior is that of --manual, or of --estimator map or eap")
        if self.score_range is not None and not (self.manual or self.estimator):
            raise InputError("the score range is that of --manual, or of --estimator")
        if not self.estimator and (self.examinees, self.seed) != (defaults.AUDIT_EXAMINEES, 0):
            raise InputError(
                "--examinees and --seed are those of --estimator; without it nobody is simulated."
                " The seed of calibration error is --calibration-seed"
            )

    @cached_property
    def setting(self) -> Setting:
        test, theta = self.test, [float(point) for point in self.theta]
        cuts = [cut.theta for cut in test.cuts]
        return Setting(cuts, test.levels, test.population, test.scale, theta, self.score_range)

    @cached_property
    def theta_prior(self) -> Normal:
        if self.prior is None:
            return STANDARD_NORMAL
        placed = place_prior(self.test.bank, self.test.scale, self.prior)
        assert isinstance(placed, Normal)
        return placed

    @cached_property
    def design(self) -> Design:
        """The form as a test of fixed length, which classifies by the estimate."""
        test = self.test
        cuts = test.theta_cuts or tuple(self.setting.cuts)
        return Design(
            rule=FixedLength(cut=cuts, theta_range=self.setting.theta_range),
            min_items=len(test.bank),
            max_items=len(test.bank),
            selection="order",
            estimator=self.estimator,
            prior=self.theta_prior if needs_prior(self.estimator, None) else None,
        )

    @cached_property
    def sample(self) -> Any:
        # The engine is slow to import, and only scoring by pattern needs it.
        from irtproof_numeric.sequential.characteristic import Simulation

        return Simulation(
            bank=self.test.bank,
            design=self.design,
            true_bank=self.test.departures.truth,
            attempts=self.test.attempts,
            examinees=self.examinees,
            per_point=min(self.examinees, defaults.AUDIT_PER_POINT),
            seed=self.seed,
        )

    @cached_property
    def _by_pattern(self) -> Any:
        return self.sample.by_method("auto", self.test.population, defaults.AUDIT_TOLERANCE)

    @property
    def conventions(self) -> dict[str, object]:
        stated: dict[str, object] = {}
        if self.manual or self.estimator:
            stated["score_range"] = tuple(
                map(self.test.scale.exact_score, self.setting.theta_range)
            )
        if self.manual or needs_prior(self.estimator, None):
            stated["prior"] = population_words(self.test.scale, self.theta_prior)
        if self.estimator:
            stated |= {"estimator": self.estimator, "examinees": self.examinees, "seed": self.seed}
        return stated

    def by_pattern(self) -> Classification | None:
        if not self.estimator:
            return None
        overall = self._by_pattern.over(self.test.population, retest=True)
        return self.setting.classification(overall.category_means)

    def tabulated(self) -> Manual | None:
        if not self.manual:
            return None
        test, setting = self.test, self.setting
        boundaries = as_floats([cut.boundary for cut in test.cuts])
        categories = share_above(len(test.scores), boundaries).sum(axis=0)
        whole = Sum(test.bank, categories, test.scores.start // len(test.bank))
        with step("Making the manual's tables"):
            decisions = setting.classification(test.summed.over(test.population))
            fields = summed_score_fields(setting, [whole], test.summed.scores, self.theta_prior)
            if self.estimator:
                from irtproof_numeric.sequential import estimate_errors as errors

                listed = errors.listed_scores(self._by_pattern)
                scores = listed or errors.SampledScores(self.sample)
                fields["scorings"] += (estimate_scoring(setting, self.design, scores),)
        return Manual(**vars(decisions), **fields)

    def sentence(self, by_pattern: Classification) -> str:
        error = by_pattern.standard_errors.get("accuracy")
        doubt = f" (simulated, standard error {percent(error, 2)})" if error else ""
        return (
            f"Scored by pattern with the {str(self.estimator).upper()}, the form puts"
            f" {percent(by_pattern.accuracy)} in their true category{doubt}."
        )

    def summary(self, by_pattern: Classification | None, manual: Manual | None) -> Iterator[Block]:
        if by_pattern:
            yield from tables.cut_tables(by_pattern, "Scored by pattern", "pattern-by-cut")
        if manual:
            yield from tables.summary(manual, self.test.scale, self.test.attempts, _BY_SUM)

    def sections(self, by_pattern: Classification | None, manual: Manual | None) -> Iterator[Block]:
        if manual:
            yield from tables.sections(manual, self.test.scale, self.test.attempts, _BY_SUM)
        if by_pattern:
            yield Section(f"Scored by pattern, with the {str(self.estimator).upper()}")
            yield tables.level_table(by_pattern, name="pattern-by-level")
            yield from tables.cut_tables(by_pattern, name="pattern-by-cut")
