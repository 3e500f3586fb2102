"""The figures of a technical manual. Scores and their errors are on the reporting scale."""

from dataclasses import dataclass

from irtproof.measured import Measured


@dataclass(frozen=True, kw_only=True)
class LevelFigures(Measured):
    """`true_share` of the population belongs in the level, and `share` is put in it.

    `accuracy` is P(put in it | belongs in it), `predictive_value` P(belongs in it | put in it),
    and `consistency` P(put in it again | put in it).
    """

    name: str
    true_share: float
    share: float
    accuracy: float
    predictive_value: float
    consistency: float


@dataclass(frozen=True, kw_only=True)
class CutFigures(Measured):
    """The two-way decision at one cut. The last three are shares of the population."""

    name: str
    accuracy: float
    consistency: float
    kappa: float
    pass_rate: float
    wrongly_passed: float
    wrongly_failed: float


@dataclass(frozen=True, kw_only=True)
class Classification(Measured):
    """All cuts together, and then by level and by cut."""

    accuracy: float
    consistency: float
    kappa: float
    levels: tuple[LevelFigures, ...]
    cuts: tuple[CutFigures, ...]


@dataclass(frozen=True, kw_only=True)
class ScoreError(Measured):
    """For people at one θ: the mean of score less true value, its SD and its root mean square."""

    theta: float
    bias: float
    standard_error: float
    rmse: float


@dataclass(frozen=True, kw_only=True)
class Scoring(Measured):
    """One way to score the test. Its own figures are over the population.

    `marginal_reliability` is the squared correlation of the score with θ, and `at_limits` the
    share of scores at an end of their range.
    """

    name: str
    definition: str
    marginal_reliability: float
    bias: float
    rmse: float
    at_limits: float
    at_cuts: tuple[ScoreError, ...]
    along_scale: tuple[ScoreError, ...]


@dataclass(frozen=True, kw_only=True)
class ScoreRow:
    """A summed score, on one `path` if the test is a panel.

    `scaled_score` has this true score, or is the nearer end of the score range. `standard_error`
    is 1/√I there. A fixed form also has the posterior mean and SD given the sum.
    """

    path: tuple[str, ...]
    score: int
    scaled_score: float
    standard_error: float
    eap: float | None
    eap_sd: float | None
    level: str
    share: float


@dataclass(frozen=True, kw_only=True)
class Overlap(Measured):
    """The number of items that two examinees share on average, over the mean length."""

    rate: float


@dataclass(frozen=True, kw_only=True)
class Manual(Classification):
    """`score_range` has the lowest and highest scores of `score_table`.

    Decisions are those of the best attempt, and all else is for one attempt.
    """

    scorings: tuple[Scoring, ...]
    score_range: tuple[float, float] | None = None
    score_table: tuple[ScoreRow, ...] = ()
    overlap: Overlap | None = None

    @property
    def is_simulated(self) -> bool:
        """In any part."""
        return any(part.standard_errors for part in (self, *self.scorings))
