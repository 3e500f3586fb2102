"""A manual's figures as tables and drawings."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, groupby
from operator import attrgetter

from irtproof.levels import name_levels
from irtproof.manual.records import Classification, Manual, ScoreError
from irtproof.manual.summed_scores import HIGHEST_SCORE
from irtproof.measured import BRACKETED, EXACT, SIMULATED, Measured, value_text
from irtproof.report.blocks import Axes, Block, Facts, Figure, Section, Table, Text
from irtproof.report.digits import fixed
from irtproof.report.figures import legend_above, mark_cuts
from irtproof.reporting_scale import ReportingScale

_BY_LEVEL = {
    "true_share": "Truly in it",
    "share": "Put in it",
    "accuracy": "Accuracy",
    "predictive_value": "Predictive value",
    "consistency": "Consistency",
}
_BY_CUT = {
    "accuracy": "Accuracy",
    "consistency": "Consistency",
    "kappa": "Kappa",
}
_SHARES_BY_CUT = {
    "pass_rate": "Pass rate",
    "wrongly_passed": "Wrongly passed",
    "wrongly_failed": "Wrongly failed",
}
_ERRORS = {"standard_error": "Standard error", "bias": "Bias", "rmse": "RMSE"}
_LEVEL_NOTE = Text(
    "A level's accuracy is the share of those truly in it who are put in it. Of those who are put"
    " in it, the predictive value is the share who truly belong there, and consistency the share"
    " who would be put there again."
)


def how(record: Measured) -> str:
    """The end of a caption."""
    if record.standard_errors:
        return SIMULATED
    is_bracketed = any(high > low for low, high in record.brackets.values())
    return BRACKETED if is_bracketed else EXACT


def _cells(record: Measured, names: Sequence[str] | dict[str, str], places: int = 4) -> list[str]:
    return [value_text(record.value(name), places) for name in names]


def level_table(found: Classification, subject: str = "By level", name: str = "by-level") -> Table:
    rows = [[level.name, *_cells(level, _BY_LEVEL)] for level in found.levels]
    return Table(
        ["Level", *_BY_LEVEL.values()], rows, caption=f"{subject}; {how(found)}", name=name
    )


def cut_tables(found: Classification, subject: str = "By cut", name: str = "by-cut") -> list[Table]:
    """Two, since one would be too wide for a page."""
    agreement = [[cut.name, *_cells(cut, _BY_CUT)] for cut in found.cuts]
    if len(agreement) > 1:
        agreement.append(["All cuts together", *_cells(found, _BY_CUT)])
    shares = [[cut.name, *_cells(cut, _SHARES_BY_CUT)] for cut in found.cuts]
    return [
        Table(["Cut", *_BY_CUT.values()], agreement, f"{subject}; {how(found)}", name=name),
        Table(
            ["Cut", *_SHARES_BY_CUT.values()],
            shares,
            f"{subject}, as shares of the population",
            name=f"shares-{name}",
        ),
    ]


def summary(manual: Manual, scale: ReportingScale, attempts: int, of: str = "") -> Iterator[Block]:
    """What fits on a screen."""
    yield level_table(manual, f"By level{of}")
    if manual.scorings:
        yield from _one_attempt(attempts)
        yield _reliability_table(manual, scale)
    yield Text("The rest of the manual's tables come with --html, --tables, or --manual --json.")


def sections(manual: Manual, scale: ReportingScale, attempts: int, of: str = "") -> Iterator[Block]:
    yield Section("Accuracy and consistency by level and by cut")
    yield level_table(manual, f"By level{of}")
    yield _LEVEL_NOTE
    yield from cut_tables(manual, f"By cut{of}")
    if not manual.scorings:
        yield Text(f"Scores are tabulated for a top score of up to {HIGHEST_SCORE:,}.")
        return
    yield Section("Reliability, standard error and bias")
    yield from _one_attempt(attempts)
    yield Facts({each.name: f"{each.definition}; {how(each)}" for each in manual.scorings})
    yield _reliability_table(manual, scale)
    yield _error_table(manual, scale, "at_cuts", "At the cuts")
    for name, caption in {
        "standard_error": "The conditional standard error: the SD of the scores that people with"
        " one true value get. Scores that are held within a range vary less towards its ends.",
        "bias": "The bias: the mean score of people with one true value, less that value.",
    }.items():
        draw = partial(_draw_errors, manual, scale, name)
        yield Figure(caption, draw, name=name.replace("_", "-"))
    yield _error_table(manual, scale, "along_scale", "Along the scale")
    if manual.score_table:
        yield Section("From summed score to reported score")
        yield _score_table(manual, scale)


def _one_attempt(attempts: int) -> Iterator[Block]:
    if attempts > 1:
        yield Text(f"The figures of scores are for one attempt, not the best of {attempts}.")


def _reliability_table(manual: Manual, scale: ReportingScale) -> Table:
    rows = [
        [
            x.name,
            *_cells(x, ["marginal_reliability"]),
            *_cells(x, ["rmse", "bias"], scale.places(3)),
            *_cells(x, ["at_limits"]),
        ]
        for x in manual.scorings
    ]
    caption = "Over the population; reliability is the score's squared correlation with θ"
    caption += "; ± one standard error" * any(x.standard_errors for x in manual.scorings)
    if math.isnan(manual.scorings[0].rmse):
        caption += ". The population's tails are too heavy for these moments"
    header = ["Score", "Marginal reliability", "RMSE", "Bias", "At an end of its range"]
    return Table(header, rows, caption=caption, name="reliability")


def _error_table(manual: Manual, scale: ReportingScale, where: str, caption: str) -> Table:
    cuts = [[cut.name] for cut in manual.cuts] * (where == "at_cuts")
    rows = [
        [
            scoring.name,
            *(cuts[k] if cuts else []),
            scale.text(point.theta),
            *_cells(point, _ERRORS, scale.places(3)),
        ]
        for scoring in manual.scorings
        for k, point in enumerate(getattr(scoring, where))
    ]
    header = ["Score", *["Cut"] * bool(cuts), f"True {scale.name}", *_ERRORS.values()]
    name = f"errors-{where.replace('_', '-')}"
    return Table(header, rows, caption=caption, align="ll" if cuts else "l", name=name)


def _score_table(manual: Manual, scale: ReportingScale) -> Table:
    table, places = manual.score_table, scale.places(2)
    columns: dict[str, Sequence[str]] = {}
    if table[0].path:
        columns["Path"] = [" → ".join(row.path) for row in table]
    columns["Summed score"] = [str(row.score) for row in table]
    columns["Level"] = [row.level for row in table]
    named = {"scaled_score": "Inverse TCC", "standard_error": "1/√information"}
    named |= {} if table[0].eap is None else {"eap": "EAP", "eap_sd": "Posterior SD"}
    for name, heading in named.items():
        columns[heading] = [fixed(getattr(row, name), places) for row in table]
    columns["Share"] = [fixed(row.share) for row in table]
    if not table[0].path:
        columns["At or below"] = [fixed(x) for x in accumulate(row.share for row in table)]
    assert manual.score_range
    low, high = manual.score_range
    return Table(
        [*columns],
        list(zip(*columns.values(), strict=True)),
        caption=f"As {scale.name}. The inverse TCC is kept within {low:g} to {high:g}",
        align="lrl" if table[0].path else "rl",
        name="score-table",
    )


def _draw_errors(manual: Manual, scale: ReportingScale, name: str, ax: Axes) -> None:
    theta = attrgetter("theta")
    for scoring in manual.scorings:
        ordered = sorted([*scoring.at_cuts, *scoring.along_scale], key=theta)
        points: list[ScoreError] = [next(same) for _, same in groupby(ordered, theta)]
        scores = [scale.score(point.theta) for point in points]
        ax.plot(scores, [getattr(x, name) for x in points], marker=".", label=scoring.name)
    cuts = [scale.score(point.theta) for point in manual.scorings[0].at_cuts]
    mark_cuts(ax, cuts)
    ax.axhline(0, color="0.6", linewidth=0.8)
    ax.set(xlabel=f"true {scale.name}", ylabel=name.replace("_", " "))
    name_levels(ax, cuts, [level.name for level in manual.levels])
    legend_above(ax, 4)
