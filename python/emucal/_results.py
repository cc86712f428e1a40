"""A results folder."""

from __future__ import annotations

import contextlib
import functools
import html
import io
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from ._child import Array, Function, ask
from ._errors import InputError, warn
from ._progress import Progress, ShowProgress, listener

if TYPE_CHECKING:
    import pandas as pd

#: One point or many: an array with the parameters in order, or a frame or mapping with them by name.
Points = ArrayLike | Mapping[str, Any]
#: A folder, and the digest of the results that it held when it was opened.
Identity = tuple[str, str]

_ANY_WIDTH = -1


def command(
    name: str,
    arguments: Sequence[str | os.PathLike[str]],
    options: Mapping[str, Any],
    results: Identity = ("", ""),
    progress: ShowProgress = None,
) -> bytearray:
    """Run a command line in the child, and return what it prints. ``keep_runs=True`` is ``--keep-runs``."""
    words = [name]
    for option, value in options.items():
        if isinstance(value, Iterable) and not isinstance(value, str):
            value = ",".join(map(str, value))
        if value is not None and value is not False:
            words.append(f"--{option.replace('_', '-')}={value}")
    words += ["--", *(os.fspath(path) for path in arguments)]
    listen = listener(progress)
    try:
        return ask({"command": words, "results": {"dir": results[0], "digest": results[1]}}, listen)[1]
    except BaseException:
        listen(Progress(name, 0, 0, "", ended=True))
        raise


@functools.lru_cache(maxsize=256)
def _function(results: Identity, name: str, system: str, extra: str, columns: int | tuple[str, ...]) -> Function:
    call: dict[str, Any] = {"name": name, "system": system, "cov": extra == "cov", "grad": extra == "grad"}
    call["width" if isinstance(columns, int) else "columns"] = columns
    return Function({"function": call, "results": {"dir": results[0], "digest": results[1]}})


