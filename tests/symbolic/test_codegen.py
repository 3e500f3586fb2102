"""The emitted text, run in each language, against the precise route."""

from functools import cache

import mpmath
import numpy as np
import pytest

import emitted_code
import irtproof
from irtproof import Bank, GradedItem, NominalItem, PartialCreditItem
from irtproof.compare.tolerance import UNITS, error_in_units
from irtproof.precise import route as precise
from irtproof.precise.sensitivity import tolerance_scale
from support import hard_case_item, reference

POINTS = [(hard_case_item(c["item"]), c["theta"]) for c in reference("hard_cases.json")["points"]]
MIXED = Bank(
    [
        GradedItem(id="binary graded", D=1.702, a=-0.8, b=[0.3]),
        GradedItem(id="graded", D=1, a=1.4, b=[-2, -0.5, 0.1, 0.7, 1.1, 2.9]),
        PartialCreditItem(id="binary steps", D=1, a=1, b=[-1.2]),
        PartialCreditItem(id="steps", D=1.702, a=0.6, b=[1.5, -0.4, 0.2, -1.1]),
        NominalItem(id="nominal", a=[0.4, -1.3, 2.2], c=[0.5, 0, -1]),
        POINTS[1][0],
    ]
)
POINTS += [(item, theta) for item in MIXED for theta in (-3.1, 0.2, 2.5)]


@cache
def cases():
    """Each call, with its true values and their scales under the tolerance rule."""

    def truth(quantity, bank, theta):
        values = getattr(precise, quantity)(bank, [theta])
        return np.ravel(values), np.ravel(tolerance_scale(quantity, bank, [theta]))

    found = [
        (emitted_code.item_call(quantity, item, theta), *truth(quantity, Bank([item]), theta))
        for item, theta in POINTS
        for quantity in ("probabilities", "log_probabilities", "information")
    ]
    for bank, theta in [(MIXED, 0.7), (MIXED, -25.0), (MIXED.take([4]), 0.0)]:
        rows = precise.probabilities(bank, [theta])[0]
        items = [row[:count] for row, count in zip(rows, bank.categories, strict=True)]
        found.append((emitted_code.score_call(items), *truth("score_distribution", bank, theta)))
    return found


@pytest.mark.parametrize("language", emitted_code.LANGUAGES)
def test_emitted_code_meets_the_tolerance_rule(language):
    outputs = emitted_code.run(language, [call for call, *_ in cases()])
    for values, (call, truths, scales) in zip(outputs, cases(), strict=True):
        with mpmath.workdps(40):
            errors = [error_in_units(*row) for row in zip(values, truths, scales, strict=True)]
        assert max(errors) <= UNITS, call


def test_r_refuses_several_abilities_that_it_would_recycle():
    with pytest.raises(AssertionError, match=r"length\(theta\) == 1"):
        emitted_code.run("r", [("graded_information", [[0.0, 1.0], 1.0, 1.0, [-1.0, 1.0]], 0)])


def test_r_keeps_its_own_sigma():
    assert "\nsigma <-" not in irtproof.codegen("r")


def test_the_command_prints_what_the_api_returns(cli):
    assert cli("codegen", "--language", "R").out == irtproof.codegen("r")


def test_an_unknown_language_is_refused(cli):
    run = cli("codegen", "--language", "fortran")
    assert run.code == 2
    assert "python, c, r, javascript" in run.err


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip), ("true", pytest.fail)])
def test_a_missing_compiler_skips_except_in_ci(ci, outcome, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("CI", ci)
    with pytest.raises(outcome.Exception, match="gcc is not installed"):
        emitted_code.run("c", [])
