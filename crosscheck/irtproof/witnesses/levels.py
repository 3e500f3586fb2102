"""The witness of accuracy and consistency by level and by cut."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from irtproof.compare.checks import Finding
from irtproof.witnesses.figures import Figures
from irtproof.witnesses.outcomes import Outcomes, Stated
from irtproof_numeric.arrays import Floats
from irtproof_numeric.data import limits

BY_LEVEL = "shares by level and by cut"
_FEW = 1e-6


def check_kappa(figures: Figures[Any], by_chance: float) -> Finding:
    """Each side is multiplied out, since κ is 0/0 where nearly all get one decision."""
    if by_chance < 1e-12 and figures.record.standard_errors:  # a retest may still disagree
        return figures.holds("kappa", np.isnan(figures["kappa"]))
    kappa = np.nan_to_num(figures["kappa"], nan=1 if by_chance < 1e-12 else math.inf)
    return figures.follows("kappa", 1 - figures["consistency"], (1 - kappa) * by_chance)


def check_classification(
    figures: Figures[Any], truth: Outcomes, examinees: int, quadrature: float = 0
) -> Iterator[Finding]:
    """`examinees` is the result's own sample, if it is simulated; `quadrature` its own error."""
    assert truth.retests is not None
    confusion, retests, everyone = truth.confusion, truth.retests, np.ones(2)
    sizes = examinees, limits.retested(examinees)
    tested, retested = sizes if figures.record.standard_errors else (math.inf, math.inf)

    def share(
        owner: Figures[Any], name: str, part: Floats, whole: Floats = everyone, own: float = 1
    ) -> Iterator[Finding]:
        """Within a group that has the share `whole` here, and `own` in the result."""
        size = retested if name == "consistency" else tested
        # A sample may by chance have nobody from a group of which it expects under 15.
        has_nobody = not own or math.isnan(getattr(owner.record, name))
        if whole.min() < _FEW or (has_nobody and whole[0] * size < 15):
            yield owner.unchecked(name, "the figures of a level with next to nobody in it")
            return
        value, error, margin = owner.record.value(name)
        stated = Stated(value, size, (margin or 0) + 20 * quadrature / whole[0])
        yield owner.compare(BY_LEVEL, f"{name} brackets", truth.share(part, stated, whole))
        count = size * own if size < math.inf else math.nan
        rarer = max(min(value, 1 - value), 1 / (count + 1))
        expected = math.sqrt(rarer * (1 - rarer) / count) if count else math.nan
        yield owner.follows("standard_errors", expected, math.nan if error is None else error)

    def together(owner: Figures[Any], sides: Floats, decided: Floats) -> Iterator[Finding]:
        """`sides` says which categories are taken as one, and `decided` has their own shares."""
        for name, table in (("accuracy", confusion), ("consistency", retests)):
            yield from share(owner, name, (sides @ table @ sides.T).trace(axis1=1, axis2=2))
        yield check_kappa(owner, float(1 - decided @ decided))

    levels = figures.each("levels")
    shares = np.array([level["share"] for level in levels])
    yield from together(figures, np.eye(len(levels)), shares)
    for k, level in enumerate(levels):
        true, put, right = (
            confusion[:, k].sum(axis=1),
            confusion[..., k].sum(axis=1),
            confusion[:, k, k],
        )
        yield from share(level, "true_share", true)
        yield from share(level, "share", put)
        yield from share(level, "accuracy", right, true, level.record.true_share)
        yield from share(level, "predictive_value", right, put, shares[k])
        yield from share(level, "consistency", retests[:, k, k], put, shares[k])
    for k, cut in enumerate(figures.each("cuts")):
        sides = np.eye(2)[:, (np.arange(len(levels)) > k).astype(int)]
        two_way = sides @ confusion @ sides.T
        yield from together(cut, sides, sides @ shares)
        yield from share(cut, "pass_rate", two_way[..., 1].sum(axis=1))
        yield from share(cut, "wrongly_passed", two_way[:, 0, 1])
        yield from share(cut, "wrongly_failed", two_way[:, 1, 0])
    if tested < math.inf:
        words = "the standard error of kappa at each cut, which is a first-order approximation"
        yield figures.unchecked("", words)
