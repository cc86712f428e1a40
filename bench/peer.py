#!/usr/bin/env python3
"""The three Python calibrations that emucal is timed and scored against.

    peer.py classic DATASET   scikit-learn GPs, dense likelihood, emcee: what the field runs today
    peer.py expert  DATASET   LAPACK GPs with analytic gradients, projected likelihood, NumPyro NUTS on JAX
    peer.py batched DATASET   the expert's GPs, and HMC on 32 chains at once in JAX, so that variances are matrix products

All fit one model: standardise, PCA, a squared-exponential GP with white noise per component,
dropped components as a fixed covariance, uniform priors. DATASET is a folder of CSV tables.
The result is one JSON object on standard output.
"""

import argparse
import json
import os
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CORES = len(os.sched_getaffinity(0))
os.environ.setdefault("XLA_FLAGS", f"--xla_force_host_platform_device_count={CORES}")

import numpy as np
import pandas as pd
from scipy import linalg, optimize
from threadpoolctl import threadpool_limits

LENGTHS, AMPLITUDE, NOISE = (0.1, 100.0), (1e-2, 1e4), (1e-6, 10.0)


@dataclass
class Problem:
    names: list[str]
    low: np.ndarray
    high: np.ndarray
    x: np.ndarray  # runs × parameters, in the unit cube
    y: np.ndarray  # runs × observables
    value: np.ndarray
    sigma: np.ndarray
    x_test: np.ndarray | None
    y_test: np.ndarray | None


def load(folder: Path) -> Problem:
    ranges, data = pd.read_csv(folder / "ranges.csv"), pd.read_csv(folder / "data.csv")
    names, low, high = list(ranges.name), ranges.low.to_numpy(float), ranges.high.to_numpy(float)

    def runs(prefix: str) -> tuple[Any, Any]:
        if not (folder / f"{prefix}design.csv").exists():
            return None, None
        x = pd.read_csv(folder / f"{prefix}design.csv")[names].to_numpy(float)
        y = pd.read_csv(folder / f"{prefix}outputs.csv")[list(data.observable)].to_numpy(float)
        whole = np.isfinite(y).all(axis=1)
        return ((x - low) / (high - low))[whole], y[whole]

    return Problem(names, low, high, *runs(""), data.value.to_numpy(float), data.sigma.to_numpy(float),
                   *runs("validation_"))


@dataclass
class Basis:
    centre: np.ndarray
    vectors: np.ndarray  # components × observables
    dropped: np.ndarray  # covariance of what the kept components leave out
    scores: np.ndarray  # runs × components, unit variance


def reduce(y: np.ndarray, components: int) -> Basis:
    centre, scale = y.mean(axis=0), y.std(axis=0)
    u, s, vt = np.linalg.svd((y - centre) / scale, full_matrices=False)
    root = np.sqrt(len(y) - 1)
    vectors = vt * (s / root)[:, None] * scale
    rest = vectors[components:]
    return Basis(centre, vectors[:components], rest.T @ rest, u[:, :components] * root)


def fit_sklearn(x: np.ndarray, scores: np.ndarray) -> list:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

    kernel = ConstantKernel(1.0, AMPLITUDE) * RBF(np.ones(x.shape[1]), LENGTHS) + WhiteKernel(0.01, NOISE)
    return [GaussianProcessRegressor(kernel).fit(x, z) for z in scores.T]


