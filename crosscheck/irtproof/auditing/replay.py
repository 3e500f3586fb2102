"""What a classification test would have decided about examinees whose responses are on record."""

from typing import Unpack

import numpy as np

from irtproof.auditing.content import area_shares
from irtproof.auditing.designs import as_design, design_conventions, examinee_population
from irtproof.auditing.replay_result import Replay
from irtproof.files.patterns import examinee_names, response_notes, scored_sheet, unanswered_items
from irtproof.levels import LevelsLike, level_names
from irtproof.placement import is_default, population_words
from irtproof.quantities import Values
from irtproof.reporting_scale import ScaleLike, as_scale
from irtproof_numeric import route
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design, DesignKeywords
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.population import STANDARD_NORMAL, Population
from irtproof_numeric.data.rules import Rule
from irtproof_numeric.data.score_rules import SummedScore
from irtproof_numeric.progress import step
from irtproof_numeric.sequential import replay as engine
from irtproof_numeric.sequential.bounds import TIE
from irtproof_numeric.sequential.exposure import exposure_control


def replay(
    bank: Bank,
    rule: Rule | type[Rule] | Design | str,
    responses: object,
    *,
    lowest_score: int = 0,
    levels: LevelsLike = None,
    seed: int = 0,
    population: Population = STANDARD_NORMAL,
    scale: ScaleLike = None,
    **options: Unpack[DesignKeywords],
) -> Replay:
    """Give a test to each row of a response file, data frame or array [examinee, item].

    An unanswered item is skipped. When the answered ones run out, the decision is forced. The
    full test classifies by the design's estimate from all of an examinee's responses, and one
    on a cut is above it; with the rule `score`, it goes by the form's own rule.

    `seed` and `population` matter only to random selection and to
    exposure control. `rule`, `scale`, `levels` and `options` are as for `audit`.
    """
    reporting = as_scale(scale)
    design = as_design(bank, rule, reporting, lowest_score, **options)
    names = () if levels is None else level_names(levels, len(design.rule.cuts))
    if design.max_exposure or not is_default(population):
        population = examinee_population(bank, design, reporting, population)
    with step("Reading responses"):
        sheet = scored_sheet(bank, responses, lowest_score)
    patterns, unanswered = sheet.responses.astype(np.int64), unanswered_items(bank, sheet)
    answered = (patterns >= 0).sum(axis=1)
    if not answered.any():
        raise InputError("no examinee answered any item of the bank")
    with step("Setting exposure control"):
        control = exposure_control(bank, design, population, seed=seed)
    with step("Replaying", len(patterns)) as advance:
        paths = engine.replay(bank, design, patterns, seed=seed, control=control, advance=advance)
    if not paths.length.any():
        raise InputError("no examinee answered any item in the content areas that have a share")
    with step("Scoring the full test"):
        theta, _, _ = route.estimate(
            bank,
            patterns,
            method=design.estimator or "ml",
            theta_range=design.rule.theta_range,
            prior=design.estimator_prior,
        )
    full = np.searchsorted(np.array(design.rule.cuts, float) - TIE, theta, side="right")
    scores = None
    if isinstance(design.rule, SummedScore):
        full, scores = _by_the_form(bank, design.rule, patterns, full)
    decided = paths.length > 0
    categories = len(design.rule.cuts) + 1
    cells = np.bincount((full * categories + paths.decision)[decided], minlength=categories**2)

    given = np.bincount(paths.items[paths.items >= 0], minlength=len(bank)).astype(float)

    conventions = design_conventions(bank, design, reporting)
    conventions["theta_range"] = design.rule.theta_range
    conventions["lowest_score"] = lowest_score
    if design.why_order_varies:
        conventions["seed"] = seed
    if control:
        conventions["population"] = population_words(reporting, population)
    return Replay(
        agreement=float((full == paths.decision)[decided].mean()),
        mean_length=float(paths.length[decided].mean()),
        confusion=cells.reshape(categories, categories),
        exposure_met=control.met if control else None,
        unanswered_items=unanswered,
        content=area_shares(bank, design, given, np.bincount(paths.length)[1:] / decided.sum()),
        examinee=examinee_names(sheet),
        decision=paths.decision,
        length=paths.length,
        forced=paths.forced,
        ran_out=paths.ran_out,
        full_decision=np.where(answered > 0, full, -1),
        full_theta=np.where(answered > 0, theta, np.nan),
        full_score=None if scores is None else scores + lowest_score * answered,
        full_length=answered,
        conventions=conventions,
        bank=bank,
        _levels=names,
        _design=design,
        _responses=patterns,
        _control=control,
        _paths=paths,
        _lowest_score=lowest_score,
        _scale=reporting,
        _notes=[*response_notes(bank, sheet, unanswered), *_foregone_conclusion(bank, design)],
    )


def _by_the_form(
    bank: Bank, rule: SummedScore, patterns: Values, by_estimate: Values
) -> tuple[Values, Values]:
    """Categories and scores from 0. The estimate decides only what unanswered items leave open."""
    scores = np.maximum(patterns, 0).sum(axis=1)
    most = scores + (patterns < 0) @ (np.array(bank.categories) - 1)
    ends = (np.searchsorted(rule.points_needed(bank), x, side="right") for x in (scores, most))
    return np.clip(by_estimate, *ends), scores


def _foregone_conclusion(bank: Bank, design: Design) -> list[str]:
    """A sentence, if the lowest and the highest pattern get one decision, and so all others do."""
    if design.guards_extremes:
        return []
    lowest, highest = engine.replay(bank, design, np.array([i.extremes for i in bank]).T).decision
    if lowest != highest:
        return []
    outcome = "passes" if lowest else "fails"
    return [f"This design {outcome} everyone who answers every item, whatever they answer."]
