"""Each job as irtproof's public API does it, and as the fastest peer does.

A job returns the two calls, and a function that says whether their answers are the same. Building
banks and models is outside the timing on both sides.
"""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import baseline_cct
import numpy as np

import irtproof

BROAD = Path(__file__).parents[1] / "tests" / "reference" / "bank_broad.csv"
DESIGN = {"cut": -0.5, "delta": 0.2, "alpha": 0.025, "beta": 0.025, "min_items": 20}
CONVERGED_NODES = 201
ADAPTIVE_EXAMINEES = 100_000
# mirt's simulator takes the same time for each test, so it gives only this many.
PEER_TESTS = 500
LICENSURE = {
    "rule": "ci",
    "cut": 0,
    "confidence": 0.95,
    "selection": "estimate",
    "min_items": 85,
    "max_items": 150,
    "content": "area",
    "randomesque": 5,
    "max_exposure": 0.25,
}


class Race(NamedTuple):
    ours: object
    peer: object
    agree: object
    # From our answer, how many times less the peer does. Its time is multiplied by that.
    scale: object = lambda ours: 1


def close(ours, peer):
    return np.allclose(ours, peer, rtol=1e-6, atol=1e-9)


def bank_and_model(kind, items):
    import mirt

    random = np.random.default_rng(items)
    a = random.uniform(0.5, 2, items)
    if kind == "binary":
        b, c = random.normal(size=items), random.uniform(0.1, 0.3, items)
        bank = irtproof.bank_from_arrays(a=a, b=b, c=c, D=1)
        model = mirt.ThreeParameterLogistic(items)
        model.set_parameters(discrimination=a, difficulty=b, guessing=c)
    else:
        b = np.sort(random.normal(size=(items, 4)))
        bank = irtproof.bank_from_arrays(a=a, b=b, D=1, model="grm")
        model = mirt.GradedResponseModel(items, n_categories=5)
        model.set_parameters(discrimination=a, thresholds=b)
    model._is_fitted = True  # mirt has no public way to take given parameters as fitted
    return bank, model


def probabilities(kind, items, points):
    import mirt

    (bank, model), theta = bank_and_model(kind, items), np.linspace(-4, 4, points)
    return Race(
        partial(irtproof.probabilities, bank, theta),
        partial(mirt.probtrace, model, theta),
        lambda ours, peer: close(ours[:, :, 1] if kind == "binary" else ours, peer),
    )


def information(kind, items, points):
    import mirt

    (bank, model), theta = bank_and_model(kind, items), np.linspace(-4, 4, points)
    return Race(
        partial(irtproof.information, bank, theta), partial(mirt.iteminfo, model, theta), close
    )


def binary_scores(items, points):
    """The peer is handed the items' probabilities, while we compute them as part of the job."""
    from fast_poibin.pmf import calc_pmf_dp

    (bank, _), theta = bank_and_model("binary", items), np.linspace(-4, 4, points)
    correct = np.ascontiguousarray(irtproof.probabilities(bank, theta)[:, :, 1])
    return Race(
        partial(irtproof.score_distribution, bank, theta),
        lambda: [calc_pmf_dp(row) for row in correct],
        close,
    )


def graded_scores(items, points):
    import mirt

    (bank, model), theta = bank_and_model("graded", items), np.linspace(-4, 4, points)
    weights = np.full(points, 1 / points)
    return Race(
        lambda: np.einsum("t,ts->s", weights, irtproof.score_distribution(bank, theta)),
        partial(mirt.lord_wingersky_recursion, model, theta, weights),
        close,
    )


