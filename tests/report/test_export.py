"""Tables as CSV and figures as files, read back as a spreadsheet or a typesetter would."""

import csv
import io
import math
import re
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import irtproof
from irtproof.compare import cases
from irtproof.report.blocks import TABLE_ROWS, Figure, Table
from irtproof.report.digits import fixed, percent, with_error
from irtproof.report.export import as_numbers, table_files

SCREENER = irtproof.example_bank("screener")
FEW = {"examinees": 1_000, "per_point": 500}
RESULTS = {
    "items": lambda: irtproof.describe_bank(SCREENER),
    "scores": lambda: irtproof.scores(SCREENER, [-1, 1], scale=(50, 10)),
    "score table": lambda: irtproof.summed_score_eap(SCREENER, scale=(50, 10)),
    "interval": lambda: irtproof.unreliability_interval(SCREENER, cut=(-0.5, 1)),
    "accuracy": lambda: irtproof.accuracy(SCREENER, cut=(-0.5, 1)),
    "manual": lambda: irtproof.accuracy(cases.GUESSED, cut=(-0.5, 1), attempts=2, manual=True),
    "adaptive manual": lambda: irtproof.audit(
        cases.POOL, cut=0, max_items=5, selection="estimate", manual=True, **FEW
    ),
    "cut scores": lambda: irtproof.cut_score_table(SCREENER, cut=1),
    "audit": lambda: irtproof.audit(cases.POOL, cut=0, max_items=5, content="area", **FEW),
    "tuning": lambda: irtproof.tune(cases.POOL, **cases.RATES, max_items=8, **FEW),
    "study": lambda: irtproof.study(
        banks=cases.POOL, design={"max_items": 5}, factors={"cut": [-0.5, 0]}, **FEW
    ),
}