def predict_sklearn(gps: list, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean, sd = zip(*(gp.predict(x, return_std=True) for gp in gps))
    return np.transpose(mean), np.transpose(sd) ** 2


def fit_lapack(x: np.ndarray, scores: np.ndarray) -> dict[str, np.ndarray]:
    n, d = x.shape

    def solve(theta: np.ndarray, z: np.ndarray) -> tuple:
        amplitude, lengths, noise = np.exp(theta[0]), np.exp(theta[1:-1]), np.exp(theta[-1])
        s = x / lengths
        half = 0.5 * (s * s).sum(axis=1)
        k = amplitude * np.exp(s @ s.T - half - half[:, None])
        factor = linalg.cholesky(k + noise * np.eye(n), lower=True, check_finite=False)
        inverse = linalg.lapack.dpotri(factor, lower=1)[0]
        inverse += np.tril(inverse, -1).T
        return s, k, factor, inverse, inverse @ z

    def loss(theta: np.ndarray, z: np.ndarray) -> tuple[float, np.ndarray]:
        s, k, factor, inverse, alpha = solve(theta, z)
        w = inverse - np.outer(alpha, alpha)
        wk = w * k
        by_length = wk.sum(axis=1) @ (s * s) - ((wk @ s) * s).sum(axis=0)
        gradient = np.r_[0.5 * wk.sum(), by_length, 0.5 * np.exp(theta[-1]) * np.trace(w)]
        return 0.5 * z @ alpha + np.log(np.diag(factor)).sum(), gradient

    def fit(z: np.ndarray) -> dict:
        start, bounds = np.log([1.0] * (d + 1) + [0.01]), np.log([AMPLITUDE] + [LENGTHS] * d + [NOISE])
        theta = optimize.minimize(loss, start, (z,), "L-BFGS-B", jac=True, bounds=bounds).x
        s, _, _, inverse, alpha = solve(theta, z)
        return {"points": s, "lengths": np.exp(theta[1:-1]), "amplitude": np.exp(theta[0]), "noise": np.exp(theta[-1]),
                    "inverse": inverse, "alpha": alpha}

    with threadpool_limits(1), ThreadPoolExecutor(CORES) as pool:
        fits = list(pool.map(fit, scores.T))
    return {key: np.array([f[key] for f in fits]) for key in fits[0]}


def predict_one(xp: Any, gps: dict, u: Any) -> tuple:
    """Component means and variances at one point, and their Jacobians; xp is numpy or jax.numpy."""
    gap = (u / gps["lengths"])[:, None, :] - gps["points"]
    k = gps["amplitude"][:, None] * xp.exp(-0.5 * (gap * gap).sum(axis=2))
    weights = (gps["inverse"] @ k[:, :, None])[:, :, 0]

    def slope(w: Any) -> Any:
        return -((w * k)[:, :, None] * gap).sum(axis=1) / gps["lengths"]

    variance = gps["amplitude"] + gps["noise"] - (weights * k).sum(axis=1)
    return (gps["alpha"] * k).sum(axis=1), variance, slope(gps["alpha"]), -2 * slope(weights)


def sample_emcee(p: Problem, basis: Basis, gps: list, steps: int) -> tuple[np.ndarray, int]:
    import emcee

    fixed = basis.dropped + np.diag(p.sigma**2)

    def log_posterior(u: np.ndarray) -> np.ndarray:
        out = np.full(len(u), -np.inf)
        inside = np.flatnonzero(((u > 0) & (u < 1)).all(axis=1))
        if len(inside):
            for i, mean, variance in zip(inside, *predict_sklearn(gps, u[inside])):
                factor = linalg.cholesky(fixed + (basis.vectors.T * variance) @ basis.vectors, lower=True,
                                         check_finite=False)
                r = linalg.solve_triangular(factor, basis.centre + mean @ basis.vectors - p.value, lower=True,
                                            check_finite=False)
                out[i] = -0.5 * r @ r - np.log(np.diag(factor)).sum()
        return out

    walkers, d = 128, len(p.names)
    np.random.seed(1)
    candidates = np.random.rand(20 * walkers, d)
    sampler = emcee.EnsembleSampler(walkers, d, log_posterior, vectorize=True)
    with threadpool_limits(1):  # faster than threaded BLAS at these sizes
        sampler.run_mcmc(candidates[np.argsort(-log_posterior(candidates))[:walkers]], steps)
    return sampler.get_chain(discard=steps // 5).transpose(1, 0, 2), steps * walkers


def project(p: Problem, basis: Basis) -> tuple[np.ndarray, np.ndarray]:
    """The data and their covariance in component space: exact, and independent of the number of observables."""
    whitened = linalg.solve(basis.dropped + np.diag(p.sigma**2), basis.vectors.T, assume_a="pos")
    spread = np.linalg.inv(basis.vectors @ whitened)
    return spread @ whitened.T @ (p.value - basis.centre), spread


def sample_batched(p: Problem, basis: Basis, gps: dict, draws: int) -> tuple[np.ndarray, int]:
    import jax

    jax.config.update("jax_enable_x64", True)
    import jax.numpy as jnp

    chains, d, longest, rng = 32, len(p.names), 16, np.random.default_rng(1)
    target, spread = project(p, basis)
    points, half = gps["points"], 0.5 * (gps["points"] ** 2).sum(axis=2)

    def potentials(t: Any) -> tuple:
        s = jax.nn.sigmoid(t) / gps["lengths"][:, None, :]
        k = gps["amplitude"][:, None, None] * jnp.exp(
            s @ points.transpose(0, 2, 1) - 0.5 * (s * s).sum(axis=2, keepdims=True) - half[:, None, :])
        fixed = jax.lax.stop_gradient(k)  # one product then gives the variance and its gradient
        explained = ((fixed @ gps["inverse"]) * (2 * k - fixed)).sum(axis=2)
        variance = (gps["amplitude"] + gps["noise"])[:, None] - explained
        mean = (k * gps["alpha"][:, None, :]).sum(axis=2)
        fit: Any = jax.vmap(lambda m, v: jax.scipy.stats.multivariate_normal.logpdf(m, target, spread + jnp.diag(v)), 1)
        value = -fit(mean, variance) - (jax.nn.log_sigmoid(t) + jax.nn.log_sigmoid(-t)).sum(axis=1)
        return value.sum(), value

    force = jax.jit(jax.grad(potentials, has_aux=True))

    def move(state: tuple, root: np.ndarray, step: float, leaps: int) -> tuple[tuple, float]:
        t, gradient, value = state
        momentum = rng.normal(size=t.shape)
        energy = value + 0.5 * (momentum**2).sum(axis=1)
        for _ in range(leaps):
            momentum = momentum - 0.5 * step * gradient @ root
            t = t + step * momentum @ root.T
            gradient, value = map(np.asarray, force(t))
            momentum = momentum - 0.5 * step * gradient @ root
        chance = np.nan_to_num(np.exp(np.minimum(0, energy - value - 0.5 * (momentum**2).sum(axis=1))))
        taken = rng.random(chains) < chance
        return tuple(np.where(taken, new.T, old.T).T for new, old in zip((t, gradient, value), state)), chance.mean()

    start = rng.uniform(-1, 1, (chains, d))
    state, root, step, history, evaluations = (start, *map(np.asarray, force(start))), np.eye(d), 0.05, [], 0
    warm = 70
    for i in range(warm + draws // chains):
        leaps = int(rng.integers(longest // 2, longest + 1))
        state, acceptance = move(state, root, step, leaps)
        history.append(state[0])
        evaluations += leaps * chains
        if i < warm:
            step *= np.exp((acceptance - 0.75) * (1 if i < 55 else 0.3))
            if i in (15, 30, 45):
                root = np.linalg.cholesky(np.cov(np.vstack(history[i // 2:]).T))
    return 1 / (1 + np.exp(-np.transpose(history[warm:], (1, 0, 2)))), int(evaluations)


def sample_nuts(p: Problem, basis: Basis, gps: dict, draws: int) -> tuple[np.ndarray, int]:
    import jax

    jax.config.update("jax_enable_x64", True)
    import jax.numpy as jnp
    from numpyro.infer import MCMC, NUTS

    target, spread = project(p, basis)
    gps = {key: jnp.asarray(value) for key, value in gps.items()}

    @jax.custom_jvp
    def emulate(u: Any) -> tuple:
        return predict_one(jnp, gps, u)[:2]

    @emulate.defjvp
    def _(primals: tuple, tangents: tuple) -> tuple:
        mean, variance, d_mean, d_variance = predict_one(jnp, gps, primals[0])
        return (mean, variance), (d_mean @ tangents[0], d_variance @ tangents[0])

    def potential(t: Any) -> Any:
        mean, variance = emulate(jax.nn.sigmoid(t))
        jacobian = (jax.nn.log_sigmoid(t) + jax.nn.log_sigmoid(-t)).sum()
        likelihood: Any = jax.scipy.stats.multivariate_normal.logpdf(mean, target, spread + jnp.diag(variance))
        return -likelihood - jacobian

    chains = max(CORES, 2)
    mcmc = MCMC(NUTS(potential_fn=potential, dense_mass=True), num_warmup=500, num_samples=draws // chains,
                num_chains=chains, progress_bar=False)
    start = np.random.default_rng(1).uniform(-1, 1, (chains, len(p.names)))
    mcmc.run(jax.random.PRNGKey(1), init_params=start, extra_fields=("num_steps",))
    chain = np.asarray(jax.nn.sigmoid(mcmc.get_samples(group_by_chain=True)))
    return chain, int(mcmc.get_extra_fields()["num_steps"].sum())


SAMPLERS: dict[str, Any] = {"classic": sample_emcee, "expert": sample_nuts, "batched": sample_batched}


def score(p: Problem, basis: Basis, mean: np.ndarray, variance: np.ndarray) -> dict[str, float]:
    """Held-out error in units of each observable's spread over the design, and the 90% interval's coverage."""
    error = basis.centre + mean @ basis.vectors - p.y_test
    sd = np.sqrt(variance @ basis.vectors**2 + np.diag(basis.dropped))
    return {"nrmse": float(np.mean(np.sqrt(np.mean(error**2, axis=0)) / p.y.std(axis=0))),
                "coverage90": float(np.mean(np.abs(error) < 1.645 * sd))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer", choices=list(SAMPLERS))
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--components", type=int, default=10)
    parser.add_argument("--length", type=int, default=4000, help="emcee steps, or draws; 0 only trains")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    classic = args.peer == "classic"

    p = load(args.dataset)
    began = time.perf_counter()
    basis = reduce(p.y, args.components)
    gps: Any = (fit_sklearn if classic else fit_lapack)(p.x, basis.scores)
    result: dict = {"peer": args.peer, "cores": CORES, "train_seconds": time.perf_counter() - began}

    if p.x_test is not None:
        moments = (predict_sklearn(gps, p.x_test) if classic
                   else np.transpose([predict_one(np, gps, u)[:2] for u in p.x_test], (1, 0, 2)))
        result |= score(p, basis, *moments)

    if args.length:
        began = time.perf_counter()
        chain, evaluations = SAMPLERS[args.peer](p, basis, gps, args.length)
        seconds = time.perf_counter() - began

        from arviz_stats.base import array_stats

        ess = float(min(array_stats.ess(chain[:, :, i], method="bulk") for i in range(len(p.names))))
        draws = p.low + chain.reshape(-1, len(p.names)) * (p.high - p.low)
        result |= {"sample_seconds": seconds, "evaluations": evaluations, "min_ess": ess, "ess_per_second": ess / seconds,
                       "max_rhat": float(max(array_stats.rhat(chain[:, :, i]) for i in range(len(p.names))))}
        result["parameters"] = [
            dict(name=name, sd=float(v.std()), **dict(zip(("q05", "median", "q95"), np.quantile(v, [0.05, 0.5, 0.95]))))
            for name, v in zip(p.names, draws.T)]
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()
