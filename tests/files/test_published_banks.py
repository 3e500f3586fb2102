"""Large public banks, and tables laid out as they are."""

import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

import irtproof
from support import PUBLIC_BANKS, spelled

public = pytest.mark.skipif(not PUBLIC_BANKS.is_dir(), reason="public banks are not distributed")
TIMSS = {"D": 1.7, "model": "gpcm"}
HEADINGS = ["Item", "Slope (ai)", "Location (bi)", "Guessing (ci)", "Step 1 (di1)", "Step 2 (di2)"]


def merged_workbook(subheadings):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append([x for name in HEADINGS for x in (name, None)])
    for k in range(1, 12, 2):
        sheet.merge_cells(start_row=1, end_row=1, start_column=k, end_column=k + 1)
    if subheadings:
        sheet.append([None, None, *["Estimate", "S.E."] * 5])
    sheet.append([None, "x", 2, 0.1, 1, 0.1, 0.2, "(0.01)"])
    sheet.append([None, "y", 2, 0.1, -1, 0.1])
    sheet.append([None, "z", 2, 0.1, 1, 0.1, None, None, -0.5, 0.1, 0.5, 0.1])
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize("subheadings", [False, True])
def test_merged_headings_span_a_value_and_its_standard_error(read, subheadings):
    content = merged_workbook(subheadings)
    frame = pd.read_excel(io.BytesIO(content), engine="openpyxl")
    as_csv = frame.rename(columns=lambda x: "" if "Unnamed" in x else x).to_csv(index=False)
    for bank in read(content, **TIMSS), irtproof.read_bank(frame, **TIMSS), read(as_csv, **TIMSS):
        assert spelled(bank) == (
            "x 3PL D=1.7 a=2 b=1 c=0.2|y 2PL D=1.7 a=2 b=-1|z GPCM D=1.7 a=2 b1=1.5 b2=0.5"
        )
        assert bank.columns["SE of Slope (ai)"] == ("0.1",) * 3


def test_a_workbooks_headings_are_whole_cells(read):
    book = openpyxl.Workbook()
    book.active.append(["Item", "Slope of a curve", "Where b is"])
    book.active.append(["x", 2.5, 1.5])
    book.save(stream := io.BytesIO())
    with pytest.raises(irtproof.InputError, match="among Item, Slope of a curve, Where b is;"):
        read(stream.getvalue(), D=1)


def partial_credit(a, steps, theta):
    odds = np.exp(np.cumsum([0, *(a * (theta - b) for b in steps)]))
    return odds / odds.sum()


def assert_murakis_probabilities(bank, rows):
    """Each row is a, b, c and the offsets, with NaN for an empty cell."""
    P = irtproof.probabilities(bank, [0.7], route="generated")[0]
    for ours, count, (a, b, c, *d) in zip(P, bank.categories, rows, strict=True):
        theirs = partial_credit(1.7 * a, [b - x for x in d if x == x] or [b], 0.7)
        if c > 0:
            theirs = [(1 - c) * theirs[0], c + (1 - c) * theirs[1]]
        assert ours[:count] == pytest.approx(theirs, abs=1e-14)


@public
def test_naep_and_timss():
    path = PUBLIC_BANKS / "NAEP_2013_math_g12.csv"
    rows = pd.read_csv(path).loc[:, "a":].to_numpy()
    assert_murakis_probabilities(irtproof.read_bank(path, D=1.7), rows)
    path = PUBLIC_BANKS / "TIMSS_2019_math_g8.xlsx"
    bank = irtproof.read_bank(path, **TIMSS)
    assert_murakis_probabilities(
        bank, pd.read_excel(path, engine="openpyxl").iloc[:, 3::2].to_numpy()
    )
    assert bank.ids[0] == "M042182"


@public
def test_pisa():
    path = PUBLIC_BANKS / "PISA_2012_math.csv"
    every_option = r"(?s)--offsets added.*--zero-offsets padding.*--model pcm.*--D 1 "
    with pytest.raises(irtproof.InputError, match=every_option):
        irtproof.read_bank(path)
    bank = irtproof.read_bank(path, D=1, model="pcm", offsets="added", zero_offsets="padding")
    assert (bank.max_score, bank.categories.count(2)) == (120, 98)
    P = irtproof.probabilities(bank, [0], route="generated")[0, bank.ids.index("PM949Q03")]
    assert pytest.approx([0.683, 0.041, 0.276], abs=5e-4) == P


@public
@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("TAM_gpcm.csv", "gpcm"),
        ("ltm_grm.csv", None),
        *((f"mirt_itemtypes/{x}.csv", x) for x in ("CLL", "grsm", "rsm", "sequential")),
        *((f"mirt_itemtypes/3PL_{x}.csv", None) for x in ("as_data_frame", "mod2values")),
        *(
            (f"mirt_itemtypes/{x}", None)
            for x in ("5PL.csv", "3PL_whole_list.csv", "3PL_printSE.txt")
        ),
    ],
)
def test_exports_give_their_programs_probabilities(name, model):
    path = PUBLIC_BANKS / name
    theirs = path.with_name(("3PL" if "3PL" in name else path.stem) + ".json").read_text()
    bank = irtproof.read_bank(path, model=model)
    ours = irtproof.probabilities(bank, [-1.5, 0, 0.7], route="generated").swapaxes(0, 1)
    is_rounded = "printSE" in name or "ltm" in name  # to three decimals
    assert ours == pytest.approx(np.array(json.loads(theirs)), abs=5e-4 if is_rounded else 1e-12)
