import csv
import itertools
import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import irtproof
from irtproof import InputError, Normal
from irtproof.auditing import design_file
from irtproof.auditing.designs import as_design
from irtproof.precise import sequential as precise
from irtproof_numeric.sequential import characteristic
from irtproof_numeric.sequential.exact import frontier as searches
from irtproof_numeric.sequential.exact.constant_bounds import constant_bounds
from irtproof_numeric.sequential.replay import replay
from support import REFERENCE

BROAD = irtproof.read_bank(REFERENCE / "bank_broad.csv")
SHORT_FILE = REFERENCE / "bank_short.csv"
SHORT = irtproof.read_bank(SHORT_FILE)
ALIKE = irtproof.bank_from_arrays(a=[1] * 8, b=[0] * 8, D=1)
VERSION_1 = Path(__file__).with_name("design_version_1.json")
LENGTHS = ("--cut", -0.5, "--min-items", 20, "--max-items", 200, "--json")
FEW = {"examinees": 5_000, "per_point": 2_000}


def test_the_shortest_test_for_an_accuracy(cli):
    target = "--accuracy", 0.952, "--free-standard"
    run = cli("tune", REFERENCE / "bank_broad.csv", *target, *LENGTHS)
    found = run.json
    assert (run.code, found["feasible"], found["disagreements"]) == (0, True, [])
    assert 0.952 <= found["brackets"]["accuracy"][0] < 0.95202
    assert found["mean_length"] <= 51
    accuracies = [point["accuracy"] for point in found["frontier"]]
    assert accuracies == sorted(accuracies)


def test_an_accuracy_out_of_reach(cli, tmp_path):
    saved = tmp_path / "design.json"
    target = "--accuracy", 0.99, "--free-standard"
    run = cli("tune", REFERENCE / "bank_broad.csv", *target, "--save", saved, *LENGTHS)
    found = run.json
    assert (run.code, found["feasible"], saved.exists()) == (0, False, False)
    assert found["ceiling"] == pytest.approx(0.953, abs=5e-4)
    assert found["ceiling"] - 1e-4 < found["accuracy"] <= found["ceiling"]


def test_the_induction_is_optimal_where_the_score_is_sufficient():
    """Against a recursion over every response pattern, which knows nothing of ratios or scores."""
    bank = irtproof.bank_from_arrays(a=[1.4] * 8, b=np.linspace(-1, 1.3, 8), D=1)
    theta, price, cost = np.linspace(-3, 3, 24), 0.004, 2
    weights = np.exp(-(theta**2) / 2) / np.exp(-(theta**2) / 2).sum()
    chances = irtproof.probabilities(bank, theta)

    def least_risk(mass, n):
        options = [cost * mass[theta < 0].sum(), mass[theta >= 0].sum()] if n else []
        if n < len(bank):
            later = sum(least_risk(mass * chances[:, n, k], n + 1) for k in (0, 1))
            options.append(price * mass.sum() + later)
        return min(options)

    population = irtproof.Discrete(theta, weights)
    start = as_design(bank, "sprt", cut=0, selection="order")
    design = searches.Frontier(bank, start, population, cost, hold=False).at(np.log(price))
    found = irtproof.audit(bank, design, population=population)
    risk = cost * found.confusion[0][1] + found.confusion[1][0] + price * found.mean_length
    assert risk == pytest.approx(least_risk(weights, 0), rel=1e-9)


def test_a_gap_in_the_frontier_is_searched(monkeypatch):
    bank = SHORT.take(range(10))
    start = as_design(bank, "sprt", cut=0)
    frontier, other = (searches.Frontier(bank, start, Normal(), 1, hold=False) for _ in range(2))
    target = frontier.points()[0].accuracy + 0.001
    between = irtproof.audit(bank, frontier.shortest(target))
    monkeypatch.setattr(searches, "GAP", np.inf)
    corner = irtproof.audit(bank, other.shortest(target))
    assert target <= between.accuracy < corner.accuracy
    assert between.mean_length < 0.95 * corner.mean_length


@pytest.mark.parametrize("curtailment", [None, 1])
def test_tuning_never_lengthens_a_design_that_meets_the_target(curtailment):
    options = {"cut": 0, "delta": 1, "alpha": 0.2, "beta": 0.1, "curtailment": curtailment}
    bank = irtproof.bank_from_arrays(a=[2] * 3, b=[0] * 3, D=1)
    given = irtproof.audit(bank, **options)
    tuned = irtproof.tune(
        bank, accuracy=given.accuracy - 1e-6, free_standard=True, **options, **FEW
    )
    assert tuned.usable
    assert tuned.mean_length <= given.mean_length + 1e-12


