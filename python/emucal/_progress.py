"""A progress bar for terminals and notebooks."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """How far a step has come. A total of 0 is unknown."""

    step: str
    done: int
    total: int
    note: str
    ended: bool


#: A function to call, or whether to draw a bar. None draws one in a terminal or a notebook.
ShowProgress = Callable[[Progress], None] | bool | None


class Bar:
    """Draws the step in progress on one line of standard error."""

    WIDTH = 24
    SECONDS_APART = 0.1  # a notebook is slow to draw

    def __init__(self) -> None:
        self._line = self._step = ""
        self._drawn = 0.0

    def __call__(self, p: Progress) -> None:
        if p.ended:
            self._draw("")
        elif p.step != self._step or time.monotonic() > self._drawn + self.SECONDS_APART:
            filled = self.WIDTH * min(p.done, p.total) // max(p.total, 1)
            count = f"{p.done}/{p.total}" if p.total else ""
            self._draw(f"{p.step:<9} [{'=' * filled:<{self.WIDTH}}] {count} {p.note}")
            self._step, self._drawn = p.step, time.monotonic()

    def _draw(self, line: str) -> None:
        if line != self._line:
            print("\r" + line.ljust(len(self._line)), end="" if line else "\r", file=sys.stderr, flush=True)
        self._line = line


def listener(show: ShowProgress) -> Callable[[Progress], None]:
    if callable(show):
        return show
    if show is None:
        show = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return Bar() if show else lambda _: None