def estimates(method, patterns, nodes=None, kind="graded"):
    """On 40 items. With graded ones the likelihood has one peak, so that the peer finds it too."""
    import mirt

    bank, model = bank_and_model(kind, 40)
    random = np.random.default_rng(0)
    shares = irtproof.probabilities(bank, random.uniform(-1.5, 1.5, patterns)).cumsum(axis=2)
    responses = (random.random((patterns, 40, 1)) > shares[:, :, :-1]).sum(axis=2)
    peer = partial(mirt.fscores, model, responses, method=method.upper())
    # The peer's default EAP is off by 0.01 here, so we are checked against its converged one.
    converged = peer(n_quadpts=CONVERGED_NODES).theta.ravel()
    return Race(
        partial(irtproof.estimate, bank, responses, method=method),
        partial(peer, n_quadpts=nodes),
        lambda ours, _: np.abs(ours.theta - converged).max() < 1e-5,
    )


def baseline(rule, examinees):
    table = np.genfromtxt(BROAD, delimiter=",", names=True)
    parameters = table["a"], table["b"], table["c"]
    return partial(baseline_cct.simulate, *parameters, rule=rule, examinees=examinees)


def simulation(rule, examinees):
    """Both sides' times include ordering the items and setting up the test."""
    bank = irtproof.read_bank(BROAD)

    def agree(ours, peer):
        return all(
            abs(getattr(ours, name) - value) < 4 * 2**0.5 * ours.standard_errors[name]
            for name, value in zip(("accuracy", "mean_length"), peer, strict=True)
        )

    return Race(
        partial(irtproof.simulate, bank, rule, examinees=examinees, **DESIGN),
        baseline(rule, examinees),
        agree,
    )


def exact_accuracy(examinees):
    bank = irtproof.read_bank(BROAD)
    return Race(
        partial(irtproof.population_accuracy, bank, **DESIGN),
        baseline("sprt", examinees),
        lambda ours, peer: abs(ours - peer[0]) < 4 * (ours * (1 - ours) / examinees) ** 0.5,
    )


def mirt_adaptive(a, b, length, theta):
    """mirt's Rust simulator: EAP on its default nodes, and the most informative item."""
    import mirt
    from mirt.cat import CATEngine

    model = mirt.TwoParameterLogistic(len(a))
    model.set_parameters(discrimination=a, difficulty=b)
    model._is_fitted = True
    engine = CATEngine(model, min_items=length, max_items=length, se_threshold=1e-9, seed=0)
    assert engine._can_use_rust_simulation()
    return partial(engine.run_batch_simulation, theta)


def adaptive(items, length, rule, options):
    """The peer's time is scaled to as many items as we give. Its tests have the full length."""
    random = np.random.default_rng(items)
    a, b = random.uniform(0.5, 2, items), random.normal(size=items)
    bank = irtproof.bank_from_arrays(a=a, b=b, D=1)
    design = {"cut": 0, "max_items": length, "selection": "estimate"} | options
    ours = partial(irtproof.simulate, bank, rule, examinees=ADAPTIVE_EXAMINEES, **design)
    tests, theta = PEER_TESTS, random.normal(size=PEER_TESTS)

    def scale(ours):
        return ADAPTIVE_EXAMINEES * ours.mean_length / (tests * length)

    def agree(ours, peer):
        """Only a test of fixed length is the peer's own. Its accuracy is then the same."""
        accuracy = np.mean((np.array([test.theta for test in peer]) >= 0) == (theta >= 0))
        is_near = abs(ours.accuracy - accuracy) < 4 * (accuracy * (1 - accuracy) / tests) ** 0.5
        return {test.n_items_administered for test in peer} == {length} and (
            is_near or rule != "fixed"
        )

    return Race(ours, mirt_adaptive(a, b, length, theta), agree, scale)