def read(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def written(table):
    content = table_files("x", [table])[f"x-{table.name}.csv"]
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("name", RESULTS)
def test_a_column_of_numbers_holds_nothing_else(name):
    blocks = list(RESULTS[name]().page_blocks())
    for block in blocks:
        if isinstance(block, Table | Figure):
            assert re.fullmatch("[a-z0-9]+(-[a-z0-9]+)*", block.name)
    tables = [x.whole() if x.whole else x for x in blocks if isinstance(x, Table)]
    assert tables
    for table in tables:
        for k in np.flatnonzero(np.logical_not(table.is_text)):
            column = Table(["x"], [[row[k]] for row in table.rows], align="r", name="x")
            words = [x for row in as_numbers(column)[1] for x in row if isinstance(x, str)]
            assert words == [], (table.name, table.header[k])


def test_a_simulated_figure_has_all_its_digits_and_its_error_beside_it(tmp_path):
    found = irtproof.audit(cases.POOL, cut=0, max_items=5, selection="random", **FEW)
    found.write_tables(tmp_path)
    rows = {row["quantity"]: row for row in read(tmp_path / "audit-rates.csv")}
    row = rows["Population: mean length"]
    assert float(row["Real"]) == found.mean_length
    assert float(row["Real SE"]) == pytest.approx(found.standard_errors["mean_length"], rel=1e-12)


def test_an_interval_is_two_columns_on_the_reporting_scale(tmp_path):
    found = irtproof.unreliability_interval(SCREENER, cut=60, scale=(50, 10))
    found.write_tables(tmp_path)
    (row,) = read(tmp_path / "unreliability-interval-intervals.csv")
    assert float(row["interval on scaled score low"]) == 50 + 10 * found.theta_lower
    assert float(row["interval on scaled score high"]) == 50 + 10 * found.theta_upper
    assert float(row["certainty"]) == 0.9


def test_precise_digits_are_all_written(tmp_path):
    found = irtproof.scores(SCREENER, 0.3, digits=40)
    found.write_tables(tmp_path)
    rows = read(tmp_path / "scores-score-distribution.csv")
    assert Decimal(rows[27]["P(score = s)"]) == found.pmf[0, 27]


def test_no_row_is_cut_off(tmp_path):
    count = TABLE_ROWS + 5
    bank = irtproof.bank_from_arrays(b=np.linspace(-2, 2, count), a=1, D=1)
    irtproof.describe_bank(bank).write_tables(tmp_path)
    assert len(read(tmp_path / "bank-description-items.csv")) == count
    irtproof.replay(cases.POOL, "sprt", np.ones((count, len(cases.POOL))), cut=0).write_tables(
        tmp_path
    )
    assert len(read(tmp_path / "replay-examinees.csv")) == count


def test_text_is_never_a_formula_and_a_number_never_text():
    rows = [["=1+1", "-2"], ["-0.50", "1,200"], ["007", "-1/4"], ["-a", fixed(-math.inf)]]
    assert written(Table(["@id", "x"], [*rows, ["1,200", percent(math.nan)]], name="t")) == [
        ["'@id", "x"],
        *(["'=1+1", "-2"], ["-0.50", "1200"], ["007", "-0.25"], ["'-a", "-Inf"], ["1,200", ""]),
    ]


def test_every_column_has_a_heading_of_its_own():
    header = ["", "T", "error", "θ", "error", "T SE"]
    row = ["a", with_error(50, 1, 0), "1", "2", "3", "4"]
    assert written(Table(header, [row], name="t"))[0] == [
        *("quantity", "T", "T SE", "T error", "θ", "θ error", "T SE_")
    ]


@given(st.floats(allow_nan=False), st.floats(0, 1e9))
def test_a_double_comes_back_whole(value, error):
    _, row = written(Table(["x"], [[with_error(value, error, 2)]], name="t"))
    assert list(map(float, row)) == [value, error]


@pytest.mark.parametrize(
    ("format", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89PNG")]
)
def test_figures_are_written_in_each_format(cli, tmp_path, format, start):
    folder = tmp_path / "new" / "folder"
    options = "--figures", folder, "--figure-format", format
    assert cli("scores", "example:screener", "--theta", 0, *options).code == 0
    (listed,) = read(folder / "scores-figures.csv")
    assert listed["file"] == f"scores-score-distribution.{format}"
    assert (folder / listed["file"]).read_bytes().startswith(start)


def test_tables_of_one_name_are_numbered_and_listed_with_their_captions(cli, tmp_path):
    cli("scores", "example:screener", "--theta", -1, "--theta", 1, "--tables", tmp_path)
    captions = {row["file"]: row["caption"] for row in read(tmp_path / "scores-tables.csv")}
    assert captions["scores-score-distribution-2.csv"] == "At θ = 1"
    assert {path.name for path in tmp_path.iterdir()} == {*captions, "scores-tables.csv"}


def test_no_table_is_written_if_one_would_replace_an_input(cli, tmp_path):
    bank, text = tmp_path / "scores-score-distribution.csv", "id,D,a,b\nq,1,1,0\n"
    bank.write_text(text)
    run = cli("scores", bank, "--theta", 0, "--tables", tmp_path)
    assert run.code == 2
    assert "also uses it" in run.err
    assert list(tmp_path.iterdir()) == [bank]
    assert bank.read_text() == text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--tables", __file__], "not a folder"),
        (["--title", "A"], "--html"),
        (["--figure-format", "svg"], "--figures"),
    ],
)
def test_an_output_option_that_cannot_work_is_refused(cli, options, cause):
    run = cli("items", "example:screener", *options)
    assert run.code == 2
    assert cause in run.err


def test_a_study_prints_its_cells_when_they_are_few(monkeypatch):
    study = RESULTS["study"]()
    last = study.cells[-1]
    assert f"{last['accuracy']:.4f}" in str(study).partition("Each cell")[2]
    monkeypatch.setitem(type(study).blocks.__globals__, "FEW_CELLS", 1)
    assert "Each cell" not in str(study)
