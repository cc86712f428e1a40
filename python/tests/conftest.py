"""The tests need `emucal` on PATH; `go test ./cmd/emucal -run Python` provides it."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest

import emucal

TIMES = np.array([0.5, 1.0, 2.0, 3.0])
NAMES = ["t3", "t1", "t4", "t2"]  # not in sorted order
PARAMETERS = {"amplitude": (5, 15), "rate": {"range": (0.2, 1.5), "scale": "log"}}


def decay(points):
    points = np.atleast_2d(points)
    return points[:, :1] * np.exp(-points[:, 1:] * TIMES)


def inputs():
    design = np.random.default_rng(1).uniform([5, 0.2], [15, 1.5], (50, 2))
    data = pd.DataFrame({"observable": NAMES, "value": decay([10, 0.6])[0], "sigma": 0.15})
    return {"parameters": PARAMETERS, "design": design, "outputs": decay(design), "data": data}


def cli(*words):
    return subprocess.run([emucal._child.program(), *map(str, words)], capture_output=True, text=True, check=False)


def cli_json(*words):
    return json.loads(cli(*words, "--json").stdout)


@pytest.fixture(scope="session")
def r(tmp_path_factory):
    return emucal.calibrate(**inputs(), derived={"life": "1 / rate"}, out=tmp_path_factory.mktemp("decay"))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
