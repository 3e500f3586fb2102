"""Does `tune` meet its target in expectation under calibration error?

Each run draws 300 true 2PL items, estimates them by marginal maximum likelihood from simulated
responses, and tunes on the estimates: as if they were known, and with `calibration_n`. Both designs
are then given to people who answer by the true items.

    python benchmarks/tune_calibration.py [RUNS]
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, softmax

import irtproof
from irtproof_numeric.sequential.characteristic import Simulation

ITEMS, PEOPLE = 300, 250
SIZES: dict[str, Any] = {"examinees": 20_000, "per_point": 1_000}
DESIGN: dict[str, Any] = {"cut": 0, "min_items": 5, "max_items": 40}
TARGETS: dict[str, dict[str, Any]] = {
    "fixed order, accuracy 0.90": {"accuracy": 0.9},
    "adaptive, accuracy 0.90": {"accuracy": 0.9, "selection": "estimate"},
}


def estimated(responses: NDArray[np.float64]) -> irtproof.Bank:
    """By Bock and Aitkin's EM, with one Newton step for each item in a cycle."""
    nodes = np.linspace(-4.5, 4.5, 121)
    terms, estimates = np.c_[nodes, np.ones(len(nodes))], np.tile([1.0, 0.0], (ITEMS, 1))
    for _ in range(25):
        logits = estimates @ terms.T
        logs = responses @ log_expit(logits) + (1 - responses) @ log_expit(-logits)
        posterior = softmax(logs - nodes**2 / 2, axis=1)
        people, p = posterior.sum(axis=0), expit(logits)
        slopes = (responses.T @ posterior - people * p) @ terms
        information = np.einsum("jq,qa,qb->jab", people * p * (1 - p), terms, terms)
        estimates += np.linalg.solve(information, slopes[..., None])[..., 0]
        # On a long test EM creeps towards a sample of mean 0 and SD 1, so it is moved there.
        mean = people @ nodes / PEOPLE
        sd = np.sqrt(people @ (nodes - mean) ** 2 / PEOPLE)
        estimates = estimates @ [[sd, mean], [0, 1]]
    a, d = estimates.T
    return irtproof.bank_from_arrays(a=a, b=-d / a, D=1)


def run(seed: int, target: dict[str, Any]) -> list[list[float]]:
    """For each design: whether it is usable, its stated and real accuracy, and its length."""
    random = np.random.default_rng(seed)
    a, b = random.lognormal(0.2, 0.2, ITEMS), random.normal(0, 0.8, ITEMS)
    truth, theta = irtproof.bank_from_arrays(a=a, b=b, D=1), random.normal(size=(PEOPLE, 1))
    bank = estimated(1.0 * (random.random((PEOPLE, ITEMS)) < expit(a * (theta - b))))
    rows = []
    for calibration in (None, irtproof.Calibration(n=PEOPLE, count=20, seed=seed)):
        found = irtproof.tune(bank, calibration=calibration, seed=seed, **DESIGN, **target, **SIZES)
        test = Simulation(
            bank, found.design, truth, examinees=20_000, per_point=1, seed=10_000 + seed
        )
        overall = test.over(irtproof.Normal())
        stated, real = found.real("accuracy").value, overall.accuracy.value
        rows.append([found.usable, stated, real, overall.mean_length.value])
    return rows


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 40
    print("target | tuned | usable | stated | real ± SE | real mean length")
    for words, target in TARGETS.items():
        found = np.array([run(seed, target) for seed in range(runs)])
        for way, figures in zip(("as known", "with the error"), found.swapaxes(0, 1), strict=True):
            usable, stated, real, length = figures.mean(axis=0)
            error = figures[:, 2].std(ddof=1) / np.sqrt(runs)
            cells = f"{usable:.0%}", f"{stated:.4f}", f"{real:.4f} ± {error:.4f}", f"{length:.1f}"
            print(words, way, *cells, sep=" | ", flush=True)
