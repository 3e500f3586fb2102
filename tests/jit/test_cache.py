import gc
import re
import runpy
import shutil
from pathlib import Path
from types import ModuleType

import pytest
from numba.core import caching, dispatcher

import irtproof
from irtproof_numeric.jit import cache

PROGRAM = """
from irtproof_numeric.jit.kernels import kernel

@kernel
def double(x):
    return 2 * x
"""


@pytest.fixture
def fresh_kernel(tmp_path):
    """Each call is like a new process that finds what the earlier ones left on disk."""
    path = tmp_path / "doubling.py"
    path.write_text(PROGRAM)
    return lambda: runpy.run_path(str(path), run_name="__main__")["double"]


def compiles(function, argument):
    assert function(argument) == 2 * argument
    return bool(function.stats.cache_misses)


def test_a_kernel_is_reused_until_any_source_changes(fresh_kernel, monkeypatch):
    assert compiles(fresh_kernel(), 1.5)
    assert not compiles(fresh_kernel(), 1.5)
    assert compiles(fresh_kernel(), 3)
    monkeypatch.setattr(cache, "_source_digest", lambda: "a callee was edited")
    assert compiles(fresh_kernel(), 1.5)


def test_compilation_is_announced_once(fresh_kernel, capsys):
    with irtproof.show_progress():
        fresh_kernel()(1.5), fresh_kernel()(3)
    assert capsys.readouterr().err.count("Compiling kernels") == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:999] + bytes([content[999] ^ 1]) + content[1000:],
    ],
    ids=["emptied", "cut short", "one bit"],
)
def test_a_damaged_kernel_is_rebuilt(fresh_kernel, damage):
    first = fresh_kernel()
    first(1.5)
    (path,) = Path(first.stats.cache_path).glob("*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    assert compiles(fresh_kernel(), 1.5)
    assert not compiles(fresh_kernel(), 1.5)


def test_a_cache_that_cannot_be_saved_is_bypassed(fresh_kernel, capsys):
    double = fresh_kernel()
    folder = Path(double.stats.cache_path)
    shutil.rmtree(folder)
    folder.touch()
    with irtproof.show_progress():
        assert compiles(double, 1.5)
    assert "NUMBA_CACHE_DIR" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("module", "name"),
    [
        (caching, "FunctionCache"),
        (caching, "_cache_file"),
        (caching, "_open_for_write"),
        (caching, "_data_name"),
        (caching, "save"),
        (dispatcher, "_cache"),
    ],
)
def test_kernels_run_uncached_if_numba_renames_an_internal(fresh_kernel, monkeypatch, module, name):
    path = Path(module.__file__)
    source = re.sub(rf"(\.|def |class ){name}\b", rf"\1{name}_renamed", path.read_text())
    renamed = ModuleType(module.__name__)
    exec(source, vars(renamed))
    if module is caching:
        monkeypatch.setattr("numba.core.caching", renamed)
    else:
        for method in ("__init__", "compile", "stats"):
            monkeypatch.setattr(dispatcher.Dispatcher, method, vars(renamed.Dispatcher)[method])
    assert compiles(fresh_kernel(), 1.5)
    assert compiles(fresh_kernel(), 1.5)


@pytest.mark.parametrize("switch", [gc.disable, gc.enable])
def test_compiling_leaves_the_garbage_collector_as_it_was(fresh_kernel, switch):
    switch()
    before = gc.isenabled()
    try:
        assert compiles(fresh_kernel(), 1.5)
        assert gc.isenabled() == before
    finally:
        gc.enable()