@pytest.mark.parametrize("curtailment", [None, 1, 0.9])
def test_a_design_written_as_bounds_decides_every_string_alike(curtailment):
    design = as_design(ALIKE, "sprt", cut=0, delta=0.7, min_items=2, curtailment=curtailment)
    strings = np.array(list(itertools.product((0, 1), repeat=8)))
    given, written = (
        replay(ALIKE, one, strings) for one in (design, searches.as_tuned(ALIKE, design))
    )
    np.testing.assert_array_equal(
        [given.decision, given.length], [written.decision, written.length]
    )


def test_a_computed_design_is_matched_to_within_the_loss():
    found = irtproof.tune(SHORT, cut=0, accuracy="given", **FEW)
    assert (found.method, found.max_loss, found.usable) == ("exact", 0.0005, True)
    assert found.accuracy >= irtproof.audit(SHORT, cut=0).accuracy - 0.0005
    assert found.mean_length < found.given.mean_length


def test_a_dearer_false_pass_is_made_rarer():
    even, dear = (
        irtproof.tune(SHORT, cut=0, accuracy=0.82, false_pass_cost=cost, **FEW) for cost in (1, 3)
    )
    assert dear.feasible
    assert dear.confusion[0][1] < 0.7 * even.confusion[0][1]
    assert dear.plot().get_legend()
    assert dear.plot(figure=1).get_legend()


def test_constant_bounds_that_give_the_nominal_rates():
    options = {"cut": -0.5, "delta": 0.4, "alpha": 0.03, "beta": 0.15, "max_items": 50}
    found = irtproof.tune(BROAD, **options, **FEW)
    assert found.feasible
    assert 0.98 * 0.03 < found.brackets["false_pass"][1] <= 0.03
    assert 0.98 * 0.15 < found.brackets["false_fail"][1] <= 0.15
    assert len(set(found.design.rule.upper)) == 1


def test_rates_that_only_an_early_stop_can_give():
    """No cut on the summed score of all six items has these rates."""
    bank = irtproof.bank_from_arrays(a=[1.5] * 6, b=[-0.7, 0.6, 0.7, 0.3, 0.3, -1.2], D=1)
    tuned = irtproof.tune(bank, cut=0, delta=1, alpha=0.1, beta=0.1, **FEW)
    assert tuned.usable
    assert not tuned.impossible
    found = constant_bounds(bank, tuned.given_design, hold=False)
    assert irtproof.audit(bank, found, alpha=0.1, beta=0.1).promise_kept
    assert irtproof.audit(bank, tuned.design).test_could_keep


def test_the_length_that_rates_would_need():
    options = {"cut": -0.5, "delta": 0.5, "min_items": 2}
    for free in (False, True):
        tune = partial(irtproof.tune, BROAD, free_standard=free, **options, **FEW)
        needed = tune(max_items=10).items_needed
        assert tune(max_items=needed).feasible
        assert not tune(max_items=needed - 2).feasible
    assert not irtproof.audit(BROAD, max_items=needed - 2, **options).test_could_keep


def test_a_population_far_from_the_cut_needs_no_testing():
    found = irtproof.tune(
        BROAD, cut=0, accuracy=0.99, max_items=60, population=Normal(8, 0.5), **FEW
    )
    assert found.accuracy > 0.999
    assert found.mean_length == pytest.approx(6)


def test_a_simulation_that_disagrees_exits_1(cli, monkeypatch, tmp_path):
    honest = characteristic.simulate_together
    drifted = irtproof.Bank([replace(item, b=float(item.b) + 0.1) for item in SHORT])
    monkeypatch.setattr(
        characteristic,
        "simulate_together",
        lambda *args, **kw: honest(*args, **kw | {"true_bank": drifted}),
    )
    run = cli("tune", SHORT_FILE, "--cut", 0, "--accuracy", 0.85, "--save", tmp_path / "d.json")
    assert run.code == 1
    assert "disagrees" in run.out
    assert not list(tmp_path.iterdir())


def test_a_saved_design_is_audited_as_it_was_tuned(cli, tmp_path):
    saved = tmp_path / "design.json"
    target = ("--cut", -0.5, "--accuracy", 0.86, "--min-items", 3)
    tuned = cli("tune", SHORT_FILE, *target, "--save", saved, "--json").json
    audited = cli("audit", SHORT_FILE, "--design", saved, "--cut", -0.5, "--json").json
    assert (audited["promises"], audited["promise_kept"]) == (False, None)
    for name in ("accuracy", "mean_length", "false_pass", "false_fail", "design"):
        assert audited[name] == tuned[name]


