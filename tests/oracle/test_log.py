"""Right logs raise no alarm, and a planted fault is placed, named and counted."""

import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtri

import irtproof
from irtproof import InputError, oracle
from oracle.delivery_system import BANK as COLUMNS
from oracle.delivery_system import DESIGN, IDS, B, System, system

BANK = irtproof.read_bank(COLUMNS | {"area": ["x", "y"] * 20})
RIGHT = System().log()
MIRTCAT = Path(__file__).parent / "mirtcat"


def judged(log, **changes):
    return oracle.log(BANK, log, **DESIGN | changes)


def causes(judgement):
    found = judgement.aspects.items()
    return {name: [cause.fault for cause in x.causes] for name, x in found if x.departures}


def without(log, *names):
    return {name: column for name, column in log.items() if name not in names}


def best_three(self, theta, items, draw):
    return draw.choice([j for j in np.argsort(-self.information(theta)) if j not in items][:3])


def test_right_log_is_judged_at_every_step():
    found = judged(RIGHT)
    assert found.ok
    assert [x.judged for x in found.aspects.values()] == [len(RIGHT["item"])] * 4 + [40]
    assert (found.decisions_known, found.decisions_changed, found.decisions_open) == (40, 0, 0)


@pytest.mark.parametrize("form", ["{:.2f}", "{:.3f}", "{:.3g}"])
@pytest.mark.parametrize("lacks", [(), ("theta",), ("theta", "se", "decision")])
def test_rounding_and_absent_columns_raise_no_alarm(form, lacks):
    assert judged(without(system(shown=lambda _, x: form.format(x)).log(), *lacks)).ok


def test_rounding_excuses_nothing_once_the_tolerance_is_stated():
    rounded = system(shown=lambda _, x: f"{x:.2f}").log(6)
    assert [judged(rounded, tolerance=x).ok for x in (0.001, 0.0051)] == [False, True]


def test_randomesque_choice_is_allowed_for_if_stated_and_named_if_not():
    log = system(choose=best_three).log()
    assert judged(log, randomesque=3).ok
    assert causes(judged(log)) == {"item": ["randomesque"]}


def test_either_of_two_equal_items_may_come_first():
    twins = irtproof.read_bank({"id": list("xyz"), "D": [1] * 3, "a": [1, 1, 0.5], "b": [0] * 3})
    log = {"examinee": [1, 1, 2, 2], "item": list("xyyx"), "response": [1, 0, 0, 1]}
    decided = log | {"decision": ["", "pass", "", "fail"]}  # the ratio ends on 0, a tie
    assert oracle.log(twins, decided, cut=0, max_items=2).ok
    assert not oracle.log(twins, log | {"item": list("xzyx")}, cut=0, max_items=2).ok


def variance(self, items, responses):
    theta, se = System.estimate(self, items, responses)
    return theta, se**2


def error_without_prior(self, items, responses):
    theta, _ = System.estimate(self, items, responses)
    return theta, self.information(theta)[items].sum() ** -0.5


def nearest(self, theta, items, draw):
    return next(j for j in np.argsort(abs(B - theta)) if j not in items)


@pytest.mark.parametrize(
    ("methods", "named"),
    [
        ({"D": 1}, {"item": ["D-1"], "estimate": ["D-1"], "se": ["D-1"]}),
        ({"grid": np.linspace(-4, 4, 15)}, {"estimate": ["coarse-grid"], "se": ["coarse-grid"]}),
        ({"estimate": variance}, {"se": ["variance-for-se"]}),
        ({"estimate": error_without_prior}, {"se": ["prior-left-out"]}),
        ({"choose": nearest}, {"item": ["nearest-difficulty"]}),
        ({"choose": lambda s, t, *x: System.choose(s, 0, *x)}, {"item": ["estimate-not-updated"]}),
        ({"choose": lambda s, t, _, x: System.choose(s, t, [], x)}, {"item": ["item-repeated"]}),
        (
            {"stops": lambda s, t, se: abs(t - 0.2) >= ndtri(0.9) * se},
            {"stop": ["one-sided-level", "other-limit"]},
        ),
        ({"least": 3}, {"stop": ["other-length"]}),
        ({"least": 1}, {"stop": ["min-items-ignored", "other-length"]}),
        ({"most": 13}, {"stop": ["other-length", "one-step-behind"]}),
        (
            {"decide": lambda s, t: System.decide(s, 0.4 - t)},
            {"decision": ["categories-reversed"]},
        ),
        ({"stops": lambda s, t, se: int(1e6 * se) % 3 == 0}, {"stop": []}),
    ],
    ids=lambda x: "-".join(x),
)
def test_planted_fault_is_named_where_it_is_and_nowhere_else(methods, named):
    assert causes(judged(system(**methods).log())) == named


