"""Each family as textbooks define it, with the facts about it that this route relies on."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Protocol

from irtproof.precise.arithmetic import Arithmetic, Real
from irtproof.precise.custom import Defined
from irtproof_numeric.data import items
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.numbers import Number


def logistic(
    on: Arithmetic, theta: Real, D: Real, a: Real, b: Real, c: Real, d: Real
) -> list[Real]:
    correct = c + (d - c) / (1 + on.exp(-D * a * (theta - b)))
    return [1 - correct, correct]


def graded(on: Arithmetic, theta: Real, D: Real, a: Real, *b: Real) -> list[Real]:
    at_least = [1, *(1 / (1 + on.exp(-D * a * (theta - b_k))) for b_k in b), 0]
    return [this - following for this, following in pairwise(at_least)]


def partial_credit(on: Arithmetic, theta: Real, D: Real, a: Real, *b: Real) -> list[Real]:
    return _shares([1, *map(on.exp, accumulate(D * a * (theta - b_v) for b_v in b))])


def nominal(on: Arithmetic, theta: Real, *a_then_c: Real) -> list[Real]:
    categories = len(a_then_c) // 2
    a, c = a_then_c[:categories], a_then_c[categories:]
    return _shares([on.exp(a_k * theta + c_k) for a_k, c_k in zip(a, c, strict=True)])


def _shares(terms: list[Real]) -> list[Real]:
    total = sum(terms)
    return [term / total for term in terms]


class Curve(Protocol):
    parameters: Sequence[Real]

    def probabilities(self, theta: Real) -> list[Real]: ...
    def first_derivative(self, theta: Real) -> list[Real]: ...
    def log_derivative(self, theta: Real) -> list[Real]: ...
    def observed_information(self, theta: Real) -> list[Real]: ...


class Family:
    """What is known of one item. The `terms` methods serve the tolerance rule (`sensitivity`):
    each gives the sum of the absolute terms of a quantity that can cross zero.
    """

    definition: Callable[..., list[Real]]
    slope: Fraction
    """0 if θ has no effect."""
    logits: list[tuple[float, float]]
    """Lines in θ, as (slope, intercept). Their spread at θ sets the bits that cancel there. The
    spread of their slopes spaces the grids, and `regions` takes its square to bound curvature."""
    is_log_concave: bool
    """Whether every log P_k is concave in θ, so that a likelihood has a single maximum."""
    narrowest = Fraction(1)
    """A factor that keeps a category small at every θ, and so costs bits."""
    ogives: Sequence[tuple[Number, Number, Number]] = ()
    """(b, c, d) of each term, if the expected score is a sum of c + (d − c) σ(slope (θ − b))."""
    unvaried: tuple[str, ...] = ("D",)
    """The parameters whose rounding the tolerance rule does not allow for."""
    defined: Defined | None = None
    """Of a user's model: it gives every quantity, and the facts above are measured, not known."""

    def __init__(self, item: Any) -> None:
        self.item = item
        named = [
            (name, x)
            for name, value in item.parameters.items()
            for x in (value if name in item.series else [value])
        ]
        self.names, self.parameters = [name for name, _ in named], tuple(x for _, x in named)

    @property
    def kind(self) -> object:
        """Equal for items that have the same probabilities at every θ."""
        return self.definition, self.parameters

    def limit(self, on: Arithmetic, upward: bool) -> list[Real]:
        """The probabilities as θ goes to ±∞, for an item whose score rises with θ."""
        certain = self.item.categories - 1 if upward else 0
        return [on.number(int(k == certain)) for k in range(self.item.categories)]

    def score_terms(self, curve: Curve, p: list[Real]) -> list[Real]:
        """Of d log P_k/dθ, where the probabilities are p."""
        raise NotImplementedError

    def first_derivative_terms(self, curve: Curve, theta: Real) -> list[Real]:
        p = curve.probabilities(theta)
        return [p_k * terms for p_k, terms in zip(p, self.score_terms(curve, p), strict=True)]

    def second_derivative_terms(self, curve: Curve, theta: Real) -> list[Real]:
        """P″ = P ((log P)′² + (log P)″)."""
        p = curve.probabilities(theta)
        parts = zip(p, self.score_terms(curve, p), curve.observed_information(theta), strict=True)
        return [p_k * (terms**2 + observed) for p_k, terms, observed in parts]

    def observed_information_terms(self, curve: Curve, theta: Real) -> list[Real]:
        return curve.observed_information(theta)

    def _set_slope(self, locations: Sequence[Number]) -> None:
        """The slope D a, and the logit D a (θ − b) at each location."""
        self.slope = Fraction(self.item.D) * Fraction(self.item.a)
        s = float(self.slope)
        self.logits = [(0.0, 0.0), *((s, -s * float(b)) for b in locations)]


class Logistic(Family):
    def __init__(self, item: items.LogisticItem) -> None:
        super().__init__(item)
        self._set_slope([item.b])
        self.definition, self.is_log_concave = logistic, item.c == 0 and item.d == 1
        self.narrowest = Fraction(item.d) - Fraction(item.c)
        self.ogives = [(item.b, item.c, item.d)]
        self.unvaried = ("D", "d") if float(item.d) == item.d else ("D",)

    def limit(self, on: Arithmetic, upward: bool) -> list[Real]:
        asymptote = Fraction(self.item.d if upward else self.item.c)
        return [on.number(1 - asymptote), on.number(asymptote)]

    def first_derivative_terms(self, curve: Curve, theta: Real) -> list[Real]:
        return curve.first_derivative(theta)

    def second_derivative_terms(self, curve: Curve, theta: Real) -> list[Real]:
        """P″ = D a P′ (σ(−z) − σ(z))."""
        D, a, *_ = curve.parameters
        return [D * a * slope for slope in curve.first_derivative(theta)]

    def observed_information_terms(self, curve: Curve, theta: Real) -> list[Real]:
        """It is D a P′ (d σ(z)² − c σ(−z)²)/P² for a right answer; a wrong one mirrors that."""
        D, a, _, c, d = curve.parameters
        (q, p), factor = curve.probabilities(theta), D * a * curve.first_derivative(theta)[1]
        up, down = ((p - c) / (d - c)) ** 2, ((d - p) / (d - c)) ** 2
        wrong, right = ((1 - d) * up + (1 - c) * down) / q**2, (d * up + c * down) / p**2
        return [factor * wrong, factor * right]


