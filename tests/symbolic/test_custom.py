"""Users' own models and formulas."""

import math

import pytest
import scipy.stats
import sympy
from sympy import erf, exp, sqrt

import emitted_code
import irtproof
from irtproof import Bank, GradedItem, InputError, check_identity, custom_model
from irtproof_derivations import custom

theta, D, a, b, c, P, Q, b1, b2 = sympy.symbols("theta D a b c P Q b1 b2")
OGIVE = (1 + erf(a * (theta - b) / sqrt(2))) / 2


def logistic(z):
    return 1 / (1 + exp(-z))


def test_the_normal_ogives_information_is_the_textbook_formula():
    density = exp(-((a * (theta - b)) ** 2) / 2) / sqrt(2 * sympy.pi)
    assert check_identity(
        a**2 * density**2 / (OGIVE * (1 - OGIVE)), custom_model(OGIVE).information
    )


@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        (OGIVE, {"a": 4, "b": 0.4}),
        (c + (1 - c) * OGIVE, {a: 2, b: -1, c: 0.2}),
        (c + (1 - c) * logistic(1.702 * a * (theta - b)), {"a": 2, "b": 0.3, "c": "0.2"}),
        (1 - exp(-exp(theta - b)), {"b": 3}),
        (logistic(a * theta) ** c, {"a": 4, "c": 0.5}),
        (exp(theta - b) / (1 + exp(theta - b)), {"b": 0}),
        (c + (1 - c) * exp(a * theta + b) / (1 + exp(a * theta + b)), {"a": 2, "b": 1, "c": 0.2}),
        (sympy.Integral(exp(-(Q**2)), (Q, -sympy.oo, theta)) / sqrt(sympy.pi), {}),
    ],
)
def test_the_code_keeps_its_digits_in_the_tails(model, parameters):
    assert custom_model(model).crosscheck(parameters).ok


def test_code_that_loses_digits_is_reported():
    check = custom_model(0.5 + sympy.atan(theta**9) / sympy.pi).crosscheck({}, theta=[0, 30])
    assert not check.ok
    assert "loses digits" in str(check)


def test_a_wrong_derivative_is_caught(monkeypatch):
    monkeypatch.setattr(custom, "_slope", lambda P_k, theta: P_k.diff(theta) / a)
    assert not custom_model(OGIVE).crosscheck({"a": 1.001, "b": 0}).ok


@pytest.mark.parametrize("language", ["python", "c", "r"])
def test_the_ogive_in_each_language(language):
    source = custom_model(OGIVE, name="ogive").code(language)
    calls = [
        ("ogive_probabilities", [9.0, 1.5, 1.0], 2),
        ("ogive_information", [9.0, 1.5, 1.0], None),
    ]
    probabilities, information = emitted_code.run(language, calls, source)
    normal = scipy.stats.norm
    assert probabilities == pytest.approx([normal.sf(12), 1], rel=1e-13, abs=0)
    assert information == pytest.approx(
        [(1.5 * normal.pdf(12)) ** 2 / normal.sf(12)], rel=1e-13, abs=0
    )


@pytest.mark.parametrize("language", emitted_code.LANGUAGES)
def test_awkward_symbol_names_stay_harmless(language):
    t, slope, low, high, scale = map(sympy.Symbol, ["θ", "lambda", "x); quit(", "x;quit", "k"])
    first, second = (logistic(scale * slope * (t - threshold)) for threshold in (low, high))
    model = custom_model([1 - first, first - second, second])
    assert model.parameters == ("k", "lambda", "x); quit(", "x;quit")
    call = ("custom_information", [0.3, 2.0, 0.75, -1.0, 0.5], None)
    truth = irtproof.information(Bank([GradedItem(id="i", D=2, a=0.75, b=[-1, 0.5])]), [0.3])
    assert emitted_code.run(language, [call], model.code(language))[0] == pytest.approx(truth[0])


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: custom_model([OGIVE, OGIVE]), "not 1"),
        (lambda: custom_model(logistic(a)), "do not depend on θ"),
        (lambda: custom_model("1 / (1 + exp(-theta))"), "must be a SymPy expression"),
        (lambda: custom_model(OGIVE, name="x\ny"), "one line of text"),
        (lambda: custom_model(OGIVE).code("javascript"), "lacks a function"),
        (lambda: custom_model(OGIVE).crosscheck({"a": 1}), "each of a, b"),
        (lambda: custom_model(a * theta).crosscheck({"a": 1}), "outside"),
        (lambda: custom_model(sqrt(theta)).crosscheck({}), "undefined"),
        (lambda: check_identity(P * Q * b1, "2pl-information"), "has no b1"),
        (lambda: check_identity(P, "wald-bounds"), "no single formula"),
        (lambda: check_identity(P, "3pl-information", category=1), "takes no category"),
        (lambda: custom_model(sympy.Function("f")(theta)), "closed form"),
        (lambda: custom_model(sympy.Function("f")(theta).diff(theta)), "closed form"),
        (lambda: check_identity(P, "graded"), "category must be"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_formulas_are_checked_against_a_topic():
    assert check_identity(D**2 * a**2 * Q / P * ((P - c) / (1 - c)) ** 2, "3pl-information")
    middle = logistic(D * a * (theta - b1)) - logistic(D * a * (theta - b2))
    assert check_identity(middle, "graded", category=1, categories=3)
    assert not check_identity(middle, "partial-credit", category=1, categories=3)


def test_the_counterexample_is_a_legal_item_with_the_values_shown():
    found = check_identity(D**2 * a**2 * P * Q, "3pl-information")
    assert found.verdict == "different"
    point = dict(found.counterexample)
    ability = [point.pop("theta")]
    bank = Bank([irtproof.LogisticItem(id="i", **point)])
    wrong = (point["D"] * point["a"]) ** 2 * math.prod(irtproof.probabilities(bank, ability)[0, 0])
    assert found.values == pytest.approx((wrong, irtproof.information(bank, ability)[0, 0]))


positive = sympy.Symbol("a", positive=True)


@pytest.mark.parametrize(
    ("left", "right", "verdict"),
    [
        (sqrt(a**2), a, "different"),
        (sqrt(positive**2 + 2 * positive + 1) ** 2, (a + 1) ** 2, "proved"),
        (exp(1.702 * a), exp(1.7020001 * a), "different"),
        (exp(1.7 * a) * exp(0.002 * a), exp(1.702 * a), "proved"),
        (sympy.Derivative(logistic(a), a), logistic(a) * logistic(-a), "proved"),
        (sympy.tanh(a / 2), 2 * logistic(a) - 1, "proved"),
        ((a + 1) ** 2 - a**2 - 2 * a - 1, 0, "proved"),
        (sympy.atan(positive) + sympy.atan(1 / positive), sympy.pi / 2, "unknown"),
        (sympy.log(a), sympy.log(-a), "unknown"),  # never both defined
    ],
)
def test_verdicts(left, right, verdict):
    assert check_identity(left, right).verdict == verdict
