"""What each family states about its items, against the generated route's curves."""

import numpy as np
import pytest
from hypothesis import given, settings

from irtproof import Bank, GradedItem, InputError, LogisticItem, NominalItem, PartialCreditItem
from irtproof_derivations import route as generated
from irtproof_numeric.models.dispatch import pack
from support import banks

THETA = np.linspace(-8, 8, 161)


@pytest.mark.parametrize(
    ("family", "parameters"),
    [
        (LogisticItem, {"D": 1, "a": 1, "b": 0}),
        (GradedItem, {"D": 1, "a": 1, "b": [0, 1]}),
        (PartialCreditItem, {"D": 1, "a": 1, "b": [0, 1]}),
        (NominalItem, {"a": [0, 1], "c": [0, 1]}),
    ],
)
def test_a_subclass_is_not_taken_for_its_parent(family, parameters):
    item = type("Mine", (family,), {})(id="q", **parameters)
    with pytest.raises(InputError, match="item q is of the unknown type Mine; use one of Logi"):
        pack(Bank([item]))


@settings(max_examples=30)
@given(banks())
def test_the_stated_bounds_hold(bank):
    packed, slack = pack(bank), 1e-9
    curves = "probabilities", "first_derivative", "second_derivative", "observed_information"
    tables = np.array([getattr(generated, name)(bank, THETA) for name in curves])
    for j, item in enumerate(packed.items):
        p, first, second, observed = tables[:, :, j, : item["categories"]]
        assert (abs(first) <= item["steepness"] * p + slack).all()
        assert observed.max() <= item["curvature"] + slack
        assert abs(second.cumsum(axis=1)).max() <= item["cumulative_curvature"] + slack
        assert not item["concave"] or observed.min() >= -slack
        has_fallen = np.logical_or.accumulate(first < -slack)
        assert not item["unimodal"] or (first[has_fallen] <= slack).all()
        directions = packed.categories["direction"][item["first"] :][: item["categories"]]
        assert (directions * first >= -slack).all()
