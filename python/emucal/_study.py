"""Turns the keywords of `calibrate` into a workflow file, and the files that it names.

Values are converted by their type and shape. Every other key passes through for emucal to judge.
"""

from __future__ import annotations

import dataclasses
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import InputError
from ._results import Results

_HEADER = "# Written by emucal.calibrate, whose next call replaces this file.\n"
# Text under these keys is a path from the caller's folder.
_PATH_KEY = re.compile(
    r"parameters|(systems\..*\.)?predict"
    r"|(.*\.)?((runs|validation)\.(design|outputs|errors)|data\.(file(\.path)?|covariance)|(prior|emulator|related)\.from"
    r"|simulator\.(depends|copy|templates\..*))"
)

Settings = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class _Names:
    """What one part of the workflow calls the columns of its arrays."""

    parameters: list[Settings]
    #: Those that the user gave, and those of the data's rows.
    observables: list[str] | None = None
    measured: list[str] | None = None


def write_study(out: str | os.PathLike[str], workflow: Settings) -> Path:
    """Write the workflow into the folder, unless it is found to be wrong first, and return the file."""
    study = _Study(Path(out))
    file = study.folder / "emucal.yaml"
    if file.exists() and not file.read_bytes().startswith(_HEADER.encode()):
        raise InputError(f"{file} is a workflow of your own", "Run it with emucal.run, or choose another `out`.")
    parameters = _parameters(workflow.get("parameters"))
    names = _Names(parameters if isinstance(parameters, list) else [])
    settings = study.convert(workflow | {"parameters": parameters}, (), names)
    text = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items())
    for path, contents in (study.files | {file: (_HEADER + text).encode()}).items():
        if not path.exists() or path.read_bytes() != contents:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f".{path.name}.{os.getpid()}.tmp")
            partial.write_bytes(contents)
            partial.replace(path)
    return file


def _parameters(given: Any) -> Any:
    """Return a mapping or a frame of parameters as the workflow's list."""
    if hasattr(given, "columns") and {"low", "high"} <= set(given.columns):
        rows = [row.dropna().to_dict() for _, row in given.iterrows()]
        return [{"range": [row.pop("low", None), row.pop("high", None)], **row} for row in rows]
    if not isinstance(given, Mapping):
        return list(given) if isinstance(given, tuple) else given
    return [
        {"name": name, **(p if isinstance(p, Mapping) else {"range" if np.ndim(p) else "fixed": p})}
        for name, p in given.items()
    ]


