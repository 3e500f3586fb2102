"""Each job as irtproof's public API does it, and as the fastest peer does.

A job returns the two calls, and a function that says whether their answers are the same. Building
banks and models is outside the timing on both sides.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import baseline_cct
import numpy as np

import irtproof

BROAD = Path(__file__).parents[1] / "tests" / "reference" / "bank_broad.csv"
DESIGN = {"cut": -0.5, "delta": 0.2, "alpha": 0.025, "beta": 0.025, "min_items": 20}
CONVERGED_NODES = 201


class Race(NamedTuple):
    ours: object
    peer: object
    agree: object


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


def estimates(method, patterns, nodes=None):
    """On 40 graded items, where the likelihood has one peak, so that the peer finds it too."""
    import mirt

    bank, model = bank_and_model("graded", 40)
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


def adaptive_selection(examinees, length=50):
    """Both give each examinee `length` items, chosen at the current estimate."""
    from catsim import estimation, initialization, selection, stopping
    from catsim.simulation import Simulator

    bank = irtproof.read_bank(BROAD)
    table = np.array([[item.D * item.a, item.b, item.c, 1] for item in bank], dtype=float)
    options = {**DESIGN, "min_items": length, "max_items": length, "selection": "estimate"}

    def peer():
        simulator = Simulator(
            table,
            np.random.default_rng(0).standard_normal(examinees // 1000),
            initialization.FixedPointInitializer(0),
            selection.MaxInfoSelector(),
            estimation.NumericalSearchEstimator(),
            stopping.TestLengthStopper(max_items=length),
        )
        simulator.simulate()
        return np.mean([len(items) for items in simulator.administered_items])

    return Race(
        partial(irtproof.simulate, bank, examinees=examinees, **options),
        peer,
        lambda ours, peer: ours.mean_length == peer,
    )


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


def both_ran(ours, peer):
    return not (ours.returncode or peer.returncode)


def interval_command():
    return Race(
        python("-m", "irtproof", "interval", "example:screener", "--cut-score", "10"),
        python("-c", "import scipy.stats, time; time.sleep(0.5)"),
        both_ran,
    )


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
        {"2,000 patterns": (2_000,), "the same, peer on 201 nodes": (2_000, CONVERGED_NODES)},
    ),
    "SPRT simulation": (partial(simulation, "sprt"), "baseline", 10, SAMPLES),
    "GLR simulation": (partial(simulation, "glr"), "baseline", 50, SAMPLES),
    "Exact accuracy": (exact_accuracy, "baseline", 1, {"30,000": (30_000,)}),
    "Selection at the estimate": (
        adaptive_selection,
        "catsim, 1/1,000 the sample",
        1,
        {"20,000": (20_000,)},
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
}
