"""Lets the scripts in this folder run from a checkout, whether or not lazyt is installed."""

import hashlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def set_up(*extras):
    """Make .venv and install the checkout in it, unless that was done for this pyproject.toml."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"lazyt needs Python 3.11 or later. Try: python3.11 {sys.argv[0]}")
    wanted = f"{ROOT}[{','.join(extras)}]" if extras else str(ROOT)
    digest = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / "-".join(["installed", digest[:16], *extras])
    if any(ENVIRONMENT.glob(f"{stamp.name}*")):  # more extras will do, too
        return
    print(f"Installing lazyt and its dependencies in {ENVIRONMENT}", file=sys.stderr)
    if not any(ENVIRONMENT.glob("installed-*")):
        _require(sys.executable, "-m", "venv", ENVIRONMENT)
    _require(PYTHON, "-m", "pip", "install", "--quiet", "--editable", wanted)
    stamp.touch()


def finish_with(*arguments, cwd=None):
    """Run .venv's Python, and exit with its status."""
    try:
        sys.exit(subprocess.call([PYTHON, *arguments], cwd=cwd))
    except KeyboardInterrupt:
        sys.exit(130)


def load(module):
    """A module of the checkout or its tests. Without llvmlite, the script restarts in .venv."""
    if importlib.util.find_spec("llvmlite") is None:
        if Path(sys.prefix).resolve() == ENVIRONMENT.resolve():
            sys.exit(f"{ENVIRONMENT} is incomplete: remove it, and try again.")
        set_up()
        finish_with(*sys.argv)
    sys.path[:1] = [str(ROOT), str(ROOT / "tests")]
    return importlib.import_module(module)


def _require(*command):
    if subprocess.call(command, stdout=sys.stderr):
        sys.exit(f"This failed: {' '.join(map(str, command))}")
