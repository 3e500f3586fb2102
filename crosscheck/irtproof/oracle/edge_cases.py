"""Cases by design: each edge of ordinary use, crossed with the models and the quantities.

An edge makes one situation for a model: a test, its responses and every setting. Each has a random
stream of its own, so that adding an edge changes no other.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any, NamedTuple

from irtproof.oracle import quantities as asked
from irtproof.oracle.case_generation import Recipe
from irtproof.oracle.draws import CONSTANTS, Draw
from irtproof.oracle.quantities import FEATURES, INPUTS, ONE_ITEM, SELECTIONS, taking
from irtproof.oracle.questions import (
    FAMILIES,
    Item,
    Question,
    as_doubles,
    numbered,
    with_parameters,
)
from irtproof.precise import route
from irtproof_numeric.data.bank import MISSING, Bank

MODELS = (*FAMILIES, "mixed")
POLYTOMOUS = ("GRM", "GPCM", "NRM")
OF_TESTS = tuple(name for name in INPUTS if name not in ONE_ITEM)
_WITH_GUESSING = ("3PL", "4PL", "mixed")
_ESTIMATES = (*asked.ESTIMATORS, *asked.ERRORS)
_BY_ITEM = (*asked.TEST_CURVES, "log_likelihood", *_ESTIMATES, *SELECTIONS)
"""Quantities whose true values take no longer for a test that is repeated."""
_WEIGHTS = (0.03, 0.17, 0.36, 0.28, 0.12, 0.04)


class Edge(NamedTuple):
    make: Callable[[Draw, str], Question]
    quantities: Collection[str] = tuple(INPUTS)
    models: Collection[str] = MODELS
    extreme: Collection[str] = ()
    """The quantities that plain textbook code may get wrong here."""


def edge_recipes(seed: int, quantities: Collection[str]) -> Iterator[Recipe]:
    for name, edge in EDGES.items():
        wanted = [quantity for quantity in edge.quantities if quantity in quantities]
        for model in edge.models if wanted else ():
            situation = edge.make(Draw(f"{seed} {name} {model}"), model)
            for quantity in wanted:
                if model != "mixed" or quantity not in ONE_ITEM:
                    question = _asked_as(quantity, situation)
                    # With guessing, a short test's likelihood often has two peaks.
                    has_peaks = model in _WITH_GUESSING and _searches_peaks(question)
                    tier = "extreme" if has_peaks or quantity in edge.extreme else "ordinary"
                    yield Recipe(tier, question, edge=name)


def _searches_peaks(question: Question) -> bool:
    return question.method in ("ml", "wle") or question.quantity.startswith("glr")


def _asked_as(quantity: str, situation: Question) -> Question:
    changes: dict[str, Any] = {"items": situation.items[:1]} if quantity in ONE_ITEM else {}
    if quantity in SELECTIONS and MISSING not in situation.responses:
        given = enumerate(situation.responses)
        changes["responses"] = tuple(x if j % 3 == 1 else MISSING for j, x in given)
    if quantity == "next_by_nearest_cut" and len(situation.cuts) == 1:
        changes["cut"] = tuple(round(situation.cuts[0] + x, 2) for x in (-1.113, 0, 0.931))
    inputs = replace(situation, quantity=quantity, **changes).to_json(whole=False)
    return Question.from_json(quantity, inputs)


def _situation(
    draw: Draw, items: tuple[Item, ...], *, centre: float = 0.0, repeat: int = 1, **fixed: Any
) -> Question:
    """Settings under which these items measure, and a sequential test may stop part of the way."""
    responses = draw.responses(items, draw.number(0.3, 0.7))
    cut, nodes = round(centre + draw.number(-0.5, 0.5), 2), [centre - 2.5 + k for k in range(6)]
    scores = route.expected_score(Bank(items), [centre - 2, cut, centre + 2], digits=10) * repeat
    low, middle, high = sorted(map(float, scores))
    information = float(route.total_information(Bank(items), [centre], digits=10)[0]) * repeat
    estimator = asked.ESTIMATORS[draw.index(4)]
    share = draw.number(0.35, 0.6) if repeat == 1 else 0.9
    situation = Question(
        quantity="ml",
        items=items,
        repeat=repeat,
        responses=responses,
        category=draw.index(items[0].categories),
        score=sum(fixed.get("responses", responses)) * repeat,
        theta=round(centre + draw.number(-1.8, 1.8), 2),
        nodes=tuple(nodes),
        weights=_WEIGHTS,
        cut=cut,
        cut_score=float(round(middle)) if low < round(middle) < high else round(middle, 2),
        certainty=draw.number(0.7, 0.9),
        delta=round(draw.number(0.35, 0.6) / repeat**0.5, 2),
        alpha=draw.number(0.15, 0.25),
        beta=draw.number(0.05, 0.12),
        min_items=max(1 + draw.index(min(3, len(items))), len(items) * repeat - 8),
        estimator=estimator,
        confidence=draw.number(0.6, 0.85),
        stop_se=round((share * information + (estimator in ("map", "eap"))) ** -0.5, 3),
    )
    return replace(situation, **fixed)


def _items(
    draw: Draw, model: str, length: int = 6, categories: Sequence[int | None] = (None,)
) -> tuple[Item, ...]:
    return draw.test(model, length, CONSTANTS[draw.index(3)], categories)


def _moved(item: Item, *, to: float = 0.0, times: float = 1.0) -> Item:
    """The item with its curves shifted along θ, and its slope multiplied."""
    own = as_doubles(item)
    if "b" not in own:
        a = [round(times * x, 2) + 0.0 for x in own["a"]]
        c = (round(c_k - a_k * to, 2) + 0.0 for a_k, c_k in zip(a, own["c"], strict=True))
        return with_parameters(item, a=tuple(a), c=tuple(c))
    if not isinstance(own["b"], list):
        return with_parameters(item, a=round(times * own["a"], 2), b=round(own["b"] + to, 2))
    b = [round(x + to, 2) + 0.0 for x in own["b"]]
    return with_parameters(item, a=round(times * own["a"], 2), b=b[:: 1 if times > 0 else -1])


def _usual(
    length: int = 6, categories: Sequence[int | None] = (None,), **fixed: Any
) -> Callable[[Draw, str], Question]:
    return lambda draw, model: _situation(draw, _items(draw, model, length, categories), **fixed)


def _top_category(count: int) -> Callable[[Draw, str], Question]:
    def make(draw: Draw, model: str) -> Question:
        items = _items(draw, model, 4, (count,))
        responses = (count - 1, *draw.responses(items[1:], 0.35))
        return _situation(draw, items, responses=responses, category=count - 1)

    return make


def _all_at(side: int, missing: Collection[int] = ()) -> Callable[[Draw, str], Question]:
    def make(draw: Draw, model: str) -> Question:
        items = _items(draw, model)
        responses = [MISSING if j in missing else x.extremes[side] for j, x in enumerate(items)]
        score = sum(item.extremes[side] for item in items)
        return _situation(draw, items, responses=tuple(responses), score=score)

    return make


def _unanswered(*places: int) -> Callable[[Draw, str], Question]:
    def make(draw: Draw, model: str) -> Question:
        items = _items(draw, model, 7)
        given = iter(draw.responses([x for j, x in enumerate(items) if j not in places] or items))
        responses = tuple(MISSING if j in places else next(given) for j in range(len(items)))
        return _situation(draw, items, responses=responses, score=0)

    return make


def _long(length: int, distinct: int) -> Callable[[Draw, str], Question]:
    """The responses take turns just above and below the middle, so the likelihood is small."""

    def make(draw: Draw, model: str) -> Question:
        items = _items(draw, model, distinct)
        halves = tuple((x.categories - j % 2) // 2 for j, x in enumerate(items))
        fixed: dict[str, Any] = {"nodes": (-0.6, -0.1, 0.2), "weights": (0.2, 0.5, 0.3)}
        return _situation(draw, items, repeat=length // distinct, responses=halves, **fixed)

    return make


def _placed(centre: float, **fixed: Any) -> Callable[[Draw, str], Question]:
    def make(draw: Draw, model: str) -> Question:
        items = tuple(_moved(item, to=centre) for item in _items(draw, model))
        return _situation(draw, items, centre=centre, **fixed)

    return make


def _beyond(side: int) -> Callable[[Draw, str], Question]:
    """Items and prior lie past one end of the range, which the cut is well inside."""
    ends = (-3.0, 1.5) if side > 0 else (-1.0, 2.5)
    return _placed(3.5 * side, theta_range=ends, prior_mean=2.0 * side, prior_sd=1.5, cut=0.1)


def _all_middle(draw: Draw, model: str) -> Question:
    return _situation(draw, _items(draw, model, 4), responses=(1,) * 4)


def _rasch(draw: Draw, model: str) -> Question:
    """Every slope is 1, and the last item is a copy of the first."""
    items = [with_parameters(item, D=1.0, a=1.0) for item in _items(draw, model, 5)]
    return _situation(draw, numbered([*items, items[0]]))


def _identical(draw: Draw, model: str) -> Question:
    """Each unused item has a copy before it and one after it, and both have been given."""
    items = _items(draw, model, 3)
    responses = (*draw.responses(items), *[MISSING] * 3, *draw.responses(items))
    return _situation(draw, numbered(items * 3), responses=responses, score=0)


def _centred(draw: Draw, model: str) -> Question:
    """Slopes and intercepts sum to about 0, as in Bock's form, so that none is a reference."""

    def about_zero(values: Sequence[float]) -> tuple[float, ...]:
        # Not by sum(), whose rounding differs between versions of Python.
        mean = reduce(add, values) / len(values)
        return tuple(round(x - mean, 2) + 0.0 for x in values)

    items = _items(draw, model)
    moved = [{name: about_zero(x) for name, x in as_doubles(item).items()} for item in items]
    return _situation(
        draw, tuple(with_parameters(x, **new) for x, new in zip(items, moved, strict=True))
    )


