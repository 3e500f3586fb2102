"""What every family of items must have, and the refusal of any other type."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest

import irtproof
from irtproof import SPRT, Bank, Design, InputError, Item
from irtproof.compare import cases
from irtproof.precise import route as precise
from irtproof_derivations import route as generated
from irtproof_derivations.sprt import truncated_sprt
from irtproof_numeric.data.items import FAMILIES


@pytest.mark.parametrize("bank", [cases.ORDINARY, cases.EXTREME])
def test_the_cross_check_has_a_case_of_every_family(bank):
    assert set(map(type, bank)) == set(FAMILIES)


def test_a_banks_hash_is_the_one_in_stored_files():
    stored = "de97fea83d9abf370c26bf9e7a48c0a68f1c1ace598ba63a8b8079e0fd8ee828"
    assert cases.ORDINARY.sha256 == stored


@pytest.mark.parametrize("entry", ["x", None, {"a": 1}, Item(id="x"), irtproof.LogisticItem])
def test_a_bank_refuses_what_is_not_an_item(entry):
    with pytest.raises(InputError, match="entry 2 is"):
        Bank([cases.TWIN, entry])


@pytest.mark.parametrize("item", cases.ORDINARY.items, ids=cases.ORDINARY.ids)
def test_a_subclass_is_not_taken_for_its_base(item, tmp_path):
    @dataclass(frozen=True, kw_only=True)
    class Mine(type(item)):
        pass

    bank = Bank([Mine(id="x", **item.parameters)])
    design = Design(rule=SPRT(cut=0), min_items=1, max_items=1, selection="order")
    for use in (
        lambda: precise.probabilities(bank, [0]),
        lambda: generated.probabilities(bank, [0]),
        lambda: truncated_sprt(bank, design),
        lambda: irtproof.describe_bank(bank),
        lambda: irtproof.read_bank(bank, columns={"a": "a"}),
        lambda: irtproof.information(irtproof.read_bank(bank, items=["x"]), 0),
        lambda: irtproof.write_bank(bank, tmp_path / "bank.csv"),
    ):
        with pytest.raises(InputError, match="item x is of the unknown type Mine"):
            use()


def test_a_refused_parameter_can_be_sent_from_a_worker():
    with pytest.raises(InputError) as refusal:
        irtproof.LogisticItem(id="x", D=0, a=1, b=0)
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)


@pytest.mark.parametrize("lowest", [-3, -1, 200])
def test_the_lowest_score_only_shifts_scores_in_arrays_and_named_columns_alike(lowest):
    bank = irtproof.example_bank("screener").take(range(5))
    pattern = np.array([0, 2, np.nan, 3, 1])
    truth = irtproof.estimate(bank, pattern).theta
    named = {id: [x + lowest] for id, x in zip(bank.ids, pattern, strict=True)}
    for responses in (pattern + lowest, named):
        assert irtproof.estimate(bank, responses, lowest_score=lowest).theta == truth
    plain = irtproof.unreliability_interval(bank, cut_score=7)
    shifted = irtproof.unreliability_interval(bank, cut_score=7 + 5 * lowest, lowest_score=lowest)
    assert shifted.theta_lower == plain.theta_lower
