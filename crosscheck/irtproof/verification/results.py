"""Every analysis on built-in inputs, each result read by its own witness."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from irtproof.auditing.audit import audit
from irtproof.auditing.audit_result import Audit
from irtproof.auditing.calibration_plan import plan_calibration
from irtproof.auditing.replay import replay
from irtproof.auditing.simulation import Simulated, simulate
from irtproof.auditing.tuning import tune
from irtproof.compare import cases
from irtproof.compare.cases import NARROW, POINTS, RATES, SHIFTED, rates
from irtproof.compare.checks import Check, Refused, compared
from irtproof.compare.curves import patterns
from irtproof.report.result import Result
from irtproof.scales.accuracy import accuracy
from irtproof.scales.cut_table import cut_score_table
from irtproof.scales.interval import unreliability_interval
from irtproof.scales.interval_result import UnreliabilityInterval
from irtproof.scales.planning import plan_items, plan_length
from irtproof.scoring.estimates import estimate, summed_score_eap
from irtproof.scoring.scores import scores
from irtproof.verification.questions import check_as_asked
from irtproof.witnesses.figures import witness_of
from irtproof_numeric.data.calibration import Calibration

_SAMPLES: dict[str, Any] = {"examinees": 40_000, "per_point": 20_000, "population": SHIFTED}
_DEPARTURES: dict[str, Any] = {
    "true_bank": cases.DRIFTED,
    "testlet": "area",
    "testlet_sd": 0.7,
    "linking_shift": -0.4,
    "linking_stretch": 1.1,
    "leaked": 0.2,
    "leak_reach": 0.4,
}
_CALIBRATED: dict[str, Any] = {"calibration": Calibration(n=200, count=20)}
_NO_TESTLETS: dict[str, Any] = _DEPARTURES | {"testlet_sd": 0}


def analyses() -> dict[str, Callable[[], Result]]:
    from scipy import stats

    items, pool, skewed = cases.ORDINARY, cases.POOL, stats.gumbel_l(0.4, 0.8)
    ordered = pool.take(j for j, item in enumerate(pool) if item.model != "NRM")
    gaps = np.where(np.arange(len(items)) % 3 == np.arange(4)[:, None], -1, patterns(items))
    responses = np.vstack([patterns(items), gaps])
    every = np.indices(cases.GUESSED.categories).reshape(len(cases.GUESSED), -1).T
    return {
        "scores": partial(scores, items, [-1.2, 0.4], lowest_score=1),
        **{
            f"{method} of two peaks": partial(estimate, cases.GUESSED, every, method=method)
            for method in ("ml", "wle")
        },
        "map": partial(estimate, items, responses, method="map", prior=NARROW, theta_range=(-1, 3)),
        "ml with gaps": partial(estimate, items, responses, theta_range=(-3, 2)),
        "eap": partial(estimate, items, responses, method="eap", prior=NARROW),
        "eap on nodes": partial(estimate, items, responses, method="eap", prior=POINTS),
        "eap on a density": partial(estimate, items, responses, method="eap", prior=cases.TABLE),
        "eap of a SciPy prior": partial(estimate, items, responses, method="eap", prior=skewed),
        "summed-score eap": partial(summed_score_eap, items, prior=SHIFTED, lowest_score=1),
        "interval": partial(
            unreliability_interval,
            items,
            cut_score=(11, 16),
            certainty=(0.6, 0.9),
            ties="split",
            lowest_score=1,
            population=SHIFTED,
        ),
        "interval with digits": partial(
            unreliability_interval, items.take(range(3)), cut=0.2, certainty=0.6, digits=14
        ),
        "interval on nodes": partial(unreliability_interval, pool, cut=0.2, population=POINTS),
        "accuracy": partial(
            accuracy, items, cut=(-0.6, 0.2, 1), population=NARROW, method="rudner"
        ),
        "accuracy on nodes": partial(
            accuracy, pool, cut=0.2, cut_score=9, ties="fail", population=POINTS
        ),
        "accuracy of retakes": partial(accuracy, items, cut=(-0.6, 0.2), attempts=3),
        "manual": partial(
            accuracy,
            items.take(range(4)),
            cut=(-0.6, 0.7),
            lowest_score=1,
            population=SHIFTED,
            manual=True,
            estimator="eap",
            prior=NARROW,
        ),
        "interval of retakes": partial(
            unreliability_interval, items, cut=(-1.5, 1.5), certainty=0.6, attempts=2
        ),
        "cut scores": partial(cut_score_table, items, cut=0.3, population=SHIFTED, certainty=0.8),
        "own cut scores": partial(cut_score_table, pool, lowest_score=1, population=cases.TABLE),
        "length": partial(
            plan_length, items, cut=0.8, consistency=0.7, population=SHIFTED, max_length=40
        ),
        "length on nodes": partial(
            plan_length,
            pool,
            cut_score=9,
            consistency=0.6,
            ties="split",
            population=POINTS,
            max_length=30,
        ),
        "items": partial(
            plan_items, pool, cut=0.5, length=4, certainty=0.8, population=cases.TABLE
        ),
        "swaps": partial(plan_items, cases.VARIED, cut=-0.3, length=9, population=SHIFTED),
        "audit": partial(audit, items, **RATES, min_items=2, max_items=5, population=SHIFTED),
        "audit of a true bank": partial(
            audit,
            pool,
            **RATES,
            max_items=8,
            true_bank=cases.DRIFTED,
            content="area",
            population=cases.TABLE,
        ),
        "audit of retakes": partial(audit, items, **RATES, max_items=4, attempts=3, theta=[0]),
        "accuracy under departures": partial(accuracy, pool, cut=0.2, **_DEPARTURES),
        "interval under departures": partial(
            unreliability_interval,
            pool,
            cut=(-0.7, 0.8),
            certainty=0.6,
            testlet="area",
            testlet_sd=0.3,
        ),
        "cut scores under departures": partial(cut_score_table, items, cut=0, linking_shift=0.3),
        "length under departures": partial(
            plan_length, pool, cut=0, consistency=0.5, max_length=60, testlet="area", testlet_sd=0.5
        ),
        "items under departures": partial(
            plan_items, pool, cut=0.5, length=4, certainty=0.7, true_bank=cases.DRIFTED
        ),
        "audit under departures": partial(
            audit, pool, **RATES, max_items=6, theta=[], **_NO_TESTLETS
        ),
        "simulated departures": partial(
            simulate, pool, **RATES, max_items=8, selection="estimate", testlet="area", testlet_sd=1
        ),
        "accuracy with calibration error": partial(accuracy, ordered, cut=0.2, **_CALIBRATED),
        "simulated calibration error": partial(
            audit, ordered, **RATES, max_items=6, selection="estimate", theta=[], **_CALIBRATED
        ),
        "calibration": partial(
            plan_calibration, ordered, **RATES, max_items=6, margin=0.025, calibration={"count": 20}
        ),
        "audit of two cuts": partial(
            audit,
            pool,
            **rates(cut=(-0.8, 0.7)),
            max_items=6,
            population=POINTS,
            selection="kl",
        ),
        "audit of a SciPy population": partial(
            audit, items, "ilr", **RATES, max_items=3, population=skewed, theta=[]
        ),
        "simulated SciPy population": partial(
            simulate, items, **RATES, max_items=4, population=skewed, examinees=200_000
        ),
        "audit of a summed score": partial(
            audit,
            items.take(range(1, 7)),
            "score",
            cut_score=(10, 14),
            lowest_score=1,
            min_items=2,
            population=SHIFTED,
        ),
        "audit of a long form": partial(
            audit, cases.VARIED.take(range(17)), "score", cut=0.3, theta=[]
        ),
        "replay of a summed score": partial(replay, items, "score", responses, cut_score=7),
        "audit of a panel": partial(
            audit,
            pool,
            panel=cases.PANEL,
            manual=True,
            cut=(-0.5, 0.6),
            lowest_score=1,
            true_bank=cases.DRIFTED,
            population=SHIFTED,
        ),
        "audit on the lattice": partial(
            audit,
            cases.VARIED,
            **rates(delta=0.2),
            min_items=5,
            population=SHIFTED,
            theta=[0],
        ),
        "simulated audit": partial(
            audit,
            items,
            "bayes",
            **RATES,
            prior=NARROW,
            max_items=3,
            method="simulate",
            **_SAMPLES,
        ),
        "adaptive audit": partial(
            audit,
            pool,
            **RATES,
            min_items=3,
            max_items=9,
            selection="estimate",
            content="area",
            content_shares={"a": 3, "b": 2, "c": 1},
            true_bank=cases.DRIFTED,
            theta=[1],
            manual=True,
            **_SAMPLES,
        ),
        "exposure control": partial(
            simulate,
            pool,
            **RATES,
            max_items=5,
            randomesque=3,
            max_exposure=0.4,
            population=cases.TABLE,
            examinees=40_000,
        ),
        "random items": partial(
            simulate,
            pool,
            "glr",
            **RATES,
            max_items=6,
            selection="random",
            population=POINTS,
            examinees=40_000,
        ),
        "nearest cut": partial(
            simulate,
            pool,
            "ci",
            cut=(-0.7, 0.6),
            alpha=0.2,
            selection="nearest-cut",
            randomesque=2,
            max_items=8,
        ),
        "stopping by the standard error": partial(
            simulate,
            pool,
            "se",
            cut=0.2,
            stop_se=0.6,
            selection="posterior",
            estimator="eap",
            prior=SHIFTED,
        ),
        "interval around the WLE": partial(
            simulate, pool, "ci", **RATES, max_items=6, selection="estimate", estimator="wle"
        ),
        "replay by the MAP": partial(
            replay, items, "fixed", responses, cut=(-0.5, 0.4), estimator="map", prior=NARROW
        ),
        "replay": partial(replay, items, "sprt", responses, **RATES, min_items=2),
        "tuning": partial(
            tune,
            pool,
            **RATES,
            max_items=8,
            accuracy=0.84,
            population=SHIFTED,
            examinees=10_000,
            per_point=5_000,
        ),
        "tuning by simulation": partial(
            tune,
            pool,
            **RATES,
            max_items=8,
            selection="estimate",
            max_loss=0.01,
            examinees=4_000,
            per_point=1_000,
        ),
        "tuning of rates": partial(
            tune, pool, **RATES, max_items=8, examinees=10_000, per_point=5_000
        ),
    }


def _goals(result: Result) -> Iterator[tuple[str, float, float, float]]:
    """What a refinement reached, what it aimed at, and how near it should come."""
    if isinstance(result, UnreliabilityInterval) and result.certified is not None:
        yield "certified digits", result.certified, True, 0
    if isinstance(result, Audit) and result.method == "exact":
        allowed = 1e-5 if result.algorithm == "lattice" else 1e-9
        yield "quadrature error", result.quadrature_errors["accuracy"], 0, allowed
    if isinstance(result, Simulated) and (control := result._sample.control):
        limit = float(result._sample.design.max_exposure or 1)
        yield "exposure control", control.met, True, 0
        yield "exposure control", result._exposure.max(), limit, 0.02


def check_analysis(
    name: str, analysis: Callable[[], Result], *, converges: bool = False
) -> Iterator[Check]:
    """A witness allows a result the doubt that it states, so one that `converges` states little."""
    result = analysis()
    for goal, value, target, allowed in _goals(result) if converges else ():
        yield compared(goal, "fast", value, target, name, allowed=allowed, against="its goal")
    yield from check_as_asked(name, result, getattr(analysis, "keywords", {}))
    for finding in witness_of(result).findings(result):
        if isinstance(finding, Check):
            yield replace(finding, where=f"{name}, {finding.where}")
        elif isinstance(finding, Refused):
            where = f"{name}: {finding.words}"
            yield compared("a witness's reach", "fast", 0, 1, where, against="its goal")
