"""Strides, aliasing and exception types, which torch's own samples don't compare.

Values come from the interpreter: this checks what the API records, on far more layouts than there
is time to compile.
"""

import warnings
from itertools import permutations

import numpy as np
import pytest
import torch

import lazyt
from support.interpreting import interpreted

SOURCES = {
    "plain": lambda x: x.view(2, 3, 4, 5),
    "channels last": lambda x: x.view(2, 4, 5, 3).permute(0, 3, 1, 2),
    "reversed": lambda x: x.view(5, 4, 3, 2).permute(3, 2, 1, 0),
    "sliced": lambda x: x.view(2, 3, 4, 5)[:, 1:, ::2, 1:4],
    "expanded": lambda x: x[:12].view(3, 4, 1).expand(2, 3, 4, 5),
    "ones": lambda x: x[:12].view(1, 4, 1, 3).permute(0, 2, 3, 1),
    "matrix": lambda x: x[:20].view(5, 4).t(),
    "vector": lambda x: x[3:40:6],
    "scalar": lambda x: x[7],
    "empty": lambda x: x[:0].view(2, 0, 3),
}

CALLS = """
x.reshape(-1)
x.reshape(2, -1)
x.reshape(1, -1, 1)
x.view(-1)
x.view(*x.shape[:-2], -1)
x.view(T.int32)
x.view(T.uint8)
x.view(T.float64)
x.flatten(1)
x.ravel()
x.unflatten(-1, (1, -1))
x.squeeze()
x.squeeze(0)
x.squeeze((0, -1))
x.unsqueeze(1)
x.unsqueeze(-1)
x.transpose(0, -1)
x.T
x.mT
x.t()
x.movedim(0, -1)
x.narrow(-1, -2, 2)
x.select(0, -1)
x.expand(2, *x.shape)
x.expand(1, *x.shape)
x.unsqueeze(1).expand(-1, 3, *x.shape[1:])
x.unfold(-1, 2, 2)
x.unfold(0, 1, 1)
x.diagonal(1, -1, -2)
x.diagonal(-9)
x.as_strided((2, 3), (7, 2))
x.as_strided((200,), (1,))
x.chunk(2, -1)[-1]
x.split([1, x.shape[0] - 1])[1]
x.tensor_split((1, -1), -1)[1]
x.unbind(-1)[1]
T.atleast_3d(x)
T.meshgrid(x, x[:2], indexing="xy")[1]
x.data
x.clone()
x.contiguous()
x.contiguous(memory_format=T.channels_last)
x.clone(memory_format=T.contiguous_format)
T.tensor(x.numpy())
T.from_numpy(x.numpy())
x[None, ..., None]
x[1]
x[-9]
x[1:, None, ::2]
x[..., 5:1]
x[..., ::9]
x[None][::-1]
x[0, 0, 0, 0, 0]
x[1.0]
x[1.0:]
x[True]
x[False]
x[..., True, 0]
x[[]]
x[[1, 0, -1]]
x[[9]]
x[T.tensor(1)]
x[T.tensor([1.0])]
x[np.array([[0, 1], [1, 0]])]
x[:, [1, 0]]
x[..., [1, 0]]
x[0, :, [1, 0]]
x[[0, 1], :, [1, 0]]
x[:, [[0], [1]], [1, 0]]
x[[0, 1], None, [1, 0]]
x[[0, 1], ..., [1, 0, 1]]
x[:, T.tensor([[0, 1], [1, 1]]).t()]
x[x > 9]
x[..., x[(0,) * (x.ndim - 1)] > 1]
x[T.tensor([True, False]), 1:]
x[[True] * 9]
x.nonzero()
x.flip(0)
x.roll(1, -1)
x.roll(-2)
x.rot90()
x.repeat(2, *[1] * x.ndim)
x.tile(2)
x.repeat_interleave(2, 0)
x.tril(1)
x.diag()
x.diag_embed(1)
x.index_select(-1, T.tensor([1, 0]))
x.masked_fill(x > 9, 1)
x.index_fill(0, T.tensor([-1]), 5)
x.index_put((T.tensor([0]),), T.tensor(2.0))
x.index_add(0, T.tensor([0]), x[:1])
T.cat([x, x], -1)
T.cat([x, x.contiguous()])
T.cat([x, T.tensor([])])
T.stack([x, x], 1)
T.stack([x, x], -1)
T.stack([x, x])
T.nn.functional.pad(x, (1, 2, 0, 0, 0, 0), "replicate") if x.ndim == 4 else x
T.nn.functional.pad(x, (1, 2, 0, 1), "replicate") if x.ndim == 4 else x
T.nn.functional.pad(x, (1, 2), value=3)
T.nn.functional.pad(x, (-1, 0))
T.nn.functional.pad(x, (-1, 2, 1, 0))
T.nn.functional.pad(x, (-9, 9))
T.nn.functional.pad(x[None], (1, -1, 0, 0, 0, 0), "replicate") if x.ndim == 4 else x
T.nn.functional.pad(x, (1, 2, -1, 1), "reflect") if x.ndim == 4 else x
T.nn.functional.pad(x, (1, 2, 0, 0, 0, 0), "reflect") if x.ndim == 4 else x
T.nn.functional.pad(x, (2, -1, 1, 1), "circular") if x.ndim == 4 else x
x.resize_(3, 2)
x.resize_(x.shape)
x.unsqueeze_(0)
x.transpose_(0, -1)
T.complex(x, x + 1).conj().imag
T.view_as_real(T.complex(x, x + 1))
T.view_as_complex(x[..., :2])
""".strip().splitlines()