def _steep(draw: Draw, model: str) -> Question:
    items = tuple(_moved(item, times=2.2) for item in _items(draw, model))
    return _situation(draw, items, repeat=5)


def _one_reversed(draw: Draw, model: str) -> Question:
    first, *others = _items(draw, model)
    return _situation(draw, (_moved(first, times=-1), *others))


def _at_zero(draw: Draw, model: str) -> Question:
    """θ, the cut, a node and a threshold are all exactly 0."""
    first, *others = _items(draw, model)
    if "b" in first.parameters:
        b = as_doubles(first)["b"]
        first = _moved(first, to=-(b[1] if isinstance(b, list) else b))
    nodes = (-2.0, -1.0, 0.0, 1.0, 2.0, 3.0)
    return _situation(draw, (first, *others), theta=0.0, cut=0.0, nodes=nodes)


def _true_score_on_cut(draw: Draw, model: str) -> Question:
    """At θ = 0 each item has P = ½, so the true score is 3 in any arithmetic."""
    items = tuple(with_parameters(item, b=0.0) for item in _items(draw, model))
    nodes = (-2.0, -1.0, 0.0, 1.0, 2.0, 3.0)
    return _situation(draw, items, cut=0.0, cut_score=3.0, nodes=nodes)


def _several_cuts(*cuts: float) -> Callable[[Draw, str], Question]:
    def make(draw: Draw, model: str) -> Question:
        items = _items(draw, model, 9)
        scores = route.expected_score(Bank(items), cuts, digits=10)
        cut_scores = tuple(sorted({float(int(x)) + 0.5 for x in scores}))
        return _situation(draw, items, cut=cuts, cut_score=cut_scores, delta=0.4)

    return make


