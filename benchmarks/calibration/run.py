"""How often the 90% ranges of calibration error hold the real figures: docs/model-error.md.

    python benchmarks/calibration/run.py [WORD ...] [--calibrations 200] [--seed 1]

Each calibration draws a true bank and a sample's responses, and fits them. irtproof gets the
estimates alone. With words, only the conditions that have one in their name run. Those of mirt need
Rscript on the PATH. The true parameters are not distributed as irtproof's prior has them.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from fitting import Items, fit, fit_by_mirt, responses

import irtproof
from irtproof_numeric.calibration.draws import true_banks

CUT = -0.5
DRAWS = 40  # a range's coverage does not depend on their number, and its cost does
FIGURES = (
    *("accuracy", "consistency", "sensitivity", "specificity", "pass_rate"),
    *("effective_cut", "theta_lower", "theta_upper"),
)
BIASED = ("accuracy", "consistency")


def two_pl(count, random):
    a, b = random.uniform(0.6, 2, (count, 1)), random.uniform(-2, 1.5, (count, 1))
    return Items(a, -a * b, 0 * a)


def three_pl(count, random):
    """Slopes and guessing as in Thompson (2010), whose mean c is not that of the fit's prior."""
    a = 1.702 * random.normal(0.71, 0.2, (count, 1)).clip(0.25)
    b, c = random.uniform(-2, 1.5, (count, 1)), random.normal(0.25, 0.04, (count, 1))
    return Items(a, -a * b, c)


def graded(count, random):
    a = random.uniform(1, 2.6, (count, 1))
    b = random.uniform(-2.2, -0.5, (count, 1)) + random.uniform(0.5, 1.2, (count, 3)).cumsum(axis=1)
    return Items(a, -a * (b - 0.6), 0 * a)


def rasch(count, random):
    items = two_pl(count, random)
    return Items(items.a**0, items.d / items.a, items.c)


class Condition(NamedTuple):
    """`source` is "EM", "mirt", or "mirt's errors". The rest give irtproof the sample size."""

    name: str
    truth: Callable
    pool: int
    form: int
    people: int
    source: str = "EM"


CONDITIONS = [
    *(
        Condition(name, truth, pool, form, people)
        for name, truth, pool, form in (
            ("2PL", two_pl, 80, 12),
            ("3PL", three_pl, 80, 15),
            ("graded", graded, 30, 5),
        )
        for people in (250, 1_000)
    ),
    Condition("nine graded", graded, 9, 9, 250),
    Condition("Rasch", rasch, 20, 20, 250),
    Condition("2PL by mirt", two_pl, 60, 10, 250, "mirt"),
    Condition("nine graded by mirt's errors", graded, 9, 9, 500, "mirt's errors"),
]


def as_bank(items, condition):
    ids, model = [f"q{j}" for j in range(len(items.a))], {graded: "grm", rasch: "rasch"}
    return irtproof.bank_from_arrays(
        ids=ids,
        a=items.a[:, 0],
        b=-items.d / items.a,
        c=items.c[:, 0] if items.c.any() else None,
        D=1,
        model=model.get(condition.truth),
    )


def calibrations(condition, count, seed):
    """Each one's true bank and estimated bank."""
    random = np.random.default_rng([seed, crc32(condition.name.encode()), condition.people])
    truths = [condition.truth(condition.pool, random) for _ in range(count)]
    samples = (responses(items, condition.people, random) for items in truths)
    if condition.source == "EM":
        model = {"guessing": condition.truth is three_pl, "rasch": condition.truth is rasch}
        for items, answers in zip(truths, samples, strict=True):
            estimates = fit(answers, items.d.shape[1], **model)
            yield as_bank(items, condition), as_bank(estimates, condition)
        return
    with tempfile.TemporaryDirectory() as name:
        folder, with_errors = Path(name), condition.source != "mirt"
        model = "graded" if condition.truth is graded else "2PL"
        fit_by_mirt(samples, folder, model, with_errors=with_errors)
        for k, items in enumerate(truths):
            errors = folder / f"vcov-{k}.csv" if with_errors else None
            bank = irtproof.read_bank(folder / f"bank-{k}.csv", se_file=errors)
            yield as_bank(items, condition), bank


def forms(bank, length):
    """The most informative items at the cut by their estimates, and the first ones."""
    rising = [j for j, item in enumerate(bank) if item.a > 0]
    information = irtproof.information(bank, [CUT])[0]
    if length < len(bank):
        yield "selected", bank.take(sorted(rising, key=lambda j: -information[j])[:length])
    yield "fixed", bank.take(rising[:length])


def measured(condition, count, seed):
    """For each form: [calibration, figure, the real value and then the Range's first four]."""
    found = {}
    for k, (truth, bank) in enumerate(calibrations(condition, count, seed)):
        source = {"standard_errors": True} if bank.has_standard_errors else {"n": condition.people}
        # This is what calibration_n does for a form; the two forms share the pool's draws.
        draws = true_banks(bank, irtproof.Calibration(**source, count=DRAWS, seed=seed * count + k))
        for name, form in forms(bank, condition.form):
            ranges = irtproof.accuracy(form, cut=CUT, draws=draws).with_calibration_error
            real = irtproof.accuracy(form, cut=CUT, true_bank=truth)
            rows = [[getattr(real, x), *list(vars(ranges[x]).values())[:4]] for x in FIGURES]
            found.setdefault(name, []).append(rows)
    return {name: np.array(rows) for name, rows in found.items()}


def bias(real, calibrated, expected):
    """That of the figure as calibrated, and the share of it that the expected value removes."""
    before, after = calibrated - real, expected - real
    error = before.std(ddof=1) / np.sqrt(len(real))
    if abs(before.mean()) < 3 * error:
        return f"{before.mean():+.4f} ± {error:.4f}", "no clear bias"
    left = after.mean() / before.mean()
    doubt = (after - left * before).std(ddof=1) / np.sqrt(len(real)) / abs(before.mean())
    return f"{before.mean():+.4f} ± {error:.4f}", f"{1 - left:.0%} ± {doubt:.0%}"


def row(condition, form, values):
    real, calibrated, expected, low, high = values.T
    covered = ((low <= real) & (real <= high)).mean(axis=1)
    biases = (x for k in range(len(BIASED)) for x in bias(real[k], calibrated[k], expected[k]))
    cells = [condition.name, f"{condition.people:,}", form, f"{covered[0]:.1%}"]
    return [*cells, f"{covered.min():.1%} to {covered.max():.1%}", *biases]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("words", nargs="*")
    parser.add_argument("--calibrations", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(
        "| Items | People | Form | Accuracy covered | Eight figures covered | Bias of accuracy"
        " | Removed | Bias of consistency | Removed |\n|---|--:|---|--:|--:|--:|--:|--:|--:|"
    )
    for condition in CONDITIONS:
        if not options.words or any(word in condition.name for word in options.words):
            for form, values in measured(condition, options.calibrations, options.seed).items():
                print(f"| {' | '.join(row(condition, form, values))} |", flush=True)


if __name__ == "__main__":
    main()
