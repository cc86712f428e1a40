"""Times emcee and dynesty on the textbook posterior of a data folder.

    samplers.py DATASET COMPONENTS

The folder's covariance.csv is used if there is one. The likelihood is projected into component space and
vectorised, as an expert would write it. The result is one JSON object on standard output.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import dynesty
import emcee
import numpy as np
import pandas as pd
import peer
from threadpoolctl import threadpool_limits

WALKERS, STEPS, LIVE_POINTS = 64, 6000, 500


def likelihood(folder: Path, components: int) -> tuple[Callable[[np.ndarray], np.ndarray], int]:
    """The normalised log likelihood of rows of unit coordinates, and their number of columns."""
    problem = peer.load(folder)
    basis = peer.reduce(problem.y, components)
    gps = peer.fit_lapack(problem.x, basis.scores)
    covariance = np.diag(problem.sigma**2)
    if (folder / "covariance.csv").exists():
        covariance = pd.read_csv(folder / "covariance.csv", index_col=0).to_numpy()
    fixed, residual = covariance + basis.dropped, problem.value - basis.centre
    whitened = np.linalg.solve(fixed, basis.vectors.T)
    spread = np.linalg.inv(basis.vectors @ whitened)
    target = spread @ whitened.T @ residual
    outside = residual - target @ basis.vectors
    constant = (outside @ np.linalg.solve(fixed, outside) + np.linalg.slogdet(2 * np.pi * fixed)[1]
                - np.linalg.slogdet(spread)[1])
    runs = gps["points"].transpose(0, 2, 1).copy()
    run_halves, identity = 0.5 * (runs * runs).sum(axis=1, keepdims=True), np.eye(components)

    def evaluate(u: np.ndarray) -> np.ndarray:
        s = u / gps["lengths"][:, None, :]
        k = gps["amplitude"][:, None, None] * np.exp(s @ runs - run_halves - 0.5 * (s * s).sum(axis=2, keepdims=True))
        gap = (k @ gps["alpha"][:, :, None])[:, :, 0].T - target
        variance = gps["amplitude"] + gps["noise"] - ((k @ gps["inverse"]) * k).sum(axis=2).T
        total = spread + variance[:, :, None] * identity
        misfit = (gap * np.linalg.solve(total, gap[:, :, None])[:, :, 0]).sum(axis=1)
        return -0.5 * (misfit + np.linalg.slogdet(total)[1] + constant)

    return evaluate, len(problem.names)


def main() -> None:
    evaluate, d = likelihood(Path(sys.argv[1]), int(sys.argv[2]))
    rng = np.random.default_rng(1)
    np.random.seed(1)

    def log_posterior(u: np.ndarray) -> np.ndarray:
        return np.where(((u > 0) & (u < 1)).all(axis=1), evaluate(u), -np.inf)

    with threadpool_limits(1):  # faster than threaded BLAS at these sizes
        began = time.perf_counter()
        candidates = rng.random((20 * WALKERS, d))
        ensemble = emcee.EnsembleSampler(WALKERS, d, log_posterior, vectorize=True)
        ensemble.run_mcmc(candidates[np.argsort(-evaluate(candidates))[:WALKERS]], STEPS)
        emcee_seconds = time.perf_counter() - began
        tau = ensemble.get_autocorr_time(discard=STEPS // 5, tol=0).max()

        began = time.perf_counter()
        nested = dynesty.NestedSampler(lambda u: evaluate(u[None])[0], lambda u: u, d, nlive=LIVE_POINTS, rstate=rng)
        nested.run_nested(print_progress=False)
        dynesty_seconds = time.perf_counter() - began

    print(json.dumps({
        "emcee_ess": WALKERS * (STEPS - STEPS // 5) / tau,
        "emcee_seconds": emcee_seconds,
        "dynesty_seconds": dynesty_seconds,
        "log_evidence": nested.results.logz[-1],
        "log_evidence_error": nested.results.logzerr[-1],
    }))


if __name__ == "__main__":
    main()