def test_estimate_logged_before_the_response_is_named():
    firsts = np.diff([int(x[1:]) for x in RIGHT["examinee"]], prepend=-1) > 0
    stale = np.where(firsts, 0, np.roll(RIGHT["theta"], 1))
    log = without(RIGHT, "se", "decision") | {"theta": stale}
    assert causes(oracle.log(BANK, log, estimator="eap")) == {"estimate": ["one-step-behind"]}


@settings(max_examples=5)
@given(st.integers(0, len(RIGHT["item"]) - 1))
def test_one_spoilt_cell_is_the_first_departure(row):
    errors = [x + 0.01 * (k == row) for k, x in enumerate(RIGHT["se"])]
    found = oracle.log(BANK, RIGHT | {"se": errors}, estimator="eap")
    first, examinee = found.first_departure, RIGHT["examinee"][row]
    step = row - RIGHT["examinee"].index(examinee) + 1
    assert (first.examinee, first.step, first.row, first.aspect) == (examinee, step, row + 1, "se")
    assert (found.departing, causes(found)) == (1, {"se": []})


def test_changed_decisions_are_counted_as_a_right_system_would_find():
    log = system(D=1, cut=0.6, least=12).log()
    right, changed = System(), []
    for start in range(0, len(log["item"]), 12):
        items = [IDS.index(id) for id in log["item"][start : start + 12]]
        theta, _ = right.estimate(items, log["response"][start : start + 12])
        changed += [log["examinee"][start]] * (right.decide(theta) != log["decision"][start + 11])
    found = judged(log, min_items=12)
    assert (list(found.changed_examinees), len(changed) > 2) == (changed, True)


def test_a_test_that_stops_too_soon_leaves_its_decision_open():
    found = judged(system(most=4).log())
    lengths = [RIGHT["examinee"].count(f"p{k}") for k in range(40)]
    assert (found.decisions_changed, found.decisions_open) == (0, sum(n > 4 for n in lengths))


@pytest.mark.parametrize(
    "design",
    [
        {"rule": "sprt", "delta": 0.4},
        {"rule": "sprt", "delta": 0.4, "curtailment": 0.9, "selection": "kl"},
        {"rule": "glr", "selection": "estimate", "content": "area"},
        {"rule": "bayes", "selection": "order"},
        {"rule": "ci", "randomesque": 3},
        {"rule": "sprt", "delta": 0.4, "cut": [-0.6, 0.6], "selection": "nearest-cut"},
    ],
    ids=lambda x: "-".join(map(str, x.values())),
)
def test_replay_follows_its_own_design_and_no_other(design, tmp_path):
    design = {"cut": 0.2, "min_items": 3, "max_items": 15} | design
    draw = np.random.default_rng(2)
    responses = draw.random((60, 40)) < System().p(draw.normal(size=60))
    replayed = irtproof.replay(BANK, responses=responses, **design)
    replayed.traces_to_csv(tmp_path / "log.csv")
    rows = list(csv.DictReader((tmp_path / "log.csv").read_text("utf-8").splitlines()))
    log = {name: [row[name] for row in rows] for name in ("examinee", "item", "response")}
    log["decision"] = np.repeat(replayed.decision, replayed.length)
    found = oracle.log(BANK, log, **design)
    assert (found.ok, found.aspects["decision"].judged) == (True, 60), found
    assert oracle.log(BANK, log, **design | {"min_items": 15}).aspects["stop"].departures


def test_selection_by_posterior_and_stopping_by_standard_error():
    def by_posterior(self, theta, items, draw):
        p = self.p(self.grid)[:, items]
        weights = np.where(self.responses if items else [], p, 1 - p).prod(axis=1)
        weights *= np.exp(-(self.grid**2) / 2)
        return next(j for j in np.argsort(-weights @ self.table) if j not in items)

    def estimate(self, items, responses):
        self.responses = responses
        return System.estimate(self, items, responses)

    table = np.array([System().information(x) for x in System.grid])
    changed = {"choose": by_posterior, "estimate": estimate, "table": table}
    log = system(stops=lambda s, theta, se: se <= 0.42, **changed).log()
    design = {"rule": "se", "stop_se": 0.42, "confidence": None}
    assert judged(log, selection="posterior", **design).ok
    assert causes(judged(log, **design)) == {"item": ["other-selection"]}


def test_skipped_item_counts_for_nothing():
    log = {"examinee": [1, 1, 1], "item": IDS[:3], "response": [1, None, 0]}
    theta = [System().estimate(*x)[0] for x in (([0], [1]), ([0], [1]), ([0, 2], [1, 0]))]
    assert oracle.log(BANK, log | {"theta": theta}, estimator="eap").ok
    theta = [System().estimate([0, 1, 2][:n], [1, 0, 0][:n])[0] for n in (1, 2, 3)]
    found = oracle.log(BANK, log | {"theta": theta}, estimator="eap")
    assert causes(found) == {"estimate": ["missing-as-lowest"]}


