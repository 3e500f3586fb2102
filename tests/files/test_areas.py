"""Content areas that differ only in letter case or spacing are one area."""

from dataclasses import replace
from pathlib import Path

import pytest

import irtproof
from irtproof import SPRT, Bank, Design, InputError
from irtproof_numeric.sequential.ranking import content_areas, target_shares

AREAS = Path(__file__).with_name("areas.csv")
BANK = irtproof.read_bank(AREAS)
DESIGN = Design(rule=SPRT(cut=0), min_items=1, max_items=6, content="content")


def labelled(*cells):
    return Bank(BANK.items[: len(cells)], columns={"Content Area": cells})


def test_algebra_is_one_area(cli, save):
    assert BANK.areas("content") == {"Geometry": [*range(6)], "Algebra": [*range(6, 12)]}
    assert target_shares(BANK, DESIGN) == {"Geometry": 0.5, "Algebra": 0.5}
    assert irtproof.read_bank(AREAS, where={"content": "Algebra"}).ids == BANK.ids[6:]
    tidy = save(AREAS.read_text().replace("algebra", "Algebra"))
    typed, right = (
        cli("audit", file, "--cut", "0", "--content", "content", "--json").json
        for file in (AREAS, tidy)
    )
    assert typed["accuracy"] == right["accuracy"]


def test_a_bank_built_in_python():
    bank = labelled("Number sense", "Größe", " number\xa0 SENSE", "GRÖSSE", "\uff2eumberSense.", 7)
    assert bank.areas("contentarea ") == {"Number sense": [0, 2, 4], "Größe": [1, 3], 7: [5]}
    assert bank.area_labels("Content Area")[2:4] == ("Number sense", "Größe")


def test_labels_are_the_cells_when_nothing_is_merged():
    bank = irtproof.read_bank("example:certification")
    assert bank.area_labels("content") == bank.columns["content"]


def test_shares_are_matched_in_any_spelling():
    design = replace(DESIGN, content_shares={"ALGEBRA ": 3, "geometry": 0})
    assert target_shares(BANK, design) == {"Geometry": 0, "Algebra": 1}
    (members,), shares = content_areas(BANK, design)
    assert (members.tolist(), shares.tolist()) == ([*range(6, 12)], [1])
    assert target_shares(BANK, replace(DESIGN, content=None)) == {}


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        ({"Algebra": 1, "algebra": 1, "Geometry": 1}, "'Algebra' and 'algebra' are one area"),
        ({"Algebra": 1, "Geometri": 1}, "'Geometry', 'Algebra'; got 'Algebra', 'Geometri'"),
    ],
)
def test_unclear_shares_are_refused(shares, message):
    with pytest.raises(InputError, match=message):
        target_shares(BANK, replace(DESIGN, content_shares=shares))


@pytest.mark.parametrize("empty", ["", " ", "NA", "n.a.", "-", None, float("nan")])
def test_an_item_with_no_area_is_refused(empty):
    with pytest.raises(InputError, match=r"item q2 \(and 1 more\) has no area"):
        labelled("Algebra", empty, empty).areas("Content Area")


def test_an_unclear_column_is_refused():
    bank = Bank(BANK.items[:2], columns={"area": ("x", "y"), "Area": ("x",)})
    assert list(bank.areas("area")) == ["x", "y"]
    refusals = {"topic": "no column topic", "AREA": "may be area or Area", "Area": "1 cells for 2"}
    for column, message in refusals.items():
        with pytest.raises(InputError, match=message):
            bank.areas(column)
