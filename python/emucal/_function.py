"""A Python function as a simulator: pickled into the study, and served from there as a plugin.

The workflow names the function by its fingerprint. So an edit is a change of the simulator's settings, and the rules
for those decide which runs are kept.
"""

from __future__ import annotations

import contextlib
import json
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from emucal_plugin._model import Model

from . import _reads
from ._errors import InputError
from ._fingerprint import fingerprint, is_own_script

_FOLDER = ".functions"


def plugin(
    function: Callable[..., Any],
    parameters: list[str],
    observables: list[str] | None,
    measured: list[str] | None,
    study: Path,
) -> tuple[list[str], dict[Path, bytes]]:
    """Return the command that serves the function, and the files that it needs."""
    if not callable(function):
        raise InputError(f"simulator.function: a {type(function).__name__} cannot be called", "Give a function.")
    required = Model(function, []).parameters
    order = parameters if len(required) == 1 and parameters and required[0] not in parameters else None
    pickled, by_value = _pickle(function)
    name = fingerprint((function, order, observables), by_value)
    reads = f"{name}.reads"
    if edited := _reads.edited(study / _FOLDER / reads):
        name = fingerprint((name, edited), set())
    named = study / _FOLDER / f"{name}.names"
    if named.exists() and json.loads(named.read_text()) != measured:
        raise InputError(
            "simulator: the function's values were named after the rows of the data, and those have changed",
            f"Add observables={named.read_text()}, or the right names, and keep_runs=True if these are.",
        )
    stored = (os.getcwd(), sys.path, pickled, order, observables, measured, reads)
    return [sys.executable, "-m", __name__, name], {named.with_suffix(".pickle"): pickle.dumps(stored)}


def _pickle(function: Callable[..., Any]) -> tuple[bytes, set[str]]:
    """Pickle the function as it is in memory, with the user's own scripts, and return the names of those.

    If a script holds what cannot be pickled, such as a loaded library, the workers import them instead.
    """
    registered = cloudpickle.list_registry_pickle_by_value()
    scripts = [m for name, m in list(sys.modules.items()) if is_own_script(m) and m.__name__ == name not in registered]
    for by_value in (scripts, []):
        for module in by_value:
            cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(function), {"__main__", *registered, *(module.__name__ for module in by_value)}
        except (pickle.PicklingError, TypeError, ValueError, AttributeError) as error:
            cause = f"simulator: the function cannot be sent to the processes that run it: {error}"
        finally:
            for module in by_value:
                cloudpickle.unregister_pickle_by_value(module)
    raise InputError(cause, "Make that object inside the function, or import both from a module.")


def _serve(name: str) -> None:
    from emucal_plugin._server import serve

    del os.environ["EMUCAL_PLUGIN"]  # else an imported module's own @simulator would serve
    file = Path(_FOLDER, f"{name}.pickle").resolve()
    folder, sys.path[:], pickled, order, observables, measured, reads = pickle.loads(file.read_bytes())
    with contextlib.suppress(FileNotFoundError):  # the study may have moved to another machine
        os.chdir(folder)
    _reads.watch(file.with_name(reads))
    function = pickle.loads(pickled)
    model = Model(function, [])
    named = file.with_suffix(".names")

    def call(**arguments: Any) -> Any:
        if order:
            point = np.array([arguments.pop(parameter) for parameter in order])
            result = function(point, **arguments)
        else:
            result = function(**arguments)
        if hasattr(result, "items"):
            return result
        with_errors = isinstance(result, tuple) and len(result) == 2 and np.ndim(result[0]) > 0
        values = list(zip(*result, strict=True) if with_errors else np.ravel(result))
        names = observables or measured or [f"y{j}" for j in range(len(values))]
        if len(names) != len(values):
            raise ValueError(f"{len(values)} values for {len(names)} names; return a dict, or give `observables`")
        if measured and not observables and not named.exists():
            named.write_text(json.dumps(measured))
        return dict(zip(names, values))

    model.function = call
    if order:
        model.parameters = order
        model.accepted = {parameter: parameter for parameter in (*order, *({"seed"} & set(model.accepted)))}
    serve(model)


if __name__ == "__main__":
    _serve(sys.argv[1])
