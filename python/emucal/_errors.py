"""Exceptions and warnings."""

from __future__ import annotations

import os
import sys
import warnings
from types import FrameType


class EmucalError(Exception):
    """A failure, in the words of the command line."""


class InputError(EmucalError, ValueError):
    """A mistake in the input. Its text is the place, the cause and the remedy."""

    def __init__(self, cause: str, remedy: str = "", text: str = "") -> None:
        super().__init__(cause, remedy, text)
        self.cause, self.remedy = cause, remedy
        self._text = text or f"{cause}\n  {remedy}".rstrip()

    def __str__(self) -> str:
        return self._text


class ChildError(EmucalError):
    """The child process has died, or cannot start. The next call starts another."""


class EmucalWarning(UserWarning):
    """What the command line prints as a warning."""


def warn(text: str) -> None:
    """Warn from the line that called this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        level, frame = level + 1, frame.f_back
    warnings.warn(text, EmucalWarning, stacklevel=level)
