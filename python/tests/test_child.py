import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
from conftest import NAMES, PARAMETERS, TIMES, inputs

import emucal


def child():
    return psutil.Process(emucal._child._child.process.pid)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_one_child_serves_all_threads_without_a_socket(r):
    points = r.draws[r.parameters].to_numpy()[:200]
    expected, before = r.log_posterior(points), child()
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_array_equal(list(pool.map(r.log_posterior, points)), expected)
    assert child() == before and not before.net_connections("all")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers(r, method):
    points = r.draws[r.parameters].to_numpy()[:20]
    expected, before = r.log_posterior(points), child()
    with multiprocessing.get_context(method).Pool(2) as pool:
        np.testing.assert_array_equal(pool.map(r.log_posterior, points), expected)
        with pytest.raises(emucal.InputError, match="not 3"):
            pool.apply(r.predict, ([1, 2, 3],))
    assert r.log_posterior(points[0]) == expected[0] and child() == before


def test_a_dead_child_is_reported_and_replaced(r):
    expected = r.log_posterior([10, 0.6])
    child().kill()
    with pytest.raises(emucal.ChildError, match="signal 9"):
        r.log_posterior([10, 0.6])
    assert r.log_posterior([10, 0.6]) == expected
    with pytest.raises(emucal.ChildError, match="signal 9"):
        r.closure(trials=1000, without_emulator_error=True, progress=lambda p: p.ended or child().kill())


def test_a_call_within_a_call_is_refused(r):
    with pytest.raises(emucal.EmucalError, match="within a call"):
        r.closure(trials=1000, without_emulator_error=True, progress=lambda p: p.ended or r.summary)
    assert r.summary["parameters"]


def test_a_busy_child_ends_with_a_killed_parent():
    script = """if True:
        import emucal, pathlib, time
        def endless(a):
            pathlib.Path("running").touch()
            time.sleep(600)
        emucal.calibrate(parameters={"a": (0, 1)}, data={"value": [1], "sigma": [1]}, simulator=endless, design=9, jobs=1)"""
    with subprocess.Popen([sys.executable, "-c", script]) as parent:
        try:
            wait_until(Path("running").exists)
            descendants = psutil.Process(parent.pid).children(recursive=True)
        finally:
            parent.kill()
    assert len(descendants) >= 2
    wait_until(lambda: all(map(has_ended, descendants)))


def test_ctrl_c_loses_no_run(capsys):
    def model(amplitude, rate):
        with open("calls", "a") as calls:
            calls.write(".")
        if os.path.getsize("calls") == 8:
            os.kill(int(Path("notebook").read_text()), signal.SIGINT)
            time.sleep(600)
        return dict(zip(NAMES, amplitude * np.exp(-rate * TIMES)))

    Path("notebook").write_text(str(os.getpid()))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    settings = {"parameters": PARAMETERS, "data": inputs()["data"], "simulator": model, "design": 20, "jobs": 1}
    with pytest.raises(KeyboardInterrupt):
        emucal.calibrate(**settings)
    assert emucal.calibrate(**settings, progress=True).summary["verdict"] == "pass"
    assert os.path.getsize("calls") == 21
    assert "\rsimulate" in capsys.readouterr().err
