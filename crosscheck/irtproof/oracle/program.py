"""Another program, driven one JSON line at a time."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any

from irtproof.oracle.answers import Answer, excerpt, parse_reply
from irtproof_numeric.data.errors import InputError

LONGEST_LINE = 1 << 20
_CHUNK = 1 << 16
_GRACE_SECONDS = 1.0


class Program:
    """Threads do all the reading and writing, since any of it can block for good."""

    def __init__(self, command: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
            )
        except OSError as error:
            raise InputError(f"cannot start {command[0]}: {error.strerror}") from None
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        self._complaint = b""
        _in_background(self._converse, self._process.stdin, self._process.stdout)
        self._listener = _in_background(self._listen, self._process.stderr)

    def ask(self, request: Mapping[str, Any], wait: float) -> Answer:
        self._requests.put(json.dumps(request).encode() + b"\n")
        try:
            reply = self._replies.get(timeout=wait)
        except Empty:
            message = f"no answer in {wait:g} s; does it flush stdout after each line?"
            return Answer(trouble="hang", message=message)
        if len(reply) > LONGEST_LINE:
            return Answer(trouble="garbage", message=f"a line of over {LONGEST_LINE:,} bytes")
        if reply.strip():
            return parse_reply(reply.decode("utf-8-sig", errors="replace"), request["id"])
        self._await_exit(_GRACE_SECONDS)
        self._listener.join(_GRACE_SECONDS / 10)
        status = self._process.poll()
        ending = "closed its output" if status is None else f"ended with status {status}"
        last_words = excerpt(self._complaint[-300:].decode(errors="replace"), 300)
        return Answer(trouble="crash", message=f"it {ending} without an answer. {last_words}")

    def stop(self, *, gently: bool = False) -> None:
        """End the program, and whatever it started."""
        self._requests.put(b"")
        try:
            self._await_exit(_GRACE_SECONDS if gently else 0)
        finally:
            if sys.platform != "win32":
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()

    def _await_exit(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)

    def _converse(self, stdin: IO[bytes], stdout: IO[bytes]) -> None:
        with stdout, stdin:
            while request := self._requests.get():
                with suppress(OSError):  # a program that has ended may still have said why
                    while request:
                        request = request[stdin.write(request) :]
                self._replies.put(_read_reply(stdout))

    def _listen(self, stderr: IO[bytes]) -> None:
        with stderr:
            while chunk := stderr.read(_CHUNK):
                self._complaint = (self._complaint + chunk)[-_CHUNK:]
                time.sleep(0.001)  # a flood must not starve the other threads


def _read_reply(stdout: IO[bytes]) -> bytes:
    """A line and whatever came with it, so that stray output counts against this case."""
    reply = b""
    while b"\n" not in reply.lstrip() and len(reply) <= LONGEST_LINE:
        chunk = stdout.read(_CHUNK)
        if not chunk:
            break
        reply += chunk
    return reply


def _in_background(work: Callable[..., None], *pipes: IO[bytes] | None) -> Thread:
    thread = Thread(target=work, args=pipes, daemon=True)
    thread.start()
    return thread
