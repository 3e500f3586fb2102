import csv
from decimal import Decimal

import pytest

import irtproof
from irtproof.papers.thompson2010 import paper
from support import REFERENCE


def test_the_printed_figures_are_the_papers():
    with (REFERENCE / "thompson2010_tables.csv").open() as table:
        printed = [
            (float(row["mean_length"]), float(row["percent_correct"]))
            for row in csv.DictReader(table)
        ]
    assert list(paper.MARGINS.values()) == printed


def test_five_pairs_of_banks_reproduce_tables_6_and_7():
    found = irtproof.reproduce_thompson2010(banks=5)
    assert len(found.cells) == 5 * 180
    assert len(found.margins) == 19
    for level in found.margins:
        assert level.mean_length.ours == pytest.approx(level.mean_length.printed, rel=0.1)
        assert level.percent_correct.ours == pytest.approx(level.percent_correct.printed, abs=0.6)


def test_the_open_questions_are_answered(cli, tmp_path):
    questions = [
        word
        for name in ("cut", "ilr", "bounds", "selection", "control")
        for word in ("--question", name)
    ]
    page = tmp_path / "page.html"
    run = cli("reproduce", "thompson2010", "--examinees", 400, *questions, "--html", page, "--json")
    answers = run.json["answers"]
    assert page.read_text("utf-8").count("<figure>") == 2
    by_cut = {row["cut"]: row["accuracy"] for row in answers["cut"]["rows"]}
    assert by_cut[0] < min(by_cut[-2], by_cut[2])
    for row in answers["bounds"]["rows"]:
        assert (row["reached"] == "yes") == (row["nominal"] <= Decimal("0.95"))
        if row["reached"] == "yes":
            assert row["accuracy"] == pytest.approx(row["nominal"], abs=0.003)
    assert [len(answers[name]["rows"]) for name in ("ilr", "selection", "control")] == [9, 9, 12]