class Graded(Family):
    def __init__(self, item: items.GradedItem) -> None:
        super().__init__(item)
        self._set_slope(item.b)
        self.definition, self.is_log_concave = graded, True
        gaps = (self.slope * (Fraction(y) - Fraction(x)) for x, y in pairwise(item.b))
        self.narrowest = min([Fraction(1), *gaps])
        self.ogives = [(b, 0, 1) for b in item.b]

    def score_terms(self, curve: Curve, p: list[Real]) -> list[Real]:
        D, a, *_ = curve.parameters
        return [abs(D * a) * (1 - p_k) for p_k in p]


class PartialCredit(Family):
    def __init__(self, item: items.PartialCreditItem) -> None:
        super().__init__(item)
        self._set_slope(item.b)
        self.definition, self.is_log_concave = partial_credit, True
        self.logits = list(accumulate(self.logits, lambda x, y: (x[0] + y[0], x[1] + y[1])))

    def score_terms(self, curve: Curve, p: list[Real]) -> list[Real]:
        D, a, *_ = curve.parameters
        return _mean_distances([k * D * a for k in range(len(p))], p)


class Nominal(Family):
    def __init__(self, item: items.NominalItem) -> None:
        super().__init__(item)
        self.definition, self.is_log_concave = nominal, True
        self.slope = Fraction(max(item.a)) - Fraction(min(item.a))
        self.logits = [(float(a), float(c)) for a, c in zip(item.a, item.c, strict=True)]

    def limit(self, on: Arithmetic, upward: bool) -> list[Real]:
        leading = self.item.a[-1 if upward else 0]
        pairs = zip(self.item.a, self.item.c, strict=True)
        return _shares([on.exp(on.number(c)) if a == leading else on.number(0) for a, c in pairs])

    def score_terms(self, curve: Curve, p: list[Real]) -> list[Real]:
        return _mean_distances(curve.parameters[: len(p)], p)


class Custom(Family):
    """A model defined in SymPy. s_k stands for d log P_k/dθ."""

    defined: Defined
    is_log_concave, slope = False, Fraction(1)

    def __init__(self, item: CustomItem) -> None:
        super().__init__(item)
        self.defined = Defined(item)
        # As for an upper asymptote: at 1, a parameter's term could excuse 1 − P for Q.
        self.unvaried = tuple(name for name, x in item.parameters.items() if x == 1)

    def definition(self, on: Arithmetic, theta: Real, *parameters: Real) -> list[Real]:
        return self.defined.values("probabilities", on, [theta], parameters)

    @property
    def kind(self) -> object:
        return repr(self.item.definition.probabilities), self.parameters

    @cached_property
    def logits(self) -> list[tuple[float, float]]:  # type: ignore[override]
        slope, location = self.defined.steepest()
        return [(0.0, 0.0), (slope, -slope * location)]

    def limit(self, on: Arithmetic, upward: bool) -> list[Real]:
        return self.defined.limit(on, upward)

    def first_derivative_terms(self, curve: Curve, theta: Real) -> list[Real]:
        parts = zip(curve.probabilities(theta), self._score_terms(curve, theta), strict=True)
        return [p_k * terms for p_k, terms in parts]

    def second_derivative_terms(self, curve: Curve, theta: Real) -> list[Real]:
        parts = zip(
            curve.probabilities(theta), self.observed_information_terms(curve, theta), strict=True
        )
        return [p_k * terms for p_k, terms in parts]

    def observed_information_terms(self, curve: Curve, theta: Real) -> list[Real]:
        """It is s_k² − P″/P."""
        parts = zip(self._score_terms(curve, theta), curve.observed_information(theta), strict=True)
        return [s_k**2 + abs(observed) for s_k, observed in parts]

    def _score_terms(self, curve: Curve, theta: Real) -> list[Real]:
        """(1 − P_k) max |s_k − s_v|, as for a graded item. With two categories it is |s_k|."""
        p, s = curve.probabilities(theta), curve.log_derivative(theta)
        return [sum(p[:k] + p[k + 1 :]) * max(abs(s[k] - s_v) for s_v in s) for k in range(len(p))]


def _mean_distances(slopes: Sequence[Real], p: Sequence[Real]) -> list[Real]:
    """Σ_v P_v |a_k − a_v| for each category k, whose logit has the slope a_k."""
    return [sum(p_v * abs(a_k - a_v) for p_v, a_v in zip(p, slopes, strict=True)) for a_k in slopes]


FAMILIES: dict[type[items.Item], type[Family]] = {
    items.LogisticItem: Logistic,
    items.GradedItem: Graded,
    items.PartialCreditItem: PartialCredit,
    items.NominalItem: Nominal,
    CustomItem: Custom,
}


def family_of(item: items.Item) -> Family:
    return FAMILIES[items.known_type(item, FAMILIES)](item)
