"""Running the scripts in examples/."""

import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).resolve().parents[2]


def output_of(*command, **options):
    """What a command prints. It must succeed."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def run_example(name, *arguments):
    return output_of(sys.executable, ROOT / "examples" / f"{name}.py", *arguments)


def load_example(name):
    """The script's definitions, without running its `main`."""
    return SimpleNamespace(**runpy.run_path(str(ROOT / "examples" / f"{name}.py")))
