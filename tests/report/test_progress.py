import io
import re
import sys
import time

import pytest

from irtproof.report import progress
from irtproof.report.progress import show_progress
from irtproof_numeric.progress import step


@pytest.fixture
def clock(monkeypatch):
    """The seconds that rich takes to have passed."""
    now = [0.0]
    monkeypatch.setattr("rich.console.monotonic", lambda: now[0])
    monkeypatch.setattr(progress, "LOG_WAITS", (0.01,))
    monkeypatch.setenv("TERM", "xterm")
    return now


def appears(pattern, stream):
    deadline = time.monotonic() + 20
    while not re.search(pattern, stream.getvalue()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return re.search(pattern, stream.getvalue())


@pytest.mark.parametrize("is_terminal", [False, True])
def test_time_left_is_that_of_the_remaining_units(clock, monkeypatch, is_terminal):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    with show_progress(), step("Work", 10) as advance:
        for clock[0] in (300, 360, 420):  # a slow first unit, then one a minute
            advance(1)
        assert appears("Work.*30%.*7 min so far, about 7 min left", stream)
        clock[0] = 480
        advance(6)
        assert appears("Work.*90%.*8 min so far, about 23 s left", stream)


def test_work_of_unknown_size_shows_only_the_time_spent(clock, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream := io.StringIO())
    with show_progress(), step("Work") as advance:
        for clock[0] in (3600, 7200):
            advance(1)
        assert appears(r"Work \.\.\. 2\.0 h so far\n", stream)


def test_quick_work_and_the_plain_api_are_silent(capsys):
    with show_progress(), step("Quick", 1) as advance:
        advance(1)
    with step("Unwatched", 1) as advance:
        advance(1)
    assert capsys.readouterr() == ("", "")