def _is_path(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(map(_is_path, value))
    return isinstance(value, str | os.PathLike)


def _names_file(item: Any) -> bool:
    return _is_path(item) or _is_frame(item) or (isinstance(item, Mapping) and "path" in item)


def _is_frame(value: Any) -> bool:
    return hasattr(value, "columns")


class _Study:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[Path, bytes] = {}

    def convert(self, value: Any, key: tuple[str | int, ...], names: _Names) -> Any:
        """Return a value as JSON can hold it."""
        words = ".".join(part for part in key if isinstance(part, str))
        if isinstance(value, Results):
            value.require_in_place()
            return str(value.path)
        if isinstance(value, os.PathLike) or (isinstance(value, str) and _PATH_KEY.fullmatch(words)):
            return os.path.abspath(value)
        if _is_frame(value):
            return self._table(value, key)
        if isinstance(value, Mapping):
            settings = {str(name): v for name, v in value.items() if v is not None}
            if not key or key[-2:-1] in [("systems",), ("related",)]:
                settings, names = self._sections(settings, key, names)
            return {name: self.convert(v, (*key, name), names) for name, v in settings.items()}
        if hasattr(value, "tolist"):
            value = value.tolist()
        if isinstance(value, list | tuple | range):
            return [self.convert(v, (*key, i), names) for i, v in enumerate(value)]
        if value is None or isinstance(value, str | int | float):
            return value
        raise InputError(f"{words}: a workflow cannot hold a {type(value).__name__}", "Give numbers, text or a frame.")

    def _table(self, table: Any, key: tuple[str | int, ...]) -> str:
        from ._tables import as_frame, encode, with_index

        name = re.sub(r"[^\w.+-]", "_", ".".join(str(part) for part in key if part != "file"))
        path = f"inputs/{name}.arrow"
        self.files[self.folder / path] = encode(with_index(as_frame(table, name)), name)
        return path

    def _sections(self, s: Settings, key: tuple[str | int, ...], names: _Names) -> tuple[Settings, _Names]:
        """Expand the short forms of one simulator, with its runs and data."""
        own = {shared: name for name, shared in s.get("rename", {}).items()}
        parameters = [p for p in names.parameters if isinstance(p, Mapping) and p.get("name") not in s.get("without", ())]
        names = dataclasses.replace(
            names,
            parameters=[{**p, "name": own.get(p.get("name"), p.get("name"))} for p in parameters],
            observables=[str(name) for name in s.pop("observables")] if "observables" in s else names.observables,
        )
        if "outputs" in s:
            s["runs"] = {**s.get("runs", {}), **{k: s.pop(k) for k in ("design", "outputs", "errors") if k in s}}
        elif isinstance(s.get("design"), int | np.integer):
            s["design"] = {"points": s["design"]}
        elif _is_frame(s.get("design")) or isinstance(s.get("design"), np.ndarray):
            remedy = "Add `outputs`. For a simulator, give the number of runs as `design`."
            raise InputError("design: these points have no outputs", remedy)
        if "data" in s:
            s["data"], names = _data(s["data"], names, s.get("runs"))
        for section in ("runs", "validation"):
            if isinstance(s.get(section), Mapping):
                s[section] = _runs(s[section], section, names)
        if isinstance(s.get("predict"), Mapping):
            from ._tables import as_frame

            s["predict"] = as_frame(s["predict"], "predict")
        simulator = {"function": s["simulator"]} if callable(s.get("simulator")) else s.get("simulator")
        if isinstance(simulator, Mapping) and "function" in simulator:
            from ._function import plugin

            s["simulator"] = settings = dict(simulator)
            order = [p["name"] for p in names.parameters]
            settings["plugin"], files = plugin(settings.pop("function"), order, names.observables, names.measured, self.folder)
            self.files |= files
        return s, names


def _data(given: Any, names: _Names, runs: Any) -> tuple[Any, _Names]:
    """Return the section `data`, and the names with those of its rows."""
    from ._tables import as_frame, is_unnamed, named, point_name, with_index

    data = dict(given) if isinstance(given, Mapping) and "file" in given else {"file": given}
    if _is_path(data["file"]) or (isinstance(data["file"], list) and any(map(_names_file, data["file"]))):
        return data, dataclasses.replace(names, measured=None)
    rows = with_index(as_frame(data["file"], "data"))
    rows = named(rows, "data", [["value", "sigma"]], "Give a frame with the columns observable, value and sigma.")
    if rows.select_dtypes(exclude="number").columns.empty and not {"observable", "group"} & set(rows.columns):
        outputs = runs.get("outputs") if isinstance(runs, Mapping) else None
        frame = None if outputs is None or _is_path(outputs) else as_frame(outputs, "outputs")
        if rows.index.inferred_type == "string":
            labels = list(rows.index)
        elif names.observables:
            labels = names.observables
        elif frame is not None and not is_unnamed(frame):
            labels = list(frame.columns)
        else:
            labels = [f"y{j}" for j in range(len(rows) if frame is None else frame.shape[1])]
        if len(labels) not in (1, len(rows)):
            cause = f"data: the {len(rows)} rows have no names, and there are {len(labels)} observables"
            raise InputError(cause, "Add the column `observable`.")
        rows = rows.assign(observable=labels * (len(rows) // len(labels)))
    data["file"], measured = rows, None
    columns = {str(name).strip().lower(): column for name, column in rows.items()}
    if "observable" in columns:
        measured = [str(name) for name in columns["observable"]]
    elif "group" in columns and "x" in columns and columns["x"].dtype.kind in "fiu":
        measured = list(map(point_name, columns["group"], columns["x"]))
    if measured and data.get("covariance") is not None and not _is_path(data["covariance"]):
        remedy = "It needs a row and a column for each row of the data."
        data["covariance"] = matrix = named(as_frame(data["covariance"], "covariance"), "covariance", [measured], remedy)
        if matrix.index.inferred_type == "string":
            data["covariance"] = matrix.rename_axis("observable")
    return data, dataclasses.replace(names, measured=measured and list(dict.fromkeys(measured)))


def _runs(given: Mapping[str, Any], section: str, names: _Names) -> Settings:
    """Return the section `runs` or `validation`, with frames of named columns for its arrays."""
    from ._tables import as_frame, is_unnamed, named

    frames = {
        key: as_frame(given[key], f"{section}.{key}")
        for key in ("design", "outputs", "errors")
        if given.get(key) is not None and not _is_path(given[key])
    }
    indices = [frames[key].index for key in frames if _is_frame(given[key]) and frames[key].index.name is None]
    if any(not i.equals(indices[0]) and i.is_unique and set(i) == set(indices[0]) for i in indices):
        raise InputError(
            f"{section}: the frames have the same index in different orders, so their rows can be paired in two ways",
            "Use sort_index() to pair them by the index, or reset_index(drop=True) to pair them by position.",
        )
    for key, frame in frames.items():
        if key == "design":
            if is_unnamed(frame) and not names.parameters:
                remedy = 'Give parameters={"a": (low, high), …} in their order, or the design as a frame.'
                raise InputError(f"{section}.design: `parameters` does not name the array's columns", remedy)
            ranged = [p for p in names.parameters if "range" in p]
            sets = [ranged, names.parameters, [p for p in ranged if "fixed" not in p]]
            choices = [[p["name"] for p in parameters] for parameters in sets]
            remedy = "Give a row for each run and a column for each parameter, or a frame."
        else:
            choices = [names.observables or names.measured or [f"y{j}" for j in range(frame.shape[1])]]
            if key == "errors" and "outputs" in frames and is_unnamed(frame):
                choices = [list(frames["outputs"].columns)]
            remedy = "Give a row for each run, and name the columns with `observables` or in a frame."
        frames[key] = named(frame, f"{section}.{key}", choices, remedy)
    return {**given, **frames}
