import io

import emcee
import numpy as np
import pandas as pd
import pytest
from conftest import NAMES, cli, cli_json, decay, inputs
from scipy import optimize

import emucal


def test_the_command_line_opens_the_folder(r):
    assert r.summary == cli_json("summary", r.path.parent)
    assert r.summary["verdict"] == "pass"
    assert cli("verify", r.path).returncode == 0
    exported = pd.read_csv(io.StringIO(cli("export", r.path).stdout), float_precision="round_trip")
    pd.testing.assert_frame_equal(r.draws, exported)
    assert emucal.run(r.path.parent).draws.equals(r.draws)


def test_predictions_are_the_command_lines(r):
    points = r.draws[:700]
    points.to_csv("points.csv", index=False)
    printed = pd.read_csv(io.StringIO(cli("predict", r.path, "points.csv").stdout), float_precision="round_trip")
    mean, sd = r.predict(points[["rate", "draw", "amplitude"]])
    assert r.observables == NAMES == list(printed.observable[:4])
    assert (mean.ravel() == printed["mean"]).all() and (sd.ravel() == printed["sd"]).all()
    np.testing.assert_allclose(mean, decay(points[r.parameters].to_numpy()), rtol=0.01)
    for one in (points.iloc[3], points[r.parameters].to_numpy()[3], dict(points.iloc[3])):
        np.testing.assert_array_equal(r.predict(one), (mean[3], sd[3]))
    _, cov = r.predict(points, cov=True)
    np.testing.assert_allclose(np.sqrt(np.einsum("ijj->ij", cov)), sd)
    assert r.predict([10, 0.6], cov=True)[1].shape == (4, 4)
    assert r.predict(np.empty((0, 2)))[0].shape == (0, 4)


def test_bad_points(r):
    for points, cause in [([1, 2, 3], "2 values, not 3"), ({"rate": 1}, "no column for"), ([9, np.nan], "rate is NaN"),
                          ([9, -1], "log scale"), (["a", "b"], "convert")]:  # fmt: skip
        with pytest.raises(emucal.InputError, match=cause):
            r.predict(points)
    with pytest.warns(emucal.EmucalWarning, match="extrapolates"):
        r.predict([20, 1])


def test_densities_are_the_stored_ones(r):
    stored = pd.read_feather(r.path / "posterior.arrow")
    np.testing.assert_allclose(r.log_likelihood(r.draws), stored.log_likelihood, rtol=0, atol=1e-7)
    np.testing.assert_allclose(r.log_posterior(r.draws), stored.log_likelihood + stored.log_prior, rtol=0, atol=1e-7)
    prior = r.log_posterior([10, 0.6]) - r.log_likelihood([10, 0.6])
    assert isinstance(prior, float) and prior == pytest.approx(-np.log(10 * 0.6 * np.log(1.5 / 0.2)))


def test_gradients_and_the_edge_of_the_prior():
    settings = inputs()
    settings["data"] = {"file": settings["data"], "noise": {"range": (0.01, 1)}}
    settings["parameters"] = settings["parameters"] | {"amplitude": {"range": (5, 15), "prior": {"normal": {"mean": 9, "sd": 2}}}}
    r = emucal.calibrate(**settings, constraints=["amplitude * rate < 12"])
    assert r.parameters == ["amplitude", "rate", "noise"]
    points = np.array([[4, 0.6, 0.1], [9.5, 0.55, 0.2], [14, 1.4, 0.1], [10, -1, 0.1], [np.nan, 1, 0.1]])
    for density in (r.log_likelihood, r.log_posterior):
        value, gradient = density(points, grad=True)
        assert list(np.isneginf(value)) == [True, False, True, True, True] and not gradient[np.isneginf(value)].any()
        np.testing.assert_allclose(value, density(points))
        steps = 1e-4 * np.eye(3)
        np.testing.assert_allclose(gradient[1], (density(points[1] + steps) - density(points[1] - steps)) / 2e-4, rtol=1e-3)


def test_emcee_reproduces_the_posterior(r):
    draws = r.draws[r.parameters].to_numpy()
    sampler = emcee.EnsembleSampler(32, 2, r.log_posterior, vectorize=True)
    sampler.random_state = np.random.RandomState(1).get_state()
    sampler.run_mcmc(np.random.default_rng(1).normal([9, 0.5], 0.02, (32, 2)), 900)
    chain = sampler.get_chain(discard=200, flat=True)
    assert (abs(chain.mean(0) - draws.mean(0)) < 0.15 * draws.std(0)).all()
    np.testing.assert_allclose(chain.std(0), draws.std(0), rtol=0.1)


def test_scipy_reproduces_the_best_fit(r):
    def loss(point):
        value, gradient = r.log_likelihood(point, grad=True)
        return -value, -gradient

    found = optimize.minimize(loss, [8, 1], jac=True, bounds=[(5, 15), (0.2, 1.5)])
    np.testing.assert_allclose(found.x, [p["value"] for p in r.fit(no_intervals=True)["parameters"]], rtol=1e-4)


def test_analyses(r):
    assert r.sensitivity(samples=256) == cli_json("sensitivity", r.path, "--samples", 256)
    assert r.closure(trials=2)["verdict"]
    assert list(r.propose(3).columns) == r.parameters
    assert list(r.table("predictive").observable) == NAMES
    with pytest.raises(emucal.InputError, match="the same results"):
        emucal.compare(r, r)
    assert r.to_arviz().posterior["life"].size == len(r.draws)
    with pytest.raises(emucal.InputError, match="unknown flag: --trails"):
        r.closure(trails=3)


def test_results_that_are_out_of_date_say_so():
    settings = inputs()
    settings["data"].to_csv("data.csv", index=False)
    first = emucal.calibrate(**settings | {"data": "data.csv", "observables": NAMES})
    assert "srcdoc=" in first._repr_html_() and "about:srcdoc" in first._repr_html_()
    settings["data"].assign(sigma=0.3).to_csv("data.csv", index=False)
    with pytest.warns(emucal.EmucalWarning, match="out of date"):
        assert emucal.open("study").summary["verdict"] == "fail"
    with pytest.warns(emucal.EmucalWarning, match="out of date"):
        assert first._repr_html_().startswith("<p><strong>These results are out of date")
    second = emucal.run("study")
    assert second.draws.rate.std() > 1.5 * first.draws.rate.std()
    with pytest.warns(emucal.EmucalWarning, match="replaced"):
        assert first.summary["parameters"] != second.summary["parameters"]
    with pytest.raises(emucal.InputError, match="replaced"):
        first.log_posterior([10, 0.6])
