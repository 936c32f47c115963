"""A row that is one step has no loop, and with AVX-512 may be a vector with spare lanes."""

import ml_dtypes
import numpy as np
import pytest

from lazyt import target
from lazyt.codegen.stage import emit
from lazyt.runtime.execution import memory
from support.plans import data, innermost, only_schedule


def planned_for(cpu, monkeypatch, tensor):
    monkeypatch.setattr(target, "current", lambda: target.named(cpu))
    return only_schedule(tensor)


@pytest.mark.parametrize(("cpu", "step"), [("x86-64-v4", 12), ("x86-64-v3", 8)])
def test_a_short_row_of_a_product_is_one_vector_where_there_are_masks(cpu, step, monkeypatch):
    product = data(500, 12, 12)[1] @ data(500, 12, 12)[1]
    loop = innermost(planned_for(cpu, monkeypatch, product).nest)
    assert [loop.step_in(var) for var, _ in loop.spans] == [step]


def test_a_light_row_overlaps_instead(monkeypatch):
    schedule = planned_for("x86-64-v4", monkeypatch, data(5000, 16)[1][:, 1:14] * 2)
    assert not innermost(schedule.nest).masked


@pytest.mark.parametrize(("width", "loops"), [(8, 1), (1000, 2)])
def test_one_step_needs_no_loop(width, loops, monkeypatch):
    schedule = planned_for("x86-64-v3", monkeypatch, data(5000, width)[1] * data(5000, 1)[1])
    assert emit(schedule, target.current()).ir.count(".step:") == loops


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("width", [3, 7, 13])
@pytest.mark.parametrize("dtype", ["int8", "int32", "float16", ml_dtypes.bfloat16, "float64"])
def test_spare_lanes_touch_no_memory(dtype, width, side):
    with memory.guard_pages(side):
        (a, x), (b, y) = data(40, width + 1, dtype=dtype), data(40, width, dtype=dtype, seed=1)
        x, y = x.clone().realize(), y.clone().realize()
        x[:, 1:] += y
        a[:, 1:] += b
        np.testing.assert_array_equal(x.numpy(), a)
        product = a.T.astype(float) @ b.astype(float)
        np.testing.assert_array_equal((x.T.double() @ y.double()).numpy(), product)


def test_a_spare_lane_is_no_division_by_zero():
    (a, x), (b, y) = data(300, 13, dtype="int32"), data(13, dtype="int32")
    b, y = b * 2 + 1, (y * 2 + 1).realize()
    np.testing.assert_array_equal((x // y + x % y).numpy(), a // b + a % b)
