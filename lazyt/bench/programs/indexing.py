"""Gathers, scans and selection."""

import numpy as np

from lazyt.bench.programs.shared import special
from lazyt.bench.workload import Array, Module, integers, normal, uniform, workload


@workload("index", normal(256, 32000), integers(32000, 256, 1))
def cross_entropy(T: Module, logits: Array, target: Array) -> Array:
    return (T.logsumexp(logits, 1) - logits.gather(1, target)[:, 0]).mean()


@cross_entropy.twin
def _(xp: Module, logits: Array, target: Array) -> Array:
    return (special(xp).logsumexp(logits, 1) - xp.take_along_axis(logits, target, 1)[:, 0]).mean()


@workload("index", normal(50000, 128), integers(50000, 2048, 32))
def embedding_bag(T: Module, table: Array, ids: Array) -> Array:
    return table[ids].mean(1)


@workload("index", uniform(0, 1, 1024, 2048))
def summed_area(T: Module, x: Array) -> Array:
    return (x * x).cumsum(1).cumsum(0)


@workload("index", normal(128, 32000))
def top_k(T: Module, x: Array) -> Array:
    return T.topk(x / 0.7, 10).values


@top_k.twin
def _(xp: Module, x: Array) -> Array:
    if xp is np:
        return np.sort(np.partition(x / 0.7, -10)[:, -10:])[:, ::-1]
    import jax

    return jax.lax.top_k(x / 0.7, 10)[0]


cross_entropy.native = lambda F, logits, target: F.cross_entropy(logits, target[:, 0])
embedding_bag.native = lambda F, table, ids: F.embedding_bag(ids, table)
