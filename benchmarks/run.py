"""Time each job beside its fastest peer, and print the table of docs/performance.md.

    python benchmarks/run.py [WORD ...]      only the jobs with one of these words in their name

It needs Linux and the extra `peers`. It exits 1 if two answers differ.
"""

import multiprocessing
import os
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path

from jobs import JOBS

SECONDS = 2
# Three rounds at least, or two of a job that takes longer than this.
LONG_ROUND = 2
THREAD_SETTINGS = ("NUMBA_NUM_THREADS", "RAYON_NUM_THREADS", "OMP_NUM_THREADS")


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def kilobytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measured(call):
    """The answer, the seconds, and how far the resident memory rose during the call, in MB."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before, start = kilobytes("VmRSS"), time.perf_counter()
    answer = call()
    return answer, time.perf_counter() - start, max(0, kilobytes("VmHWM") - before) / 1000


def race(name, size, cores):
    """Each side's best wall time, taking turns, and its peak memory."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    sys.stdout = None  # what a peer prints must not land in the table
    job, _, _, sizes = JOBS[name]
    if not is_command(name):
        warm_up = job(*next(iter(sizes.values())))
        warm_up.ours(), warm_up.peer()
    ours, peer, agree, scale = job(*sizes[size])
    our_answer, our_time, our_peak = measured(ours)
    peer_answer, peer_time, peer_peak = measured(peer)
    if not agree(our_answer, peer_answer):
        sys.exit(f"{name}, {size}: the answers differ")
    rounds, times = [(our_time, peer_time)], scale(our_answer)
    del our_answer, peer_answer
    while len(rounds) < 3 - (sum(rounds[-1]) > LONG_ROUND) or sum(map(sum, rounds)) < SECONDS:
        rounds.append((seconds(ours), seconds(peer)))
    our_time, peer_time = map(min, zip(*rounds, strict=True))
    return our_time, times * peer_time, our_peak, peer_peak


def is_command(name):
    return name.startswith("`")


def in_fresh_process(name, size, cores):
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, str(cores)))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(race, name, size, cores).result()


def milliseconds(duration):
    return f"{1000 * duration:,.0f}" if duration > 0.1 else f"{1000 * duration:.3g}"


def main(words):
    cores = len(os.sched_getaffinity(0))
    packages = ("irtproof", "numpy", "numba", "mirt", "fast-poibin")
    print(", ".join(f"{name} {version(name)}" for name in packages), end="\n\n")
    print(f"| Job | Peer | Input | Ours, ms | Peer, ms | Target | {cores} cores | 1 core | MB |")
    print("|---|---|---|--:|--:|--:|--:|--:|--:|")
    for name, (_, peer, target, sizes) in JOBS.items():
        if words and not any(word.lower() in name.lower() for word in words):
            continue
        for row, size in enumerate(sizes):
            on_all, on_one = (in_fresh_process(name, size, count) for count in (cores, 1))
            ratios = [theirs / ours for ours, theirs, *_ in (on_all, on_one)]
            cells = [
                *((name, peer) if row == 0 else ("", "")),
                size,
                *map(milliseconds, on_all[:2]),
                f"{target}×",
                *(f"{ratio:.1f}×" + (" (short)" if ratio < target else "") for ratio in ratios),
                "" if is_command(name) else "{:.0f} / {:.0f}".format(*on_all[2:]),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