def licensure_audit(how):
    """A generated Rasch pool of 1,500 items in 8 areas. The peer gives plain 100-item tests."""
    random, folder = np.random.default_rng(0), TemporaryDirectory()
    b, path = random.normal(0, 0.8, 1_500).round(3), Path(folder.name, "pool.csv")
    rows = [f"q{j},Rasch,{x},area {random.integers(8)}\n" for j, x in enumerate(b)]
    path.write_text("id,model,b,area\n" + "".join(rows))
    peer = mirt_adaptive(np.ones(len(b)), b, 100, random.normal(0.5, 0.5, PEER_TESTS))
    race = partial(Race, peer=peer, scale=lambda _: 50_000 / PEER_TESTS)
    if how == "api":
        bank, people = irtproof.read_bank(path), irtproof.Normal(0.5, 0.5)
        ours = partial(irtproof.audit, bank, population=people, **LICENSURE)
        return race(ours, agree=lambda ours, _: 85 < ours.mean_length < 150)
    page = ["--html", Path(folder.name, "audit.html")] if how == "page" else []
    ours = command("audit", path, *page, **LICENSURE, mean=0.5, sd=0.5)
    # The folder lasts as long as this function of it does.
    return race(ours, agree=lambda ours, _, kept=folder: not ours.returncode)


def audit_command(rule, examinees, peer_examinees):
    """The baseline keeps every examinee in memory, so it tests fewer."""
    ours = command(
        "audit", BROAD, "--json", **DESIGN, rule=rule, method="simulate", examinees=examinees
    )

    def agree(ours, peer):
        accuracy = json.loads(ours.stdout)["accuracy"]
        return abs(accuracy - peer[0]) < 4 * (accuracy * (1 - accuracy) / peer_examinees) ** 0.5

    return Race(ours, baseline(rule, peer_examinees), agree, lambda _: examinees / peer_examinees)


def own_model(job):
    """The 3PL from its SymPy definition, beside the built-in one."""
    import sympy

    theta, a, b, c = sympy.symbols("theta a b c")
    model = irtproof.custom_model(c + (1 - c) / (1 + sympy.exp(-a * (theta - b))))
    built_in = irtproof.read_bank(BROAD)
    own = irtproof.Bank([model.item(x.id, a=x.D * x.a, b=x.b, c=x.c) for x in built_in])
    random = np.random.default_rng(0)
    abilities = random.normal(size=2_000)
    responses = 1 * (random.random((2_000, 300)) < irtproof.probabilities(own, abilities)[:, :, 1])
    run = {
        "information": lambda bank: irtproof.information(bank, abilities),
        "ml": lambda bank: irtproof.estimate(bank, responses, method="ml").theta,
        "glr": lambda bank: irtproof.simulate(bank, "glr", examinees=10_000, **DESIGN).mean_length,
    }[job]
    return Race(partial(run, own), partial(run, built_in), close)


class OwnSPRT(irtproof.Rule):
    def statistic(self, history, cut):
        low, high = history.log_likelihood([cut - float(self.delta), cut + float(self.delta)]).T
        return high - low

    def bounds(self, n):
        alpha, beta = float(self.alpha), float(self.beta)
        return np.log(beta / (1 - alpha)), np.log((1 - beta) / alpha)


def own_rule(examinees):
    bank = irtproof.read_bank(BROAD)
    ours = partial(irtproof.simulate, bank, OwnSPRT, examinees=examinees, **DESIGN)
    return simulation("sprt", examinees)._replace(ours=ours)


def python(*arguments):
    return partial(subprocess.run, [sys.executable, *arguments], capture_output=True)


