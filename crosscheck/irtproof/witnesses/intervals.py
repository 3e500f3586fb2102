"""The witnesses of an unreliability interval and of a table of cut scores."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from irtproof import plain
from irtproof.compare.checks import Finding
from irtproof.scales.cut_table import CutScoreTable
from irtproof.scales.interval_result import LABELS, UnreliabilityInterval
from irtproof.witnesses.accuracy import SHARES, averaged, check_confusion, check_two_way
from irtproof.witnesses.calibration import check_ranges
from irtproof.witnesses.departures import check_form_costs
from irtproof.witnesses.figures import Figures, Truth, spread, witness
from irtproof.witnesses.forms import Form
from irtproof.witnesses.items import SUMS, borrowed_curves
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.population import Population

MOST_ROWS = 30


@witness("interval", "certainty intervals.certainty categories.certainty categories.category")
def interval(figures: Figures[UnreliabilityInterval]) -> Iterator[Finding]:
    result = figures.record
    test, rows = result._test, figures.each("intervals")
    count, least = len(test.theta_cuts or test.cut_scores), test.scores.start
    # A result of the precise route needs another witness.
    points = 5 * len(rows) if result.certified is None else math.inf
    form = Form.of_test(test, test.departures.truth, points=points)
    for n, row in enumerate(rows):
        k, cut = n % count, float(row["theta_cut"])
        yield form.check_cut(row, "theta_cut", cut, test.theta_cuts[k:], test.cut_scores[k:])
        yield form.check_rule(row, "cut_score", row.record.rule, k, least)
        score = float(test.cut_scores[k]) + least if test.cut_scores else row["true_score_cut"]
        yield row.follows("cut_score", score)
        yield from form.check_interval(row, k, cut, float(row["certainty"]), test.population)
        for end in ("cut", "lower", "upper"):
            name, theta = f"true_score_{end}", float(row[f"theta_{end}"])
            yield form.check_true_score(row, name, theta, float(row[name]) - least)
    for name in LABELS:
        yield figures.follows(name, [row[name] for row in rows])
    for n, category in enumerate(figures.each("categories")):
        level, k = divmod(n, count + 1)
        yield from _category(category, k, rows[level * count :][:count], form, test.population)
    cuts = [float(row["theta_cut"]) for row in rows[:count]]
    yield from check_confusion(figures, form.p_above, np.array(cuts), test.population)
    yield from check_form_costs(figures, form, cuts, test.population)
    if result.certified is not None:
        yield figures.unchecked(
            "certified", "digits past the tenth, which the precise route vouches for"
        )
    yield from check_ranges(figures)
    yield from borrowed_curves(test.bank)


def _category(
    category: Figures[Any], k: int, rows: list[Figures[Any]], form: Form, population: Population
) -> Iterator[Finding]:
    def mass(low: float, high: float) -> float:
        return max(plain.share_below(population, high) - plain.share_below(population, low), 0)

    def ends(lower: str, upper: str) -> tuple[float, float]:
        low = float(rows[k - 1][lower]) if k else -math.inf
        return low, float(rows[k][upper]) if k < len(rows) else math.inf

    quantity = "consistency in each true group"
    size, (low, high) = mass(*ends("theta_cut", "theta_cut")), ends("theta_upper", "theta_lower")
    yield category.compare(quantity, "size", Truth(size, SUMS))
    if size < 1e-8:
        words = "the consistency of a group with next to nobody in it"
        yield category.unchecked("consistency outside_intervals", words)
        return
    allowed = max(1e-10, 1e-14 / size)
    yield category.compare(
        quantity, "outside_intervals", Truth(mass(low, high) / size, SUMS, allowed)
    )
    if not 0 < k < len(rows) or not low < high:
        yield category.follows("consistency", category["outside_intervals"])
        return

    def is_certain(theta: Floats) -> Floats:
        return np.asarray(
            -np.diff(form.p_above(theta)[:, k - 1 : k + 1])[:, 0] >= category["certainty"]
        )

    # Between two cuts errors go both ways. Each change along a grid is then found by bisection.
    grid = np.linspace(low, high, 65)
    certain = is_certain(grid)
    (changes,) = np.nonzero(certain[1:] != certain[:-1])
    left, right = grid[changes], grid[changes + 1]
    for _ in range(40 * bool(len(changes))):
        middle = (left + right) / 2
        is_same = is_certain(middle) == certain[changes]
        left, right = np.where(is_same, middle, left), np.where(is_same, right, middle)
    edges = np.r_[[low] * int(certain[0]), right, [high] * int(certain[-1])].reshape(-1, 2)
    # A stretch that is narrower than the grid could be missed.
    allowed = 100 * allowed + (not certain.any()) * max(map(mass, grid, grid[1:])) / size
    truth = Truth(sum(mass(*pair) for pair in edges) / size, SUMS, allowed)
    yield category.compare(quantity, "consistency", truth)


@witness("cut scores")
def cut_scores(figures: Figures[CutScoreTable]) -> Iterator[Finding]:
    result = figures.record
    test, rows = result._test, figures.each("rows")
    bank, least, shared = test.bank, test.scores.start, result.theta_cut is not None
    chosen = [rows[k] for k in spread(len(rows), MOST_ROWS)]
    scores = [row.record.cut_score - least for row in chosen]
    truth = test.departures.truth
    form = Form.of(bank, [0] * len(scores), scores, "pass", points=3 * len(scores), truth=truth)
    cuts = np.array([row["theta_cut"] for row in chosen])
    theta, weights, p_above = averaged(form.p_above, test.population, cuts)
    for k, row in enumerate(chosen):
        own = test.cut_scores if shared else scores[k:]
        yield form.check_cut(row, "theta_cut cut_score", cuts[k], test.theta_cuts, own)
        yield from form.check_interval(row, k, cuts[k], float(result._certainty), test.population)
        names = "accuracy", "sensitivity", "specificity"
        yield from check_two_way(row, SHARES, names, theta >= cuts[k], weights, p_above[:, k])
    if len(chosen) < len(rows):
        yield f"{len(chosen)} of the {len(rows):,} cut scores were checked, evenly spaced."
    listed = sorted([*result.out_of_reach, *(row.cut_score for row in result.rows)])
    yield figures.follows("out_of_reach", test.scores[1:], listed)
    reach = form.true_score(-30) + 1e-9, form.true_score(30) - 1e-9
    missing = np.array(result.out_of_reach) - least
    yield figures.holds("out_of_reach", (missing < reach[0]) | (missing > reach[1]))
    if shared:
        yield figures.follows("theta_cut", rows[0]["theta_cut"])
    if result.cut_score is not None:
        merit = {
            row.cut_score: (min(row.consistency_below, row.consistency_above), row.accuracy)
            for row in result.rows
        }
        yield figures.holds("cut_score", merit.get(result.cut_score) == max(merit.values()))
        best = Form.of(bank, [0], [result.cut_score - least], "pass", points=math.inf)
        yield from check_form_costs(figures, best, cuts[:1].tolist(), test.population)
    yield from check_ranges(figures)
    yield from borrowed_curves(bank)
