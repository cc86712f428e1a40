"""Calibrate expensive simulators against measurements.

    r = emucal.calibrate(parameters={"a": (0, 1)}, design=X, outputs=Y, data=frame, out="study")
    r.summary, r.draws, r.predict(X), r.log_posterior(X)

All numerics are done by the program emucal, in one child process.
"""

from __future__ import annotations

import json
import os
from typing import Any

from emucal_plugin import Curve

from ._errors import ChildError, EmucalError, EmucalWarning, InputError
from ._progress import Progress, ShowProgress
from ._results import Results, command
from ._study import write_study

__all__ = [
    "ChildError", "Curve", "EmucalError", "EmucalWarning", "InputError", "Progress", "Results",
    "calibrate", "compare", "open", "run",
]  # fmt: skip

_RUN_OPTIONS = ("until", "jobs", "rerun", "keep_runs", "retry_failed")


def open(path: str | os.PathLike[str]) -> Results:
    """Open a results folder, or that of the workflow at path. Results that are out of date give a warning."""
    return Results(path)


def run(
    path: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    progress: ShowProgress = None,
    **options: Any,
) -> Results:
    """Bring a workflow's results up to date. The options are those of `emucal run`, such as ``jobs=8``.

    A failed check is no exception: it is a warning, and shows in the summary's verdict.
    """
    command("run", [path], {"out": out, "quiet": True, **options}, progress=progress)
    return Results(path if out is None else out)


def calibrate(*, out: str | os.PathLike[str] = "study", progress: ShowProgress = None, **workflow: Any) -> Results:
    """Write a workflow into the folder out, and run it. Calling again repeats only what has changed.

    The keywords are the keys of a workflow file, with arrays or frames in place of files and a
    function in place of a simulator, and the options of `run`. These are short forms:

    parameters
        ``{"a": (low, high), "b": {"range": (1, 9), "scale": "log"}, "c": 0.5}``; c is fixed.
    design, outputs, errors
        Runs that exist, a row for each. With a simulator, design is the number of runs.
    data
        A frame with the columns of a data file, or ``{"file": frame, ...}`` with an error model.
    observables
        The names of an array's columns, or of a function's values; by default the data's, in order.
    """
    options = {name: workflow.pop(name) for name in _RUN_OPTIONS if name in workflow}
    return run(write_study(out, workflow), progress=progress, **options)


def compare(*results: Results, **options: Any) -> Any:
    """Return Bayes factors, shifts and model averages, as `emucal compare --json` does."""
    for r in results:
        r.require_in_place()
    return json.loads(command("compare", [r.path for r in results], {"json": True, **options}))
