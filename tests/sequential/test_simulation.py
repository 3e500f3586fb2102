import tracemalloc
from dataclasses import replace

import numba
import numpy as np
import pytest
from scipy import stats

import irtproof
from irtproof import GLR, SPRT, Design, Discrete, InputError, Normal
from irtproof_numeric.classification.figures import population_figures
from irtproof_numeric.classification.levels import by_level
from irtproof_numeric.data import limits
from irtproof_numeric.sequential import draws
from irtproof_numeric.sequential.replay import replay
from irtproof_numeric.sequential.simulation import simulate, simulate_together, simulated_responses
from sequential.cases import BROAD, RULES, SHORT, assert_near, mixed_bank, thompson_design

MIXED = mixed_bank(40)
QUICK = Design(rule=SPRT(cut=0, delta=0.5), min_items=1, max_items=8)


def assert_equal(one, other):
    for name in ("counts", "lengths", "exposure"):
        assert (getattr(one, name) == getattr(other, name)).all()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    "options", [{}, {"selection": "estimate", "content": "area", "randomesque": 3}]
)
def test_simulation_counts_what_replay_finds(rule, options):
    design = Design(rule=rule(cut=(-0.5, 0.5), delta=0.3), min_items=3, max_items=30, **options)
    theta, responses = simulated_responses(MIXED, Normal(), examinees=500, seed=3)
    paths = replay(MIXED, design, responses, seed=3)
    counts = np.zeros((3, 3, 2, 2), int)
    inside = np.abs(np.abs(theta) - 0.5) < 0.3
    cells = np.digitize(theta, [-0.5, 0.5]), paths.decision, inside * 1, paths.forced * 1
    np.add.at(counts, cells, 1)
    tally = simulate(MIXED, design, Normal(), examinees=500, seed=3)
    assert (tally.counts == counts).all()
    assert (tally.lengths == np.bincount(paths.length, minlength=31)).all()
    assert (tally.exposure == np.bincount(paths.items[paths.items >= 0], minlength=40)).all()
    assert tally.mean_length[:2] == pytest.approx(
        (paths.length.mean(), stats.sem(paths.length, ddof=0))
    )


@pytest.mark.parametrize("selection", ["cut", "random"])
def test_threads_and_batches_change_nothing(monkeypatch, selection):
    design, tallies = replace(QUICK, selection=selection), []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        tallies.append(simulate(MIXED, design, Normal(), examinees=40_001))
    start = simulate(MIXED, design, Normal(), examinees=77)
    tallies.append(start + simulate(MIXED, design, Normal(), examinees=39_924, first=77))
    assert_equal(tallies[0], tallies[1])
    assert_equal(tallies[0], tallies[2])


@pytest.mark.parametrize("rule", [SPRT, GLR])
def test_designs_in_one_pass_give_what_each_gives_alone(rule):
    designs = [
        Design(rule=rule(cut=0, alpha=alpha, beta=0.1), max_items=30, **options)
        for alpha in (0.01, 0.2)
        for options in (
            {"min_items": 10},
            {"min_items": 2, "forced": "estimate"},
            {"min_items": 5, "curtailment": 0.9},
        )
    ]
    together = simulate_together(MIXED, designs, Normal(), examinees=1_000)
    for design, tally in zip(designs, together, strict=True):
        assert_equal(tally, simulate(MIXED, design, Normal(), examinees=1_000))
    other_items = replace(designs[0], selection="order")
    with pytest.raises(InputError, match="differ only in when they stop"):
        simulate_together(MIXED, [*designs, other_items], Normal(), examinees=10)


def test_interpolating_within_tiles_changes_no_response():
    population = Normal(0, 2)
    _, responses = simulated_responses(MIXED, population, examinees=6_300)
    for first in range(0, 6_300, 63):  # too few to fill a tile
        _, alone = simulated_responses(MIXED, population, examinees=63, first=first)
        assert (alone == responses[first : first + 63]).all()


def test_responses_follow_the_model_independently():
    _, responses = simulated_responses(MIXED, 0.3, examinees=50_000)
    expected = irtproof.probabilities(MIXED, [0.3])[0] * 50_000
    p_values = [
        stats.chisquare(np.bincount(column), row[row > 0]).pvalue
        for column, row in zip(responses.T, expected, strict=True)
    ]
    assert stats.kstest(p_values, "uniform").pvalue > 0.001
    neighbours = np.hstack([responses[1:], responses[:-1]])
    z = np.corrcoef(neighbours.T)[np.triu_indices(80, 1)] * 50_000**0.5
    assert np.abs(z).max() < 4.8


