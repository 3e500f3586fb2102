"""Working through examinees in groups, on all threads, with progress in between."""

from collections.abc import Callable
from functools import partial

from irtproof_numeric.jit.kernels import in_threads, thread_count

_GROUPS_A_BATCH = 2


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
