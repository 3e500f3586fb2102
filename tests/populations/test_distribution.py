"""What follows from a kind's primitives, and how a kind is found."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import irtproof
from irtproof import Density, Discrete, InputError, Normal
from irtproof_numeric import populations
from irtproof_numeric.populations.distribution import Distribution
from irtproof_numeric.populations.groups import Group
from irtproof_numeric.populations.normal import Gaussian
from irtproof_numeric.sequential.draws import Abilities, examinee_keys
from irtproof_numeric.sequential.exact.ceiling import accuracy_ceiling

SCREENER = irtproof.example_bank("screener")
NORMAL = Normal(0.5, 1.5)


class FromPrimitives(Distribution):
    """A normal with none of its own shortcuts."""

    def __init__(self, normal):
        self.whole = Gaussian(normal)
        self.span = normal.mean - 9 * normal.sd, normal.mean + 9 * normal.sd

    def fine_rule(self, edges):
        return self.whole.fine_rule(edges)

    def log_weight(self, low, high):
        return self.whole.log_weight(low, high)

    def quantiles(self, shares, *tail):
        return self.whole.quantiles(shares, *tail)

    def outline(self, theta):
        return self.whole.outline(theta)


def test_the_primitives_give_what_a_normal_s_shortcuts_give(monkeypatch):
    def figures():
        nodes, weights = populations.nodes_and_weights(NORMAL, breaks=[1], level=1)
        return np.r_[
            populations.distribution_of(NORMAL).sd,
            weights @ (np.cos(nodes) * (nodes > 1)),
            Group(NORMAL, low=1).mean(lambda theta: np.cos(theta)[:, None], floor=0),
            irtproof.summed_score_eap(SCREENER, prior=NORMAL).theta,
        ]

    shortcuts, ceiling = figures(), accuracy_ceiling(SCREENER, [1], NORMAL)
    monkeypatch.setitem(populations._OWNERS, Normal, FromPrimitives)
    assert figures() == pytest.approx(shortcuts, rel=1e-10)
    # The two pairings give different bounds, both close to the best accuracy.
    assert accuracy_ceiling(SCREENER, [1], NORMAL) == pytest.approx(ceiling, abs=0.01)
    theta = Abilities(NORMAL).draw(examinee_keys(0, 0, 0, 5000))
    assert stats.kstest(theta, stats.norm(0.5, 1.5).cdf).pvalue > 0.01


@given(st.floats(-20, 20), st.floats(0.01, 0.99))
def test_a_normal_tail_s_quantiles_are_scipy_s(cut, share):
    normal = stats.norm(0.5, 1.5)
    below, above = Group(NORMAL, high=cut), Group(NORMAL, low=cut)
    assert below.innermost(share) == pytest.approx(normal.ppf(share * normal.cdf(cut)), abs=1e-9)
    assert above.innermost(share) == pytest.approx(normal.isf(share * normal.sf(cut)), abs=1e-9)


@pytest.mark.parametrize("kind", [Normal, Density, Discrete])
def test_a_subclass_is_not_taken_for_its_base(kind):
    mine = type("Mine", (kind,), {})(*([] if kind is Normal else [(0, 1), (1, 1)]))
    for use in (
        Abilities,
        populations.nodes_and_weights,
        lambda unknown: irtproof.accuracy(SCREENER, cut=0, population=unknown),
        lambda unknown: irtproof.summed_score_eap(SCREENER, prior=unknown, digits=15),
    ):
        with pytest.raises(InputError, match="a Normal, a Density or a Discrete"):
            use(mine)