def test_the_generator_is_splitmix64():
    # The first outputs for the seed 1234567, as the reference implementation gives them.
    outputs = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    keys = np.array([1234567], np.uint64)
    assert [draws.uniforms(keys, n)[0] for n in range(3)] == [(x >> 11) / 2**53 for x in outputs]


def test_abilities_follow_the_population():
    keys = draws.examinee_keys(0, 0, 0, 200_000)
    assert (
        stats.kstest(draws.Abilities(Normal(1, 2)).draw(keys), stats.norm(1, 2).cdf).pvalue > 0.001
    )
    tally = simulate(SHORT, QUICK, Discrete((-0.5, 9, 0, 0.5), (1, 0, 2, 5)), examinees=20_000)
    assert_near(tally.share(tally.confusion[1].sum()), 7 / 8)  # a θ on the cut is above it
    assert_near(tally.share(tally.counts[:, :, 1].sum()), 2 / 8)  # θ₁ and θ₂ are outside


def test_seeds_and_streams_differ():
    keys = [
        draws.examinee_keys(seed, stream, 0, 999) for seed in range(4) for stream in range(-2, 3)
    ]
    assert len(np.unique(keys)) == np.size(keys)


def test_examinees_respond_by_the_true_bank():
    easier = irtproof.Bank([replace(item, b=float(item.b) - 1) for item in SHORT])
    shifted = simulate(SHORT, QUICK, -1, examinees=2_000, true_bank=easier)
    assert (shifted.lengths == simulate(SHORT, QUICK, 0, examinees=2_000).lengths).all()


def test_progress_is_reported_and_an_interrupt_stops_the_work():
    done = []
    simulate(SHORT, QUICK, 0, examinees=300_000, advance=done.append)
    assert sum(done) == 300_000

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate(SHORT, QUICK, 0, examinees=10**10, advance=interrupt)


def test_memory_does_not_grow_with_examinees(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    peaks = []
    for examinees in (50_000, 1_000_000):
        tracemalloc.start()
        simulate(BROAD, thompson_design(), Normal(), examinees=examinees)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"examinees": 0}, "number of examinees"),
        ({"examinees": 9, "seed": -1}, "seed"),
        ({"examinees": 9, "true_bank": MIXED}, "true bank"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        simulate(SHORT, QUICK, Normal(), **options)


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "sprt", "curtailment": 0.9},
        {"rule": "glr", "attempts": 2},
        {"rule": "ci", "selection": "estimate", "randomesque": 3},
    ],
    ids=str,
)
def test_the_design_with_no_minimum_gets_from_a_shared_pass_what_it_gets_alone(options):
    options = options | {"cut": -0.5, "max_items": 40, "method": "simulate", "theta": []}
    options |= {"examinees": 2_000, "per_point": 500}
    shared = irtproof.audit(BROAD, min_items=11, **options).without_minimum
    alone = irtproof.audit(BROAD, min_items=1, **options)
    for name in ("confusion", "p_length", "forced_share", "cuts"):
        assert getattr(shared, name) == getattr(alone, name)


def test_consistency_from_some_of_the_examinees_states_its_own_error(monkeypatch):
    monkeypatch.setattr(limits, "retested", lambda examinees: examinees // 10)
    design = Design(rule=SPRT(cut=0.8, delta=0.4), min_items=2, max_items=10)
    tallies = (
        simulate(SHORT, design, Normal(), examinees=5_000, seed=seed, retest=True)
        for seed in range(200)
    )
    found = []
    for table in (tally.category_means for tally in tallies):
        assert table.retested == 500
        figures = population_figures(table)
        found.append(
            [x[:2] for x in (figures.consistency, figures.kappa, by_level(table)[1].consistency)]
        )
    values, errors = np.transpose(found)
    np.testing.assert_allclose(values.std(axis=1, ddof=1), errors.mean(axis=1), rtol=0.15)
    exact = irtproof.audit(SHORT, design, theta=[])
    assert values[:2].mean(axis=1) == pytest.approx([exact.consistency, exact.kappa], abs=0.008)
