import ctypes
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import NAMES, PARAMETERS, TIMES, cli, inputs

import emucal

SETTINGS = {"parameters": PARAMETERS, "data": inputs()["data"], "design": 20, "jobs": 1}


def counting(scale):
    def model(amplitude, rate):
        with open("calls", "a") as calls:
            calls.write(".")
        return dict(zip(NAMES, scale * amplitude * np.exp(-rate * TIMES)))

    return model


def test_runs_are_kept_until_the_function_is_edited():
    for _ in range(2):
        r = emucal.calibrate(**SETTINGS, simulator=counting(1))
        assert Path("calls").stat().st_size == 20
    assert r.draws.amplitude.mean() == pytest.approx(10, abs=0.2)
    assert cli("run", "study").returncode == 0 and Path("calls").stat().st_size == 20
    edited = emucal.calibrate(**SETTINGS, simulator=counting(1.25))
    assert edited.draws.amplitude.mean() == pytest.approx(8, abs=0.2)
    assert Path("calls").stat().st_size == 40


def test_a_table_that_the_function_reads_is_watched_and_its_scratch_files_are_not():
    def model(amplitude, rate):
        np.savetxt("scratch.txt", [amplitude * np.loadtxt("scale.txt")])
        return counting(1)(np.loadtxt("scratch.txt"), rate)

    for scale, calls in [(1, 20), (1, 20), (1.25, 40), (1.25, 40), (1, 40)]:
        np.savetxt("scale.txt", [scale])
        r = emucal.calibrate(**SETTINGS, simulator=model)
        assert r.draws.amplitude.mean() == pytest.approx(10 / scale, abs=0.2)
        assert Path("calls").stat().st_size == calls


def test_a_lambda_from_vector_to_vector():
    simulator = lambda p: p[0] * np.exp(-p[1] * TIMES)
    r = emucal.calibrate(**SETTINGS, simulator=simulator)
    assert r.draws.rate.mean() == pytest.approx(0.6, abs=0.02)
    with pytest.raises(emucal.InputError, match="named after the rows"):
        emucal.calibrate(**SETTINGS | {"data": SETTINGS["data"][::-1]}, simulator=simulator)


def test_a_function_without_an_emulator():
    r = emucal.calibrate(
        parameters={"a": (-5, 5)}, data={"value": [1.0], "sigma": [0.5]}, simulator=lambda a: 2 * a,
        emulator="none", sampler={"method": "laplace"}, jobs=1,
    )  # fmt: skip
    assert r.log_likelihood([1.0]) == pytest.approx(-2 - np.log(0.5 * np.sqrt(2 * np.pi)))
    with pytest.raises(emucal.InputError, match="no gradient"):
        r.log_likelihood([1.0], grad=True)


def test_broken_functions():
    with pytest.raises(emucal.EmucalError, match="ZeroDivisionError"):
        emucal.calibrate(**SETTINGS, simulator=lambda amplitude, rate: 1 / 0)
    pointer = ctypes.pointer(ctypes.c_int())
    with pytest.raises(emucal.InputError, match="cannot be sent"):
        emucal.calibrate(**SETTINGS, simulator=lambda amplitude, rate: pointer)


def test_a_module_that_holds_a_library_is_imported(monkeypatch):
    Path("native.py").write_text("import ctypes\nP = ctypes.pointer(ctypes.c_int(2))\ndef model(a): return P[0] * a\n")
    monkeypatch.syspath_prepend(Path.cwd())
    from native import model

    r = emucal.calibrate(parameters={"a": (0, 1)}, simulator=model, design=12, until="validate", jobs=1)
    assert r.parameters == ["a"] and r.predict(0.3)[0] == pytest.approx([0.6], abs=0.01)


SESSION = """
import dataclasses, functools, pathlib
import numpy as np
import helper
from emucal._function import plugin

@dataclasses.dataclass
class Detector:
    gain: float
    @property
    def offset(self):
        return 0.25

@functools.cache
def shape(a):
    import lazy
    return a ** 2 + lazy.SHIFT

table, detector, unrelated = np.arange(5.0), Detector(1.5), 7

def model(a, order=3):
    if "x" in {"x", "y", "z"}:
        return [shape(a) * table[i] * detector.gain + detector.offset + helper.f(a) for i in range(order)]
"""


def test_the_fingerprint_follows_what_decides_results():
    files = {"helper.py": "SCALE = 2\ndef f(a): return SCALE * a\n", "lazy.py": "SHIFT = 1\n", "session": SESSION}
    edits = [
        ("", ""), ("unrelated = np.arange(5.0), Detector(1.5), 7", "unrelated = np.arange(5.0), Detector(1.5), 8"),
        ("def model", "\n\n# a comment\ndef model"),
        ("a ** 2", "a ** 3"), ("5.0", "6.0"), ("1.5", "1.6"), ("0.25", "0.5"), ("order=3", "order=4"),
        ("SCALE = 2", "SCALE = 3"), ("SHIFT = 1", "SHIFT = 2"), ("def model", "helper.SCALE = 5\ndef model"),
    ]  # fmt: skip
    report = "\nprint(plugin(model, ['a'], None, None, pathlib.Path())[0][-1])"
    digests = []
    for seed, edit in enumerate(edits):
        for name, text in files.items():
            Path(name).write_text(text.replace(*edit))
        command = [sys.executable, "-B", "-c", Path("session").read_text() + report]
        digests.append(subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": str(seed)}))
    assert digests[0] == digests[1] == digests[2]
    assert len(set(digests)) == len(edits) - 2