_PATTERNS = taking("responses", "score")
_MISSING = FEATURES["missing"]
_SLOW = tuple(name for name in OF_TESTS if name not in _BY_ITEM)
_RISING = ("lee", "rudner", "interval")  # these take every item's score to rise with θ
_POSTERIORS = ("eap", "posterior_sd", *asked.SUMMED, "next_by_posterior", *asked.BY_ESTIMATE)
_CUTS = (*FEATURES["several-cuts"], "next_by_nearest_cut")
_RANGES = taking("theta_range")

EDGES = {
    "usual": Edge(_usual()),
    "ten-items": Edge(_usual(10), (*asked.DECISIONS, *SELECTIONS)),
    "two-categories": Edge(_usual(categories=(2,)), models=POLYTOMOUS),
    "five-categories": Edge(_usual(4, (5,)), models=POLYTOMOUS),
    "eleven-categories": Edge(_top_category(11), models=POLYTOMOUS),
    "unequal-categories": Edge(_usual(5, (3, 7, 2, 6)), OF_TESTS, (*POLYTOMOUS, "mixed")),
    "all-lowest": Edge(_all_at(0), _PATTERNS),
    "all-highest": Edge(_all_at(1), _PATTERNS),
    "all-middle": Edge(_all_middle, FEATURES["missing"], POLYTOMOUS),
    "rasch": Edge(_rasch, models=("2PL", "GPCM")),
    "no-reference-category": Edge(_centred, models=("NRM",)),
    "high-theta": Edge(_usual(theta=4.6), taking("theta")),
    "low-theta": Edge(_usual(theta=-4.6), taking("theta")),
    "one-item": Edge(_usual(1), OF_TESTS, tuple(FAMILIES)),
    "first-item": Edge(_unanswered(*range(7)), SELECTIONS),
    "last-item": Edge(_unanswered(6), SELECTIONS),
    "identical-items": Edge(_identical, SELECTIONS),
    "missing": Edge(_unanswered(0, 3), _MISSING),
    "missing-all-lowest": Edge(_all_at(0, [2]), _MISSING),
    "missing-all-highest": Edge(_all_at(1, [5]), _MISSING),
    "hundreds": Edge(_long(420, 6), _BY_ITEM),
    "two-hundred": Edge(_long(200, 2), _SLOW, ("2PL", "3PL")),
    "thousands": Edge(_long(2_400, 6), _BY_ITEM, extreme=_BY_ITEM),
    "twelve-hundred": Edge(_long(1_200, 2), asked.OF_SCORES, ("2PL",), INPUTS),
    "steep": Edge(_steep, _ESTIMATES, extreme=_ESTIMATES),
    "above-the-range": Edge(_beyond(1), _RANGES),
    "below-the-range": Edge(_beyond(-1), _RANGES),
    "wide-range": Edge(
        _placed(7.0, theta_range=(-10.0, 10.0), prior_mean=5.0, prior_sd=2.0),
        (*_RANGES, "eap", "posterior_sd"),
        extreme=_POSTERIORS,
    ),
    "narrow-prior": Edge(_usual(prior_mean=-0.8, prior_sd=0.5), taking("prior_sd")),
    "wide-prior": Edge(_usual(prior_sd=1.8), taking("prior_sd")),
    "shifted-prior": Edge(_usual(prior_mean=0.7), taking("prior_sd")),
    "negative-slope": Edge(_one_reversed, [x for x in INPUTS if x not in _RISING]),
    "at-zero": Edge(_at_zero, taking("theta", "cut", "cut_score")),
    "true-score-on-cut": Edge(_true_score_on_cut, taking("cut_score"), ("2PL",)),
    "two-cuts": Edge(_several_cuts(-0.7, 0.6), _CUTS),
    "three-cuts": Edge(_several_cuts(-1.3, -0.2, 0.9), _CUTS),
    "scores-from-1": Edge(_usual(4, lowest_score=1), FEATURES["scores-from-1"]),
}
