"""Known faults, each stated as the answer that it would give. One name may have several forms."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import mpmath
import numpy as np

from irtproof.oracle import transformations as change
from irtproof.oracle.questions import Item, Question, as_doubles, logits, slope, with_parameters
from irtproof.oracle.reference_values import AT_THETA, Values, true_values
from irtproof.oracle.transformations import Prediction, relocated, steeper
from irtproof_numeric.data.custom import CustomItem
from irtproof_numeric.data.errors import InputError
from irtproof_numeric.data.items import GradedItem, LogisticItem, NominalItem, PartialCreditItem

SLOPED = LogisticItem | GradedItem | PartialCreditItem
OGIVES = LogisticItem | GradedItem
DECISIONS = ("sprt_decision", "glr_decision")
SEQUENTIAL = ("sprt_trace", "glr_trace", *DECISIONS)
INFORMED = ("information", "rudner")
LOCAL = (*AT_THETA, "rudner")


@dataclass(frozen=True)
class Fault:
    """In `says`, {D} stands for the constant that was asked for."""

    name: str
    says: str
    predict: Prediction

    @property
    def is_of_tails(self) -> bool:
        """Whether the formula is right, and only cut short far out."""
        return self.name in ("clamp", "logit-clamp", "small-terms-dropped")


def _metric() -> Iterator[Fault]:
    for constant in (1, 1.7, 1.702):
        fixed = change.items(SLOPED | CustomItem, partial(_with_constant, constant))
        yield Fault(f"D-{constant}", f"matches D = {constant}, not {{D}}", fixed)
    for asked, used in ((1.702, 1.7), (1.7, 1.702)):
        confused = change.reparameterised(SLOPED, partial(_other_constant, asked, used))
        yield Fault(f"D-{used}", f"matches D = {used}, not {asked}", confused)
    twice = change.items(SLOPED, lambda i: replace(i, D=i.D**2))
    yield Fault("D-twice", "multiplies the slope by D twice", twice)
    probit = change.items_at_theta(OGIVES, change.normal_ogive, LOCAL)
    yield Fault("probit", "matches a probit link, Φ(D a (θ − b)), not the logistic", probit)
    ogive = change.items_at_theta(
        OGIVES, lambda i, t: change.normal_ogive(replace(i, D=1), t), LOCAL
    )
    yield Fault("probit-without-D", "matches a probit link, Φ(a (θ − b)), not the logistic", ogive)
    backward = change.reparameterised(SLOPED, lambda i: {"a": -i.a})
    yield Fault("logit-sign", "has b − θ where θ − b belongs", backward)
    positive = change.reparameterised(SLOPED, lambda i: {"a": abs(i.a)})
    yield Fault("slope-sign", "drops the sign of a negative slope", positive)
    yield Fault("slope-ignored", "takes a as 1", change.items(SLOPED, partial(replace, a=1)))
    single = change.inputs(_inputs_in_float32, *AT_THETA)
    yield Fault("float32-inputs", "rounds its inputs to float32", single)


def _locations() -> Iterator[Fault]:
    forms: list[tuple[str, str, Callable[[Any, float], float]]] = [
        ("b-sign", "flips the sign of b", lambda i, b: -b),
        ("b-as-intercept", "reads b as an intercept: D a θ + b", lambda i, b: -b / slope(i)),
        ("b-as-intercept", "reads b as an intercept: D (a θ + b)", lambda i, b: -b / i.a),
        ("b-as-negative-intercept", "computes D a θ − b", lambda i, b: b / slope(i)),
        ("b-as-negative-intercept", "computes D (a θ − b)", lambda i, b: b / i.a),
        ("intercept-as-b", "uses the intercept −a b as the difficulty", lambda i, b: -i.a * b),
        (
            "intercept-as-b",
            "uses the intercept −D a b as the difficulty",
            lambda i, b: -slope(i) * b,
        ),
        (
            "intercept-as-b",
            "uses a b, the intercept negated, as the difficulty",
            lambda i, b: i.a * b,
        ),
        ("intercept-as-b", "uses D a b as the difficulty", lambda i, b: slope(i) * b),
    ]
    for name, says, move in forms:
        yield Fault(name, says, change.reparameterised(SLOPED, partial(_moved, move)))
    mirrored = change.items(GradedItem, lambda i: replace(i, b=tuple(-b for b in i.b[::-1])))
    yield Fault("b-sign", "flips the sign of b, and sorts the thresholds again", mirrored)


def _asymptotes() -> Iterator[Fault]:
    forms: list[tuple[str, str, Callable[[Any], dict[str, float]]]] = [
        ("c-ignored", "ignores the lower asymptote c", lambda i: {"c": 0}),
        ("d-ignored", "ignores the upper asymptote d", lambda i: {"d": 1}),
        ("c-not-added", "computes (1 − c) σ, without adding c", lambda i: {"c": 0, "d": i.d - i.c}),
        ("c-not-added", "computes (1 − c) σ, without adding c", lambda i: {"c": 0, "d": 1 - i.c}),
        ("c-read-as-logit", "reads c as a logit", lambda i: {"c": _sigma(i.c)}),
        (
            "c-read-as-logit",
            "reads c and d as logits",
            lambda i: {"c": _sigma(i.c), "d": _sigma(i.d)},
        ),
    ]
    for name, says, new in forms:
        yield Fault(name, says, change.reparameterised(LogisticItem, new))
    # No item can have these asymptotes, which may lie below 0 or above 1.
    logit = _too_high(lambda i, p: (math.log(i.c / (1 - i.c)) - i.c) * (i.d - p) / (i.d - i.c))
    yield Fault("c-left-as-logit", "uses the logit of c as the lower asymptote", logit)
    unscaled = _too_high(lambda i, p: i.c + (p - i.c) / (i.d - i.c) - p)
    yield Fault("c-not-scaled", "computes c + σ, without the factor 1 − c", unscaled)


def _categories() -> Iterator[Fault]:
    mirrored = change.any_of(
        change.values(lambda q, pmf: pmf[::-1], "score_distribution"),
        change.inputs(lambda q: _recoded(q, lambda k, highest: highest - k)),
    )
    yield Fault("categories-reversed", "has the categories in reverse order", mirrored)
    below = change.inputs(lambda q: _recoded(q, lambda k, highest: k - 1))
    yield Fault("category-below", "gives the category below the one asked for", below)
    above = change.inputs(lambda q: _recoded(q, lambda k, highest: k + 1))
    yield Fault("category-above", "gives the category above the one asked for", above)
    at_least = change.inputs(
        lambda q: {"quantity": "upper_tail", "score": q.category}, "probability"
    )
    yield Fault("cumulative", "gives P(X ≥ k), not P(X = k)", at_least)
    in_order = change.items(PartialCreditItem, lambda i: replace(i, b=tuple(sorted(i.b))))
    yield Fault("steps-sorted", "sorts the partial-credit steps", in_order)
    for form, line in _UNACCUMULATED.items():
        says = f"does not accumulate the steps: its logit is {form}"
        alone = change.items(PartialCreditItem, partial(_with_lines, line))
        yield Fault("steps-not-accumulated", says, alone)
    as_steps = change.items(GradedItem, lambda i: PartialCreditItem(id=i.id, **as_doubles(i)))
    yield Fault("other-model", "treats graded items as partial-credit items", as_steps)
    as_graded = change.items(PartialCreditItem, lambda i: GradedItem(id=i.id, **as_doubles(i)))
    yield Fault("other-model", "treats partial-credit items as graded items", as_graded)


def _information() -> Iterator[Fault]:
    def scaled(family: Any, factor: Callable[[Any, float], float], *more: str) -> Prediction:
        return change.items_at_theta(
            family, lambda i, t: steeper(i, t, math.sqrt(factor(i, t))), (*INFORMED, *more)
        )

    squared = scaled(LogisticItem, lambda i, t: (i.d - i.c) ** 2 / (i.d**2 - i.c**2))
    yield Fault("one-minus-c-squared", "divides information by 1 − c², not (1 − c)²", squared)
    no_d = scaled(SLOPED, lambda i, t: i.D**-2, "derivative")
    says = "leaves D out of the derivative, so that information lacks the factor D²"
    yield Fault("D-squared-missing", says, no_d)
    says = "has D in information where D² belongs"
    yield Fault("D-not-squared", says, scaled(SLOPED, lambda i, t: 1 / i.D))
    says = "has a in information where a² belongs"
    yield Fault("a-not-squared", says, scaled(SLOPED, lambda i, t: 1 / abs(i.a)))
    says = "uses the 2PL's information, (D a)² P (1 − P), with an asymptote"
    yield Fault("2PL-information", says, change.values(_two_pl_information, "information"))


def _cuts() -> Iterator[Fault]:
    strict = change.any_of(
        change.values(partial(_next_score, 1), "upper_tail"),
        change.values(partial(_next_score, -1), "lower_tail"),
        change.fixed("lee", "interval", ties="fail"),
        change.values(_tie_fails, "sprt_decision"),
    )
    yield Fault("strict-cut", "leaves out a value on the cut: > for ≥, or < for ≤", strict)
    split = change.fixed("lee", "interval", ties="split")
    yield Fault("ties-split", "counts a score on the cut half each way (a convention)", split)
    swapped = change.inputs(lambda q: {"alpha": q.beta, "beta": q.alpha}, *DECISIONS)
    yield Fault("alpha-beta-swapped", "swaps α and β", swapped)
    fixed = change.fixed(*DECISIONS, alpha=0.05, beta=0.05)
    yield Fault("alpha-beta-fixed", "keeps α and β at 0.05, whatever is asked", fixed)
    early = change.fixed(*DECISIONS, min_items=1)
    yield Fault("min-items-ignored", "stops before the minimum length", early)
    halved = change.inputs(lambda q: {"delta": q.delta / 2}, *SEQUENTIAL)
    yield Fault("delta-halved", "takes δ as the whole width of the indifference region", halved)
    points = change.inputs(lambda q: {"quantity": q.quantity.replace("glr", "sprt")})
    yield Fault("glr-as-sprt", "takes the likelihood at cut ± δ, not its suprema", points)


def _estimators() -> Iterator[Fault]:
    for asked, given in (("wle", "ml"), ("map", "ml"), ("map", "eap"), ("eap", "map")):
        other = change.fixed(asked, quantity=given)
        yield Fault("other-estimator", f"gives the {given.upper()} estimate instead", other)
    standard = change.fixed("map", "eap", prior_mean=0.0, prior_sd=1.0)
    yield Fault("prior-ignored", "keeps the standard normal prior, whatever is asked", standard)
    for says, power in (("as a variance", 0.5), ("squared, as an SD", 2)):
        spread = change.inputs(partial(_prior_sd_to, power), "map", "eap")
        yield Fault("prior-variance", f"uses the prior's SD {says}", spread)
    narrow = change.fixed("ml", "wle", "map", "glr_trace", theta_range=(-4.0, 4.0))
    yield Fault("range-4", "searches −4 to 4, not the range asked for (a convention)", narrow)


def _clamps() -> Iterator[Fault]:
    powers = (*range(3, 17), 20, 30, 50, 100, 300)
    for level in (*(float(f"1e-{k}") for k in powers), 2.0**-52):
        floor = change.item_probabilities(partial(_clipped, level, 1))
        yield Fault("clamp", f"keeps probabilities at least {level:.3g} from 0", floor)
        clamp = change.item_probabilities(partial(_clipped, level, 1 - level))
        yield Fault("clamp", f"keeps probabilities at least {level:.3g} from 0 and 1", clamp)
    # Below these levels, such faults cannot be told from P rounding to 0 or 1.
    for level in (float(f"1e-{k}") for k in range(3, 16)):
        for name, says, term in (
            ("small-terms-dropped", "drops information's terms with P below", _dropped),
            ("clamp", "keeps information's denominators above", _floored),
            ("clamp", "pads information's denominators with", _padded),
        ):
            yield Fault(name, f"{says} {level:.3g}", change.information_terms(partial(term, level)))
    raised = change.item_probabilities(lambda p: 1e-4 if p < 1e-5 else p)
    yield Fault("clamp", "replaces probabilities below 1e-05 with 0.0001", raised)
    for limit in (20, 30, 35, 36, 40, 50, 100, 500, 700):
        capped = change.items_at_theta(OGIVES, partial(_logits_within, limit), AT_THETA)
        yield Fault("logit-clamp", f"keeps the logit within ±{limit}", capped)


def fitted_faults(question: Question, truth: Values, observed: float) -> Iterator[Fault]:
    """Faults with a constant, which is taken from one failure and has to fit the others."""
    offset = observed - float(truth[0])
    shifted = change.values(lambda q, true: [x + offset for x in true], question.quantity)
    yield Fault("constant-offset", f"is off by the constant {offset:.6g}", shifted)
    if question.quantity == "log_likelihood":
        each = offset / len(question.items)
        summed = change.values(lambda q, true: [true[0] + each * len(q.items)], "log_likelihood")
        yield Fault("constant-offset", f"is off by the constant {each:.6g} per item", summed)
    if truth[0] and observed:
        factor = observed / truth[0]
        scaled = change.values(lambda q, true: [x * factor for x in true], question.quantity)
        yield Fault("constant-factor", f"is off by the factor {float(factor):.6g}", scaled)


_UNACCUMULATED: dict[str, Callable[[int, float], tuple[float, float]]] = {
    "D a (θ − b_k)": lambda k, b: (1, -b),
    "D a (k θ − b_k)": lambda k, b: (k, -b),
    "k D a (θ − b_k)": lambda k, b: (k, -k * b),
}


def _with_lines(line: Callable[[int, float], tuple[float, float]], item: Any) -> Item:
    a, c = slope(item) * np.array([(0, 0), *(line(k, b) for k, b in enumerate(item.b, 1))]).T
    return NominalItem(id=item.id, a=tuple(a), c=tuple(c))


def _moved(move: Callable[[Any, float], float], item: Any) -> dict[str, Any]:
    is_several = isinstance(item.b, tuple)
    return {"b": tuple(move(item, b) for b in item.b) if is_several else move(item, item.b)}


def _with_constant(D: float, item: Item) -> Item:
    return with_parameters(item, D=D) if "D" in item.parameters else item


def _other_constant(asked: float, used: float, item: Any) -> dict[str, Any]:
    return {"D": used} if float(item.D) == asked else {}


def _prior_sd_to(power: float, question: Question) -> dict[str, Any]:
    return {"prior_sd": question.prior_sd**power}


def _sigma(x: float) -> float:
    return 1 / (1 + math.exp(-x))


def _inputs_in_float32(question: Question) -> dict[str, Any]:
    def single(x: Any) -> Any:
        return np.asarray(x, dtype=np.float32).tolist()

    rounded = [
        with_parameters(i, **{k: single(x) for k, x in as_doubles(i).items()})
        for i in question.items
    ]
    return {"items": tuple(rounded), "theta": single(question.theta)}


def _too_high(excess: Callable[[Any, Any], Any]) -> Prediction:
    """The probability, when P(correct) with guessing is too high by `excess(item, P)`."""

    def predict(question: Question, truth: Values) -> Values:
        (item,) = question.items
        if not (isinstance(item, LogisticItem) and item.c):
            return truth
        if question.category == 1:
            return [truth[0] + excess(item, truth[0])]
        return [truth[0] - excess(item, 1 - truth[0])]

    return change.values(predict, "probability")


def _recoded(question: Question, recode: Callable[[int, int], int]) -> dict[str, Any]:
    given = (question.category,) if question.takes("category") else question.responses
    sizes = question.bank.categories
    codes = tuple(recode(k, size - 1) for k, size in zip(given, sizes, strict=False))
    if not all(0 <= k < size for k, size in zip(codes, sizes, strict=False)):
        raise InputError("the item has no such category")
    return {"category": codes[0]} if question.takes("category") else {"responses": codes}


def _two_pl_information(question: Question, truth: Values) -> Values:
    if question.model not in ("3PL", "4PL"):
        return truth
    (item,) = question.items
    return [slope(item) ** 2 * mpmath.fprod(change.curves(item, question.theta)[0])]


def _next_score(step: int, question: Question, _: Values) -> Values:
    score = question.score + step
    if not 0 <= score <= question.bank.max_score:
        return [0.0]
    return true_values(replace(question, score=score))


def _tie_fails(question: Question, truth: Values) -> Values:
    if truth[1] < len(question.items):
        return truth
    ratio = true_values(replace(question, quantity="sprt_trace"))[-1]
    return [0, truth[1]] if question.alpha == question.beta and abs(ratio) < 1e-12 else truth


def _clipped(low: float, high: float, p: Any) -> Any:
    return min(max(p, low), high)


def _dropped(level: float, p: Any, dp: Any) -> Any:
    return dp**2 / p if p > level else 0


def _floored(level: float, p: Any, dp: Any) -> Any:
    return dp**2 / max(p, level)


def _padded(level: float, p: Any, dp: Any) -> Any:
    return dp**2 / (p + level)


def _logits_within(limit: float, item: Any, theta: float) -> Item:
    if max(map(abs, logits(item, theta))) <= limit:
        return item  # type: ignore[no-any-return]
    reach = limit / abs(slope(item))
    return relocated(item, partial(_clipped, theta - reach, theta + reach))


FAULTS = (
    *_metric(),
    *_locations(),
    *_asymptotes(),
    *_categories(),
    *_information(),
    *_cuts(),
    *_estimators(),
    *_clamps(),
)
