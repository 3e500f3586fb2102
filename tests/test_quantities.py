from decimal import Decimal

import mpmath
import numpy as np
import pandas as pd
import pytest

import irtproof
from irtproof import InputError
from support import REFERENCE, hard_case_bank, reference

SIX = REFERENCE / "scale_six.csv"


@pytest.fixture
def bank():
    return irtproof.read_bank(REFERENCE / "scale_mixed.csv")


@pytest.mark.parametrize("route", ["fast", "generated", "precise"])
def test_shapes(bank, route):
    assert irtproof.probabilities(bank, 0.5, route=route).shape == (1, 5, 5)
    assert irtproof.information(bank, range(3), route=route).shape == (3, 5)
    assert irtproof.kl_information(bank, [0, 1], 0.5, route=route).shape == (2, 5)
    assert irtproof.score_distribution(bank, np.zeros(2), route=route).shape == (2, 12)
    assert irtproof.log_likelihood(bank, [1, 3, None, 0, 2], [0, 1], route=route).shape == (1, 2)
    assert irtproof.information(bank, [], route=route).shape == (0, 5)


def test_text_is_that_decimal_and_a_float_is_that_double():
    bank = irtproof.Bank([irtproof.LogisticItem(id="x", D=1, a=1, b="0.1")])
    typed, double = irtproof.probabilities(bank, ["0.1", 0.1], digits=40)[:, 0, 1]
    assert typed == 0.5
    assert float(mpmath.fsub(double, 0.5)) == pytest.approx(5.551115123125783e-18 / 4, abs=1e-30)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: irtproof.information(b, np.array([0, np.nan])), "finite"),
        (lambda b: irtproof.information(b, [np.inf]), "finite"),
        (lambda b: irtproof.information(b, np.zeros((2, 2))), "must be a number"),
        (lambda b: irtproof.information(b, 0, route="fast", digits=20), "precise route"),
        (lambda b: irtproof.information(b, 0, digits=10**6), "digits must be from"),
        (lambda b: irtproof.information(b, 0, route="quick"), "fast, generated, precise"),
        (lambda b: irtproof.score_distribution("bank.csv", 0), "expected a bank"),
        (lambda b: irtproof.log_likelihood(b, [0, 0], 0), "needs 5 responses"),
        (lambda b: irtproof.log_likelihood(b, [0, 4, 0, 0, 0], 0), "item q2: the response 4"),
        (lambda b: irtproof.log_likelihood(b, [0, 0.5, 0, 0, 0], 0), "the response 0.5"),
        (lambda b: irtproof.estimate(b, [0] * 5, route="generated"), "has no estimate"),
        (lambda b: irtproof.estimate(b, [0] * 5, lowest_score=1), "not one of 1 to 2"),
        (lambda b: irtproof.estimate(b, [0] * 5, theta_range=(1, -1)), "lower end"),
    ],
)
def test_refusals(bank, call, message):
    with pytest.raises(InputError, match=message):
        call(bank)


def test_scores_of_six_fair_items_are_binomial(cli):
    found = cli("scores", SIX, "--theta", 0, "--theta", -0.5, "--lowest-score", 1, "--json").json
    assert found["theta"] == [0, -0.5]
    assert found["score"] == list(range(6, 13))
    assert found["pmf"][0] == [n / 64 for n in (1, 6, 15, 20, 15, 6, 1)]
    assert found["at_least"][0][5] == 7 / 64
    assert (found["expected_score"][0], found["information"][0]) == (9, 6 * 1.5**2 / 4)


def test_digits_are_decimal_strings(cli):
    found = cli("scores", SIX, "--theta", "0.1", "--digits", 40, "--json").json
    with mpmath.workdps(60):
        truth = mpmath.nstr(6 / (1 + mpmath.exp(mpmath.mpf("-0.15"))), 40)
    assert Decimal(found["expected_score"][0]) == Decimal(truth)


@pytest.mark.parametrize("case", reference("hard_cases.json")["ml"])
def test_ml_finds_the_highest_mode_and_says_when_it_is_an_end(case):
    found = irtproof.estimate(hard_case_bank(case["items"]), case["x"], theta_range=case["range"])
    best = float(case["modes"][0]["theta"])
    assert found.theta[0] == pytest.approx(best, abs=1e-9)
    assert found.at_end[0] == (best in case["range"])


def test_a_frame_is_matched_to_items_by_name(bank):
    frame = pd.DataFrame({"q5": [4], "q1": [0], "q3": [2]})
    by_position = irtproof.estimate(bank, [0, None, 2, None, 4], method="wle")
    assert irtproof.estimate(bank, frame, method="wle").theta == by_position.theta


def test_the_score_table_of_a_sufficient_score_equals_the_patterns_eap(cli, tmp_path):
    responses, table = tmp_path / "responses.csv", tmp_path / "table.csv"
    responses.write_text("id,q1,q2,q3,q4,q5,q6\n=ann,1,0,1,0,0,0\n")
    one = cli("estimate", SIX, responses, "--method", "eap", "--json", "--csv", table).json
    assert cli("estimate", SIX, "--json").json["theta"][2] == pytest.approx(one["theta"][0])
    assert table.read_text().splitlines()[1].startswith("'=ann,-0.")