def command(*arguments, **options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    return python("-m", "irtproof", *arguments, *flags)


def both_ran(ours, peer):
    return not (ours.returncode or peer.returncode)


def interval_command():
    return Race(
        python("-m", "irtproof", "interval", "example:screener", "--cut-score", "10"),
        python("-c", "import scipy.stats, time; time.sleep(0.5)"),
        both_ran,
    )


def first_verify():
    """With nothing compiled, and so in a new cache folder each time."""
    verify = command("verify")

    def cold():
        with TemporaryDirectory() as empty:
            return verify(env=os.environ | {"NUMBA_CACHE_DIR": empty})

    return Race(cold, verify, both_ran)


def thompson_command():
    glr = baseline("glr", 10_000)
    return Race(
        python("-m", "irtproof", "reproduce", "thompson2010"),
        lambda: [glr() for _ in range(5)],
        lambda ours, peer: ours.returncode == 0,
    )


CURVES = {"30 × 1,000": (30, 1_000), "300 × 10,000": (300, 10_000), "300 × 100,000": (300, 100_000)}
SAMPLES = {f"{examinees:,}": (examinees,) for examinees in (1_000, 10_000, 100_000)}


def lengths(*counts):
    return {f"{items:,} × 2,001": (items, 2_001) for items in counts}


def adaptive_tests(items, length, stop_se):
    designs = {rule: (rule, {}) for rule in ("sprt", "glr", "ilr", "ci", "bayes")}
    designs["se, EAP"] = "se", {"estimator": "eap", "stop_se": stop_se}
    designs["fixed, EAP"] = "fixed", {"estimator": "eap"}
    return {name: (items, length, *design) for name, design in designs.items()}


# Name: the job, the peer, the target ratio, and the inputs.
JOBS = {
    "Probabilities, 3PL": (partial(probabilities, "binary"), "mirt", 2, CURVES),
    "Information, 3PL": (partial(information, "binary"), "mirt", 2, CURVES),
    "Probabilities, graded": (partial(probabilities, "graded"), "mirt", 2, CURVES),
    "Information, graded": (partial(information, "graded"), "mirt", 2, CURVES),
    "Score distribution, binary": (binary_scores, "fast-poibin", 2, lengths(40, 200, 1_000, 2_000)),
    "Score distribution, graded": (graded_scores, "mirt", 5, lengths(9, 40, 200, 400)),
    "ML estimates": (partial(estimates, "ml"), "mirt", 2, {"2,000 patterns": (2_000,)}),
    "EAP estimates": (
        partial(estimates, "eap"),
        "mirt",
        2,
        {
            "2,000 patterns": (2_000,),
            "the same, peer on 201 nodes": (2_000, CONVERGED_NODES),
            "50,000 patterns": (50_000,),
            "2,000 patterns, 3PL": (2_000, None, "binary"),
        },
    ),
    "SPRT simulation": (partial(simulation, "sprt"), "baseline", 10, SAMPLES),
    "GLR simulation": (partial(simulation, "glr"), "baseline", 50, SAMPLES),
    "Exact accuracy": (exact_accuracy, "baseline", 1, {"30,000": (30_000,)}),
    "Adaptive, 50 of 300 items": (adaptive, "mirt", 30, adaptive_tests(300, 50, 0.25)),
    "Adaptive, 100 of 1,500 items": (adaptive, "mirt", 30, adaptive_tests(1_500, 100, 0.16)),
    "Licensure audit": (licensure_audit, "mirt", 10, {"50,000": ("api",)}),
    "`audit`, licensure": (licensure_audit, "mirt", 10, {"50,000": ("command",)}),
    "`audit --html`, licensure": (licensure_audit, "mirt", 5, {"50,000": ("page",)}),
    "`audit`, SPRT simulated": (
        audit_command,
        "baseline",
        10,
        {"30,000,000": ("sprt", 30_000_000, 100_000)},
    ),
    "`audit`, GLR simulated": (
        audit_command,
        "baseline",
        50,
        {"2,000,000": ("glr", 2_000_000, 10_000)},
    ),
    "Your own 3PL": (
        own_model,
        "the built-in 3PL",
        0.5,
        {
            "information, 300 × 2,000": ("information",),
            "ML, 2,000 patterns": ("ml",),
            "GLR simulation, 10,000": ("glr",),
        },
    ),
    "Your own SPRT": (own_rule, "baseline", 0.5, {"100,000": (100_000,)}),
    "`interval` command": (interval_command, "`import scipy.stats` + 0.5 s", 1, {"9 items": ()}),
    "`reproduce thompson2010`": (thompson_command, "5 baseline GLR runs", 1, {"180 cells": ()}),
    "`verify`, first run": (first_verify, "a later run", 0.5, {"The examples": ()}),
}
