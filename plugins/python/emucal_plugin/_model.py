"""A user's function, as the protocol sees it."""

from __future__ import annotations

import inspect
import keyword
import math
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Curve:
    """An output with a coordinate, on a grid that may differ between runs."""

    x: Iterable[float]
    values: Iterable[float]
    errors: Iterable[float] = ()


class Model:
    """Calls a function with the arguments that it takes, and reads its result."""

    def __init__(self, function: Callable[..., Any], observables: list[str]) -> None:
        self.function = function
        self.observables = observables
        arguments = inspect.signature(function).parameters.values()
        named = [a for a in arguments if a.kind not in (a.VAR_KEYWORD, a.VAR_POSITIONAL)]
        self.accepted = {_parameter(a.name): a.name for a in named}
        self.accepts_any = any(a.kind == a.VAR_KEYWORD for a in arguments)
        self.parameters = [_parameter(a.name) for a in named if a.default is a.empty and a.name != "seed"]

    def run(self, parameters: Mapping[str, float], seed: int) -> dict[str, Any]:
        """Return the fields of a RunReply."""
        arguments = {
            self.accepted.get(name, name): value
            for name, value in sorted(parameters.items())
            if self.accepts_any or name in self.accepted
        }
        if "seed" in self.accepted:
            arguments["seed"] = seed
        try:
            return self._read(self.function(**arguments))
        except (Exception, SystemExit) as error:  # noqa: BLE001 - whatever it is, it is this run's failure
            hint = " (define it above the @simulator function)" if type(error) is NameError else ""
            return {"failure": f"{type(error).__name__}: {error}{hint}\n{traceback.format_exc()}"}

    def _read(self, result: Any) -> dict[str, Any]:
        curves = []
        if hasattr(result, "items"):
            curves = [_curve(str(name), entry) for name, entry in result.items() if isinstance(entry, Curve)]
            names = [str(name) for name, entry in result.items() if not isinstance(entry, Curve)]
            pairs = [_pair(entry) for _, entry in result.items() if not isinstance(entry, Curve)]
            values, errors = [v for v, _ in pairs], [e for _, e in pairs]
        elif not self.observables:
            raise TypeError("return a dict, or name the values with @simulator(observables=[...])")
        elif isinstance(result, tuple) and len(result) == 2 and hasattr(result[0], "__len__"):
            names, (values, errors) = [], result
        else:
            names, values, errors = [], result, []
        errors = [float(error) for error in errors]
        return {
            "observables": names,
            "values": [float(value) for value in values],
            "errors": [] if all(map(math.isnan, errors)) else errors,
            "curves": curves,
        }


def _parameter(argument: str) -> str:
    """Name the parameter that an argument takes: ``lambda_`` takes ``lambda``."""
    bare = argument.removesuffix("_")
    return bare if keyword.iskeyword(bare) else argument


def _curve(name: str, curve: Curve) -> dict[str, Any]:
    return {"name": name} | {field: [float(v) for v in numbers] for field, numbers in vars(curve).items()}


def _pair(entry: Any) -> tuple[Any, Any]:
    if isinstance(entry, tuple):
        value, error = entry
        return value, error
    return entry, math.nan