class Results:
    """The results in a folder. They may be used from any thread, and pickled: a pickle names the folder.

    The keyword options of the analyses are the flags of their commands, and ``progress``.
    """

    # These are kept for when a later run has replaced the folder's results.
    _summary: bytearray | None = None
    _draws: bytearray | None = None

    def __init__(self, path: str | os.PathLike[str]) -> None:
        opened, _ = ask({"open": os.path.abspath(path)})
        self._identity: Identity = opened["dir"], opened["digest"]
        if self.summary["sampler"]:
            self._draws = self._command("export", format="arrow")

    def __getstate__(self) -> dict[str, Any]:
        return {"_identity": self._identity}

    def __repr__(self) -> str:
        return f"emucal.open({self._identity[0]!r})"

    @property
    def path(self) -> Path:
        """The results folder."""
        return Path(self._identity[0])

    @property
    def summary(self) -> dict[str, Any]:
        """The verdict, the findings and the posterior, as `emucal summary --json` prints them."""
        try:
            self._summary = self._command("summary", json=True)
        except InputError as error:
            if self._summary is None:
                raise
            warn(str(error))
        summary: dict[str, Any] = json.loads(self._summary)
        return summary

    @functools.cached_property
    def draws(self) -> pd.DataFrame:
        """Equally weighted draws: the columns chain and draw, the parameters, and any derived quantities."""
        from ._tables import decode

        return decode(self._draws or self._command("export", format="arrow"))

    @functools.cached_property
    def parameters(self) -> list[str]:
        """The columns of a point of the posterior: the free parameters, then the error model's."""
        return [p["name"] for p in self.summary["parameters"]] or list(self._predictor().inputs)

    @property
    def observables(self) -> list[str]:
        """The columns of a prediction, in the order of the data's rows."""
        return self.observables_of()

    def observables_of(self, points: Points | None = None, *, system: str = "") -> list[str]:
        """Return the columns of `predict` for a system, or for points that set the controls."""
        if points is None:
            return list(self._predictor(system).outputs)
        return list(self._prepare("predict", system, "", points)[0].outputs)

    def to_arviz(self) -> Any:
        """Return the draws as ArviZ's own type, with the log posterior as the statistic lp."""
        import arviz

        from ._tables import decode

        self.require_in_place()
        draws, stored = self.draws, decode((self.path / "posterior.arrow").read_bytes())
        shape = (draws["chain"].nunique(), -1)
        groups = {
            "posterior": {name: draws[name].to_numpy().reshape(shape) for name in draws.columns[2:]},
            "sample_stats": {"lp": (stored["log_prior"] + stored["log_likelihood"]).to_numpy().reshape(shape)},
        }
        from_dict: Any = arviz.from_dict
        return from_dict(**groups) if arviz.__version__.startswith("0.") else from_dict(groups)

    def predict(self, points: Points, *, cov: bool = False, system: str = "") -> tuple[Array, Array]:
        """Return the emulator's mean and sd of each of the `observables`, or with cov their covariance.

        Many points give a row each. Points may leave out the fixed parameters, and the controls, which the
        data's rows then set.
        """
        mean, spread = self._evaluate("predict", system, "cov" if cov else "", points)
        return mean, spread

    @overload
    def log_likelihood(self, points: Points, *, grad: Literal[False] = False) -> Array: ...
    @overload
    def log_likelihood(self, points: Points, *, grad: Literal[True]) -> tuple[Array, Array]: ...
    def log_likelihood(self, points: Points, *, grad: bool = False) -> Any:
        """Return the normalised log likelihood at values of the `parameters`, and with grad its gradient.

        Outside the prior it is minus infinity, with a gradient of zero. One point gives a float.
        """
        results = self._evaluate("log_likelihood", "", "grad" if grad else "", points)
        return tuple(results) if grad else results[0]

    @overload
    def log_posterior(self, points: Points, *, grad: Literal[False] = False) -> Array: ...
    @overload
    def log_posterior(self, points: Points, *, grad: Literal[True]) -> tuple[Array, Array]: ...
    def log_posterior(self, points: Points, *, grad: bool = False) -> Any:
        """Return `log_likelihood` plus the log of the prior's density in the parameters' values."""
        results = self._evaluate("log_posterior", "", "grad" if grad else "", points)
        return tuple(results) if grad else results[0]

    def predict_posterior(self, rows: Any = None, **options: Any) -> pd.DataFrame:
        """Predict the true values of rows that look like data rows, or else of every output."""
        from ._tables import decode, with_numbers

        with _file_of(rows) as files:
            return with_numbers(decode(self._command("predict", *files, posterior=True, format="arrow", **options)))

    def forecast(self, rows: Any, **options: Any) -> Any:
        """Return each parameter's sd, and the one to expect were the rows measured with their sigma."""
        with _file_of(rows) as files:
            return self._json("forecast", *files, **options)

    def table(self, name: Literal["draws", "curves", "predictive"], **options: Any) -> pd.DataFrame:
        """Return the bands of the derived curves, or the data beside their predictions."""
        from ._tables import decode

        return decode(self._command("export", table=name, format="arrow", **options))

    def fit(self, **options: Any) -> Any:
        """Return the best fit and its confidence intervals; with ``map=True``, the posterior's maximum."""
        return self._json("fit", **options)

    def closure(self, **options: Any) -> Any:
        """Test the analysis on made-up data whose parameters are known."""
        return self._json("closure", **options)

    def sensitivity(self, **options: Any) -> Any:
        """Return Sobol indices; with ``only="posterior"``, which data constrain which parameter."""
        return self._json("sensitivity", **options)

    def confirm(self, **options: Any) -> Any:
        """Run the simulator at a few posterior draws, and compare it with the emulator."""
        return self._json("confirm", **options)

    def propose(self, points: int | None = None, **options: Any) -> pd.DataFrame:
        """Return the points at which further runs would help the posterior most."""
        import pandas as pd

        text = io.BytesIO(self._command("propose", points=points, **options))
        return pd.read_csv(text, float_precision="round_trip")

    def figures(self, **options: Any) -> None:
        """Save the report's figures as files."""
        self._command("figures", **options)

    def require_in_place(self) -> None:
        """Raise an InputError if the folder is gone, or a later run has replaced these results."""
        self._command("summary", json=True)

    def _repr_html_(self) -> str:
        """Show the report, in a frame that keeps its styles and scripts from the notebook."""
        try:
            summary = self._json("summary")
        except InputError as error:
            return f"<pre>{html.escape(str(error))}</pre>"
        if not any(stage["name"] == "report" for stage in summary["stages"]):
            return "<pre>" + html.escape("\n".join([repr(self), *summary["warnings"]])) + "</pre>"
        stale = [f["message"] for f in summary["findings"] if f["code"] == "out-of-date"]
        # Without a base of its own, a link within the page would load the notebook into the frame.
        page = (self.path / "report.html").read_text("utf-8").replace("<title>", '<base href="about:srcdoc"><title>', 1)
        return "".join(f"<p><strong>{html.escape(text)}</strong></p>" for text in stale) + (
            '<iframe title="emucal report" sandbox="allow-scripts allow-downloads" '
            f'style="width: 100%; height: 80vh; border: 0" srcdoc="{html.escape(page)}"></iframe>'
        )

    def _command(self, name: str, /, *files: str, progress: ShowProgress = None, **options: Any) -> bytearray:
        return command(name, [self.path, *files], options, self._identity, progress)

    def _json(self, name: str, /, *files: str, **options: Any) -> Any:
        return json.loads(self._command(name, *files, json=True, **options))

    def _predictor(self, system: str = "") -> Function:
        return _function(self._identity, "predict", system, "", _ANY_WIDTH)

    def _prepare(self, name: str, system: str, extra: str, points: Any) -> tuple[Function, Array]:
        """Return the function that takes such points, and the points as one row or as a matrix."""
        labels = () if type(points) is np.ndarray else _labels(points)
        if labels:
            function = _function(self._identity, name, system, extra, labels)
            return function, np.stack(np.broadcast_arrays(*(_numbers(points[c]) for c in function.inputs)), axis=-1)
        values = _numbers(points)
        return _function(self._identity, name, system, extra, values.shape[-1] if values.ndim else 1), values

    def _evaluate(self, name: str, system: str, extra: str, points: Any) -> Sequence[Array]:
        function, values = self._prepare(name, system, extra, points)
        results = function(values.reshape(-1, len(function.inputs)))
        if values.ndim < 2:
            return [result[0] for result in results]
        return [result.reshape(values.shape[:-1] + result.shape[1:]) for result in results]


def _labels(points: Any) -> tuple[str, ...]:
    """Return the names in a mapping, a frame, or one row of a frame."""
    if hasattr(points, "keys"):
        labels = points.keys()
    else:
        labels = getattr(points, "column_names", None) or getattr(points, "columns", ())
    return tuple(label for label in labels if isinstance(label, str))


def _numbers(values: Any) -> Array:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"points: {error}", "Give numbers, with a row for each point.") from None


@contextlib.contextmanager
def _file_of(rows: Any) -> Iterator[list[str]]:
    """Yield the path of a table of rows, if there is one."""
    from ._tables import as_frame, encode, with_index

    if rows is None or isinstance(rows, str | os.PathLike):
        yield [] if rows is None else [os.fspath(rows)]
        return
    with tempfile.TemporaryDirectory(prefix="emucal-") as folder:
        path = Path(folder, "rows.arrow")
        path.write_bytes(encode(with_index(as_frame(rows, "rows")), "rows"))
        yield [str(path)]
