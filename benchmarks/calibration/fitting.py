"""Real calibrations of simulated responses: marginal ML by EM, or R's mirt.

Nothing here comes from irtproof. An item has P(X ≥ k) = c + (1 − c) σ(a θ + d_k).
"""

import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

NODES = np.linspace(-5, 5, 41)
LOG_WEIGHTS = -(NODES**2) / 2
# BILOG-MG's prior on c for five options. Without one, a small sample leaves many a c at 0.
GUESSING_PRIOR = 5, 17
# This prior on a 3PL slope only keeps a step-like item finite.
SLOPE_MEAN, SLOPE_SD = 1, 3
CONVERGED, MOST_CYCLES = 5e-4, 300


class Items(NamedTuple):
    """`a` and `c` are [item, 1], and `d` is [item, step]."""

    a: np.ndarray
    d: np.ndarray
    c: np.ndarray

    def curves(self, theta):
        """σ(a θ + d_k), as [item, step, θ]."""
        return 1 / (1 + np.exp(-(self.a * theta)[:, None] - self.d[..., None]))

    def at_least(self, theta):
        return self.c[..., None] + (1 - self.c[..., None]) * self.curves(theta)


def responses(items, people, random):
    """As [person, item], of a random sample from N(0, 1)."""
    at_least = items.at_least(random.standard_normal(people))
    return (random.random((len(items.a), 1, people)) < at_least).sum(axis=1).T


def fit(answers, steps, *, guessing=False, rasch=False):
    """Each cycle takes one Fisher scoring step, then restandardises θ, which speeds EM up."""
    count = answers.shape[1]
    chosen = (answers[..., None] == np.arange(steps + 1)).reshape(len(answers), -1).astype(float)
    shares = (answers[..., None] > np.arange(steps)).mean(axis=0).clip(0.01, 0.99)
    start = np.log(shares / (1 - shares)) - 0.01 * np.arange(steps)
    items = Items(np.ones((count, 1)), start, np.full((count, 1), 0.2 * guessing))
    spread = 1
    for _ in range(MOST_CYCLES):
        theta = spread * NODES
        p = -np.diff(items.at_least(theta), axis=1, prepend=1, append=0) + 1e-12
        logs = chosen @ np.log(p).reshape(-1, len(NODES)) + LOG_WEIGHTS
        posterior = np.exp(logs - logs.max(axis=1, keepdims=True))
        posterior /= posterior.sum(axis=1, keepdims=True)
        seen, people = (chosen.T @ posterior).reshape(p.shape), posterior.sum(axis=0)
        new = _scored(items, theta, p, seen, people, guessing, rasch)
        mean = people @ theta / len(answers)
        sd = np.sqrt(people @ (theta - mean) ** 2 / len(answers))
        new = Items(new.a * (1 if rasch else sd), new.d + new.a * mean, new.c)
        change = max(abs(x - y).max() for x, y in zip(new, items, strict=True))
        items, spread = new, sd if rasch else 1
        if change < CONVERGED:
            break
    return items


def _scored(items, theta, p, seen, people, guessing, rasch):
    curves, steps = items.curves(theta), items.d.shape[1]
    rise = (1 - items.c[..., None]) * curves * (1 - curves)
    by = [
        rise * theta * (not rasch),
        *(rise * (np.arange(steps) == k)[:, None] for k in range(steps)),
    ]
    by = np.stack([*by, (1 - curves) * guessing], axis=1)
    slopes = -np.diff(by, axis=2, prepend=0, append=0).reshape(len(p), steps + 2, -1)
    score = (slopes * (seen / p).reshape(len(p), 1, -1)).sum(axis=2)
    information = (slopes * (people / p).reshape(len(p), 1, -1)) @ slopes.mT
    if guessing:
        (right, wrong), c = np.subtract(GUESSING_PRIOR, 1), items.c[:, 0]
        score[:, -1] += right / c - wrong / (1 - c)
        information[:, -1, -1] += right / c**2 + wrong / (1 - c) ** 2
        score[:, 0] -= (items.a[:, 0] - SLOPE_MEAN) / SLOPE_SD**2
        information[:, 0, 0] += SLOPE_SD**-2
    step = np.linalg.solve(information + 1e-6 * np.eye(steps + 2), score[..., None])[..., 0]
    step /= np.maximum(abs(step).max(axis=1, keepdims=True), 1)
    d = items.d + step[:, 1:-1]
    for k in range(1, steps):  # a category that nobody chose
        d[:, k] = np.minimum(d[:, k], d[:, k - 1] - 1e-3)
    c = (items.c + step[:, -1:]).clip(items.c / 2, (1 + items.c) / 2)
    return Items(items.a + step[:, :1], d.clip(-15 - np.arange(steps), 15 - np.arange(steps)), c)


def fit_by_mirt(samples, folder: Path, model, *, with_errors):
    """With mirt's defaults. It writes bank-K.csv, and vcov-K.csv if asked, for each sample."""
    for k, answers in enumerate(samples):
        header = ",".join(f"q{j}" for j in range(answers.shape[1]))
        np.savetxt(folder / f"responses-{k}.csv", answers, "%d", ",", header=header, comments="")
    script = Path(__file__).with_name("mirt.R")
    subprocess.run(["Rscript", script, folder, model, str(with_errors).upper()], check=True)
