"""The witness of a replay: the same responses on the other routes, and its counts over again."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from irtproof.auditing.replay_result import Replay
from irtproof.compare.checks import Finding
from irtproof.precise.sequential import replay as replay_precisely
from irtproof.witnesses.engine import (
    DIGITS,
    PATTERNS,
    PLAIN_PATTERNS,
    STEPS_OF_OTHER_RULES,
    check_plainly,
    design_notes,
    is_quick,
)
from irtproof.witnesses.figures import Figures, Truth, spread, witness
from irtproof.witnesses.items import borrowed_curves
from irtproof.witnesses.modes import Modes
from irtproof.witnesses.outcomes import MOST_ORDERED
from irtproof.witnesses.rates import check_content
from irtproof.witnesses.scoring import check_eap, some_examinees
from irtproof_numeric.data.bank import MISSING
from irtproof_numeric.sequential import replay as engine

ENDS = "decision", "length", "forced"


@witness("replay")
def replay(figures: Figures[Replay]) -> Iterator[Finding]:
    result = figures.record
    bank, design, responses, paths = result.bank, result._design, result._responses, result._paths
    assert bank is not None
    answered = (responses != MISSING).sum(axis=1)
    (whole,) = np.nonzero(answered == len(bank))
    whole = whole[spread(len(whole), PLAIN_PATTERNS * (not design.has_user_code))]
    if len(whole):
        yield from check_plainly(bank, design, result._control, responses, paths, whole)
    is_short = is_quick(design.rule) or design.max_items <= STEPS_OF_OTHER_RULES
    (rows,) = np.nonzero(result.length)
    rows = rows[spread(len(rows), PATTERNS if is_short else int(not len(whole)))]
    yield from _precisely(figures, rows)
    for name in ENDS:
        yield figures.follows(name, getattr(paths, name))
    count = len({*whole, *rows})
    if count < np.count_nonzero(result.length):
        yield f"The tests of {count:,} of the {len(answered):,} examinees were replayed again."
    yield from _full_test(figures, answered)
    decided, size = result.length > 0, len(design.rule.cuts) + 1
    confusion = np.zeros((size, size))
    np.add.at(confusion, (result.full_decision[decided], result.decision[decided]), 1)
    yield figures.follows("confusion", confusion)
    yield figures.follows("agreement", confusion.trace() / confusion.sum())
    yield figures.follows("mean_length", result.length.sum() / confusion.sum())
    yield figures.follows("ran_out", result.forced & (result.length < design.max_items))
    given = np.bincount(paths.items[paths.items != MISSING], minlength=len(bank))
    yield from check_content(figures, bank, design, given.astype(float), result.length.max())
    if result.exposure_met is not None:
        yield figures.unchecked("exposure_met", "whether exposure control met its limit")
    yield from design_notes(design)
    yield from borrowed_curves(bank)


def _precisely(figures: Figures[Replay], rows: np.ndarray) -> Iterator[Finding]:
    """Where the precise route cannot find the order, it takes the items that were given."""
    result = figures.record
    bank, design, paths = result.bank, result._design, result._paths
    assert bank is not None
    if design.rule.is_users or not len(rows):
        return
    order: Any = None
    if design.curtailment:  # it looks at the items to come
        order = list(engine.replay(bank, design, result._responses[rows], stop=False).items)
    elif design.why_order_varies or design.content or len(bank) > MOST_ORDERED:
        # The items that were not given follow, since a test that has none left is forced.
        every = np.arange(len(bank))
        order = [
            [*items[items != MISSING], *np.setdiff1d(every, items)] for items in paths.items[rows]
        ]
    truths = replay_precisely(bank, design, result._responses[rows], order=order, digits=DIGITS)
    for name in ENDS:
        truth = Truth([getattr(each, name) for each in truths], "precise", 0)
        yield figures.compare("each stop and decision", name, truth, figures[name][rows])


def _full_test(figures: Figures[Replay], answered: np.ndarray) -> Iterator[Finding]:
    result = figures.record
    bank, rule = result.bank, result._design.rule
    assert bank is not None
    rows, ends = some_examinees(answered, len(bank)), np.array(rule.theta_range, float)
    method, prior = result._design.estimator or "ml", result._design.estimator_prior
    if method == "eap":
        yield from check_eap(figures, ("full_theta",), prior, rows)
    else:
        found = Modes(bank, result._responses[rows], result.full_theta[rows], ends)
        yield from found.check(figures, "full_theta", method, prior if method == "map" else None)
    yield figures.follows("full_length", answered)
    if result.full_score is not None:
        lowest = result._lowest_score
        points = np.where(result._responses == MISSING, 0, result._responses.astype(int) + lowest)
        yield figures.follows("full_score", points.sum(axis=1))
        # Stopping early never changes the form's decision, and the decisions were replayed.
        yield figures.follows("full_decision", result.decision)
        return
    gaps = result.full_theta[:, None] - np.array(rule.cuts, float)
    least, most = ((gaps >= edge).sum(axis=1) - (answered == 0) for edge in (0, -1e-9))
    yield figures.holds(
        "full_decision", (least <= result.full_decision) & (result.full_decision <= most)
    )
