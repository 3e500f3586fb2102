"""Right code is judged accurate, and textbook code is not called wrong."""

import numpy as np
import pytest

import emitted_code
import irtproof
from irtproof.oracle.answers import as_answer
from irtproof.oracle.questions import INPUTS, Question
from irtproof.oracle.reference_values import AT_THETA, asked_part
from irtproof.oracle.running import judge_answers
from irtproof.testing import assert_conforms
from irtproof_numeric import route
from irtproof_numeric.sequential.replay import replay
from oracle.textbook import Textbook


def fast(request):
    q = Question.from_json(request["quantity"], request)
    responses = np.array([q.responses])
    if q.quantity in AT_THETA:
        given = [responses] if q.responses else []
        return asked_part(q, getattr(route, AT_THETA[q.quantity])(q.bank, *given, [q.theta]))
    if q.quantity in ("ml", "wle", "map", "eap"):
        prior = irtproof.Normal(q.prior_mean, q.prior_sd)
        options = {"method": q.quantity, "theta_range": q.theta_range, "prior": prior}
        return route.estimate(q.bank, responses, **options)[0]
    if q.quantity in ("lee", "rudner"):
        cut = {"cut_score": q.cut_score} if q.quantity == "lee" else {"cut": q.cut}
        found = irtproof.accuracy(q.bank, population=irtproof.Discrete(q.nodes, q.weights), **cut)
        return [getattr(found, q.quantity).accuracy, getattr(found, q.quantity).consistency]
    if q.quantity == "interval":
        options = {"cut": q.cut, "cut_score": q.cut_score, "certainty": q.certainty}
        found = irtproof.unreliability_interval(q.bank, **options)
        return [found.theta_lower, found.theta_upper]
    kind = irtproof.GLR if q.quantity.startswith("glr") else irtproof.SPRT
    rule = kind(cut=q.cut, delta=q.delta, alpha=q.alpha, beta=q.beta)
    lengths = {"min_items": q.min_items, "max_items": len(q.items)}
    design = irtproof.Design(rule=rule, selection="order", **lengths)
    paths = replay(q.bank, design, responses, stop=False)
    is_trace = q.quantity.endswith("trace")
    return paths.traces()[0, :, 0] if is_trace else [paths.decision[0], paths.length[0]]


@pytest.mark.parametrize("quantity", INPUTS)
def test_fast_route_is_accurate(quantity):
    found = assert_conforms(fast, quantity, strict=True)
    assert (found.verdict, found.precision) == ("accurate", "float64")
    assert found.counts["unsupported"] == 0


@pytest.mark.parametrize("quantity", INPUTS)
def test_textbook_formulas_are_not_wrong_on_the_ordinary_tier(quantity):
    assert assert_conforms(Textbook(), quantity, tier="ordinary").precision == "float64"


@pytest.mark.parametrize("language", emitted_code.LANGUAGES)
def test_generated_code_is_accurate(language):
    functions = {
        "probability": "probabilities",
        "information": "information",
        "log_likelihood": "log_probabilities",
        "score_distribution": "probabilities",
    }
    chosen = irtproof.oracle.cases(quantity=functions)
    questions = [case.question for case in chosen.cases]
    calls = [
        emitted_code.item_call(functions[q.quantity], item, q.theta)
        for q in questions
        for item in q.items
    ]
    rows = iter(emitted_code.run(language, calls))
    by_item = [[next(rows) for _ in q.items] for q in questions]
    tests = [x for q, x in zip(questions, by_item, strict=True) if q.quantity.startswith("score")]
    pmfs = iter(emitted_code.run(language, list(map(emitted_code.score_call, tests))))

    def value(q, items):
        if q.quantity == "log_likelihood":
            return sum(row[x] for row, x in zip(items, q.responses, strict=True))
        if q.quantity == "score_distribution":
            return next(pmfs)
        return items[0][q.category] if q.quantity == "probability" else items[0]

    answers = list(map(as_answer, map(value, questions, by_item)))
    found = judge_answers(language, chosen, answers, strict=True, expected=())
    assert (found.verdict, found.precision) == ("accurate", "float64"), found
