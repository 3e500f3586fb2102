"""How kernels are compiled and spread over threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic, register_jitable

from irtproof_numeric.jit.cache import keep_on_disk
from irtproof_numeric.jit.compilers import ForCallersOnly, Uninterrupted
from irtproof_numeric.jit.interpreted import interpreted

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_GROUPS_A_BATCH = 2


def kernel(function: Function) -> Function:
    """Compile without the GIL and without fast-math, and keep the machine code on disk.

    A kernel that Python calls returns no tuple that holds an array: Numba turns a Ctrl-C that is
    waiting while it builds one into a SystemError.
    """
    if numba.config.DISABLE_JIT:
        return cast(Function, interpreted(function))
    compiled = numba.njit(nogil=True, pipeline_class=Uninterrupted, **OPTIONS)(function)
    keep_on_disk(compiled)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A function for kernels alone to call, compiled into each of them."""
    return cast(Function, register_jitable(forceinline=True, **OPTIONS)(function))


def formula(function: Function) -> Function:
    """As `inlined`, and quicker to compile, for a function that makes no array and returns none.

    It counts no references to its arrays, so it can be left for its callers to optimise.
    """
    options = {"_nrt": False, "forceinline": True, "pipeline_class": ForCallersOnly, **OPTIONS}
    return cast(Function, register_jitable(**options)(function))


def instruction(in_python: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """A Numba intrinsic, for which `in_python` stands in under NUMBA_DISABLE_JIT=1."""
    return lambda typer: in_python if numba.config.DISABLE_JIT else intrinsic(typer)


def thread_count() -> int:
    return int(numba.config.NUMBA_NUM_THREADS)


def in_threads(work: Callable[[int, int], None], size: int, *, grain: int = 1) -> None:
    """Call `work(start, stop)` on consecutive slices of range(size), one slice per thread.

    A slice has at least `grain` elements, so small jobs stay on the calling thread. Plain threads
    compile faster than Numba's `parallel`, and are safe after a fork and inside other threads.
    """
    slices = min(thread_count(), size // max(grain, 1))
    if slices <= 1:
        work(0, size)
        return
    edges = [size * k // slices for k in range(slices + 1)]
    with ThreadPoolExecutor(slices - 1) as pool:
        others = pool.map(work, edges[1:-1], edges[2:])
        work(0, edges[1])
        list(others)  # raises what another thread raised


def by_rows(work: Callable[..., None], *arrays: Any, grain: int) -> None:
    """Call `work(*arrays)`, with the arrays' rows shared out between threads."""
    in_threads(lambda i, j: work(*(rows[i:j] for rows in arrays)), len(arrays[0]), grain=grain)


def in_groups(
    work: Callable[[slice], None], count: int, size: int, advance: Callable[[int], None] | None
) -> None:
    """Call `work` on slices that cover range(count), each of at most `size`.

    After each batch of a few groups a thread, `advance` is called and Ctrl-C takes effect.
    """

    def share(offset: int, start: int, stop: int) -> None:
        for low in range(offset + start, offset + stop, size):
            work(slice(low, min(low + size, offset + stop)))

    batch = size * _GROUPS_A_BATCH * thread_count()
    for done in range(0, count, batch):
        now = min(batch, count - done)
        in_threads(partial(share, done), now, grain=size // 3)
        if advance:
            advance(now)
