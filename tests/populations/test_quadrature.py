import math

import mpmath
import numpy as np
import pytest

from irtproof import Discrete, Normal
from irtproof_numeric.populations import nodes_and_weights


def test_normal_moments():
    nodes, weights = nodes_and_weights(Normal(1, 2), level=1)
    moments = [weights @ (nodes - 1) ** k for k in range(5)]
    assert moments == pytest.approx([1, 0, 4, 0, 48], rel=1e-12, abs=1e-14)


@pytest.mark.parametrize("cut", [-25, -3.3, 0, 0.1, 12])
def test_each_side_of_a_break_has_relative_precision(cut):
    truth = [float(mpmath.ncdf(cut)), float(mpmath.ncdf(-cut))]
    nodes, weights = nodes_and_weights(Normal(), breaks=[cut, cut, math.inf], level=3)
    sides = [weights[nodes < cut].sum(), weights[nodes >= cut].sum()]
    assert sides == pytest.approx(truth, rel=1e-12, abs=0)


def test_given_weights_are_normalised():
    population = Discrete((1, 0, -1), (1, 2, 5))
    assert np.array_equal(nodes_and_weights(population), [[1, 0, -1], [1 / 8, 2 / 8, 5 / 8]])
