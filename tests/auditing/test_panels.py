"""Multistage panels."""

import pytest

import irtproof
from irtproof import InputError, Module, Panel
from support import PUBLIC_BANKS, REFERENCE, ROOT, reference

BANK = irtproof.read_bank(REFERENCE / "panel_bank.csv")
SCREENER = irtproof.example_bank("screener")
EXAMPLE = (ROOT / "docs" / "examples" / "panel.toml").read_text("utf-8")


def test_it_matches_the_reference():
    right = reference("designs.json")["multistage"]
    found = irtproof.audit(BANK, panel=REFERENCE / "panel.toml", cut=-0.5, theta=right["theta"])
    retaken = irtproof.audit(BANK, panel=REFERENCE / "panel.toml", cut=-0.5, attempts=3)
    figures = vars(found) | {"pass_rate_in_3_attempts": retaken.pass_rate}
    for name in (name for name, value in right.items() if isinstance(value, float)):
        assert figures[name] == pytest.approx(right[name], abs=1e-9)
    assert [point.p_pass for point in found.curve] == pytest.approx(right["p_pass"], abs=1e-9)
    assert sum(x.share * x.accuracy for x in found.paths) == pytest.approx(right["accuracy"])


@pytest.mark.skipif(not PUBLIC_BANKS.exists(), reason="the public banks are not here")
def test_it_matches_irtq():
    peer = reference("peers/irtQ_multistage.json")
    found = irtproof.audit(
        irtproof.read_bank(PUBLIC_BANKS / "irtQ_simMST.csv", D=peer["D"]),
        panel=PUBLIC_BANKS / "irtQ_simMST_panel.toml",
        cut=0.3,
        theta=[point["theta"] for point in peer["points"]],
    )
    assert [list(map(int, path.modules)) for path in found.paths] == peer["paths"]
    for t, point in enumerate(peer["points"]):
        assert [x.share_at[t] for x in found.paths] == pytest.approx(point["path_shares"], abs=1e-8)
        assert found.curve[t].p_pass == pytest.approx(point["p_estimate_at_least_0.3"], abs=1e-8)


def test_a_panel_of_one_path_is_a_fixed_form():
    first, second = Module(items=SCREENER.ids[:4], next=["b"]), Module(items=SCREENER.ids[4:])
    panel = Panel(start="a", modules={"a": first, "b": second})
    found, form = (
        irtproof.audit(SCREENER, panel=panel, cut=(0, 1)),
        irtproof.accuracy(SCREENER, cut=(0, 1)),
    )
    for name in ("accuracy", "consistency", "kappa"):
        assert getattr(found, name) == pytest.approx(getattr(form, name), abs=1e-9)


def test_a_score_that_equals_the_true_score_goes_up():
    twins = irtproof.bank_from_arrays(a=1.5, b=[0] * 4, D=1.702)
    first = Module(items=twins.ids[:2], next=("low", "high"), route_at=(0,))
    low, high = (Module(items=[id]) for id in twins.ids[2:])
    panel = Panel(start="first", modules={"first": first, "low": low, "high": high})
    found = irtproof.audit(twins, panel=panel, cut=0, theta=0)
    assert [path.share_at[0] for path in found.paths] == pytest.approx([0.25, 0.75])
    assert found.check().ok


def test_the_manual_shows_the_example_and_the_command_checks_its_page(cli, tmp_path):
    assert EXAMPLE in (ROOT / "docs" / "designs.md").read_text("utf-8")
    (file := tmp_path / "panel.toml").write_text(
        EXAMPLE.replace("severe", '"<b>"', 9).replace('""', '"')
    )
    run = cli(
        "audit", "example:screener", "--panel", file, "--cut", 1, "--html", tmp_path / "page.html"
    )
    page = (tmp_path / "page.html").read_text("utf-8")
    assert (run.code, "router → &lt;b&gt;" in page, "The routes agree" in page) == (0, True, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["q3", "q4"]', '["q3"]\nnext = ["router"]', "a loop: router → mild → router"),
        ('"q4"', '"q44"', "module mild has the item q44"),
        ('"q4"', '"q7"', "item q7 is twice on the path router → mild"),
        (
            'next = ["mild", "severe"]\nroute_at = [0.8]',
            'next = ["mild"]',
            "reaches the module severe",
        ),
        ('"severe"]', '"sever"]', "module router names the module sever"),
        ('start = "router"', 'start = "first"', "start names the module first"),
        ('start = "router"', "", "a panel needs start"),
        ("[0.8]", "[0.8, 1]", "module router: with 2 in next, .* needs 1; got 2"),
        ("[0.8]", "[0.8]\nroute_scores = [3]", "not both"),
        ("route_at", "route", "module router has no setting route"),
        ('["q3", "q4"]', '"q3"', "module mild: items must be a list"),
        ('items = ["q3", "q4"]', "", "module mild: it has no items"),
        ("version = 1", "version = 2", "version 2 is not known"),
        ("version = 1", "version 1", "panel.toml: Expected '='"),
    ],
)
def test_a_wrong_panel_is_refused_by_name(old, new, message, tmp_path):
    (file := tmp_path / "panel.toml").write_text(EXAMPLE.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=message):
        irtproof.audit(SCREENER, panel=file, cut=1)


@pytest.mark.parametrize(
    ("analysis", "options", "message"),
    [
        (irtproof.audit, {"max_items": 4}, "leave out max_items"),
        (irtproof.audit, {"rule": "glr"}, "belongs to the rule panel"),
        (irtproof.audit, {"method": "simulate"}, "computed exactly by audit"),
        (irtproof.simulate, {}, "computed exactly by audit"),
        (irtproof.tune, {}, "a panel has no bounds to tune"),
    ],
)
def test_what_a_panel_cannot_do_is_refused(analysis, options, message):
    with pytest.raises(InputError, match=message):
        analysis(BANK, panel=REFERENCE / "panel.toml", cut=0, **options)


def test_verify_gives_no_interval_of_a_form_that_nobody_takes():
    found = irtproof.verify(BANK, panel=REFERENCE / "panel.toml", cut=-0.5)
    assert (found.ok, found.interval, len(found.audit.paths)) == (True, None, 7)
