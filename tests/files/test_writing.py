"""The project's own form, the `items` command and the generated banks."""

import statistics
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given

import irtproof
from irtproof.files.generated import thompson_bank
from support import REFERENCE, banks

MIRT = Path(__file__).parent / "mirt" / "slope_intercept.csv"


@given(banks())
def test_a_written_bank_reads_back_the_same(tmp_path_factory, bank):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    irtproof.write_bank(bank, path)
    again = irtproof.read_bank(path)
    assert (again, again.sha256) == (bank, bank.sha256)


def test_awkward_text_stays_text(tmp_path):
    ids = ("=1+1", "007", "NA", "'x", "-1", "#1", 'a,"b"', "two\nlines", "1e3", "θ;", "Total")
    bank = irtproof.bank_from_arrays(a=1, b=range(len(ids)), D=1, ids=ids, columns={"@n": ids})
    irtproof.write_bank(bank, tmp_path / "bank.csv")
    again = irtproof.read_bank(tmp_path / "bank.csv")
    assert (again.ids, again.columns) == (ids, {"@n": ids})
    assert "\n'=1+1," in (tmp_path / "bank.csv").read_text("utf-8")


def test_other_programs_see_numbers_and_an_edited_cell_wins(read, tmp_path):
    path = tmp_path / "own.csv"
    irtproof.write_bank(read("id,a1,d|x,3,1"), path)
    assert pd.read_csv(path)[["b", "irtproof_format"]].to_numpy().tolist() == [[-1 / 3, 1]]
    assert read(path.read_text().replace("-0.3333333333333333", "0.5")).items[0].b == 0.5


@pytest.mark.parametrize("columns", [{"c": ("0.2",)}, {"note": (" x",)}])
def test_a_bank_that_would_change_is_not_written(read, tmp_path, columns):
    with pytest.raises(irtproof.InputError, match="read back"):
        irtproof.write_bank(replace(read("D,a,b|1,1,0"), columns=columns), tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_items_shows_and_writes_what_it_understood(cli, tmp_path):
    written, page = tmp_path / "own.csv", tmp_path / "page.html"
    run = cli("items", MIRT, "--write", written, "--html", page)
    assert "R mirt, slope-intercept" in run.out
    assert "<svg" in page.read_text("utf-8") or "<img" in page.read_text("utf-8")
    assert irtproof.read_bank(written) == irtproof.read_bank(MIRT)
    shown = cli("items", REFERENCE / "scale_mixed.csv", "--items", "q3", "--json").json
    meant = {"id": "q3", "model": "GPCM", "categories": 3, "D": 1, "a": 0.9, "b": [0.7, -0.5]}
    assert shown["items"] == [meant]


def test_items_never_writes_over_its_input(cli, save):
    path = save("D,a,b|1,1,0")
    assert cli("items", path, "--write", path).code == 2
    assert path.read_text() == "D,a,b\n1,1,0"


@pytest.mark.parametrize(
    ("shape", "moments"),
    [
        ("broad", [0.71, 0.2, -0.5, 1.46, 0.25, 0.04]),
        ("peaked", [0.7, 0.2, -0.5, 0.51, 0.25, 0.04]),
    ],
)
def test_generated_banks_have_the_published_moments(shape, moments):
    for seed in range(8):
        bank = thompson_bank(shape, seed=seed)
        columns = [[float(getattr(item, name)) for item in bank] for name in "abc"]
        ours = [f(column) for column in columns for f in (statistics.mean, statistics.stdev)]
        assert ours == pytest.approx(moments, abs=1e-5)
        assert min(columns[0]) > 0


def test_the_examples_are_labelled_and_never_change():
    screener, certification = map(irtproof.read_bank, ["example:screener", "example:certification"])
    assert "generated" in screener.name
    assert (screener.sha256[:12], certification.sha256[:12]) == ("916ed7e62658", "21f7021ba76f")
    assert round(irtproof.expected_score(screener, [1], route="generated")[0]) == 10


def test_options_apply_to_the_examples():
    part = irtproof.read_bank("example:certification", D=1.702, where={"content": "Methods"})
    assert (len(part), part.ids[0], part.name) == (100, "i2", "certification (generated example)")
    with pytest.raises(irtproof.InputError, match=r"drop --D 1\.7"):
        irtproof.read_bank("example:screener", D=1.7)
