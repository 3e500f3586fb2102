"""The paper's 180 cells, and its Tables 6 and 7 beside ours."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from irtproof.files.generated import thompson_bank
from irtproof.papers.thompson2010 import paper
from irtproof.papers.thompson2010.figures import accuracy_figure, likelihood_figure
from irtproof.papers.thompson2010.questions import FOLLOW_UPS, FollowUp, Question
from irtproof.report.blocks import Block, Table, Text, Verdict, slug
from irtproof.report.digits import fixed, with_error
from irtproof.report.files import write_csv
from irtproof.report.result import Result, result
from irtproof.studies.margins import Margin
from irtproof.studies.plan import Plan, Sampling
from irtproof.studies.study import run_plan
from irtproof_numeric.data.errors import require_choice
from irtproof_numeric.data.limits import require_count
from irtproof_numeric.progress import step

MOST_BANKS = 1_000


@dataclass(frozen=True)
class ComparedMean:
    """Our mean over the seeds, its sampling error, and the SD between the seeds if several."""

    printed: float
    ours: float
    standard_error: float
    spread: float | None

    @classmethod
    def of(cls, printed: float, margins: Sequence[Margin], scale: int) -> "ComparedMean":
        means = [scale * margin.mean for margin in margins]
        variance = fmean((scale * margin.standard_error) ** 2 for margin in margins) / len(margins)
        return cls(printed, fmean(means), variance**0.5, stdev(means) if len(means) > 1 else None)

    def shown(self) -> list[str]:
        spread = [] if self.spread is None else [fixed(self.spread, 2)]
        return [f"{self.printed:.2f}", with_error(self.ours, self.standard_error, 2), *spread]


@dataclass(frozen=True)
class FactorLevel:
    factor: str
    level: str
    mean_length: ComparedMean
    percent_correct: ComparedMean


@result
class Thompson2010(Result):
    """The largest differences from the paper: `length_gap` as a share, `percent_gap` in points."""

    margins: tuple[FactorLevel, ...]
    length_gap: float
    percent_gap: float
    cells: tuple[Mapping[str, Any], ...]
    answers: Mapping[str, FollowUp]

    _no_witness = "They are set beside the published ones."

    title = "Thompson (2010): nominal and observed error rates"

    def blocks(self) -> Iterator[Block]:
        by_nominal = [row.percent_correct.ours for row in self.margins if row.factor == "nominal"]
        yield Verdict(
            f"As nominal accuracy goes from 90% to 99%, observed accuracy goes from"
            f" {by_nominal[0]:.1f}% to {by_nominal[-1]:.1f}%. Our marginal means are within"
            f" {self.length_gap:.1%} of the paper's in length, and {self.percent_gap:.2f} points"
            " in percent correct."
        )
        yield accuracy_figure(self.cells)
        yield likelihood_figure()
        yield self._table("Table 6", [row for row in self.margins if row.factor != "nominal"])
        yield self._table("Table 7", [row for row in self.margins if row.factor == "nominal"])
        yield Text(paper.INFERRED)
        for answer in self.answers.values():
            yield from answer.blocks()

    def to_csv(self, path: str | Path) -> None:
        """Write every cell."""
        write_csv(path, list(self.cells[0]), (list(cell.values()) for cell in self.cells))

    def _table(self, name: str, levels: Sequence[FactorLevel]) -> Table:
        ours = ["ours", *([] if levels[0].mean_length.spread is None else ["SD by seed"])]
        return Table(
            ["factor", "level", "length: paper", *ours, "% correct: paper", *ours],
            [
                [row.factor, row.level, *row.mean_length.shown(), *row.percent_correct.shown()]
                for row in levels
            ],
            caption=f"{name}. Ours are simulated (standard errors).",
            align="ll",
            name=slug(name),
        )


def reproduce_thompson2010(
    *,
    banks: int = 1,
    examinees: int = paper.EXAMINEES,
    seed: int = 0,
    questions: Sequence[Question] = (),
) -> Thompson2010:
    """Simulate the paper's design on `banks` pairs of generated banks, from `seed` on.

    Each pair has its own examinees. `questions` adds, on the first broad bank, what the paper
    leaves open (`cut`, `ilr`, `bounds`) and designs like its Tables 1 and 2 (`selection`,
    `control`).
    """
    require_count("banks", banks, most=MOST_BANKS)
    for question in questions:
        require_choice("a question", question, tuple(FOLLOW_UPS))
    sampling = Sampling(examinees=examinees, per_point=0, seed=seed)
    studies = {}
    with step("Reproducing the design", banks) as advance:
        for own_seed in range(seed, seed + banks):
            plan = Plan(
                banks={shape: thompson_bank(shape, seed=own_seed) for shape in paper.SHAPES},
                fixed={"cut": paper.CUT, **paper.LENGTHS},
                factors=paper.FACTORS,
                sampling=Sampling(examinees=examinees, per_point=0, seed=own_seed),
            )
            studies[own_seed] = run_plan(plan)
            advance(1)

    def compared(factor: str, level: str, printed: float, name: str, scale: int) -> ComparedMean:
        margins = [study.margin(factor, level, name) for study in studies.values()]
        return ComparedMean.of(printed, margins, scale)

    levels = tuple(
        FactorLevel(
            *key, compared(*key, length, "mean_length", 1), compared(*key, pcc, "accuracy", 100)
        )
        for key, (length, pcc) in paper.MARGINS.items()
    )
    broad = studies[seed].banks["broad"]
    return Thompson2010(
        margins=levels,
        length_gap=max(abs(x.mean_length.ours / x.mean_length.printed - 1) for x in levels),
        percent_gap=max(abs(x.percent_correct.ours - x.percent_correct.printed) for x in levels),
        cells=tuple({"seed": key, **cell} for key in studies for cell in studies[key].cells),
        answers={question: FOLLOW_UPS[question](broad, sampling) for question in questions},
        conventions={
            "cut": paper.CUT,
            "D": 1.702,
            "selection": "cut",
            "forced": "midpoint",
            "ties": "pass",
            **paper.LENGTHS,
            "examinees": examinees,
            "pairs_of_banks": banks,
            "seed": seed,
        },
    )
