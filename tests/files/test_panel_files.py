"""A panel's file gives the same panel however it was saved."""

import pytest

from irtproof import InputError, read_panel

PANEL = (
    'start = "first"|[modules.first]|items = ["x"]|next = ["easy", "hard"]|route_scores = [1]'
    '|[modules.easy]|items = ["y"]|[modules.hard]|items = ["z"]|'
)


@pytest.mark.parametrize(
    "saved",
    [
        PANEL.replace("|", "\r"),
        PANEL.replace("|", "\r\r\n"),
        PANEL.replace('"first"', '"First"').replace('"hard"', '"HARD "'),
    ],
)
def test_saved_forms(save, saved):
    assert read_panel(save(saved, "saved.toml")) == read_panel(save(PANEL, "panel.toml"))


def test_modules_that_differ_only_in_letter_case(save):
    twins = PANEL.replace("hard", "Easy")
    assert read_panel(save(twins)).paths == (("first", "easy"), ("first", "Easy"))
    with pytest.raises(InputError, match="EASY may be easy or Easy"):
        read_panel(save(twins.replace('"Easy"', '"EASY"')))
