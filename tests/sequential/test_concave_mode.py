"""The provisional estimate of a bank whose log-likelihoods are concave."""

import numpy as np
import pytest

from irtproof import SPRT
from irtproof_numeric.sequential.provisional import (
    ConcaveMode,
    estimate_grid,
    fine_logs,
    mode_of,
    move_concave_mode,
)
from irtproof_numeric.sequential.response_tables import ResponseTables
from sequential.cases import concave_bank, identical_bank, mixed_bank, patterns


def tables_of(bank):
    return ResponseTables(bank, np.arange(len(bank)), len(bank))


@pytest.mark.parametrize("bank", [concave_bank(40), identical_bank(40)])
@pytest.mark.parametrize("theta_range", [(-6, 6), (-0.5, 0.5)])
def test_a_window_finds_the_mode_of_the_whole_grid(bank, theta_range):
    rule, tables = SPRT(cut=0, theta_range=theta_range), tables_of(bank)
    mode, fine = mode_of(rule, tables), fine_logs(rule, tables)
    extremes = np.array([item.extremes for item in bank]).T
    answers = (tables.first + np.vstack([patterns(bank, 8), extremes])).T
    heights = fine[answers].cumsum(axis=0) + fine[-1]
    expected = len(estimate_grid(rule)) - 1 - heights[..., ::-1].argmax(axis=2)
    states, windows = np.tile(mode.initial, (10, 1)), np.full(10, mode.first_window)
    for step, row in np.ndindex(answers.shape):
        found = move_concave_mode(mode.rises, states[row], windows, answers, step, row)
        assert found == expected[step, row]


def test_guessing_rules_out_the_window():
    assert not isinstance(mode_of(SPRT(cut=0), tables_of(mixed_bank(40))), ConcaveMode)
