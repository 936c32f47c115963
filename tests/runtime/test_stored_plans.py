"""Plans on disk are harmless when they are damaged, orphaned or stale."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import lazyt
from lazyt.runtime.caches import blueprints, functions
from lazyt.runtime.planning import families
from support.native import python
from support.plans import counted, data, tuned_with


@pytest.fixture
def run(empty_cache, monkeypatch):
    """Runs a program as a new process would, and gives the number of plans that it made."""
    monkeypatch.setattr(blueprints, "ENABLED", True)

    def run(*lengths):
        families.forget()
        functions.forget()
        with counted() as counts:
            for array, x in map(data, lengths or (100, 200, 300)):
                np.testing.assert_array_equal((x[1:] - x[:-1]).numpy(), np.diff(array))
        return counts.plans

    return run


def test_a_second_run_of_sweeps_at_a_few_sizes_plans_nothing(run):
    def sweep():
        families.forget()
        u = lazyt.tensor(np.ones((257, 257)))
        with counted() as counts:
            for i, j in ((1, 1), (2, 2), (1, 2), (2, 1)) * 250:
                rows, columns = slice(i, 256, 2), slice(j, 256, 2)
                across = u[rows, j - 1 : 255 : 2] + u[rows, j + 1 :: 2]
                u[rows, columns] = (
                    across + u[i - 1 : 255 : 2, columns] + u[i + 1 :: 2, columns]
                ) / 4
            assert u.sum().item() == 257 * 257
        return counts.plans

    assert sweep() > 0
    assert sweep() == 0


def entries(folder, are_plans):
    return [p for p in folder.glob("*/*") if (b"Blueprint" in p.read_bytes()) == are_plans]


def test_a_general_plan_serves_new_sizes_in_another_process(run):
    assert (run(), run(), run(777)) == (2, 0, 0)


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b"", lambda b: b[:-1] + b"x"])
def test_a_damaged_plan_is_made_again(run, empty_cache, damage):
    run()
    for path in entries(empty_cache, are_plans=True):
        path.write_bytes(damage(path.read_bytes()))
    assert (run(), run()) == (2, 0)


def test_a_plan_whose_kernel_has_gone_is_made_again(run, empty_cache):
    run()
    for path in entries(empty_cache, are_plans=False):
        path.unlink()
    assert (run(), run()) == (2, 0)


def test_another_target_has_plans_of_its_own(run, monkeypatch):
    run()
    tuned_with(monkeypatch, general_registers=1)
    assert run() == 2


def test_a_change_to_a_pass_outdates_the_plans(tmp_path):
    package = tmp_path / "source" / "lazyt"
    shutil.copytree(Path(lazyt.__file__).parent, package)
    script = "import lazyt as t; (t.ones(9) * 2).tolist(); print(t.stats().plans)"

    def plans():
        return python(script, PYTHONPATH=package.parent, LAZYT_CACHE_DIR=tmp_path, PYTHONSAFEPATH=1)

    assert (plans(), plans()) == ("1", "0")
    with (package / "passes" / "schedule" / "jam.py").open("a") as file:
        file.write("# changed\n")
    assert plans() == "1"


def test_a_second_process_imports_no_writer_of_a_routine(tmp_path):
    script = """
        import sys, lazyt
        x = lazyt.arange(9)
        print(x[x > 6].tolist(), "lazyt.codegen.routines.writing" in sys.modules)
    """
    runs = [python(script, LAZYT_CACHE_DIR=str(tmp_path)).strip() for _ in range(2)]
    assert runs == ["[7, 8] True", "[7, 8] False"]


def test_steps_that_read_a_moving_row_and_column_share_their_functions(run):
    array, d = data(40 * 40)
    array, d = array.reshape(40, 40), d.reshape(40, 40)
    before = lazyt.stats().compiles
    for k in range(12):
        array = np.minimum(array, array[:, k, None] + array[k])
        d = lazyt.minimum(d, d[:, k, None] + d[k])
    np.testing.assert_array_equal(d.numpy(), array)
    assert lazyt.stats().compiles - before <= 4
