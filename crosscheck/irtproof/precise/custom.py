"""An item of a user's model, evaluated from its definition alone.

Nothing is known of how many bits cancel, so each value is enclosed, at a precision that is doubled
until the enclosure is narrow. It is then handed over in the arithmetic that asked for it.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache, partial
from itertools import combinations, pairwise, starmap
from typing import Any

import gmpy2

from irtproof.precise import expressions
from irtproof.precise.arithmetic import Arithmetic, Real, UnconfirmedError, to_mpf
from irtproof.precise.enclosures import UNKNOWN, Bounds, Enclosures
from irtproof_numeric.data.custom import CustomItem, Definition, Expression
from irtproof_numeric.data.items import item_label

MOST_LOST_BITS = 2**14
# In searches and integrals a value below 2^−these bits is 0, so that products stay within MPFR's
# range. Probabilities are multiplied by the hundred, and other values only in pairs.
NEGLIGIBLE_PROBABILITY, NEGLIGIBLE = 2**20, 2**28
# Ends of intervals become fractions, so they are rounded outwards to this.
LEAST_END = gmpy2.exp2(-4 * MOST_LOST_BITS)
_ROUGH = gmpy2.context(round=gmpy2.RoundUp)
_ROUGH_ENCLOSURES = Enclosures(64)
SURVEYED = sorted({*range(-6, 7), *(sign * 2**k for k in range(3, 11) for sign in (-1, 1))})


class Program:
    """Expressions as a list of steps, in which what they share is computed once."""

    def __init__(self, values: Sequence[Expression], inputs: int) -> None:
        self.inputs = inputs
        self._places: dict[tuple[Any, ...], int] = {}
        self.results = [self._place(value) for value in values]
        self._steps = lru_cache(maxsize=32)(self._steps_at)

    def run(self, inputs: Sequence[Bounds], bits: int) -> list[Bounds]:
        """The inputs, and then the value of every step."""
        values = list(inputs)
        for operation, places in self._steps(bits):
            values.append(operation(*[values[i] for i in places]))
        return values

    def _place(self, f: Any) -> int:
        if isinstance(f, int):
            return f % self.inputs
        step = f if f[0] == "number" else (f[0], *map(self._place, f[1:]))
        return self._places.setdefault(step, self.inputs + len(self._places))

    def _steps_at(self, bits: int) -> list[tuple[Any, Sequence[int]]]:
        on = Enclosures(bits)
        return [
            (partial(tuple, on.number(*rest)), ())
            if name == "number"
            else (on.operations[name], rest)
            for name, *rest in self._places
        ]


@lru_cache(maxsize=256)
def _program(model: str, inputs: int, written: str, P: tuple[Any, ...], quantity: str) -> Program:
    """`written` tells a constant from the variable at that position, which compare as equal."""
    plain = [expressions.with_exact_limits(expressions.plain(P_k, model)) for P_k in P]
    return Program(expressions.QUANTITIES[quantity](plain), inputs)


class Defined:
    """One item's quantities."""

    def __init__(self, item: CustomItem) -> None:
        self.item, self._programs = item, dict[str, Program]()

    def program(self, quantity: str) -> Program:
        if quantity not in self._programs:
            model: Definition = self.item.definition
            inputs, P = len(model.parameters) + 2, model.probabilities
            self._programs[quantity] = _program(model.name, inputs, repr(P), P, quantity)
        return self._programs[quantity]

    def values(
        self, quantity: str, on: Arithmetic, points: Sequence[Real], parameters: Sequence[Real]
    ) -> list[Real]:
        inputs = list(map(_bounds, [points[0], *parameters, points[-1]]))
        if hasattr(points[0], "_mpi_"):
            return [_as_interval(on, x) for x in self._enclosed(inputs, on.bits)]
        if isinstance(points[0], gmpy2.mpfr):
            least = NEGLIGIBLE_PROBABILITY if quantity == "probabilities" else NEGLIGIBLE
            return [+x for x in self._confirmed(quantity, inputs, on.bits, least)]
        values = self._confirmed(quantity, inputs, on.bits, math.inf)
        return [type(points[0])(to_mpf(x)) for x in values]

    def limit(self, on: Arithmetic, upward: bool) -> list[Real]:
        """The probabilities where they have stopped changing, as far out as they can be had."""
        given = [_bounds(on.number(x)) for x in self.item.values]
        for size in (2 * on.bits, 26, 22, 18, 14):
            far = (gmpy2.exp2(size - k) * (1 if upward else -1) for k in (0, 1))
            P, nearer = (self._probabilities((x, x), given, on.bits + 64) for x in far)
            ends = [(min(p[0], q[0]), max(p[1], q[1])) for p, q in zip(P, nearer, strict=True)]
            width = gmpy2.exp2(32 - on.bits)
            if UNKNOWN not in (*P, *nearer) and all(high - low < width for low, high in ends):
                return [_as_interval(on, x) if x[1] > width else on.number(0) for x in ends]
        raise UnconfirmedError(
            f"the precise route finds no limit of the probabilities of {self._label} as θ goes to"
            f" {'+' if upward else '−'}∞"
        )

    def steepest(self) -> tuple[float, float]:
        """The slope and location of a logistic curve as steep as this item was seen to be."""
        given = [_ROUGH_ENCLOSURES.number(Fraction(x)) for x in self.item.values]

        @cache
        def at(theta: float) -> list[float]:
            P = self._probabilities((gmpy2.mpfr(theta),) * 2, given, 64)
            return [min(max(float(p[1]), 0), 1) for p in P]

        def change(a: float, b: float) -> float:
            moved = sum(abs(p - q) for p, q in zip(at(a), at(b), strict=True)) / 2
            return 0 if math.isnan(moved) else moved

        whole = max(2**-20, *starmap(change, combinations(SURVEYED, 2)))

        def slopes(a: float, b: float) -> Iterator[tuple[float, float]]:
            nonlocal whole
            whole = max(whole, change(a, b))
            if change(a, b) > whole / 4 and b - a > 2**-16:
                yield from slopes(a, (a + b) / 2)
                yield from slopes((a + b) / 2, b)
            else:
                yield 4 * change(a, b) / whole / (b - a), (a + b) / 2

        slope, location = max(x for cell in pairwise(SURVEYED) for x in slopes(*cell))
        return (slope, location) if slope > 2**-20 else (1, 0)

    @property
    def _label(self) -> str:
        return f"{item_label(self.item.id)} ({self.item.definition.name})"

    def _probabilities(self, theta: Bounds, given: Sequence[Bounds], bits: int) -> list[Bounds]:
        program = self.program("probabilities")
        steps = program.run([theta, *given, theta], bits)
        return [steps[i] for i in program.results]

    def _enclosed(self, inputs: Sequence[Bounds], bits: int) -> list[Bounds]:
        """The probabilities, as narrowly as inputs that are themselves intervals allow."""
        before = [UNKNOWN] * self.item.categories
        for working in _precisions(bits):
            P = self._probabilities(inputs[0], inputs[1:-1], working)
            if all(
                _is_narrow(p, bits - 32) or p[1] < LEAST_END or 2 * (p[1] - p[0]) > q[1] - q[0]
                for p, q in zip(P, before, strict=True)
            ):
                break
            before = P
        if UNKNOWN in P:
            raise self._unconfirmed("probabilities", inputs, "is undefined, or overflows")
        return P

    def _confirmed(
        self, quantity: str, inputs: Sequence[Bounds], bits: int, negligible: float
    ) -> list[Real]:
        program = self.program(quantity)
        for working in _precisions(bits):
            steps = program.run(inputs, working)
            results = [steps[i] for i in program.results]
            kept = [x for x in results if not _is_below(x, negligible)]
            if all(_is_narrow(x, bits) for x in kept):
                break
        else:
            rough = [x for x in kept if not _is_narrow(x, bits)]
            if quantity == "probabilities":
                vanishes = negligible < math.inf
            else:
                # A derivative can be exactly 0. It is taken to be if nothing in it is extreme.
                sizes = (abs(gmpy2.get_exp(x[0])) for x in steps if x[0] > 0 or x[1] < 0)
                vanishes = quantity != "log_probabilities" and max(sizes) < MOST_LOST_BITS // 8
            if not (vanishes and all(_is_below(x, bits + MOST_LOST_BITS // 2) for x in rough)):
                raise self._unconfirmed(quantity, inputs, _cause(rough[0]))
        if quantity == "probabilities" and any(x[1] < 0 or x[0] > 1 for x in results):
            raise self._unconfirmed(quantity, inputs, "gives a value outside 0 to 1")
        return [x[1] if x in kept and _is_narrow(x, bits) else gmpy2.zero() for x in results]

    def _unconfirmed(self, quantity: str, inputs: Sequence[Bounds], cause: str) -> UnconfirmedError:
        return UnconfirmedError(
            f"the precise route cannot confirm the {quantity.replace('_', ' ')} of {self._label}"
            f" at θ = {float(inputs[0][0]):g}, where the definition {cause}"
        )


def _precisions(bits: int) -> Iterator[int]:
    working = bits + 32 + -bits % 32
    while working < 2 * bits + MOST_LOST_BITS:
        yield working
        working *= 2
    yield 2 * bits + MOST_LOST_BITS


def _is_narrow(x: Bounds, bits: int) -> bool:
    width = _ROUGH.sub(x[1], x[0])
    return bool(_ROUGH.mul_2exp(width, bits) <= _ROUGH.abs(x[1]) < math.inf)


def _is_below(x: Bounds, bits: float) -> bool:
    size = _ROUGH.exp2(-bits)
    return bool(_ROUGH.minus(size) < x[0] and x[1] < size)


def _cause(x: Bounds) -> str:
    if _is_below(x, NEGLIGIBLE):
        return "gives a value too small to hold"
    if gmpy2.is_finite(x[0]) and gmpy2.is_finite(x[1]):
        return f"cancels more than {MOST_LOST_BITS:,} bits"
    return f"is undefined, overflows or cancels more than {MOST_LOST_BITS:,} bits"


def _bounds(x: Real) -> Bounds:
    """A number of any arithmetic, exactly."""
    if isinstance(x, gmpy2.mpfr):
        return x, x
    ends = []
    for negative, mantissa, exponent, length in getattr(x, "_mpi_", None) or [x._mpf_] * 2:
        exactly = gmpy2.context(precision=max(2, length))
        ends.append(exactly.mul(-mantissa if negative else mantissa, exactly.exp2(exponent)))
    return ends[0], ends[1]


def _as_interval(on: Arithmetic, p: Bounds) -> Real:
    low = p[0] if p[0] >= LEAST_END else gmpy2.zero()
    high = max(p[1], LEAST_END) if p[1] else p[1]
    return on.number(0).ctx.make_mpf((to_mpf(low)._mpf_, to_mpf(high)._mpf_))
