"""Frames to and from Arrow. pandas and pyarrow are slow to import, so only their users import this module."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from emucal_plugin import Curve

from ._errors import InputError


def point_name(curve: Any, x: Any) -> str:
    return f"{curve}[{repr(float(x)).removesuffix('.0')}]"


def as_frame(table: Any, key: str) -> pd.DataFrame:
    """Return an array, a mapping of columns or any library's frame as a frame. Unnamed columns are numbered."""
    try:
        if isinstance(table, Mapping):
            columns: dict[Any, Any] = {}
            for name, column in table.items():
                if isinstance(column, Curve):
                    values = np.asarray(column.values).T
                    columns |= {point_name(name, x): v for x, v in zip(column.x, values, strict=True)}
                else:
                    columns[name] = column
            table = columns
        elif hasattr(table, "to_pandas"):
            table = table.to_pandas()
        return pd.DataFrame(table)
    except (TypeError, ValueError) as error:
        raise InputError(f"{key}: this is no table: {error}", "Give a frame, or an array of rows.") from None


def is_unnamed(frame: pd.DataFrame) -> bool:
    return list(frame.columns) == list(range(frame.shape[1]))


def named(frame: pd.DataFrame, key: str, choices: Sequence[Sequence[str]], remedy: str) -> pd.DataFrame:
    """Give unnamed columns the first choice of names that is as long."""
    if not is_unnamed(frame):
        return frame
    for names in choices:
        if len(names) == frame.shape[1]:
            return frame.set_axis(list(names), axis=1)
    names = choices[0]
    listed = ", ".join(names[:8]) + (", …" if len(names) > 8 else "")
    raise InputError(f"{key}: the array has {frame.shape[1]} columns, for {len(names)} names ({listed})", remedy)


def with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Make a column of an index that has a name."""
    names = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(names) if names else frame


def encode(frame: pd.DataFrame, key: str) -> bytes:
    try:
        columns = [pa.array(column, from_pandas=True) for _, column in frame.items()]
    except pa.ArrowException as error:
        raise InputError(f"{key}: {error}", "A column holds either numbers or text.") from None
    table = pa.table(columns, [str(name) for name in frame.columns])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def decode(data: bytes | bytearray) -> pd.DataFrame:
    return pa.ipc.open_file(pa.py_buffer(data)).read_pandas()


def with_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn back into numbers the columns of rows that the command line repeats as text."""
    for name in frame.columns.difference(["observable", "group", "system"]):
        try:
            frame[name] = pd.to_numeric(frame[name])
        except ValueError:
            continue
    return frame
