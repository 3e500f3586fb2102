"""Exit code 1 means that a check failed, and nothing else does."""

import ctypes
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import irtproof
from support import ROOT

WRONG = ["oracle", "grade", str(ROOT / "docs" / "examples" / "oracle_table.csv")]
PRINTING = [
    ["--help"],
    ["items", "example:screener"],
    ["codegen"],
    ["derive", "kl-information", "--latex"],
    ["oracle", "cases"],
]


def launch(arguments, **options):
    command = [sys.executable, "-m", "irtproof", *arguments]
    return subprocess.run(command, **{"stderr": subprocess.PIPE, "text": True, **options})


@pytest.fixture
def gone_reader():
    read, write = os.pipe()
    os.close(read)
    yield write
    os.close(write)


@pytest.fixture
def full():
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    with Path("/dev/full").open("w") as device:
        yield device


@pytest.mark.parametrize("arguments", PRINTING, ids=" ".join)
def test_a_full_stdout_exits_3(arguments, full):
    run = launch(arguments, stdout=full)
    assert run.returncode == 3
    assert run.stderr.endswith("irtproof: cannot write to stdout: No space left on device\n")


def test_a_closed_stdout_exits_3():
    run = launch(["codegen"], preexec_fn=lambda: os.close(1))
    assert (run.returncode, run.stderr) == (3, "irtproof: cannot write to stdout: it is closed\n")


def test_unbuffered_output_is_not_cut_short_in_silence(tmp_path):
    with (tmp_path / "cases.json").open("w") as file:
        run = launch(
            ["oracle", "cases"],
            stdout=file,
            env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
    assert run.returncode == 3


@pytest.mark.parametrize(("arguments", "code"), [([*WRONG, "--json"], 1), (["--help"], 0)])
def test_a_reader_that_has_gone_changes_no_verdict(arguments, code, gone_reader):
    run = launch(arguments, stdout=gone_reader)
    assert (run.returncode, "irtproof:" in run.stderr, "Error" in run.stderr) == (
        code,
        False,
        False,
    )


def test_a_failed_check_and_bad_input_keep_their_codes_with_nowhere_to_write(full):
    assert launch(WRONG, stdout=full, stderr=full).returncode == 1
    assert launch(["nonsense"], stderr=full).returncode == 2
    run = launch(["nonsense"], stdout=subprocess.PIPE, preexec_fn=lambda: os.close(2))
    assert (run.returncode, run.stdout) == (2, "")


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        (irtproof.CheckFailedError("no"), 1, "no"),
        (MemoryError(), 3, "out of memory"),
        (OSError(24, "Too many open files"), 3, "Too many open files"),
        (ZeroDivisionError("oh"), 4, "unexpected ZeroDivisionError at test_exits.py"),
    ],
)
def test_an_error_has_its_own_code_and_one_line(cli, monkeypatch, error, code, message):
    def codegen(*_, **__):
        raise error

    monkeypatch.setattr(irtproof, "codegen", codegen)
    run = cli("codegen")
    assert (run.code, run.err.count("\n"), message in run.err) == (code, 1, True)


def interrupt():
    raise KeyboardInterrupt


def wrapped():
    try:
        interrupt()
    except KeyboardInterrupt as error:
        raise SystemError from error


def dropped():
    ctypes.CFUNCTYPE(None)(interrupt)()  # as LLVM calls back into Numba
    for _ in range(1000):
        time.sleep(0.01)


@pytest.mark.parametrize("work", [interrupt, wrapped, dropped])
def test_ctrl_c_exits_130_in_silence(cli, monkeypatch, work):
    monkeypatch.setattr(irtproof, "codegen", lambda *_, **__: work())
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    run = cli("codegen")
    signal.signal(signal.SIGINT, before)
    assert (run.code, run.out, run.err) == (130, "", "")
