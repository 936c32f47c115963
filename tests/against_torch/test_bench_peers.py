"""`lazyt bench` drives each of the peers."""

import json

import pytest

from lazyt.bench.command import main


@pytest.mark.slow
def test_every_contender_runs_and_agrees(tmp_path):
    path = tmp_path / "out.json"
    quick = ["--rounds", "1", "--seconds", "0.002", "--json", str(path)]
    assert main(["--only", "mean_squared_error", *quick]) == 0
    (program,) = json.loads(path.read_text())["programs"]
    assert program["reference"] == "torch"
    assert {"torch.fused", "torch.compile", "jax.jit"} <= set(program["figures"])
    assert {figures["error"] for figures in program["figures"].values()} == {None}