WRITES = """
x[0] = x[-1] + 1
x[..., 1:] = x[..., :1].clone()
x[None] = x[None, None] * 2
x[0] = T.ones(9)
x[[1, 0]] = x[:2] + 100
x[[9]] = 1
x[..., [0, -1]] = 7
x[0, ..., [1, 0]] = T.tensor(3.0)
x[[0, 1], ..., [1, 0]] = 7
x[x > 9] = -1
x[x > 9] = x[x > 9] * 2
x[False] = 4
x[1:] += 1
x.copy_(T.tensor(2))
x.zero_()
x.flatten()[T.tensor([1, 0])] = 9
x.diagonal()[..., [0]] = 9
x.view(T.int32)[..., [0]] = 0
x.view(T.uint8)[..., 3] = 0
x.view(T.float64)[..., 0] = 1
x.masked_fill_(x > 9, 0)
x.masked_scatter_(x > 9, T.arange(120.0))
x.index_fill_(-1, T.tensor([-1, 0]), 5)
x.index_add_(-1, T.tensor([0, 0]), x[..., :2].clone(), alpha=2)
x.index_put_((T.tensor([1, 1]),), T.tensor(2.0), accumulate=True)
x.scatter_(-1, T.ones_like(x[..., :1], dtype=T.int64), 4)
x.scatter_reduce_(0, T.zeros_like(x, dtype=T.int64), x + 1, "amin", include_self=False)
x.put_(T.tensor([-1, 1]), T.tensor([5.0, 6.0]))
x.triu_()
result = x.sum(); result.expand(3)[[0]] = 1
result = T.complex(x, x); result.conj()[[0]] = 1j
result = T.complex(x, x); result.conj().imag.index_add_(0, T.tensor([0]), x[:1])
""".strip().splitlines()

# Unlike torch, lazyt accepts these on an expanded tensor too, as both accept `fill_(1)`.
FILLS = ["x[...] = 1", "x[True] = 4", "x.fill_(T.tensor(2))", "x.unfold(-1, 2, 1)[...] = 9"]


@pytest.fixture(autouse=True)
def by_the_interpreter():
    with interpreted(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def outcome(library, source, code):
    """The exception, or all that can be seen of the result, also after a write to its base."""
    base = library.arange(120.0)
    names = {"T": library, "np": np, "x": SOURCES[source](base)}
    try:
        exec(code, names)
        result = names.get("result", base)
        before = result.tolist()
    except Exception as error:
        return error
    base.add_(1000)
    # A stride means nothing along an axis of one element, or in a tensor of none.
    strides = [s for s, n in zip(result.stride(), result.shape, strict=True) if n > 1]
    layout = (strides, result.storage_offset(), result.is_contiguous()) if result.numel() else ()
    return tuple(result.shape), layout, repr(before), repr(result.tolist())


def require_agreement(code, sources=SOURCES):
    differences = []
    for source in sources:
        expected, actual = outcome(torch, source, code), outcome(lazyt, source, code)
        if isinstance(expected, Exception):
            agrees = isinstance(actual, type(expected))
        else:
            agrees = actual == expected
        if not agrees:
            differences.append(f"{source}: {actual!r:.110} but torch has {expected!r:.110}")
    if differences:
        pytest.fail("\n".join(differences), pytrace=False)


@pytest.mark.parametrize("call", CALLS)
def test_result(call):
    require_agreement(f"result = {call}")


@pytest.mark.parametrize("statement", WRITES)
def test_write(statement):
    require_agreement(statement)


@pytest.mark.parametrize("statement", FILLS)
def test_fill(statement):
    require_agreement(statement, SOURCES.keys() - {"expanded"})


LAYERS = """
F.scaled_dot_product_attention(x, x, x)
F.scaled_dot_product_attention(x, x.contiguous(), x.contiguous(), is_causal=True)
F.scaled_dot_product_attention(x, x, x[..., :2])
F.scaled_dot_product_attention(x, x[:1], x[:1])
F.scaled_dot_product_attention(x, x[..., :2, :, :], x[..., :2, :, :], enable_gqa=True)
F.scaled_dot_product_attention(x, x, x, T.ones(1, x.shape[-2]))
F.scaled_dot_product_attention(x, x, x, T.ones(1, 1, x.shape[-2]))
F.logsigmoid(x)
F.cross_entropy(x, x[:, 0].long(), reduction="none")
F.interpolate(x, 3, mode="area")
pool("max")(x, 2)
pool("max")(x, 2, return_indices=True)[1]
pool("avg")(x, 2)
pool("adaptive_avg")(x, 2)
pool("adaptive_max")(x, 2)
pool("adaptive_max")(x, 2, return_indices=True)[1]
""".strip().splitlines()


def strides_of_layer(library, call, order):
    shape, functional = (2, 4, 6, 8, 4)[: len(order)], library.nn.functional
    x = library.ones([shape[axis] for axis in order]).permute(np.argsort(order).tolist())
    names = {"T": library, "F": functional, "x": x}
    names["pool"] = lambda kind: getattr(functional, f"{kind}_pool{x.ndim - 2}d")
    return eval(call, names).stride()


@pytest.mark.parametrize("call", LAYERS)
def test_a_layers_result_can_be_viewed_wherever_torchs_can(call):
    for order in [*permutations(range(3)), *permutations(range(4)), (0, 2, 3, 4, 1)]:
        expected, actual = (strides_of_layer(library, call, order) for library in (torch, lazyt))
        assert actual == expected, order
