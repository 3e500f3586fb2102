"""When a test stops, and with which decision, as `irtproof_numeric.data.design` defines it."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import gmpy2
import numpy as np

from irtproof.precise.arithmetic import Real, bits_to_write, confirmed, mpfr, to_mpfr
from irtproof.precise.definitions import Curve, Quantity, models_of
from irtproof.precise.evaluator import evaluators
from irtproof.precise.likelihood import Answers, zero_depth
from irtproof.precise.sequential import rules
from irtproof_numeric.data.bank import Bank
from irtproof_numeric.data.design import Design

# Bits to try first. Most comparisons are far from a tie, and need no more.
FIRST_GOAL = 48
ABOVE, OPEN, BELOW = 1, 0, -1


class Stop(NamedTuple):
    decision: int
    forced: bool


class Judge:
    """Applies a design to answers. Positions refer to `used`, which lists positions in the bank."""

    def __init__(
        self,
        bank: Bank,
        used: Sequence[int],
        design: Design,
        bits: int,
        procedure: rules.Procedure | None = None,
    ) -> None:
        self.design, self.rule, self.bits = design, design.rule, bits
        self._procedure = procedure or rules.procedure_of(design, bank, used)
        self.at = evaluators([models_of(bank)[j] for j in used])
        self._extremes = [bank.items[j].extremes for j in used]
        self._loss = self.at(FIRST_GOAL).loss(*self.rule.theta_range)
        self._depth = zero_depth(self.at(FIRST_GOAL), self.rule.theta_range, bits)
        self._depth += bits_to_write([*self.rule.cuts, self.rule.delta])
        self._statistics = lru_cache(maxsize=4)(self._compute_statistics)
        self._outlook = lru_cache(maxsize=256)(self._compute_outlook)

    def statistics(self, answers: Answers) -> list[Real]:
        return confirmed(lambda goal: self._statistics(answers, goal), self.bits, depth=self._depth)

    def stop(self, answers: Answers, remaining: tuple[int, ...], *, guarded: bool) -> Stop | None:
        """The outcome after these answers, with these items still to come; None to go on."""
        stop = self._by_the_rule(answers, remaining)
        if stop and guarded:
            for side, category in enumerate((0, len(self.rule.cuts))):
                is_extreme = all(x == self._extremes[j][side] for j, x in answers)
                if is_extreme and stop.decision != category:
                    return None if remaining else Stop(category, forced=True)
        return stop

    def _by_the_rule(self, answers: Answers, remaining: tuple[int, ...]) -> Stop | None:
        cuts = range(len(self.rule.cuts))
        may_stop = len(answers) >= self.design.min_items
        says = [self._says(answers, k) if may_stop else OPEN for k in cuts]
        sides = [ABOVE, *says, BELOW]
        settled = [k for k in range(len(says) + 1) if sides[k : k + 2] == [ABOVE, BELOW]]
        if len(settled) == 1:
            return Stop(settled[0], forced=False)
        if not remaining:
            above = (says[k] == ABOVE if says[k] else self._forced_above(answers, k) for k in cuts)
            return Stop(sum(above), forced=True)
        if may_stop and self.design.curtailment is not None:
            return self._curtailed(answers, remaining, Fraction(self.design.curtailment))
        return None

    def _working(self, goal: int) -> int:
        return goal + self._loss + 64

    def _at_least_zero(self, difference: Callable[[int], Real]) -> bool:
        """Whether the difference is ≥ 0, or so near that it is a tie."""
        for goal in (FIRST_GOAL, 3 * self._depth // 2):
            with mpfr(self._working(goal)):
                value = difference(goal) + rules.TIE
                if abs(value) > gmpy2.exp2(-(goal // 2 if goal == FIRST_GOAL else self._depth)):
                    return bool(value > 0)
        return True

    def _compute_statistics(self, answers: Answers, goal: int) -> list[Real]:
        with mpfr(self._working(goal)):
            return self._procedure.statistics(self.rule, self.at, answers, goal)

    def _says(self, answers: Answers, k: int) -> int:
        def beyond(side: int, goal: int) -> Real:
            bound = self._procedure.bounds(self.rule, len(answers), goal)[side == ABOVE]
            if side * bound == gmpy2.inf():  # never crossed, even by an infinite statistic
                return -gmpy2.inf()
            return side * (self._statistics(answers, goal)[k] - bound)

        if self._at_least_zero(lambda goal: beyond(ABOVE, goal)):
            return ABOVE
        return BELOW if self._at_least_zero(lambda goal: beyond(BELOW, goal)) else OPEN

    def _forced_above(self, answers: Answers, k: int) -> bool:
        def margin(goal: int) -> Real:
            if self.design.forced == "estimate" or self._procedure.forced_by_end:
                theta, _ = rules.estimate(self.design, self.at, answers, goal)
                gap = min(abs(theta - to_mpfr(end)) for end in self.rule.theta_range)
                if self.design.forced == "estimate" or gap <= gmpy2.exp2(-(goal // 2)):
                    return theta - to_mpfr(self.rule.cuts[k])
            last_bounds = self._procedure.bounds(self.rule, self.design.max_items, goal)
            return self._statistics(answers, goal)[k] - self._threshold(last_bounds)

        return self._at_least_zero(margin)

    def _threshold(self, bounds: tuple[Real, Real]) -> Real:
        return gmpy2.fsum(bounds) / 2 if self.design.forced == "midpoint" else 0

    def _curtailed(
        self, answers: Answers, remaining: tuple[int, ...], gamma: Fraction
    ) -> Stop | None:
        def lead(goal: int) -> Real:
            (ratio,) = rules.log_ratios(self.rule, self.at, answers, goal)
            bounds = self._procedure.curtailing_bounds(self.rule, self.design.max_items, goal)
            return ratio - self._threshold(bounds)

        def lead_with(name: str, sign: int = 1) -> bool:
            return self._at_least_zero(
                lambda goal: sign * (lead(goal) + self._outlook(remaining, gamma, goal)[name])
            )

        if self._at_least_zero(lead):
            passes = lead_with("least") or (gamma < 1 and lead_with("likely least"))
            return Stop(1, forced=False) if passes else None
        fails = not lead_with("most") or (gamma < 1 and lead_with("likely most", -1))
        return Stop(0, forced=False) if fails else None

    def _compute_outlook(
        self, remaining: tuple[int, ...], gamma: Fraction, goal: int
    ) -> dict[str, Real]:
        """What the remaining steps can add up to: for certain, and with probability γ."""

        def at_both_points(quantity: Quantity) -> Iterator[list[Any]]:
            for x in rules.points(self.rule)[0]:
                yield list(map(np.array, self.at(goal).values(quantity, to_mpfr(x), remaining)))

        # Not the log of a ratio: far in a tail of a user's model, a probability counts as 0.
        steps = [
            high - low for low, high in zip(*at_both_points(Curve.log_probabilities), strict=True)
        ]
        outlook = {"least": sum(map(min, steps)), "most": sum(map(max, steps))}
        if gamma < 1:
            at_low, at_high = at_both_points(Curve.probabilities)
            z = rules.normal_quantile(gamma, goal)
            for name, items, sign in (("likely least", at_low, -1), ("likely most", at_high, 1)):
                pairs = list(zip(items, steps, strict=True))
                variance = sum(p @ (step - p @ step) ** 2 for p, step in pairs)
                outlook[name] = sum(p @ step for p, step in pairs) + sign * z * gmpy2.sqrt(variance)
        return outlook
