import shlex
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irtproof
from irtproof import Bank, Discrete, InputError, Normal
from irtproof_numeric.fixed_length import planning
from support import PUBLIC_BANKS, REFERENCE, banks, decimals

SCREENER = irtproof.example_bank("screener")
POPULATIONS = [Normal(0.2, 1.1), Discrete([k / 4 for k in range(-12, 13)], range(1, 26))]


def worse_consistency(bank, **options):
    found = irtproof.unreliability_interval(bank, **options)
    return min(found.consistency_below, found.consistency_above)


def best_consistency(bank, cut, ties="pass", **options):
    """By an interval at every whole cut score that the tie rule allows."""
    scores = range(ties == "pass", bank.max_score + (ties != "fail"))
    return max(worse_consistency(bank, cut=cut, cut_score=s, ties=ties, **options) for s in scores)


def form_of(bank, ids):
    return Bank([replace(bank.items[bank.ids.index(n)], id=str(k)) for k, n in enumerate(ids)])


@pytest.mark.parametrize(
    ("cut", "ties", "population"),
    [(1, "pass", POPULATIONS[0]), (0, "split", POPULATIONS[1]), (-0.6, "fail", POPULATIONS[0])],
)
def test_lengths_against_an_interval_at_each_length_and_cut_score(cut, ties, population):
    six = irtproof.read_bank(REFERENCE / "scale_six.csv")
    options = {"cut": cut, "ties": ties, "population": population, "certainty": 0.8}
    best = {n: best_consistency(form_of(six, six.ids[:1] * n), **options) for n in range(1, 17)}
    reaching = [n for n in best if best[n] >= 0.65]
    plan = irtproof.plan_length(six, consistency=0.65, max_length=16, **options)
    assert plan.length == reaching[0]
    assert [n for n in range(plan.length, 17) if n not in plan.shortfalls] == reaching
    assert plan.steady_length == max({*range(17)} - {*reaching}) + 1
    for form in plan.forms:
        found = worse_consistency(form_of(six, form.items), cut_score=form.cut_score, **options)
        assert found == pytest.approx(best[form.length], abs=1e-9)


def test_the_screener_needs_no_more_items_but_another_cut_score():
    plan = irtproof.plan_length(SCREENER, cut_score=10, consistency=0.7)
    assert (plan.length, plan.cut_score) == (7, 6)
    assert [(form.length, form.cut_score) for form in plan.forms] == [(7, 6), (9, 9)]
    assert '"6 or more"' in next(plan.blocks()).text
    for form in plan.forms:
        precise = irtproof.unreliability_interval(
            form_of(SCREENER, form.items), cut=plan.theta_cut, cut_score=form.cut_score, digits=15
        )
        for name in ("consistency_below", "consistency_above"):
            assert getattr(form, name) == pytest.approx(float(getattr(precise, name)), abs=1e-12)
            assert getattr(form, name) >= 0.7


def test_a_longer_form_can_fall_short_with_every_cut_score():
    plan = irtproof.plan_length(SCREENER, cut_score=10, consistency=0.85)
    assert plan.length < plan.shortfalls[0] < plan.steady_length
    assert "2 of each item and one more of" in " ".join(str(plan).split())
    drawn = np.minimum(*(line.get_ydata() for line in plan.plot().lines[:2]))
    for form in plan.forms:
        best = best_consistency(form_of(SCREENER, form.items), plan.theta_cut)
        assert min(form.consistency_below, form.consistency_above) == pytest.approx(best, abs=1e-9)
        assert drawn[form.length - 1] == pytest.approx(best, abs=1e-9)
        assert (best >= 0.85) == (form.length in (plan.length, plan.steady_length))


def test_the_length_does_not_depend_on_the_order_of_the_bank():
    plans = [
        irtproof.plan_length(bank, cut=0.5, consistency=0.75, max_length=60)
        for bank in (SCREENER, SCREENER.take(range(8, -1, -1)))
    ]
    one, other = ([replace(f, items=sorted(f.items)) for f in plan.forms] for plan in plans)
    assert one == other


def test_a_target_out_of_reach(cli):
    options = "--cut 0 --consistency 0.99 --max-length 30 --json"
    plan = cli("plan", "length", "example:screener", *options.split()).json
    assert (plan["feasible"], plan["length"], plan["steady_length"]) == (False, None, None)
    assert plan["cut_score"] is None


@settings(max_examples=15)
@given(
    banks(5, rising=True),
    decimals(-1.5, 1.5),
    st.sampled_from(POPULATIONS),
    st.sampled_from(["pass", "fail", "split"]),
    st.sampled_from([0.4, 0.8, 0.95]),
)
def test_items_against_every_subset_and_cut_score(bank, cut, population, ties, certainty):
    length = (len(bank) + 1) // 2
    options = {"cut": cut, "certainty": certainty, "population": population, "ties": ties}
    plan = irtproof.plan_items(bank, length=length, **options)
    forms = map(bank.take, combinations(range(len(bank)), length))
    found = worse_consistency(form_of(bank, plan.items), cut_score=plan.cut_score, **options)
    assert plan.exhaustive
    assert found == pytest.approx(max(best_consistency(f, **options) for f in forms), abs=1e-9)


