"""Kernels when they are interrupted, and when they are not compiled."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from irtproof_numeric.sequential.exact.recursion import FAR, carry, rounded

PROGRAM = """
import json, irtproof
bank = irtproof.example_bank("certification")
responses = [[j % 3 % 2 for j in range(len(bank))]]
found = [
    *irtproof.scores(irtproof.example_bank("screener"), 0.3).pmf[0],
    *(irtproof.estimate(bank, responses, method=method).theta[0] for method in ("ml", "eap")),
    *irtproof.replay(bank, irtproof.GLR(cut=0), responses, selection="estimate").length,
]
print(json.dumps(list(map(float, found))))
"""


def test_interpreted_kernels_give_what_compiled_ones_do(capsys):
    exec(PROGRAM, {})
    compiled = json.loads(capsys.readouterr().out)
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    printed = subprocess.check_output(
        [sys.executable, "-W", "error", "-c", PROGRAM], env=environment
    )
    assert json.loads(printed) == pytest.approx(compiled, rel=1e-9, abs=0)


def test_ctrl_c_inside_the_lattice_stays_a_keyboard_interrupt():
    steps, chances = np.tile([0.0, 1.0], (1000, 1)), np.full((1000, 2), 0.5)
    never = np.full(1000, FAR)

    def work():
        moves, _, _ = rounded(steps, chances, 0.01)
        carry(moves, chances, -never, never, np.zeros((1000, 2)))

    def work_until_interrupted():
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        while True:
            work()

    work()
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            work_until_interrupted()
    finally:
        signal.signal(signal.SIGALRM, before)
