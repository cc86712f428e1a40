import re
from pathlib import Path

import nbclient
import nbformat
import pytest

ROOT = Path(__file__).resolve().parents[2]


def test_the_manual(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"__name__": "__main__"}
    for block in re.findall(r"(?ms)^```python\n(.*?)^```$", (ROOT / "docs/python.md").read_text()):
        exec(block, names)  # noqa: S102
    assert names["r"].summary["verdict"] == names["live"].summary["verdict"] == "pass"
    assert names["best"].x == pytest.approx([10, 0.6], rel=0.03)
    assert Path("decay.png").exists()


def test_the_notebook(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbclient.execute(nbformat.read(ROOT / "python/examples/decay.ipynb", 4))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("\rcalibrate" in output.get("text", "") for output in outputs)
    assert any(output.get("data", {}).get("text/html", "").startswith("<iframe") for output in outputs)
    assert any("image/png" in output.get("data", {}) for output in outputs)
