"""Responses with a row for each answer give what the wide table gives."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irtproof
from irtproof import MISSING, InputError
from irtproof.files import long_responses

BANK = irtproof.bank_from_arrays(a=1, b=[0, [0, 1, 2], 0], D=1, model="grm", ids=["q-1", "7", "z"])
ANSWERS = st.tuples(*(st.none() | st.integers(0, count - 1) for count in BANK.categories))


@given(rows=st.lists(ANSWERS, min_size=1, max_size=5), seed=st.integers(0, 99))
def test_a_melted_table_in_any_order(rows, seed):
    wide = pd.DataFrame(rows, columns=BANK.ids, dtype=float).rename_axis("id").reset_index()
    long = wide.melt(id_vars="id").sample(frac=1, random_state=seed)
    examinees, responses = irtproof.read_responses(long, BANK)
    assert examinees == tuple(map(str, long["id"].unique()))
    theirs = irtproof.read_responses(wide, BANK).responses
    assert responses.tolist() == theirs[list(map(int, examinees))].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "id,item,resp|b,7,3|a,z,NA|b,q-1,0",
        '"","resp","item","id","rt"|"1",3,"X7","b",2.5|"2",NA,"z","a",1|"3",0,"Q.1","b",3',
        "person_id,item_id,response,item_score|b,7,C,3|a,z,,|b,q-1,A,0",
        "id,name,value|b,7,3|a,z,|b,q-1,0",
        "Student ID,Name,Question,Score|b,Bo,7,3|a,Ann,z,|b,Bo,q-1,0",
    ],
)
def test_usual_layouts(save, text):
    examinees, responses = irtproof.read_responses(save(text), BANK)
    assert (examinees, responses.tolist()) == (("b", "a"), [[0, 3, MISSING], [MISSING] * 3])


def test_rows_of_numbered_items_do_not_pass_for_the_header(save):
    bank = irtproof.bank_from_arrays(b=[0] * 5, model="rasch", ids=range(1, 6))
    text = "Title|id,item,resp,wave,rater|2,3,1,4,5|2,4,0,4,5"
    assert irtproof.read_responses(save(text), bank).responses.tolist() == [[-1, -1, 1, 0, -1]]


def test_what_is_absent_or_ignored_is_said(save):
    path = save("id,item,resp,rt|x,z,1,2.5|x,7,1,1.5")
    assert "no row for 1 of the 3 items: q-1" in str(irtproof.estimate(BANK, path))
    printed = str(irtproof.estimate(irtproof.read_bank(BANK, items="z"), path))
    assert "not in the bank, and were ignored: 7" in printed
    assert "which were ignored: rt" in printed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,item,resp|x,7,3|x,z,2", "row 3, column resp: 2 is not a score from 0 to 1"),
        ("id,item,resp|x,z,B", "row 2, column resp: B is not"),
        ("id,item,resp|x,z,-9", "row 2, column resp: -9 is not"),
        ("id,item,resp", "no examinees"),
        ("id,item,resp|x,z,1|y,z,1|z,z,1", "3 examinees by 3 items is more than the limit"),
    ],
)
def test_refusals(save, monkeypatch, text, message):
    monkeypatch.setattr(long_responses, "_MOST_CELLS", 8)
    with pytest.raises(InputError, match=message):
        irtproof.read_responses(save(text), BANK)


def test_ids_that_differ_only_in_letter_case(save):
    bank = irtproof.example_bank("screener")
    split = save("id,item,resp|Ann,q1,1|ANN,q2,0|Bo,q1,2")
    for read in (irtproof.read_responses, lambda path, bank: irtproof.oracle.log(bank, path)):
        with pytest.raises(irtproof.InputError, match="'Ann' and 'ANN' may be one person"):
            read(split, bank)
    two = irtproof.read_responses(save("id,item,resp|aB,q1,1|Ab,q1,0"), bank)
    assert two.examinees == ("aB", "Ab")
