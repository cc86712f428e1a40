"""The process `emucal serve`. Its Go package describes the messages."""

from __future__ import annotations

import atexit
import json
import math
import os
import shutil
import signal
import struct
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._errors import ChildError, EmucalError, InputError, warn
from ._progress import Progress

Array = NDArray[np.float64]
T = TypeVar("T")

_LENGTHS = struct.Struct("=QQ")
_PATIENCE = 30  # seconds for an interrupted child to put its work away


def program() -> str:
    """Return the path of emucal: that in EMUCAL_PROGRAM, the wheel's own, or else the one on PATH."""
    own = Path(__file__).with_name("bin") / "emucal"
    path = os.environ.get("EMUCAL_PROGRAM") or (str(own) if own.exists() else shutil.which("emucal"))
    if not path:
        raise ChildError("the program emucal is missing\n  Install the package with pip, or set EMUCAL_PROGRAM.")
    return path


class _Child:
    def __init__(self) -> None:
        self.stderr = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        try:
            # In a session of its own, it is spared a Ctrl-C that is meant for other work.
            self.process = subprocess.Popen(
                [program(), "serve"], 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.stderr,
                start_new_session=True,
            )  # fmt: skip
        except OSError as error:
            self.stderr.close()
            raise ChildError(f"emucal cannot start: {error}") from error
        assert self.process.stdin and self.process.stdout
        self.pipes = self.process.stdin, self.process.stdout
        self.requests, self.replies = (pipe.fileno() for pipe in self.pipes)
        self.lengths = bytearray(_LENGTHS.size)
        self.log = ""
        self.busy = False

    def send(self, header: bytes, body: memoryview) -> None:
        _transfer(os.writev, self.requests, [memoryview(_LENGTHS.pack(len(header), len(body)) + header), body])

    def receive(self, *parts: memoryview) -> None:
        _transfer(os.readv, self.replies, list(parts))

    def next_message(self) -> tuple[dict[str, Any] | None, int]:
        """Read up to a message's body, and return its header and the body's size."""
        self.receive(memoryview(self.lengths))
        header_size, body_size = _LENGTHS.unpack(self.lengths)
        if not header_size:
            return None, body_size
        header = bytearray(header_size)
        self.receive(memoryview(header))
        event = json.loads(header)
        self.log += event.get("log", "")
        return event, body_size

    def let_go(self) -> None:
        for file in (*self.pipes, self.stderr):
            file.close()

    def end(self) -> None:
        """Interrupt any work, and wait until the results folder is free. A second Ctrl-C does not wait."""
        self.process.terminate()
        self.let_go()
        try:
            self.process.wait(_PATIENCE)
        except subprocess.TimeoutExpired:
            pass
        finally:
            self.process.kill()
            self.process.wait()

    def death(self) -> ChildError:
        self.stderr.seek(0)
        printed = self.stderr.read(4000).decode(errors="replace")
        self.end()
        status = self.process.returncode
        how = f"signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exit status {status}"
        remedy = "Finished work is kept, and the same call starts it again."
        return ChildError(f"the process emucal has died with {how}\n  {remedy}\n{printed}".rstrip())


def _transfer(move: Callable[[int, list[memoryview]], int], pipe: int, parts: list[memoryview]) -> None:
    """Read or write all of the parts, of which the first is not empty."""
    limit = 1 << 29  # macOS refuses 2 GiB at once
    while parts:
        moved = move(pipe, [parts[0][:limit]] if max(map(len, parts)) > limit else parts)
        if not moved:
            raise BrokenPipeError
        while parts and moved >= len(parts[0]):
            moved -= len(parts.pop(0))
        if moved:
            parts[0] = parts[0][moved:]


_child: _Child | None = None
_turn = threading.RLock()  # held from a request to the end of its reply
_starting = threading.Lock()  # keeps the child's ends of the pipes out of a fork


def _exchange(header: bytes, body: memoryview, read: Callable[[_Child], T | EmucalError]) -> T:
    global _child
    with _turn:
        if _child is None:
            with _starting:
                _child = _Child()
        child = _child
        if child.busy:
            raise EmucalError("emucal cannot be called from within a call, as by a function that shows progress")
        try:
            child.busy = True
            child.send(header, body)
            reply = read(child)
            child.busy = False
        except BrokenPipeError:
            _child = None
            raise child.death() from None
        except BaseException:  # such as Ctrl-C. The rest of the reply is of no use to the next request.
            _child = None
            child.end()
            raise
        log, child.log = child.log, ""
    if log:
        for warning in _warnings(log):
            warn(warning)
    if isinstance(reply, EmucalError):
        raise reply
    return reply


def _warnings(log: str) -> list[str]:
    """Return the warnings of a log, each with its indented lines."""
    entries = log.replace("\n ", "\0").splitlines()
    return [entry.replace("warning: ", "", 1).replace("\0", "\n ") for entry in entries if "warning: " in entry]


def _failure(event: dict[str, Any]) -> EmucalError:
    if mistake := event.get("input"):
        return InputError(mistake["Cause"], mistake["Fix"], event["error"])
    return EmucalError(event["error"])


def ask(request: dict[str, Any], listen: Callable[[Progress], None] = lambda _: None) -> tuple[Any, bytearray]:
    """Make a request without points, and return the result in the reply's header, and its body."""

    def read(child: _Child) -> tuple[Any, bytearray] | EmucalError:
        while True:
            event, size = child.next_message()
            assert event is not None
            if p := event.get("progress"):
                listen(Progress(p["Step"], p["Done"], p["Total"], p["Note"], p["Ended"]))
            elif "error" in event:
                return _failure(event)
            elif "done" in event:
                body = bytearray(size)
                if size:
                    child.receive(memoryview(body))
                return event["done"], body

    surroundings = {"dir": os.getcwd(), "env": [f"{name}={value}" for name, value in os.environ.items()]}
    return _exchange(json.dumps(request | surroundings).encode(), memoryview(b""), read)


class Function:
    """A function of points that the child evaluates."""

    def __init__(self, request: dict[str, Any]) -> None:
        signature, _ = ask(request)
        self.inputs: list[str] = signature["inputs"]
        self.outputs: list[str] = signature["outputs"]
        self._shapes = [tuple(shape) for shape in signature["shapes"]]
        self._row_bytes = [8 * math.prod(shape) for shape in self._shapes]
        self._header = json.dumps(request).encode()

    def __call__(self, points: Array) -> Sequence[Array]:
        """Return each result with a row for each point. The pipe is read straight into them."""
        count = len(points)
        results = [np.empty((count, *shape)) for shape in self._shapes]
        if not count:
            return results
        buffers = [(result.data.cast("B"), size) for result, size in zip(results, self._row_bytes)]

        def read(child: _Child) -> Sequence[Array] | EmucalError:
            done = 0
            while done < count:
                event, size = child.next_message()
                if event is None:
                    end = done + size // sum(self._row_bytes)
                    child.receive(*[buffer[done * row : end * row] for buffer, row in buffers])
                    done = end
                elif "error" in event:
                    return _failure(event)
            return results

        return _exchange(self._header, np.ascontiguousarray(points).data.cast("B"), read)


def _after_fork() -> None:
    """Leave the parent's child to the parent. This process starts its own."""
    global _child, _turn
    if _child:
        _child.let_go()
        _child.process.returncode = 0  # it is not ours to wait for
    _child, _turn = None, threading.RLock()
    _starting.release()


@atexit.register
def _end() -> None:
    global _child
    child, _child = _child, None
    if child:
        child.end()


os.register_at_fork(before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_after_fork)
