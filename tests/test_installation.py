"""Installed outside the checkout, lazyt runs with no C compiler on PATH. These use the network."""

import os
import shutil
import sys

import pytest

from support.examples import ROOT, output_of

pytestmark = pytest.mark.slow

PROBE = """
import pathlib, shutil, sys
import lazyt as lt

assert not any(map(shutil.which, ["cc", "gcc", "clang", "c++", "g++", "as", "ld"]))
package = pathlib.Path(lt.__file__).parent
assert package.is_relative_to(sys.prefix)
print(*sorted(path.relative_to(package) for path in package.rglob("*")), sep="\\n")

x = lt.tensor([[1.0, 2.0, 3.0]])
assert lt.nn.functional.pad(x * 2, (1, 1), mode="reflect").tolist() == [[4, 2, 4, 6, 4]]
assert lt.stats().compiles > 0
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    listing = output_of(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT
    )
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        output_of(*git, *command, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_runs_without_a_compiler(source, repository, tmp_path):
    output_of(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv" / "bin"
    (programs / "git").symlink_to(shutil.which("git"))
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {"PATH": str(programs), "LAZYT_CACHE_DIR": str(tmp_path / "cache")}

    def run(program, *arguments):
        return output_of(programs / program, *arguments, cwd=tmp_path, env=environment)

    if source == "wheel":
        run("pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
        run("pip", "install", *tmp_path.glob("lazyt-*.whl"))
    else:
        run("pip", "install", f"git+{repository.as_uri()}")

    package = repository / "lazyt"
    files = {str(path.relative_to(package)) for path in package.rglob("*") if path.is_file()}
    assert {"py.typed", *files} <= set(run("python", "-c", PROBE).splitlines())
    assert "NumPy gives the same answer" in run("python", repository / "examples" / "demo.py")
    assert "kernels  0" not in run("lazyt", "cache")
    assert "lazyt" in run("lazyt", "bench", "--only", "chain", "--rounds", 1, "--seconds", 0.01)
