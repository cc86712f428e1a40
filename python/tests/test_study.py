from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import NAMES, PARAMETERS, cli, cli_json, decay, inputs

import emucal


def test_frames_join_by_name(r):
    s = inputs()
    design = pd.DataFrame(s["design"], columns=list(PARAMETERS)).iloc[:, ::-1]
    outputs = pd.DataFrame(s["outputs"], columns=NAMES)
    same = emucal.calibrate(parameters=PARAMETERS, design=design, outputs=outputs, data=s["data"].set_index("observable"))
    assert same.draws.equals(r.draws.drop(columns="life"))
    narrow = emucal.calibrate(**s | {"parameters": PARAMETERS | {"amplitude": (7.5, 12.5)}}, out="narrow")
    assert emucal.compare(narrow, same) == cli_json("compare", narrow.path, same.path)


def test_unnamed_data_and_a_covariance(r):
    s = inputs()
    data = {"file": {"value": s["data"].value.to_numpy()}, "covariance": 0.15**2 * np.eye(4)}
    same = emucal.calibrate(**s | {"data": data})
    assert same.observables == ["y0", "y1", "y2", "y3"]
    assert same.log_likelihood([10, 0.6]) == pytest.approx(r.log_likelihood([10, 0.6]), abs=0.01)


def test_mistakes_have_the_command_lines_words():
    s = inputs()
    s["data"].loc[1, "sigma"] = -1
    with pytest.raises(emucal.InputError, match="negative error") as caught:
        emucal.calibrate(**s)
    assert cli("run", "study/emucal.yaml").stderr == f"emucal: {caught.value}\n"
    with pytest.raises(emucal.InputError) as caught:
        emucal.calibrate(**inputs(), sampeler={})
    assert "sampler" in caught.value.remedy


def test_mistakes_in_arrays():
    s = inputs()
    frame = pd.DataFrame(s["outputs"])
    for change, cause in [
        ({"design": s["design"].T}, "50 columns, for 2 names"),
        ({"outputs": s["outputs"][:, :3]}, "3 columns, for 4 names"),
        ({"outputs": s["outputs"][:40]}, "40"),
        ({"outputs": None}, "no outputs"),
        ({"design": pd.DataFrame(s["design"]), "outputs": frame[::-1]}, "two ways"),
        ({"parameters": ["amplitude", "rate"]}, "does not name"),
        ({"title": object()}, "cannot hold"),
        ({"data": []}, "data"),
    ]:
        with pytest.raises(emucal.InputError, match=cause):
            emucal.calibrate(**s | change)
    Path("emucal.yaml").write_text("mine")
    with pytest.raises(emucal.InputError, match="of your own"):
        emucal.calibrate(**s, out=".")


def test_curves_controls_and_posterior_predictions():
    def cooling(rate, speed, x):
        return 80 * np.exp(-rate * np.sqrt(1 + speed) * x)

    grid, design = np.linspace(0, 3, 13), np.random.default_rng(2).uniform([0.1, 0], [1, 4], (40, 2))
    data = pd.DataFrame({"group": "T", "x": [0.6, 1.9, 0.6, 1.1], "speed": [0.5, 0.5, 1, 3], "sigma": 0.5})
    data["value"] = cooling(0.4, data.speed, data.x)
    wanted = pd.DataFrame({"group": "T", "x": [0.3, 2.6], "speed": 2.0})
    r = emucal.calibrate(
        parameters={"rate": (0.1, 1), "speed": {"range": (0, 4), "control": True}},
        design=design, outputs={"T": emucal.Curve(grid, cooling(design[:, :1], design[:, 1:], grid))},
        data=data, predict=wanted,
    )  # fmt: skip
    assert r.observables[0] == "T[0.6] at speed=0.5"
    np.testing.assert_allclose(r.predict([0.4])[0], data.value, rtol=0.01)
    point = {"rate": 0.4, "speed": 2}
    assert r.observables_of(point) == ["T[0.6]", "T[1.9]", "T[1.1]"]
    np.testing.assert_allclose(r.predict(point)[0], cooling(0.4, 2, np.array([0.6, 1.9, 1.1])), rtol=0.01)
    bands = r.predict_posterior(wanted)
    truth = cooling(0.4, 2, bands.x)
    assert ((bands.q05 < truth) & (truth < bands.q95)).all()
    (rate,) = r.forecast(wanted.assign(sigma=0.1))
    assert rate["expected_sd"] < 0.7 * rate["sd"]


def test_systems_and_an_earlier_posterior(r):
    s = inputs()
    bright = s["design"] * [2, 1]
    both = emucal.calibrate(
        parameters=PARAMETERS | {"bright": (10, 30)},
        systems={
            "a": {"design": s["design"], "outputs": s["outputs"], "data": s["data"], "without": ["bright"]},
            "b": {"design": bright[:, ::-1], "outputs": decay(bright), "data": s["data"].assign(value=decay([20, 0.6])[0]),
                  "without": ["amplitude"], "rename": {"amplitude": "bright"}},
        },
    )  # fmt: skip
    np.testing.assert_allclose(both.predict(both.draws, system="b")[0].mean(0), decay([20, 0.6])[0], rtol=0.01)
    again = emucal.calibrate(**s | {"data": s["data"].assign(value=decay([10, 0.61])[0])}, prior={"from": r}, out="again")
    assert again.draws.rate.std() == pytest.approx(r.draws.rate.std() / np.sqrt(2), rel=0.12)


def test_related_runs_and_functions():
    s = inputs()
    few = {"design": s["design"][:10], "outputs": s["outputs"][:10]}
    alone = emucal.calibrate(**s | few, until="validate").summary["emulator"]["nrmse"]
    coarse = {"design": s["design"], "outputs": 0.8 * s["outputs"]}
    cheap = {"simulator": lambda p: 0.8 * decay(p), "design": 40}
    for related in (coarse, {"runs": coarse}, cheap):
        helped = emucal.calibrate(**s | few, related=[related], until="validate", jobs=1)
        assert helped.summary["emulator"]["nrmse"] < alone / 2
