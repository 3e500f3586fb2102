"""A fixed form, for the first screen of its report."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from irtproof.board.counts import union
from irtproof.board.summary import Outcomes
from irtproof.board.words import words_for
from irtproof.report.digits import counted, listing
from irtproof.report.summary import Summary
from irtproof.scales.fixed_test import FixedTest
from irtproof_numeric.data.population import Population
from irtproof_numeric.populations.groups import Group


def share_within(population: Population, lower: Any, upper: Any) -> float:
    """Of intervals on θ, which may overlap. Each of the ends is one number or several."""
    ends = np.column_stack([lower, upper]).astype(float).tolist()
    return union([Group(population, high=end).size for end in pair] for pair in ends)


def form_summary(
    test: FixedTest, rules: Sequence[str], *, by_estimate: bool = False, **found: Any
) -> Summary:
    """`found` are the fields of `Outcomes` that the result has measured."""
    words, form = words_for(test.levels), f"A form of {counted(len(test.bank), 'item')}"
    if by_estimate:
        sentence = (
            f"{form} decides {words.decides}, by an estimate from the answers whose error is"
            " taken to follow a bell curve."
        )
    else:
        starts = [
            f"{x} from a score of {rule.replace(' or more', '')}"
            for x, rule in zip(words.truly[1:], rules, strict=True)
        ]
        how = f"people are {words.verb} {listing(starts)}"
        if len(rules) == 1:
            how = f"those who score {rules[0]}{',' * (',' in rules[0])} {words.outcomes[1]}"
        sentence = f"{form}, with scores from {test.scores[0]:,} to {test.scores[-1]:,}: {how}."
    return Outcomes(
        test=sentence,
        bank=test.bank.name,
        words=words,
        levels=test.levels,
        theta_cuts=[cut.theta for cut in test.cuts],
        population=test.population,
        scale=test.scale,
        attempts=test.attempts,
        may_take_others=bool(test.summed.scan_points),
        **found,
    ).summary()
