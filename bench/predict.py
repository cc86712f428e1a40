"""Times the Python package's predict beside scikit-learn's, with sds, for the same textbook processes.

    predict.py DATASET RESULTS COMPONENTS POINTS

scikit-learn is given the hyperparameters that the expert peer fits, and predicts the components alone; emucal also turns
them into observables. The result is one JSON object on standard output.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import emucal
import numpy as np
import peer
import psutil
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel


def cost(call: Callable[[Any], Any], batches: Any) -> dict[str, float]:
    """Return the wall and processor seconds of a call, on average, with those of child processes."""

    def processor() -> float:
        return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())

    used, began = processor(), time.perf_counter()
    for batch in batches:
        call(batch)
    return {"wall": (time.perf_counter() - began) / len(batches), "processor": (processor() - used) / len(batches)}


def main(dataset: str, results: str, components: str, count: str) -> None:
    problem, r = peer.load(Path(dataset)), emucal.open(results)
    basis = peer.reduce(problem.y, int(components))
    fits = peer.fit_lapack(problem.x, basis.scores)
    gps = [
        GaussianProcessRegressor(ConstantKernel(amplitude) * RBF(lengths) + WhiteKernel(noise), optimizer=None).fit(problem.x, z)
        for amplitude, lengths, noise, z in zip(fits["amplitude"], fits["lengths"], fits["noise"], basis.scores.T)
    ]
    unit = np.random.default_rng(1).random((int(count), len(problem.names)))
    points = problem.low + unit * (problem.high - problem.low)

    def theirs(x: np.ndarray) -> Any:
        return peer.predict_sklearn(gps, x)

    mean, sd = r.predict(points[:100])
    difference = np.median(abs(basis.centre + theirs(unit[:100])[0] @ basis.vectors - mean) / sd)
    costs = {
        "one": {"emucal": cost(r.predict, points[:2000]), "sklearn": cost(theirs, unit[:300, None])},
        "many": {"emucal": cost(r.predict, [points]), "sklearn": cost(theirs, [unit])},
    }
    json.dump(costs | {"difference": difference}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