@pytest.mark.parametrize(
    ("theta", "decision", "departs"),
    [
        ([-1, -1.5], "fail", []),
        ([-np.inf, -np.inf], "fail", []),
        ([-1, -0.5], "fail", ["estimate"]),
        ([None, 6], "pass", ["estimate", "decision"]),
    ],
)
def test_all_wrong_may_get_any_stand_in_that_does_not_rise(theta, decision, departs):
    log = {"examinee": [1, 1], "item": IDS[:2], "response": [0, 0], "decision": ["", decision]}
    found = oracle.log(BANK, log | {"theta": theta}, "ci", cut=0, selection="order", max_items=2)
    assert (list(causes(found)), found.decisions_changed) == (departs, decision == "pass")


def test_local_maximum_is_named():
    items = {"id": list("xyz"), "a": [0.5, 1.5, 2], "b": [2, -3, 2]}
    bank = irtproof.read_bank(items | {"D": [1.702] * 3, "c": [0.25] * 3})
    log = {"examinee": [1] * 3, "item": list("xyz"), "response": [0, 1, 1]}
    found = oracle.log(bank, log | {"theta": [None, None, -1.5048]})
    assert (causes(found), found.first_departure.expected) == (
        {"estimate": ["local-maximum"]},
        "2.39444",
    )


def test_logs_of_mirtcat(cli, tmp_path):
    design = ["--rule", "ci", "--cut", 0, "--confidence", 0.95, "--selection", "estimate"]
    design += ["--min-items", 4, "--max-items", 12, "--start-theta", 0, "--json"]

    def run(name, *options):
        log = MIRTCAT / f"{name}.csv"
        return cli(
            "oracle", "log", MIRTCAT / "bank.csv", log, *design, "--estimator", name, *options
        )

    assert run("eap").code == 0
    weighted = run("wle", "--csv", tmp_path / "out.csv", "--html", tmp_path / "page.html")
    (cause,) = weighted.json["aspects"]["estimate"]["causes"]
    assert (weighted.code, cause["fault"]) == (1, "jeffreys-mode")
    assert len((tmp_path / "out.csv").read_text("utf-8").splitlines()) == 7


def test_saved_and_reordered_log_gives_the_same_result(tmp_path):
    log = system(D=1, shown=lambda _, x: f"{x:.4f}").log(4)
    steps = [log["examinee"][: k + 1].count(x) for k, x in enumerate(log["examinee"])]
    scaled = {"theta": [f"{50 + 10 * float(x):.3f}" for x in log["theta"]], "Position": steps}
    scaled["se"] = [f"{10 * float(x):.3f}" for x in log["se"]]
    scaled["response"] = [x + 1 for x in log["response"]]
    rows = sorted(zip(*(log | scaled).values(), strict=True), key=lambda row: row[1])
    lines = ["Export", "", "Person ID;Question;Response;THETA;SEM;Decision;Position"]
    lines += [";".join(map(str, row)).replace(".", ",") for row in rows]
    (tmp_path / "log.csv").write_text("\r\n".join(lines), encoding="utf-16")
    options = {"scale": "50,10", "cut": 52, "start_theta": 50, "lowest_score": 1}
    other = judged(tmp_path / "log.csv", columns={"item": "Question"}, **options)
    counts = [[(x.departures, x.causes) for x in j.aspects.values()] for j in (other, judged(log))]
    assert counts[0] == counts[1]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"item": ["q1", "q99"]}, {}, "row 2: the item 'q99'"),
        ({"response": [1, 2]}, {}, "row 2: 2 is not a score"),
        ({"response": [1, "A"]}, {}, "A is not a score"),
        ({"examinee": [1, ""]}, {}, "examinee is empty"),
        ({"theta": [0, "high"]}, {}, "not a number"),
        ({"decision": ["", "maybe"]}, {"cut": 0}, "must be pass, fail"),
        ({"decision": ["", 2]}, {"cut": 0}, "must be pass, fail"),
        ({"step": [1, 1]}, {}, "has it twice"),
        (
            {"se": [1, 1], "sem": [1, 1], "standard error": [1, 1]},
            {"columns": {"se": "x"}},
            "no columns",
        ),
        ({}, {}, "nothing in table can be judged"),
        ({}, {"rule": "se"}, "needs its limit"),
        ({}, {"stop_se": 0}, "above 0"),
        ({}, {"stop_se": 0.3, "alpha": 0.1}, "alpha belongs"),
        ({}, {"selection": "kl"}, "needs the cut"),
        ({}, {"estimator": "bm"}, "estimator must be"),
    ],
)
def test_what_cannot_be_judged_is_refused(columns, options, message):
    log = {"examinee": [1, 1], "item": ["q1", "q2"], "response": [1, 0]}
    with pytest.raises(InputError, match=message):
        oracle.log(BANK, log | columns, **options)
