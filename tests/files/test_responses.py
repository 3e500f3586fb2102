import numpy as np
import pandas as pd
import pytest

import irtproof
from irtproof import MISSING, InputError

BANK = irtproof.bank_from_arrays(a=1, b=[0, [0, 1, 2], 0], D=1, model="grm", ids=["q-1", "7", "z"])


@pytest.mark.parametrize(
    ("text", "lowest", "examinees", "responses"),
    [
        ("z,sex,7,q-1|1,2,3,0|0,1,.,1", 0, ("1", "2"), [[0, 3, 1], [1, MISSING, 0]]),
        ("Student ID,Q.1,X7,z|007,1,4.0,2|NA,NA,NA,NA", 1, ("007",), [[0, 3, 1]]),
        ("code,7|ab,3|cd,", 0, ("ab", "cd"), [[MISSING, 3, MISSING], [MISSING] * 3]),
        ('"","z"|"4",TRUE', 0, ("4",), [[MISSING, MISSING, 1]]),
    ],
)
def test_columns_are_matched_by_id(save, text, lowest, examinees, responses):
    found = irtproof.read_responses(save(text), BANK, lowest_score=lowest)
    assert (found.examinees, found.responses.tolist()) == (examinees, responses)


def test_a_frame_with_gaps():
    frame = pd.DataFrame({7: [3, np.nan], "z": pd.array([None, 1]), "q-1": [True, False]})
    found = irtproof.read_responses(frame.set_axis(["x", "y"]), BANK)
    assert found.examinees == ("x", "y")
    assert found.responses.tolist() == [[1, 3, MISSING], [0, MISSING, 1]]


@pytest.mark.parametrize(
    ("text", "lowest", "message"),
    [
        ("Title|z,7|0,3||2,0", 0, "row 5, column z: 2 is not a score from 0 to 1"),
        ("z,7|1,0", 1, "row 2, column 7: 0 is not a score from 1 to 4"),
        ("z,7|1,1.5", 0, "row 2, column 7: 1.5 is not"),
        ("z,7|1,255", 0, "row 2, column 7: 255 is not"),
        ("z,7|B,1", 0, "row 2, column z: B is not"),
        ("z,z|1,1", 0, "two columns for item z"),
        ("id,z,7,w1|x,1,1,1", 0, "no column for the items q-1, and the columns w1 are not"),
        ("id,z|x,1|y,0|Total,1", 0, "row 4: delete this row"),
        ("id,y|x,1", 0, "no column named as an item"),
        ("z,7", 0, "no examinees"),
    ],
)
def test_refusals(save, text, lowest, message):
    with pytest.raises(InputError, match=message):
        irtproof.read_responses(save(text), BANK, lowest_score=lowest)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('node,weight|-0.5,"1,200"|0.5,900', "row 2, column weight: 1,200 may have"),
        ("node,weight|0,1|1,", "row 3, column weight must be a number"),
        ("node,weight|0,-1", "must not be negative"),
        ("theta|0", "one column weight"),
    ],
)
def test_population_refusals(save, text, message):
    with pytest.raises(InputError, match=message):
        irtproof.read_population(save(text))


def test_the_likelihood_matches_labelled_responses_by_id_and_skips_masked_ones():
    frame = pd.DataFrame({"z": [1], "7": [None], "q-1": [0]})
    masked = np.ma.array([0, 3, 1], mask=[False, True, False])
    expected = np.log(1 / (1 + np.e) * np.e / (1 + np.e))
    for responses in (frame, frame.iloc[0], masked):
        assert irtproof.log_likelihood(BANK, responses, 1)[0, 0] == pytest.approx(expected)
    assert irtproof.log_likelihood(BANK, pd.DataFrame({"z": [1]}), 1) == pytest.approx(-0.31326169)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: irtproof.estimate(BANK, [2, 2, 2], lowest_score=1.5), "whole number"),
        (lambda: irtproof.estimate(BANK, [0, np.inf, 0]), "item 7: the response inf"),
        (lambda: irtproof.estimate(BANK, [0, 0, 0], method="eap", prior=(0, 1)), "a Normal"),
        (lambda: irtproof.summed_score_eap(BANK, prior=None), "a Normal"),
        (lambda: irtproof.estimate("bank.csv", [0]), "expected a bank"),
        (lambda: irtproof.describe_bank("bank.csv"), "expected a bank"),
        (lambda: irtproof.crosscheck("bank.csv"), "expected a bank"),
        (lambda: irtproof.verify("bank.csv"), "expected a bank"),
    ],
)
def test_arguments_of_the_wrong_kind_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
