"""Someone who answered nothing keeps their place, and `estimate` says what was lacking."""

import csv
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irtproof

BLANK = Path(__file__).with_name("blank_examinee.csv")
BANK = irtproof.bank_from_arrays(b=[-1, 0, 1], model="rasch", ids=["x", "y", "z"])


def words(result):
    return " ".join(str(result).split())


def answered(source):
    examinees, responses = irtproof.read_responses(source, BANK)
    return list(zip(examinees, (responses >= 0).sum(axis=1).tolist(), strict=True))


@pytest.mark.parametrize("method", ["ml", "wle", "map", "eap"])
@pytest.mark.parametrize("route", [[], ["--digits", "6"]])
def test_the_second_of_three_has_no_estimate(cli, tmp_path, method, route):
    table = tmp_path / "out.csv"
    command = ["estimate", "example:screener", BLANK, "--method", method, *route]
    found = cli(*command, "--json", "--csv", table).json
    assert (found["examinee"], found["answered"]) == (["1", "2", "3"], [9, 0, 9])
    assert found["theta"][1] is found["standard_error"][1] is None
    bank = irtproof.read_bank("example:screener")
    alone = irtproof.estimate(bank, [1, 1, 1, 1, 1, 0, 1, 0, 0], method=method)
    assert float(found["theta"][2]) == pytest.approx(alone.theta[0], rel=1e-5)
    header, _, second, _ = csv.reader(table.read_text().splitlines())
    assert (header[-1], second) == ("answered", ["2", "", "", "False", "0"])
    assert "No answers, so no estimate, for 1 of 3 examinees: 2." in cli(*command).out


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("x,y|1,0|,|0,", [2, 0, 1]),
        ("x,y|,|1,0", [0, 2]),
        ("x;y|1;0| ; |;|0;1", [2, 0, 0, 2]),
        ("x\ty|1\t0|\t|0\t1", [2, 0, 2]),
        ('x,y|1,0|"",""|0,1', [2, 0, 2]),
        ("x,y|1,0|#N/A,#N/A|0,1", [2, 0, 2]),
        ("x y|1 0|NA NA||0 1", [2, 0, 2]),
        ("x,y|1,0|,|NA,NA", [2, 0, 0]),
        ("Title,|,|x,y||1,0|| |# a comment,|0,1||", [2, 2]),
        ("x,y|1,0|0,1|,|,|", [2, 2]),
        ("x|1||0||", [1, 0, 1]),
        ('x|1|""|#N/A|0', [1, 0, 0, 1]),
        ("x,y|NA,NA", [0]),
    ],
)
def test_without_ids_a_row_of_cells_is_an_examinee(save, text, counts):
    assert answered(save(text)) == [(str(n), count) for n, count in enumerate(counts, 1)]


@pytest.mark.parametrize("column", ["id", "code", ""])
def test_with_ids_a_row_with_nothing_is_padding(save, column):
    text = f"{column},x,y|,,|a,1,0|NA,NA,NA|b,,|,,|NA,NA,NA|#3,,|NaN,NaN,NaN|c,0,|,,"
    assert answered(save(text)) == [("a", 2), ("b", 0), ("#3", 0), ("c", 1)]


@pytest.mark.parametrize(
    ("text", "message"), [("x,y|,|,", "no examinees"), ("x,y|1,0|#REF!,#REF!", "row 3, column x")]
)
def test_refusals(save, text, message):
    with pytest.raises(irtproof.InputError, match=message):
        answered(save(text))


def test_examinee_0_with_all_answers_wrong_is_not_padding():
    assert answered({"id": [0, 1], "x": [0, 1], "y": [0, 1]}) == [("0", 2), ("1", 2)]


@given(
    st.integers(1, 3).flatmap(
        lambda width: st.lists(
            st.lists(st.sampled_from([None, None, 0, 1]), min_size=width, max_size=width),
            max_size=5,
        ).map(lambda rows: [*rows, [1] * width])
    )
)
def test_every_container_gives_the_same_examinees(tmp_path_factory, rows):
    folder, bank = tmp_path_factory.mktemp("sheets"), BANK.take(range(len(rows[0])))
    frame = pd.DataFrame(rows, columns=bank.ids)
    frame.to_csv(folder / "r.csv", index=False)
    book = openpyxl.Workbook()
    for row in [bank.ids, *rows]:
        book.active.append(row)
    book.save(folder / "r.xlsx")
    counts = [len(row) - row.count(None) for row in rows]
    for source in (rows, frame, folder / "r.csv", folder / "r.xlsx"):
        found = irtproof.estimate(bank, source, method="map")
        assert found.answered.tolist() == counts
        assert np.isnan(found.theta).tolist() == [n == 0 for n in counts]


def test_what_was_lacking_is_said_above_the_table(save):
    found = irtproof.estimate(BANK, save("id,x,y,site|a,1,,north|a,0,,south|,1,,east"))
    top = words(found).partition("standard error")[0]
    assert "no column for 1 of the 3 items: z." in top
    assert "Nobody answered 1 of the 3 items: y." in top
    assert "were ignored: site." in top
    assert "with no id: 1." in top
    assert "its own examinee: a." in top
    assert (found.unanswered_items, found.ignored_columns) == (["y", "z"], ("site",))


def test_only_padding_that_could_be_someone_is_mentioned(save):
    clean = irtproof.estimate(BANK, save("x,y,z|1,0,1"))
    assert words(clean).startswith("ML estimates of θ examinee θ")
    assert str(irtproof.estimate(BANK, save("x,y,z||1,0,1|||"))) == str(clean)
    padded = irtproof.estimate(BANK, save("x,y,z|1,0,1|,,|,,|"))
    assert padded.to_json() == clean.to_json()
    assert "taken as padding: 2." in words(padded)


def test_an_end_of_the_range_is_not_called_extreme():
    found = words(irtproof.estimate(BANK, [[1, None, None], [1, 0, 1]]))
    assert "For 1 of 2 examinees the likelihood is highest at an end" in found
    assert "gives no confidence interval" in found


def test_replay_keeps_the_place_too(cli):
    found = cli("replay", "example:screener", BLANK, "--cut", "1", "--json").json
    assert (found["examinee"], found["decision"]) == (["1", "2", "3"], [1, None, 0])
