"""Each pass has an effect that is seen with it, and is missed without it."""

from dataclasses import replace

import pytest

import lazyt as lt
from lazyt import target
from lazyt.ir import graph
from lazyt.ir.graph.lowered import Pack
from lazyt.passes import pipeline
from support.plans import kernels, lowered

F = lt.nn.functional
LISTS = ("FOLDING", "PACKING", "GROUPING", "SCHEDULING")


def blank(*shape, dtype=lt.float32):
    return lt.empty(*shape, dtype=dtype).realize()


def ops(tensor):
    return [node.op for node in graph.topological(lowered(tensor).roots)]


def schedules(tensor):
    return [schedule for kernel in kernels(tensor) for schedule in kernel.schedules]


def twice(x):
    return x * x + x * x


EFFECTS = {
    "expand_calls": lambda: len(schedules(blank(8, 99).softmax(1))) > 1,
    "retype_masks": lambda: lt.uint8 in [op.dtype for op in ops((blank(99) > 0).any())],
    "fix_order": lambda: ops(blank(8, 99).sum(1))[-1].order.lanes > 1,
    "split_complex": lambda: not ops(-blank(9, dtype=lt.complex64))[-1].dtype.is_complex,
    "split_scans": lambda: len(schedules(blank(1 << 22).cumsum(0))) > 1,
    "split_scatters": lambda: any(
        k.tiles > 1 and k.stages[-1].overwrites for k in kernels(histogram())
    ),
    "simplify": lambda: len(ops(twice(blank(9)))) == 3,
    "fold_views": lambda: len(ops(-blank(6, 4).T[1:].T.flip(0))) == 3,
    "pack_products": lambda: Pack in map(type, ops(blank(300, 300) @ blank(300, 300).T)),
    "unshape_results": lambda: len(schedules(reshaped_product())) == 1,
    "separate_terms": lambda: len(schedules(F.pad(blank(8, 999), (3, 3)).sum(1))) == 2,
    "split_reductions": lambda: schedules(blank(1 << 20).sum())[0].stage.is_partial,
    "tile": lambda: len(kernels(blank(500, 999).softmax(1))[0].schedules) > 1,
    "shape_loops": lambda: len(schedules(-blank(50, 7, 3))[0].stage.loops) == 1,
    "vectorise": lambda: schedules(-blank(999))[0].lanes,
    "jam": lambda: schedules(blank(64, 64) @ blank(64, 64))[-1].jams,
    "parallelise": lambda: kernels(-blank(1 << 20))[0].tiles > 1,
    "hint_caches": lambda: schedules(-blank(1 << 21))[0].streams,
    "prefetch": lambda: any(each.prefetches for each in schedules(blank(2000, 1000).softmax(1))),
    "partition": lambda: schedules(F.pad(blank(999), (3, 3)))[0].nest.rest,
}


def reshaped_product():
    return (blank(8, 8, 8) @ blank(8, 8)).view(4, -1).clone()


def histogram():
    return blank(1000).scatter_add(0, blank(1 << 20, dtype=lt.int64), blank(1 << 20))


def plan_for(monkeypatch, **changes):
    machine = replace(target.current(), l2_bytes=1 << 20, l3_bytes=8 << 20, **changes)
    monkeypatch.setattr(target, "current", lambda: machine)


@pytest.mark.parametrize("name", {p.__name__: p for n in LISTS for p in getattr(pipeline, n)})
def test_a_pass_is_missed(name, monkeypatch):
    plan_for(monkeypatch)
    assert EFFECTS[name]()
    for each in LISTS:
        others = [one for one in getattr(pipeline, each) if one.__name__ != name]
        monkeypatch.setattr(pipeline, each, others)
    try:
        has_effect = EFFECTS[name]()
    except (AssertionError, AttributeError, KeyError, NotImplementedError):
        has_effect = False  # a later pass needs it
    assert not has_effect


WORK = {
    "add": lambda n: blank(n * n) + 1,
    "sum": lambda n: blank(n * n).sum(),
    "column sums": lambda n: blank(n, n).sum(0),
    "layer norm": lambda n: F.layer_norm(blank(n, n), (n,)),
    "softmax": lambda n: blank(n, n).softmax(1),
    "cumsum": lambda n: blank(n * n).cumsum(0),
    "transpose": lambda n: blank(n, n).T.contiguous(),
    "product": lambda n: blank(n, n) @ blank(n, n),
    "convolution": lambda n: F.conv2d(blank(1, 4, n, n), blank(4, 4, 3, 3), padding=1),
}


@pytest.mark.parametrize("cores", [1, 4, 16, 64])
@pytest.mark.parametrize("name", WORK)
def test_large_work_can_occupy_every_core_and_small_work_wakes_none(name, cores, monkeypatch):
    plan_for(monkeypatch, cores=cores)
    assert max(each.tiles if each.is_parallel else 1 for each in kernels(WORK[name](2048))) >= cores
    assert not any(each.is_parallel for each in kernels(WORK[name](16)))
