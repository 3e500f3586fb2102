"""Each export of R's mirt and TAM gives that program's probabilities, or is refused by name."""

import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irtproof
from irtproof import InputError

R = Path(__file__).parent / "r"
THETA = [-1.5, 0, 0.7]
REFUSED = {
    "unfolding": "ideal ggum hcm ghcm alm galm sslm gsslm paralla gparalla",
    "spline": "spline monospline",
    "monotonic polynomial": "monopoly",
    "unipolar": "ULL",
    "nested logit": "2PLNRM 3PLNRM 3PLuNRM 4PLNRM",
}
KIND = {type: kind for kind, types in REFUSED.items() for type in types.split()}
MODEL = {"Rasch": "gpcm", "gpcmIRT": "gpcm", "graded": "grm", "several": "grm", "grsmIRT": "grsm"}
MODEL |= {"Tutz": "sequential", "CLL": "cll"}


def exports(text):
    """Each case and form, its text, and the program's probabilities as [category, θ]."""
    _, *parts = re.split(r"^=== (\S+) (\S+)\n", text, flags=re.M)
    for case, form, content in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if form == "probabilities":
            theirs = np.genfromtxt(io.StringIO(content))
        else:
            yield case, form, content, theirs


def is_right(bank, theirs, form):
    P = irtproof.probabilities(bank, THETA, route="generated")
    ours = np.concatenate([P[:, j, :count].T for j, count in enumerate(bank.categories)])
    # R prints three decimals, and writes 15 digits.
    tolerance = 2e-3 if form.startswith("printed") else 1e-12
    return ours.shape == theirs.shape and np.abs(ours - theirs).max() < tolerance


def read_as_advised(path, **at_hand):
    """Give an option only once a refusal has named it, with that value."""
    options = {}
    while True:
        try:
            return irtproof.read_bank(path, **options)
        except InputError as error:
            named = {k: x for k, x in at_hand.items() if f"--{k} {x}" in str(error)}
            if named.keys() <= options.keys():
                raise
            options |= named


def check_mirt(path, case, form, theirs):
    type = case.split("/")[0]
    model = MODEL.get(type, type)
    if case == "groups":
        with pytest.raises(InputError, match=r"appears 2 times.*--where"):
            irtproof.read_bank(path)
        bank = irtproof.read_bank(path, where={"group": 2 if form == "data_frame" else "B"})
        assert is_right(bank, theirs, form)
    elif case == "ideal/2" and "mod2values" not in form:
        assert "ideal-point" in irtproof.read_bank(path).assumptions[0]
        with pytest.raises(InputError, match="unfolding"):
            irtproof.read_bank(path, model="ideal")
    elif type in KIND:
        with pytest.raises(InputError, match=f"{KIND[type]}|ideal point"):
            read_as_advised(path, D=1, model="grm")
    elif (type == "CLL" or "others" in case) and re.match("one_row|data_frame", form):
        with pytest.raises(InputError, match="lost its item's name; save mod2values"):
            irtproof.read_bank(path)
    else:
        bank = read_as_advised(path, D=1, model=model)
        if not is_right(bank, theirs, form):
            assert f"--model {model}" in bank.assumptions[0]
            bank = irtproof.read_bank(path, model=model)
            assert is_right(bank, theirs, form)
            assert not bank.assumptions


MIRT = list(exports((R / "mirt.txt").read_text()))
SEVERAL = {form: text for case, form, text, _ in MIRT if case == "several"}


@pytest.mark.parametrize(
    ("case", "form", "text", "theirs"), MIRT, ids=[f"{x[0]} {x[1]}" for x in MIRT]
)
def test_kept_exports_of_mirt(save, case, form, text, theirs):
    check_mirt(save(text.encode()), case, form, theirs)


def test_every_type_of_mirt_in_every_form(save):
    has_mirt = ["Rscript", "-e", "quit(status = !nzchar(system.file(package = 'mirt')))"]
    if not shutil.which("Rscript") or subprocess.run(has_mirt, check=False).returncode:
        pytest.skip("R's mirt is not installed")
    every = list(exports(subprocess.check_output(["Rscript", R / "mirt.R"], text=True)))
    assert len(every) > 1_500
    failures = []
    for case, form, text, theirs in every:
        try:
            check_mirt(save(text.encode()), case, form, theirs)
        except (AssertionError, LookupError, InputError, pytest.fail.Exception) as error:
            failures.append(f"{case} {form}: {error}")
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("form", ["whole_list", "one_row", "data_frame", "mod2values"])
def test_mirts_lists_as_data_frames(save, form):
    path = save(SEVERAL[form].encode())
    frame = pd.read_csv(path, index_col=0, dtype=str)
    bank = irtproof.read_bank(path)
    assert irtproof.read_bank(frame) == bank
    backwards = frame.reset_index(names="").iloc[:, ::-1].to_csv(index=False)
    assert set(irtproof.read_bank(save(backwards)).items) == set(bank.items)


def test_printed_output_copied_from_a_report(read):
    lines = ["```r", "coef(fit)", "```", "```", *SEVERAL["printed_SE"].splitlines(), "```"]
    copied = "\n".join(x if x.startswith(("`", "coef")) else f"## {x}" for x in lines)
    assert read(copied) == read(SEVERAL["printed_SE"])


TAM = list(exports((R / "tam.txt").read_text()))


@pytest.mark.parametrize(
    ("case", "form", "text", "theirs"), TAM, ids=[f"{x[0]} {x[1]}" for x in TAM]
)
def test_exports_of_tam(save, case, form, text, theirs):
    if form == "item_irt":  # TAM leaves parameters out of this table
        with pytest.raises(InputError, match=r"save \$item"):
            irtproof.read_bank(save(text), D=1)
    if form == "item" or case not in ("NRM", "3PL"):
        bank = read_as_advised(save(text), D=1, model="gpcm" if "PCM" in case else "2pl")
        assert is_right(bank, theirs, form)
        assert ("NRM" in (item.model for item in bank)) == (case == "NRM")