@pytest.mark.parametrize("target", [{"accuracy": 0.8}, {"delta": 1, "alpha": 0.2, "beta": 0.2}])
def test_the_table_of_bounds_is_enough_to_give_the_test(tmp_path, target):
    bank = irtproof.read_bank(REFERENCE / "scale_mixed.csv")
    tuned = irtproof.tune(bank, cut=0.3, min_items=2, **target, **FEW)
    tuned.write_bounds(tmp_path / "bounds.csv")
    assert_table_gives_the_test(tmp_path / "bounds.csv", bank, tuned.design)


def test_the_table_of_bounds_settles_ties(tmp_path):
    design = searches.as_tuned(ALIKE, as_design(ALIKE, "sprt", cut=0, delta=0.4))
    design_file.write_bounds(tmp_path / "bounds.csv", ALIKE, design)
    assert_table_gives_the_test(tmp_path / "bounds.csv", ALIKE, design)


def assert_table_gives_the_test(path, bank, design):
    rows = list(csv.DictReader(path.read_text("utf-8").splitlines()))

    def deliver(responses):
        ratio = 0
        for row in rows:
            ratio += float(row[f"step_{responses[bank.ids.index(row['id'])]}"])
            if ratio >= float(row["pass_at_or_above"] or "inf"):
                return 1, int(row["number"])
            if ratio <= float(row["else_fail_at_or_below"] or "-inf"):
                return 0, int(row["number"])
        return None

    strings = np.array(list(itertools.product(*map(range, bank.categories))))
    paths = replay(bank, design, strings)
    assert list(map(deliver, strings)) == list(zip(paths.decision, paths.length, strict=True))


def test_the_held_standard_is_optimal_where_the_score_is_sufficient():
    """With the tilt as a Lagrange multiplier, against a recursion over every response pattern."""
    bank = irtproof.bank_from_arrays(a=[1.4] * 8, b=np.linspace(-1, 1.3, 8), D=1)
    theta, price, tilt = np.r_[0, np.linspace(-2, 3, 20)], 0.004, 0.07
    weights = np.exp(-((theta[1:] - 0.5) ** 2) / 2)
    weights /= weights.sum()
    chances = irtproof.probabilities(bank, theta)

    def least_risk(mass, n):
        below, above = mass[1:][theta[1:] < 0].sum(), mass[1:][theta[1:] >= 0].sum()
        options = [below + tilt * mass[0], above] if n else []
        if n < len(bank):
            later = sum(least_risk(mass * chances[:, n, k], n + 1) for k in (0, 1))
            options.append(price * (below + above) + later)
        return min(options)

    population = irtproof.Discrete(theta[1:], weights)
    start = as_design(bank, "sprt", cut=0, selection="order")
    chain = searches.Frontier(bank, start, population, 1, hold=True).chain
    design = searches.with_bounds(start, *chain.bounds(price, 1, tilt, np.full((2, 8), np.nan)))
    found = irtproof.audit(bank, design, population=population, theta=0)
    risk = 1 - found.accuracy + price * found.mean_length + tilt * found.curve[0].p_pass
    assert risk == pytest.approx(least_risk(np.r_[1, weights], 0), rel=1e-9)


@pytest.mark.parametrize("target", [{"accuracy": 0.84}, {"delta": 0.8, "alpha": 0.1, "beta": 0.1}])
def test_the_standard_is_held_unless_it_is_freed(target):
    options = {"cut": -0.2, "population": Normal(0.6, 1), "max_items": 12, **target, **FEW}
    held, free = (irtproof.tune(SHORT, free_standard=free, **options) for free in (False, True))
    assert held.usable
    assert "The standard is held" in held.verdict().text
    assert free.mean_length <= held.mean_length
    for found in (held, free):
        theta = [-0.2, found.effective_cut]
        truth = precise.operating_characteristic(SHORT, found.design, theta, digits=10)
        assert [float(p) for p in truth.decisions[:, 1]] == pytest.approx(
            [found.p_pass_at_cut, 0.5]
        )
    assert abs(held.p_pass_at_cut - 0.5) <= 0.005 < abs(free.p_pass_at_cut - 0.5)
    assert f"the effective cut is {free.effective_cut:.3f}" in free.verdict().text


def test_a_test_too_short_to_hold_the_standard_says_so():
    bank = irtproof.bank_from_arrays(a=[2], b=[0], D=1)
    found = irtproof.tune(bank, cut=0.3, accuracy=0.6, **FEW)
    assert found.p_pass_at_cut == pytest.approx(1 / (1 + np.exp(-0.6)))
    assert found.effective_cut == pytest.approx(0, abs=1e-9)
    assert "lower than the cut, and no nearer one was found" in found.verdict().text


