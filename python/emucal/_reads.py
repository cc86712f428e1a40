"""The data files that a function reads. Its workers record them, so that a later edit counts as an edit of the function."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

from ._fingerprint import is_own

_LARGEST_HASHED = 1 << 28  # a larger file is known by its size and time
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/")


def _digest(file: str) -> str:
    try:
        status = os.stat(file)
        if status.st_size > _LARGEST_HASHED:
            return f"{status.st_size} {status.st_mtime_ns}"
        return hashlib.sha256(Path(file).read_bytes()).hexdigest()
    except OSError:
        return "unreadable"


def _recorded(record: Path) -> dict[str, str]:
    """Return the digest that each file had when it was first read."""
    lines = record.read_text().splitlines() if record.exists() else []
    return dict(json.loads(line) for line in reversed(lines))


def edited(record: Path) -> list[tuple[str, str]]:
    """Return the files that differ from the record, with their present digests."""
    return sorted((file, now) for file, first in _recorded(record).items() if (now := _digest(file)) != first)


def watch(record: Path) -> None:
    """Record each file that this process reads from now on. One written since then is scratch, and no input."""
    known, start = set(_recorded(record)), time.time()

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & os.O_ACCMODE != os.O_RDONLY:
            return
        file = os.path.abspath(os.fsdecode(arguments[0]))
        if file in known or file.endswith((".py", ".pyc")) or file.startswith(_SYSTEM) or not is_own(file):
            return
        with contextlib.suppress(OSError):
            if os.path.isfile(file) and os.path.getmtime(file) < start:
                known.add(file)
                with record.open("a") as lines:
                    lines.write(json.dumps([file, _digest(file)]) + "\n")

    sys.addaudithook(hook)
