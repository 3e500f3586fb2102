import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from irtproof.cli.app import main
from irtproof.compare.checks import Refused
from irtproof.witnesses.figures import Witness

os.environ["MPLBACKEND"] = "Agg"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def refusals(monkeypatch):
    """A witness that refuses leaves `check().ok` true. A test that expects it clears this list."""
    refused, findings = [], Witness.findings

    def watched(self, result):
        found = findings(self, result)
        refused.extend(each.words for each in found if isinstance(each, Refused))
        return found

    monkeypatch.setattr(Witness, "findings", watched)
    yield refused
    assert refused == []


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command in this process."""

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return Run(code, *capsys.readouterr())

    return run