@pytest.mark.parametrize(
    "population",
    [
        Normal("0.5", 2),
        irtproof.Discrete([-1, 0.5], [1, 3]),
        irtproof.Density([-1, 0, 1], [1, 3, 2]),
    ],
)
def test_a_saved_design_remembers_its_population(tmp_path, population):
    tuned = irtproof.tune(SHORT, cut=0, accuracy=0.7, population=population, **FEW)
    tuned.save(tmp_path / "design.json")
    design = irtproof.read_design(tmp_path / "design.json", SHORT)
    assert irtproof.audit(SHORT, design).accuracy == tuned.accuracy
    other = irtproof.audit(SHORT, design, population=Normal(0, 1))
    assert other.accuracy != tuned.accuracy
    assert "tuned for another population" in " ".join(str(other).split())


def test_rates_that_were_the_target_stay_a_promise(tmp_path):
    irtproof.tune(BROAD, cut=0, delta=0.8, max_items=20, **FEW).save(tmp_path / "design.json")
    assert irtproof.audit(BROAD, irtproof.read_design(tmp_path / "design.json", BROAD)).promise_kept


def test_a_version_1_file_promises_only_rates_that_were_its_target():
    copied = irtproof.read_design(VERSION_1, SHORT)
    assert irtproof.audit(SHORT, copied).promise_kept is None
    assert irtproof.audit(SHORT, copied, alpha=0.5, beta=0.1).promise_kept is False
    targeted = irtproof.read_design(VERSION_1.with_name("design_version_1_rates.json"), SHORT)
    assert irtproof.audit(SHORT, targeted).promise_kept


def test_a_version_2_file_opens():
    design = irtproof.read_design(VERSION_1.with_name("design_version_2.json"), SHORT)
    found = irtproof.audit(SHORT, design, theta=-0.5)
    assert found.conventions["population"] == "normal, mean 0.5, SD 1"
    assert (found.accuracy, found.curve[0].p_pass) == pytest.approx((0.89, 0.5), abs=0.005)


def test_a_version_1_file_opens():
    design = irtproof.read_design(VERSION_1, SHORT)
    assert (design.min_items, design.max_items, design.rule.upper[0]) == (3, 8, np.inf)
    assert irtproof.audit(SHORT, design).accuracy == pytest.approx(0.86, abs=0.002)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.update(version=4), "version 4"),
        (lambda file: file.pop("format"), "not a design"),
        (lambda file: file.pop("design"), "lacks 'design'"),
        (lambda file: file["design"]["rule"].pop("delta"), "lacks 'delta'"),
        (lambda file: file["items"].reverse(), "items are not those"),
        (lambda file: file["bank"].update(sha256="0"), "--true-bank"),
        (lambda file: file["design"].update(max_item=3), "damaged"),
        (lambda file: file["design"]["rule"].update(lower="low"), "damaged"),
        (lambda file: file["design"]["rule"]["upper"].pop(), "one upper bound"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(tmp_path, damage, message):
    content = json.loads(VERSION_1.read_bytes())
    damage(content)
    (tmp_path / "design.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        irtproof.read_design(tmp_path / "design.json", SHORT)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("audit", "--design", VERSION_1, "--cut", 0), "has cut -0.5"),
        (("audit", "--design", VERSION_1, "--rule", "glr"), "has rule tuned"),
        (("audit", "--design", SHORT_FILE), "not a design"),
        (("audit", "--design", "missing.json"), "cannot read"),
        (("tune", "--cut", 0, "--cut", 1), "one cut"),
        (("tune", "--cut", 0, "--accuracy", 0.9, "--max-loss", 0), "drop --accuracy"),
        (("tune", "--cut", 0, "--max-loss", 0.05), "as in 0.0005"),
        (("tune", "--cut", 0, "--selection", "estimate", "--alpha", 1e-5), "to 1,000,000 or"),
        (("tune", "--cut", 0, "--accuracy", 95), "proportion"),
        (("tune", "--cut", 0, "--alpha", 1e-20), "down to 1e-08"),
        (("tune", "--cut", 0, "--false-pass-cost", 2), "goes with --accuracy"),
        (("tune", "--cut", 0, "--save", SHORT_FILE), "also an input"),
        (("tune", "--cut", 0, "--save", "same", "--bounds", "same"), "of their own"),
    ],
)
def test_refusals(cli, arguments, message):
    run = cli(arguments[0], SHORT_FILE, *arguments[1:])
    assert run.code == 2
    assert message in run.err
