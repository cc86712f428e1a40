"""Make a Python function a simulator for emucal.

    from emucal_plugin import simulator

    @simulator
    def model(slope, offset, seed):
        return {"y1": offset + slope, "y2": (offset + 2 * slope, 0.01)}

The workflow names the script: ``simulator: {plugin: [python3, model.py]}``.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

from ._model import Curve, Model

__all__ = ["Curve", "simulator"]

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def simulator(function: Function, /) -> Function: ...
@overload
def simulator(*, observables: Sequence[str]) -> Callable[[Function], Function]: ...
def simulator(function: Any = None, /, *, observables: Sequence[str] = ()) -> Any:
    """Serve a function to emucal, and leave it as it is for every other caller.

    Its arguments are the parameters, by name; ``**others`` takes any. One named
    ``seed`` gets the run's seed. It returns a mapping from each observable to its
    value or to ``(value, error)``. If ``observables`` names them, it may instead
    return the values in that order, or ``(values, errors)``. An exception fails
    that run alone. In a mapping, an output with a coordinate is ``Curve(x, values)``
    or ``Curve(x, values, errors)``.

    Under emucal the script goes no further than this function, so define above it
    whatever it uses.
    """

    def decorate(function: Function) -> Function:
        # Taking the variable away keeps the model's own subprocesses from serving.
        if os.environ.pop("EMUCAL_PLUGIN", None) == "simulator":
            from ._server import serve

            serve(Model(function, list(observables)))
            sys.exit()
        return function

    return decorate if function is None else decorate(function)
