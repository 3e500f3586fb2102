"""Work that would take hours is refused, and none is done twice."""

import pytest

import irtproof
from irtproof import Bank, Discrete, GradedItem, InputError
from irtproof.precise import route

SCREENER = irtproof.example_bank("screener")


@pytest.mark.parametrize(
    "average",
    [lambda **options: irtproof.accuracy(cut=0, **options), irtproof.summed_score_eap],
)
def test_too_many_digits_of_an_integral_are_refused(average):
    with pytest.raises(InputError, match="at most 608 digits"):
        average(bank=SCREENER, digits=609)


def test_point_masses_need_no_integral_and_keep_every_digit():
    options = {"cut": 0, "population": Discrete([-1, 1], [1, 1]), "theta": 0}
    fast, precise = (irtproof.accuracy(SCREENER, digits=d, **options) for d in (None, 609))
    assert float(precise.accuracy) == pytest.approx(fast.accuracy, rel=1e-12)


def test_too_many_scores_are_refused():
    bank = Bank(tuple(GradedItem(id=str(j), D=1, a=1, b=range(100)) for j in range(501)))
    with pytest.raises(InputError, match="up to 50,000"):
        irtproof.scores(bank, [0], digits=30)


def test_scores_convolves_once_at_each_theta(monkeypatch):
    calls, summed = [], route.summed
    monkeypatch.setattr(route, "summed", lambda items: calls.append(1) or summed(items))
    fast, precise = (irtproof.scores(SCREENER, [-0.7, 0.9], digits=d) for d in (None, 21))
    assert len(calls) == 2
    for name in ("pmf", "at_most", "at_least", "expected_score", "information", "standard_error"):
        assert getattr(precise, name).astype(float) == pytest.approx(getattr(fast, name), rel=1e-12)