@pytest.mark.skipif(not PUBLIC_BANKS.exists(), reason="needs the public banks")
def test_the_best_four_depression_items():
    bank = irtproof.read_bank(PUBLIC_BANKS / "PROsetta_anchor_DeCESD.csv", D=1)
    options = {"cut": 1, "lowest_score": 1}
    plan = irtproof.plan_items(bank, length=4, **options)
    assert (plan.items, plan.cut_score) == (("EDDEP04", "EDDEP22", "EDDEP29", "EDDEP41"), 10)
    precise = worse_consistency(form_of(bank, plan.items), cut_score=10, digits=15, **options)
    assert plan.best.consistency_below == pytest.approx(float(precise), abs=1e-12)
    assert round(float(precise), 3) == 0.836


@pytest.mark.parametrize("cut", [-0.5, 0.5, 1, 2])
def test_the_heuristic_says_so_and_finds_the_best_of_a_small_bank(cut, monkeypatch):
    best = irtproof.plan_items(SCREENER, cut=cut, length=4)
    monkeypatch.setattr(planning, "_EXHAUSTIVE_WORK", 0)
    plan = irtproof.plan_items(SCREENER, cut=cut, length=4)
    assert (best.exhaustive, plan.exhaustive) == (True, False)
    assert "heuristic" in str(plan)
    assert (plan.items, plan.cut_score) == (best.items, best.cut_score)


@pytest.mark.parametrize("ties", ["pass", "fail", "split"])
@pytest.mark.parametrize("command", ["items --length 4", "length --consistency 0.7"])
def test_the_printed_options_confirm_the_plan(command, ties, cli):
    name, *options = command.split()
    shared = ["example:screener", "--ties", ties, "--lowest-score", 1]
    arguments = ["plan", name, *shared, *options, "--cut-score", 19]
    printed = " ".join(cli(*arguments).out.split())
    confirming = printed.partition("conventions below and")[2].partition("Conventions")[0]
    found = cli("interval", *shared, *shlex.split(confirming), "--json").json["intervals"][0]
    plan = cli(*arguments, "--json").json
    form = plan["best"] if name == "items" else plan["forms"][0]
    assert type(plan["cut_score"]) is int
    assert plan["cut_score"] == form["cut_score"] == found["cut_score"]
    assert f'"{found["rule"]}"' in printed
    for key in ("theta_lower", "theta_upper", "consistency_below", "consistency_above"):
        assert form[key] == pytest.approx(found[key], abs=1e-12)


def test_the_figure_of_a_short_form_is_of_its_chosen_rule():
    plan = irtproof.plan_items(SCREENER, cut=2, length=4)
    theta, correct = plan.plot().lines[0].get_data()
    for bound in plan.best.theta_lower, plan.best.theta_upper:
        assert correct[theta == bound] == pytest.approx([0.9])


def test_no_rule_is_recommended_where_none_is_certain_for_both_groups():
    guessed = Bank([irtproof.LogisticItem(id=n, D=1, a=1, b=0, c=0.4) for n in "ab"])
    plans = irtproof.plan_items(guessed, cut=0, length=1), irtproof.cut_score_table(guessed, cut=0)
    assert best_consistency(guessed, 0) == 0
    for plan in plans:
        assert "next to nobody" in next(plan.blocks()).text


def test_a_short_form_keeps_its_own_scores(cli):
    options = ["plan", "items", "example:screener", "--length", "4", "--json"]
    plain = cli(*options, "--cut-score", 10).json
    shifted = cli(*options, "--cut-score", 19, "--lowest-score", 1).json
    assert shifted["items"] == plain["items"]
    assert shifted["cut_score"] == plain["cut_score"] + 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cut": 0, "cut_score": 5}, "one --cut"),
        ({"cut": [0, 1]}, "one --cut"),
        ({"cut": 0, "population": Discrete([1], [1])}, "one side"),
        ({"cut": 0, "length": 10}, "from 1 to 9"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        irtproof.plan_items(SCREENER, **{"length": 3} | options)


@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize("cut", [None, 0.5])
def test_each_row_of_the_table_is_that_cut_score_alone(cut, population):
    bank = irtproof.read_bank(REFERENCE / "scale_mixed.csv")
    options = {"cut": cut, "lowest_score": 1, "population": population}
    table = irtproof.cut_score_table(bank, **options)
    assert [row.cut_score for row in table.rows] + [*table.out_of_reach] == [*range(6, 17)]
    assert table.out_of_reach == (() if cut else (16,))
    for row in table.rows:
        alone = vars(irtproof.unreliability_interval(bank, cut_score=row.cut_score, **options))
        alone |= vars(irtproof.accuracy(bank, cut_score=row.cut_score, **options))
        expected = {name: alone[name] for name in vars(row)}
        assert vars(row) == pytest.approx(expected, abs=1e-12, nan_ok=True)


def test_cut_scores_are_ranked_only_for_the_same_true_groups(cli):
    command = ["plan", "cuts", "example:screener"]
    assert cli(*command, "--json").json["cut_score"] is None
    assert "best" not in cli(*command).out
    table = cli(*command, "--cut-score", 19, "--lowest-score", 1, "--json").json
    theta = irtproof.unreliability_interval(SCREENER, cut_score=10).theta_cut
    assert {row["theta_cut"] for row in table["rows"]} == {table["theta_cut"]} == {theta}
    assert table["cut_score"] == 9 + 9
    assert worse_consistency(SCREENER, cut=theta, cut_score=9) == best_consistency(SCREENER, theta)
    assert "not both" in cli(*command, "--cut", 1, "--cut-score", 10).err


def test_no_cut_score_is_best_for_one_true_group():
    table = irtproof.cut_score_table(SCREENER, cut=0, population=Discrete([1], [1]))
    assert table.cut_score is None
    assert "one side" in str(table)
