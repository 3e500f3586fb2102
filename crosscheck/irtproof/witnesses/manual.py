"""The witnesses of a technical manual."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from irtproof import plain
from irtproof.compare.checks import Finding
from irtproof.manual.summed_scores import Sum
from irtproof.reporting_scale import ReportingScale
from irtproof.witnesses.confusion import from_curve
from irtproof.witnesses.figures import Figures, Truth, spread
from irtproof.witnesses.forms import Form
from irtproof.witnesses.items import SUMS, curves, quadrature_error
from irtproof.witnesses.levels import check_classification
from irtproof.witnesses.outcomes import reference
from irtproof.witnesses.panels import EveryRoute
from irtproof.witnesses.rates import RatesWitness
from irtproof.witnesses.score_errors import check_estimates, check_listed
from irtproof.witnesses.scoring import posterior
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data.population import Population

TABLE = "the score table (relative)"
# Roughly the seconds for each sample.
WORK = 0.2
SETTINGS = "manual.score_range manual.scorings.at_cuts.theta manual.scorings.along_scale.theta"
_MOST_POSTERIORS = 200


def check_form_manual(figures: Figures[Any], form: Form, cuts: Floats) -> Iterator[Finding]:
    """Of the result of `accuracy`, with its scoring by pattern."""
    result = figures.record
    test, asked = result._test, result._scorings
    if result.by_pattern:
        sample = asked.sample
        again = reference(test.bank, sample.design, sample.true_bank, None).retaken(test.attempts)
        truth = again.over(test.population, WORK, retest=True)
        yield from check_classification(figures.part("by_pattern"), truth, sample.examinees, 1e-9)
    if not result.manual:
        return
    manual = figures.part("manual")
    yield from check_classification(manual, from_curve(form.p_above, cuts, test.population), 0)
    yield from _points(manual, cuts)
    if result.manual.score_table:
        whole = Sum(test.bank, form.above.sum(axis=0), test.scores.start // len(test.bank))

        def chances(theta: Floats) -> Floats:
            return plain.true_score_distribution(form.truth or test.bank, theta, curves)

        yield from _score_table(manual, [whole], chances, test.population, test.scale)
        yield from _eap(manual, form, chances, asked.theta_prior, test.population, test.scale)
    if result.by_pattern:
        scoring, unit = manual.each("scorings")[-1], float(test.scale.unit)
        yield from check_estimates(scoring, asked.sample, test.population, unit, WORK)


def check_audit_manual(figures: Figures[Any], rates: RatesWitness) -> Iterator[Finding]:
    result, manual = figures.record, figures.part("manual")
    test, overall = rates.test, rates.retested
    sample, population, scale = result._sample, result._population, result._scale
    quadrature = result.quadrature_errors.get("accuracy", 0)
    yield from check_classification(manual, overall, sample.examinees, quadrature)
    yield from _points(manual, test.cuts)
    if not isinstance(test, EveryRoute):
        (scoring,) = manual.each("scorings")
        yield from check_estimates(scoring, sample, population, float(scale.unit), 2 * rates.work)
    elif result.manual.score_table:
        sums = [
            Sum(
                test.bank.take(test.items_on(path)),
                test.reached[path],
                test.rule.lowest_score,
                path,
            )
            for path in test.panel.paths
        ]
        yield from _score_table(manual, sums, test.by_score, population, scale)
    if result.exposure:
        # In a sample, nobody is paired with themselves.
        given, alone = figures["exposure"], (result.method == "simulate") / sample.examinees
        overlap = manual.part("overlap")
        yield overlap.follows(
            "rate brackets", (given @ given / given.sum() - alone) / (1 - alone or np.nan)
        )
        if alone:
            yield overlap.unchecked(
                "standard_errors", "the jackknife standard error of the overlap"
            )


def _points(manual: Figures[Any], cuts: Floats) -> Iterator[Finding]:
    for scoring in manual.each("scorings"):
        yield scoring.follows("at_cuts.theta", cuts, [x.theta for x in scoring.record.at_cuts])


def _column(manual: Figures[Any], name: str) -> Floats:
    return np.array([getattr(row, name) for row in manual.record.score_table], float)


def _score_table(
    manual: Figures[Any],
    sums: Sequence[Sum],
    chances: Callable[[Floats], Floats],
    population: Population,
    scale: ReportingScale,
) -> Iterator[Finding]:
    rows, names = manual.record.score_table, [level.name for level in manual.record.levels]
    origin, unit = float(scale.origin), float(scale.unit)
    scaled, (low, high) = _column(manual, "scaled_score"), manual["score_range"]
    theta, errors, start = (scaled - origin) / unit, _column(manual, "standard_error") / unit, 0
    near = 1e-12 * (high - low + abs(origin))
    yield manual.holds("score_table.scaled_score", (low - near <= scaled) & (scaled <= high + near))
    for bank, categories, lowest_score, path in sums:
        own, raw = slice(start, start := start + len(categories)), np.arange(len(categories))
        labels = [
            (
                path,
                lowest_score * len(bank) + s,
                " or ".join(x for j, x in enumerate(names) if abs(j - k) < 1),
            )
            for s, k in enumerate(categories)
        ]
        yield manual.holds(
            "score_table.score", [(x.path, x.score, x.level) for x in rows[own]] == labels
        )
        true = sum(p @ np.arange(p.shape[1]) for p in plain.probabilities(bank, theta[own], curves))
        # At an end of the range, the sum need only lie beyond the true score.
        held = np.where(scaled[own] <= low + near, np.maximum(raw, true), raw)
        held = np.where(scaled[own] >= high - near, np.minimum(raw, true), held)
        yield manual.compare(
            TABLE, "score_table.scaled_score", Truth(true / len(raw), SUMS), held / len(raw)
        )
        information = plain.information(bank, theta[own], curves=curves).sum(axis=1)
        size = np.maximum(information, 1e-4)
        truth = Truth(information / size, SUMS, 1e-8)
        yield manual.compare(TABLE, "score_table.standard_error", truth, errors[own] ** -2 / size)
    nodes, weights = plain.quadrature(population, np.zeros(0), chances)
    shares = weights @ chances(nodes)
    truth = Truth(shares[0], SUMS, 1e-9 + quadrature_error(shares))
    yield manual.compare(TABLE, "score_table.share", truth, _column(manual, "share"))
    yield from check_listed(
        manual.each("scorings")[0],
        chances,
        theta,
        population,
        unit,
        (manual["score_range"] - origin) / unit,
    )


def _eap(
    manual: Figures[Any],
    form: Form,
    chances: Callable[[Floats], Floats],
    prior: Population,
    population: Population,
    scale: ReportingScale,
) -> Iterator[Finding]:
    unit = float(scale.unit)
    mean = (_column(manual, "eap") - float(scale.origin)) / unit
    rows = np.array(spread(len(mean), _MOST_POSTERIORS))
    truths = posterior(
        lambda theta: plain.score_distribution(form.bank, theta, curves)[:, rows],
        prior,
        np.zeros(0),
    )
    stated = {"eap": mean, "eap_sd": _column(manual, "eap_sd") / unit}
    for (name, own), truth in zip(stated.items(), truths, strict=False):
        known = truth.allowed < 1e-5
        some = Truth(truth.value[known], SUMS, truth.allowed[known])
        yield manual.compare(
            "summed-score EAP, on θ", f"score_table.{name}", some, own[rows][known]
        )
    if known.sum() < len(mean):
        yield f"The EAP was checked at {known.sum()} of the {len(mean):,} summed scores."
    (given,) = np.nonzero(np.isfinite(mean))
    scores = np.interp(range(len(mean)), given, mean[given])
    yield from check_listed(manual.each("scorings")[1], chances, scores, population, unit)
