"""Banks and designs that the engine's tests share."""

from dataclasses import replace

import numpy as np

from irtproof import (
    SPRT,
    Bank,
    Design,
    GradedItem,
    LogisticItem,
    NominalItem,
    Normal,
    PartialCreditItem,
    read_bank,
)
from irtproof_numeric.data import rules
from irtproof_numeric.sequential.simulation import simulated_responses
from support import REFERENCE

RULES = tuple(rules.RULES.values())
BROAD = read_bank(REFERENCE / "bank_broad.csv")
SHORT = read_bank(REFERENCE / "bank_short.csv")


def mixed_bank(size, seed=0):
    """Items of all four families in turn, in three content areas of unequal size."""
    rng = np.random.default_rng(seed)
    items = []
    for j in range(size):
        a, b = round(rng.uniform(0.6, 1.6), 3), np.sort(rng.normal(0, 1, 3)).round(3).tolist()
        name = f"i{j}"
        items.append(
            [
                LogisticItem(id=name, D=1.702, a=a, b=b[1], c=0.2, d=0.95),
                GradedItem(id=name, D=1, a=a, b=b[::2]),
                LogisticItem(id=name, D=1.702, a=a, b=b[0], c=0.25),
                PartialCreditItem(id=name, D=1, a=a / 2, b=b[::-1]),
                NominalItem(id=name, a=[0, a, a / 3], c=b),
            ][j % 5]
        )
    return Bank(items, columns={"area": tuple("ABACAB"[j % 6] for j in range(size))})


def concave_bank(size):
    """The items of `mixed_bank`, with no asymptotes."""
    return Bank([replace(x, c=0, d=1) if type(x) is LogisticItem else x for x in mixed_bank(size)])


def identical_bank(size):
    return Bank([LogisticItem(id=f"i{j}", D=1, a=1, b=0) for j in range(size)])


def thompson_design(rule=SPRT, **options):
    settings = rule(cut="-0.5", delta="0.2", alpha="0.025", beta="0.025")
    return Design(rule=settings, **{"min_items": 20, "max_items": 200, **options})


def patterns(bank, examinees, seed=0):
    return simulated_responses(bank, Normal(), examinees=examinees, seed=seed)[1]


def assert_near(estimate, truth):
    assert abs(estimate.value - float(truth)) <= 4 * estimate.standard_error + 1e-5
