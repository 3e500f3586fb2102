import csv
from collections import Counter
from importlib.resources import files

import pytest

import irtproof
from irtproof.papers.emons2007 import cells
from irtproof.papers.emons2007.design import Condition
from support import REFERENCE


@pytest.fixture(scope="module")
def paper():
    return irtproof.reproduce_emons2007()


def test_the_shipped_cells_are_the_reference():
    shipped = files("irtproof.papers.emons2007").joinpath("printed.csv").read_text("utf-8")
    reference = (REFERENCE / "emons2007_tables.csv").read_text("utf-8")
    assert shipped.splitlines()[2:] == reference.splitlines()


def test_the_whole_design_is_computed(paper):
    assert len(paper.cells) == sum(paper.counts.values()) == 816
    assert len(paper.design) == 2 * 4 * 6 * 2 * 7 * 4 * 2
    row = paper.design[3001]
    bank = Condition(row.model, row.percent, row.items, row.a, row.offset, row.spread).bank()
    truth = irtproof.unreliability_interval(
        bank, cut=row.theta_cut, certainty=row.certainty, ties=row.ties, digits=15
    )
    assert row.consistency_above == pytest.approx(float(truth.consistency_above), abs=1e-12)


def test_the_tables_split_ties(paper):
    second = [cell for cell in paper.cells if cell.table == 2]
    assert sum(abs(cell.printed - cell.computed) <= 0.01 for cell in second) == 186
    assert sum(abs(cell.printed - cell.as_written) <= 0.01 for cell in second) == 6
    assert [round(cell.as_written, 2) for cell in second[:4]] == [-0.92, 0.46, 0.36, 0.64]


def test_the_misprints(paper):
    *copied, lone = [cell for cell in paper.cells if cell.status == "misprint"]
    assert Counter((c.table, c.percent, c.a, c.note) for c in copied) == {
        (2, 5, 2.5, "as Table 4, Δ 0.5"): 7
    }
    assert (lone.table, lone.condition) == (5, Condition("GRM", 5, 6, 1.5, spread=0.5))
    assert (lone.printed, round(lone.computed, 3)) == (0.87, 0.887)


def test_a_planted_misprint_is_found(paper, monkeypatch):
    condition = Condition("GRM", 25, 12, 1.5)
    values = {"theta_lower": 0.22, "theta_upper": 1.14, "consistency_below": 0.79}
    printed = {name: (3, value) for name, value in {**values, "consistency_above": 0.54}.items()}
    monkeypatch.setattr(cells, "_printed", lambda: {condition: printed})
    statuses = [cell.status for cell in cells.compared_cells(paper._results)]
    assert statuses == ["within precision", "misprint", "matches", "misprint"]


def test_table_6_follows_from_the_rounded_bounds(paper):
    sixth = [cell for cell in paper.cells if cell.table == 6]
    assert max(abs(cell.printed - cell.from_printed_bounds) for cell in sixth) < 0.01
    assert "0.19 (71.26 for 71.07)" in str(paper)


def test_the_appendix(paper):
    printed, turned, split = paper.searches
    assert printed.theta_lower < -1.5
    assert (round(turned.theta_lower, 2), round(turned.theta_upper, 2)) == (-0.46, 0.46)
    assert 0.001 < split.greatest_error <= 0.5 / 2**8


def test_the_claims(paper):
    assert all(c.held == c.cases for c in paper.claims if c.topic == "spread")
    alpha = paper.claims[0]
    six = Condition("1PL", 50, 6, 1.5).bank()
    assert alpha.most == pytest.approx(irtproof.accuracy(six, cut=0).alpha)
    assert (alpha.held, alpha.cases) == (1, 4)


def test_the_command_writes_its_files(paper, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(irtproof, "reproduce_emons2007", lambda: paper)
    table, design, page = (tmp_path / name for name in ("cells.csv", "design.csv", "page.html"))
    options = ["--csv", table, "--design-csv", design, "--html", page, "--json"]
    assert cli("reproduce", "emons2007", *options).json["counts"] == paper.counts
    rows = list(csv.DictReader(table.read_text("utf-8").splitlines()))
    assert [float(row["printed"]) for row in rows] == [cell.printed for cell in paper.cells]
    assert len(design.read_text("utf-8").splitlines()) == 1 + len(paper.design)
    assert page.read_text("utf-8").count("<figure>") == 6
    assert cli("reproduce", "emons2007", "--csv", table, "--html", table).code == 2
