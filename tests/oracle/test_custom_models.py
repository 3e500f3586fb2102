"""The oracle on the shipped models and a user's own."""

import numpy as np
import pytest
import sympy
from scipy.special import expit, log_expit
from scipy.stats import norm

import emitted_code
import irtproof
from irtproof.testing import assert_conforms

theta, a, b, xi = sympy.symbols("theta a b xi")
LPE = irtproof.custom_model((1 / (1 + sympy.exp(-a * (theta - b)))) ** xi, name="my LPE")
SETS = [{"a": 1.2, "b": 0.3, "xi": 2.0}, {"a": 3.1, "b": -1.0, "xi": 0.4}]
SHIPPED = {
    "ogive": [{"a": 1.3, "b": 0.4}, {"a": 2.0, "b": -1.0, "c": 0.2, "d": 0.95}],
    "CLL": [{"a": 0.7, "b": 0.4}],
    "LPE": SETS,
    "5PL": [SETS[1], {**SETS[0], "c": 0.2, "d": 0.95}],
    "sequential": [{"a": 1.5, "b": [0.5, -1.0]}],
}


def table(function, model, **parameters):
    points = np.linspace(-3, 3, 13) + 0.013
    constant = {"quantity": "probability", "model": model, **parameters}
    columns = {name: [value] * len(points) for name, value in constant.items()}
    return {**columns, "theta": points, "value": function(points)}


def test_a_table_of_a_shipped_model():
    right = table(lambda t: norm.cdf(1.2 * (t - 0.3)), "ogive", D=1, a=1.2, b=0.3)
    assert irtproof.oracle.grade(right).verdict == "accurate"
    scaled = table(lambda t: norm.cdf(1.7 * 1.2 * (t - 0.3)), "ogive", D=1, a=1.2, b=0.3)
    judgement = irtproof.oracle.grade(scaled)
    assert (judgement.verdict, judgement.diagnoses[0].fault) == ("wrong", "D-1.7")


@pytest.mark.parametrize(("power", "verdict"), [(2.125, "accurate"), (2, "wrong")])
def test_a_rounded_table_of_a_users_model(power, verdict, tmp_path):
    rows = table(lambda t: (expit(1.2 * t) ** power).round(5), "my LPE", a=1.2, b=0, xi=2.125)
    judgement = irtproof.oracle.grade(rows, models=[LPE])
    assert judgement.verdict == verdict
    judgement.to_html(tmp_path / "page.html")


def test_a_function_of_a_users_model():
    def careful(theta, a, b, xi, category):
        log = xi * log_expit(a * (theta - b))
        return np.exp(log) if category else -np.expm1(log)

    def plain(theta, a, b, xi, category):
        right = expit(a * (theta - b)) ** xi
        return right if category else 1 - right

    verdicts = [
        assert_conforms(f, "probability", model=LPE, parameters=SETS).verdict
        for f in (careful, plain)
    ]
    assert verdicts == ["accurate", "loses-tails"]
    with pytest.raises(AssertionError, match="probability of my LPE"):
        assert_conforms(
            lambda theta, a, b: expit(a * (theta - b)), "probability", model=LPE, parameters=SETS
        )
    with pytest.raises(irtproof.InputError, match="needs `parameters`"):
        assert_conforms(careful, "probability", model=LPE)


def test_a_function_of_a_whole_test():
    def log_likelihood(theta, responses, a, b, xi):
        log = xi * log_expit(a * (theta - b))
        return np.where(responses, log, np.log(-np.expm1(log))).sum()

    assert assert_conforms(log_likelihood, "log_likelihood", model=LPE, parameters=SETS).ok


@pytest.mark.parametrize("quantity", ["lee", "interval", "sprt_decision"])
def test_cuts_are_within_the_reach_of_a_short_test(quantity):
    with pytest.raises(AssertionError, match="Wrong in"):
        assert_conforms(lambda _: 0.3, quantity, model="5PL", parameters=SHIPPED["5PL"])


@pytest.mark.parametrize("model", SHIPPED)
@pytest.mark.parametrize("quantity", ["probability", "information"])
def test_the_generated_code_of_the_shipped_models_keeps_its_digits(model, quantity):
    code = {}
    exec(irtproof.codegen(model=model), code)
    ending = "_probabilities" if quantity == "probability" else "_information"
    (function,) = (f for name, f in code.items() if name.endswith(ending))

    def answer(request):
        (item,) = request["items"]
        value = function(request["theta"], *(item[x] for x in sorted(item) if x != "model"))
        return value[request["category"]] if quantity == "probability" else value

    assert_conforms(answer, quantity, model=model, parameters=SHIPPED[model], D=1.7, strict=True)


@pytest.mark.parametrize("language", emitted_code.LANGUAGES)
def test_the_5pl_in_each_language(language):
    call = ("model_5PL_probabilities", [20.0, 1.0, 2.0, 0.0, 0.2, 1.0, 0.5], 2)
    (P,) = emitted_code.run(language, [call], irtproof.codegen(language, model="5PL"))
    assert pytest.approx([0.8 * 0.5 * np.exp(-40), 1], rel=1e-13, abs=0) == P
