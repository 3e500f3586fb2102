"""Where a probability that may rise and fall reaches a target, proved by a bound on f″."""

from collections.abc import Iterator
from fractions import Fraction
from typing import TypeAlias

from irtproof.precise.arithmetic import UnconfirmedError, exact, mpfr, to_mpfr
from irtproof.precise.cuts import Enclose, Enclosure
from irtproof.precise.definitions import Model
from irtproof.precise.evaluator import Evaluator
from irtproof.precise.roots import Function, bisect

Stretch: TypeAlias = tuple[Enclosure, Enclosure]

NARROWEST_CELL = Fraction(1, 2**60)


def reaching(
    f: Function, enclose: Enclose, target: Fraction, span: Enclosure, evaluator: Evaluator
) -> list[Stretch]:
    """The stretches of the span on which f ≥ target, each as an enclosure of either end.

    f is the probability of an event A in the responses, so f″ = E[(ℓ′² + ℓ″); A], and
    |f″| ≤ I + E|ℓ″| ≤ M, the sum of the items' squared steepness. On a cell of width h:
    - f is within M h²/8 of its chord, so if both ends miss the target by more on one side, all do;
    - f′ is within M h of the chord's slope, so if f changes by more than M h² it is monotone.
    Cells are halved until one of the two holds.
    """
    curvature = sum(map(_most_curvature, evaluator.models))
    slack = Fraction(1, 2 ** (evaluator.goal - 32))

    def excess(theta: Fraction) -> Enclosure:
        low, high = enclose(theta)
        return low - target, high - target

    def side(theta: Fraction) -> int:
        return (excess(theta)[0] > 0) - (excess(theta)[1] < 0)

    def crossing(a: Fraction, b: Fraction) -> Enclosure:
        with mpfr(evaluator.goal + 64):
            level = to_mpfr(target)
            root = bisect(lambda x: f(x) - level, to_mpfr(a), to_mpfr(b), evaluator.goal - 32)
        low, high = max(a, exact(root[0]) - slack), min(b, exact(root[1]) + slack)
        return (low, high) if (side(low), side(high)) == (side(a), side(b)) else (a, b)

    def crossings(a: Fraction, b: Fraction) -> Iterator[Enclosure]:
        bend, (a_low, a_high), (b_low, b_high) = curvature * (b - a) ** 2, excess(a), excess(b)
        if min(a_low, b_low) > bend / 8 or max(a_high, b_high) < -bend / 8:
            return
        if side(a) and side(b) and max(b_low - a_high, a_low - b_high) > bend:
            yield from [crossing(a, b)] if side(a) != side(b) else []
        elif b - a > NARROWEST_CELL:
            yield from crossings(a, (a + b) / 2)
            yield from crossings((a + b) / 2, b)
        else:
            raise UnconfirmedError(
                f"near θ = {float(a):g} a category's probability cannot be told from the certainty"
            )

    first, last = map(exact, span)
    marks: list[Enclosure] = [(first, first), *crossings(first, last), (last, last)]
    # Stretches run between alternate marks, from the first if f starts above the target.
    skip = side(first) < 0
    return list(zip(marks[skip::2], marks[skip + 1 :: 2], strict=False))


def _most_curvature(model: Model) -> Fraction:
    """The squared steepness, with room for its having been rounded to a float.

    That of a user's model was only measured. It gets more room, and still proves nothing.
    """
    return Fraction(model.steepness * (4 if model.family.defined else 1.001)) ** 2
