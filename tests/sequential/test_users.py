"""Users' rules and selectors, against the built-in ones and against brute force."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import irtproof
from irtproof import SPRT, InputError, Normal, plugins
from irtproof_numeric.data.rules import RULES
from irtproof_numeric.sequential.simulation import simulated_responses
from support import REFERENCE, banks, reference

SHORT = irtproof.read_bank(REFERENCE / "bank_short.csv")
BROAD = irtproof.read_bank(REFERENCE / "bank_broad.csv")
AREAS = replace(BROAD.take(range(60)), columns={"area": ("x", "y", "y") * 20})


@dataclass(frozen=True, kw_only=True)
class Wald(irtproof.Rule):
    def statistic(self, history, cut):
        low, high = history.log_likelihood([cut - float(self.delta), cut + float(self.delta)]).T
        return high - low

    def bounds(self, n):
        alpha, beta = float(self.alpha), float(self.beta)
        return math.log(beta / (1 - alpha)), math.log((1 - beta) / alpha)


@dataclass(frozen=True, kw_only=True)
class Triangle(Wald):
    height: float = 3

    def bounds(self, n):
        return -self.height * (1 - n / 12), self.height * (1 - n / 12)


@dataclass(frozen=True, kw_only=True)
class Streak(irtproof.Rule):
    """It looks at the order of the responses, and at positions in the bank."""

    def statistic(self, history, cut):
        return ((2 * history.responses - 1) * (1 + history.items % 2))[:, -2:].sum(axis=1)

    def bounds(self, n):
        return -3, 3


def at_cut(history):
    return irtproof.information(history.bank, -0.5)


def at_eap(history):
    return irtproof.information(history.bank, history.estimate("eap"))


def responses(bank, count, *, skipped=0.0):
    _, drawn = simulated_responses(bank, Normal(-0.5, 1), examinees=count)
    return np.where(np.random.default_rng(0).random(drawn.shape) < skipped, np.nan, drawn)


def assert_same_tests(ours, theirs):
    for name in ("decision", "length", "forced", "ran_out"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))
    for one, other in zip(ours.traces, theirs.traces, strict=True):
        assert (one.items, one.responses) == (other.items, other.responses)
        np.testing.assert_allclose(one.statistic, other.statistic, atol=1e-12)


def test_the_triangle_matches_the_reference():
    case = reference("designs.json")["triangle"]
    options = {"selection": "order", "min_items": 1, "max_items": 12, "theta": case["theta"]}
    audit = irtproof.audit(SHORT, Triangle(cut=-0.5, delta=0.4), **options)
    assert (audit.method, audit.algorithm, audit.promises) == ("exact", "paths", False)
    for name in case.keys() - {"bank", "options", "theta", "p_pass", "pass_rate_in_3_attempts"}:
        assert getattr(audit, name) == pytest.approx(case[name], abs=1e-6), name
    retaken = irtproof.audit(SHORT, Triangle(cut=-0.5, delta=0.4), **options, attempts=3)
    assert retaken.pass_rate == pytest.approx(case["pass_rate_in_3_attempts"], abs=1e-6)
    assert [point.p_pass for point in audit.curve] == pytest.approx(case["p_pass"], abs=1e-6)
    assert (audit.conventions["rule"], audit.conventions["height"]) == ("triangle", 3)


OPTIONS = [
    {},
    {"cut": [-1, 0.5], "selection": "kl"},
    {"forced": "estimate", "min_items": 9},
    {"forced": "sign", "alpha": 0.2, "selection": "estimate"},
    {"content": "area", "randomesque": 3},
    {"selection": "random"},
]


@pytest.mark.parametrize("skipped", [0, 0.7])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_a_users_sprt_replays_as_ours(options, skipped):
    options = {"cut": -0.5, "delta": 0.3, "max_items": 25} | options
    given = responses(AREAS, 150, skipped=skipped)
    assert_same_tests(*(irtproof.replay(AREAS, rule, given, **options) for rule in (Wald, "sprt")))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("options", [{}, {"content": "area", "randomesque": 4}], ids=str)
def test_a_users_selection_at_the_cut_replays_as_ours(rule, options):
    options = {"cut": -0.5, "max_items": 25} | options
    given = responses(AREAS, 100, skipped=0.5 * bool(options))
    pair = (irtproof.replay(AREAS, rule, given, selection=s, **options) for s in (at_cut, "cut"))
    assert_same_tests(*pair)


@pytest.mark.parametrize("options", [{"max_items": 200}, {"max_items": 8, "max_exposure": 0.6}])
def test_simulations_count_the_same(options):
    bank = AREAS if "max_exposure" in options else BROAD
    options = {"cut": -0.5, "examinees": 6000} | options
    ours = irtproof.simulate(bank, "sprt", **options)
    theirs = irtproof.simulate(bank, Wald, selection=at_cut, **options)
    np.testing.assert_array_equal(ours.confusion, theirs.confusion)
    np.testing.assert_array_equal(ours.lengths, theirs.lengths)


@pytest.mark.parametrize(("rule", "ours"), [(Wald, "sprt"), *((name, name) for name in RULES)])
def test_enumeration_gives_the_built_in_audit(rule, ours):
    options = {"cut": -0.5, "delta": 0.4, "alpha": 0.1, "beta": 0.2, "max_items": 8}
    options["true_bank"] = irtproof.Bank([replace(item, b=float(item.b) + 0.2) for item in SHORT])
    theirs = irtproof.audit(SHORT, rule, selection=at_cut, **options)
    built_in = irtproof.audit(SHORT, ours, **options)
    assert theirs.method == "exact"
    for name in ("accuracy", "mean_length", "false_pass", "forced_share", "kappa", "theta_upper"):
        assert getattr(theirs, name) == pytest.approx(getattr(built_in, name), abs=1e-8)


@settings(max_examples=8)
@given(banks(4), st.sampled_from([at_eap, "estimate", "order"]), st.sampled_from([0, (-1, 1)]))
def test_enumeration_matches_brute_force(bank, selection, cut):
    options = {"cut": cut, "selection": selection, "max_items": max(len(bank) - 1, 1)}
    patterns = np.array(list(itertools.product(*map(range, bank.categories))))
    chances = np.exp(irtproof.log_likelihood(bank, patterns, 0.3))[:, 0]
    replayed = irtproof.replay(bank, Streak, patterns, **options)
    audit = irtproof.audit(
        bank, Streak, theta=0.3, population=irtproof.Discrete([0.3], [1]), **options
    )
    assert audit.method == "exact"
    assert audit.curve[0].p_pass == pytest.approx(chances @ (replayed.decision > 0), abs=1e-12)
    assert audit.mean_length == pytest.approx(chances @ replayed.length, abs=1e-12)
    for item, share in (audit.exposure or {}).items():
        assert share == pytest.approx(chances @ [item in t.items for t in replayed.traces])


def test_a_long_or_random_test_is_simulated():
    sizes = {"cut": 0, "examinees": 200, "per_point": 100}
    assert "rule wald may use" in irtproof.audit(BROAD, Wald, max_items=19, **sizes).why
    assert "at random" in irtproof.audit(SHORT, Wald, max_items=4, randomesque=2, **sizes).why


@pytest.mark.parametrize("method", ["ml", "wle", "map", "eap"])
@pytest.mark.parametrize("prior", [Normal(), Normal(2, 0.2), Normal(0, 30)], ids=str)
def test_a_history_agrees_with_the_public_functions(method, prior):
    lengths = set()

    def spy(history):
        lengths.add(history.n)
        theta = history.estimate(method, prior=prior)
        arrays = history.items, history.responses, theta, history.log_likelihood([0, 1])
        assert not any(array.flags.writeable for array in arrays)
        if history.n in (1, 7, 39):
            patterns = np.full((len(history), len(BROAD)), np.nan)
            np.put_along_axis(patterns, history.items, history.responses, axis=1)
            expected = irtproof.estimate(BROAD, patterns, method=method, prior=prior).theta
            np.testing.assert_allclose(theta, expected, atol=1e-8)
            logs = irtproof.log_likelihood(BROAD, patterns, [0, 1, *theta])
            np.testing.assert_allclose(arrays[-1], logs[:, :2], rtol=1e-12)
            own = history.log_likelihood(theta[:, None])[:, 0]
            np.testing.assert_allclose(own, logs[:, 2:].diagonal(), rtol=1e-12, atol=1e-14)
        return irtproof.information(history.bank, theta)

    irtproof.simulate(BROAD, cut=0, selection=spy, max_items=40, examinees=30)
    assert lengths == set(range(40))


def test_the_guard_holds_for_a_rule_that_is_not_known_to_be_monotone():
    class Backwards(Wald):
        def statistic(self, history, cut):
            return np.where(history.responses[:, 0], -np.inf, np.inf)

    patterns = [[0] * 14, [1] * 14, [0, 1] * 7]
    replayed = irtproof.replay(SHORT, Backwards(cut=0), patterns, selection="order", min_items=4)
    assert (replayed.decision.tolist(), replayed.length.tolist()) == ([0, 1, 1], [14, 14, 4])


def test_only_given_rates_are_a_promise():
    def audit(**rates):
        return irtproof.audit(SHORT, Triangle(cut=0, delta=0.4), max_items=5, **rates)

    assert [audit(**r).promises for r in ({}, {"alpha": 0.4})] == [False, False]
    assert audit(alpha=0.45, beta=0.45).promise_kept is True
    assert audit(alpha=0.01, beta=0.01).promise_kept is False


def test_pages_say_what_was_not_checked(tmp_path):
    design = {"max_items": 8, "selection": at_eap}
    irtproof.audit(SHORT, Triangle(cut=0), **design).to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "The routes agree" in page
    assert "rule triangle are your code and were not cross-checked" in page
    assert "selector at_eap is your code" in page


def test_the_precise_route_can_disagree_about_a_users_rule(monkeypatch):
    from irtproof.witnesses.engine import check_steps
    from irtproof_numeric.sequential import bounds

    design = irtproof.Design(rule=Triangle(cut=0, delta=0.4), min_items=1, max_items=12)
    assert next(check_steps(SHORT, design)).ok
    true = bounds.users_bounds
    monkeypatch.setattr(bounds, "users_bounds", lambda design: true(design) / 2)
    assert not next(check_steps(SHORT, design)).ok


def test_tuning_starts_from_a_users_rule():
    rule = Triangle(cut=-0.5, delta=0.4)
    tuned = irtproof.tune(SHORT, rule, accuracy=0.85, max_items=12, examinees=2000, per_point=500)
    assert tuned.given.accuracy == pytest.approx(irtproof.audit(SHORT, rule, max_items=12).accuracy)
    assert tuned.usable
    assert '"height": 3' in tuned.to_json()
    assert irtproof.tune(SHORT, rule, max_items=6, examinees=500, per_point=500).max_loss == 0.0005
    with pytest.raises(InputError, match="promises no rates"):
        irtproof.tune(SHORT, replace(rule, alpha=0.1), max_items=12)


def test_tuning_keeps_a_users_selector(tmp_path, monkeypatch):
    def easiest(history):
        return irtproof.probabilities(history.bank, history.estimate("eap"))[..., 1]

    sizes = {"examinees": 500, "per_point": 200, "max_items": 4}
    tuned = irtproof.tune(SHORT, cut=0, selection=easiest, max_loss=0.03, **sizes)
    tuned.save(tmp_path / "design.json")
    with pytest.raises(InputError, match="easiest"):
        irtproof.read_design(tmp_path / "design.json", SHORT)
    monkeypatch.setitem(plugins.LOADED_SELECTORS, "easiest", tuned.design.selector)
    assert irtproof.read_design(tmp_path / "design.json", SHORT).selector == tuned.design.selector


def writes(history):
    history.responses[:] = 0


FAULTS = [
    (lambda history: 1 / 0, "raised ZeroDivisionError"),
    (writes, "raised ValueError: .*read-only"),
    (lambda history: history.estimate("mle"), "raised InputError: the method must be one of"),
    (lambda history: history.log_likelihood(math.nan), "θ must be finite"),
    (lambda history: None, "must return an array of real numbers; got None"),
    (lambda history: 1.0, r"must return an array \[examinee"),
    (lambda history: np.ones((len(history), 2)), r"must return an array \[examinee"),
]


@pytest.mark.parametrize("role", ["rule", "selector"])
@pytest.mark.parametrize(
    ("function", "message"),
    [*FAULTS, (np.nan, "returned NaN"), (np.random.default_rng(0).random, "different values")],
)
def test_a_fault_names_the_code_and_its_line(role, function, message):
    def call(history):
        shape = (len(history),) if role == "rule" else (len(history), len(SHORT))
        if function is np.nan:
            return np.full(shape, np.nan)
        return function(shape if "different" in message else history)

    class Faulty(Wald):
        def statistic(self, history, cut):
            return call(history)

    design = {"rule": Faulty} if role == "rule" else {"selection": call}
    named = "rule faulty" if role == "rule" else "selector call"
    with pytest.raises(InputError, match=rf"{named} \(.*test_users.py, line \d+\) .*{message}"):
        irtproof.simulate(SHORT, cut=0, examinees=40_000, **design)


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ((1, -1), "cross after item 1"),
        ((0, math.nan), "returned NaN"),
        (3, r"must return \(lower, upper\)"),
        ((-math.inf, 1), "no midpoint"),
    ],
)
def test_bad_bounds_are_refused(pair, message):
    class Bad(Wald):
        def bounds(self, n):
            return pair

    with pytest.raises(InputError, match=f"bounds of the rule bad .*{message}"):
        irtproof.simulate(SHORT, Bad(cut=0))


def test_what_cannot_hold_is_refused():
    class Half(irtproof.Rule):
        statistic = Wald.statistic

    class Borrowed(SPRT):
        statistic, bounds = Wald.statistic, Wald.bounds

    class Impostor(Wald):
        name = "SPRT"

    @dataclass(frozen=True, kw_only=True)
    class Clashing(Wald):
        seed: int = 1

    for rule, options, message in [
        (Half, {}, "Half is not a known rule"),
        (Borrowed, {}, "derives from Rule"),
        (Impostor, {}, "name of a built-in rule"),
        (Clashing, {}, "has a field seed"),
        (Wald, {"curtailment": 1}, "curtailment looks ahead"),
        (SPRT, {"curtailment": 1, "selection": at_cut}, "fixed order"),
        (Triangle(cut=0), {"height": 2}, "has height 3, and an option says 2"),
    ]:
        with pytest.raises(InputError, match=message):
            irtproof.simulate(SHORT, rule, cut=0, **options)
