"""`irtproof.replay` and `irtproof replay`."""

import csv

import numpy as np
import pandas as pd
import pytest

import irtproof
from irtproof import MISSING, SPRT, Design, InputError
from irtproof_numeric.sequential.replay import replay
from sequential.cases import RULES, SHORT, identical_bank, mixed_bank, patterns
from support import REFERENCE

SHORT_FILE = REFERENCE / "bank_short.csv"


def write_responses(path, rows, ids=SHORT.ids):
    lines = [["id", *ids], *([f"p{n}", *row] for n, row in enumerate(rows, 1))]
    path.write_text("".join(",".join(map(str, line)) + "\n" for line in lines), encoding="utf-8")
    return path


def read_rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_a_replay_worked_by_hand():
    # Each response moves the ratio by 1, and the bounds are ±log 19 = ±2.94.
    rows = [
        [1, 1, 1, 0, 0, 0, 0],
        [0, None, 0, 1, 0, 0, 1],
        [1, 0, 1, 0, 0, 1, 1],
        [None, 1, None, None, 0, None, None],
        [None] * 7,
    ]
    found = irtproof.replay(identical_bank(7), SPRT(cut=0, delta=1), rows, max_items=5)
    assert found.decision.tolist() == [1, 0, 0, 1, -1]
    assert found.length.tolist() == [3, 5, 5, 2, 0]
    assert found.forced.tolist() == [False, False, True, True, False]
    assert found.ran_out.tolist() == [False, False, False, True, False]
    assert found.full_decision.tolist() == [0, 0, 1, 1, -1]
    assert found.confusion.tolist() == [[1, 1], [1, 1]]
    assert (found.agreement, found.mean_length) == (0.5, 3.75)
    trace = found.trace("2")
    assert (trace.items, trace.responses) == (["i0", "i2", "i3", "i4", "i5"], [0, 0, 1, 0, 0])
    assert np.ravel(trace.statistic) == pytest.approx([-1, -2, -1, -2, -3])
    assert found.to_dict()["decision"] == [1, 0, 0, 1, None]
    assert found.to_dict()["trace"][4] == {"items": [], "responses": [], "statistic": []}


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("selection", ["cut", "estimate"])
def test_an_unanswered_item_counts_as_not_in_the_bank(rule, selection):
    bank = mixed_bank(14)
    responses = patterns(bank, 10)
    responses[
        np.random.default_rng(0).random(responses.shape) < np.linspace(0, 0.7, 10)[:, None]
    ] = MISSING
    options = {"rule": rule(cut=0), "selection": selection, "forced": "estimate"}
    found = replay(bank, Design(min_items=6, max_items=9, **options), responses)
    for row, pattern in enumerate(responses):
        kept = np.flatnonzero(pattern != MISSING)
        design = Design(min_items=min(6, len(kept)), max_items=min(9, len(kept)), **options)
        alone = replay(bank.take(kept), design, [pattern[kept]])
        n = alone.length[0]
        assert (found.decision[row], found.length[row]) == (alone.decision[0], n)
        assert (found.items[row, :n] == kept[alone.items[0, :n]]).all()


def test_file_frame_and_array_agree(tmp_path):
    responses = patterns(SHORT, 30)
    frame = pd.DataFrame(responses + 1, columns=SHORT.ids).iloc[:, ::-1]
    file = write_responses(tmp_path / "r.csv", responses)
    expected = irtproof.replay(SHORT, "glr", responses, cut=0)
    assert irtproof.replay(SHORT, "glr", file, cut=0).traces == expected.traces
    from_one = irtproof.replay(SHORT, "glr", frame, cut=0, lowest_score=1)
    assert (from_one.length == expected.length).all()
    assert from_one.trace(0).responses == [x + 1 for x in expected.trace(0).responses]


def test_the_command_writes_decisions_traces_and_a_page(cli, tmp_path):
    rows = [*patterns(SHORT, 25).tolist(), [""] * len(SHORT)]
    file = write_responses(tmp_path / "r.csv", rows)
    out, traces, page = (tmp_path / name for name in ("out.csv", "traces.csv", "page.html"))
    options = ["--cut", "-1", "--cut", "0.5", "--max-items", "6", "--max-exposure", "0.8"]
    files = ["--csv", out, "--traces", traces, "--html", page]
    found = cli("replay", SHORT_FILE, file, *options, *files, "--json").json
    written = read_rows(out)
    assert [row["decision"] for row in written[:-1]] == [
        f"category {k}" for k in found["decision"][:-1]
    ]
    assert list(written[-1].values()) == ["p26", "", "0", "no answers", "", "", "0"]
    assert [float(row["statistic_0.5"]) for row in read_rows(traces)] == [
        values[1] for trace in found["trace"] for values in trace["statistic"]
    ]
    assert found["exposure_met"] is True
    assert "agrees with the full test" in page.read_text(encoding="utf-8")


def test_the_command_refuses_bad_input(cli, tmp_path):
    rows = patterns(SHORT, 3)
    good = write_responses(tmp_path / "good.csv", rows)
    rows[1, 4] = 2
    bad = write_responses(tmp_path / "bad.csv", rows)
    blank = write_responses(tmp_path / "blank.csv", [[""] * len(SHORT)])
    out = tmp_path / "out.csv"
    for arguments, message in [
        ([bad], "row 3, column i5"),
        ([blank], "no examinee answered"),
        ([good, "--csv", good], "also an input"),
        ([good, "--csv", out, "--traces", out], "files of their own"),
    ]:
        run = cli("replay", SHORT_FILE, *arguments, "--cut", "0")
        assert run.code == 2
        assert message in run.err


def test_an_item_without_a_column_is_named(tmp_path):
    file = write_responses(tmp_path / "r.csv", patterns(SHORT, 3)[:, 1:], SHORT.ids[1:])
    assert "no column for 1 of the 14 items: i1." in str(irtproof.replay(SHORT, SPRT(cut=0), file))


def test_an_unknown_examinee_has_no_trace():
    with pytest.raises(InputError, match="0 examinees match 'p9'"):
        irtproof.replay(SHORT, SPRT(cut=0), patterns(SHORT, 2)).trace("p9")
