"""Carrying a sample's arguments to lazyt, and its results back."""

import numpy as np
import torch

import lazyt


def map_leaves(function, value):
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map_leaves(function, item) for item in value)
    return function(value)


def name_of(constant):
    return str(constant).rpartition(".")[2]


def whole_storage(tensor):
    return torch.empty(0, dtype=tensor.dtype).set_(tensor.untyped_storage())


def copy_arguments(arguments, library):
    """A deep copy for `library`, in which tensors keep their strides, offsets and aliases."""
    storages, tensors = {}, {}

    def copy_tensor(tensor):
        key = (tensor.untyped_storage()._cdata, tensor.dtype)
        if key not in storages:
            flat = whole_storage(tensor)
            storages[key] = flat.clone() if library is torch else from_torch(flat)
        layout = (tuple(tensor.shape), tensor.stride(), tensor.storage_offset())
        view = storages[key].as_strided(*layout)
        return view.conj() if tensor.is_conj() else view

    def copy_leaf(leaf):
        if isinstance(leaf, torch.Tensor):
            if id(leaf) not in tensors:
                tensors[id(leaf)] = copy_tensor(leaf.resolve_neg())
            return tensors[id(leaf)]
        if isinstance(leaf, torch.dtype | torch.memory_format | torch.layout):
            return getattr(library, name_of(leaf))
        if isinstance(leaf, torch.Size):
            return library.Size(leaf)
        return library.device(str(leaf)) if isinstance(leaf, torch.device) else leaf

    return map_leaves(copy_leaf, arguments)


def is_expressible(arguments):
    """Whether the arguments use only dtypes and layouts that lazyt has."""
    missing = []

    def visit(leaf):
        if isinstance(leaf, torch.Tensor):
            missing.append(leaf.layout != torch.strided or leaf.device.type != "cpu")
            leaf = leaf.dtype
        if isinstance(leaf, torch.dtype):
            missing.append(not hasattr(lazyt, name_of(leaf)))

    map_leaves(visit, arguments)
    return not any(missing)


def from_torch(tensor):
    if tensor.dtype is torch.bfloat16:
        return lazyt.tensor(tensor.view(torch.int16).numpy().view(lazyt.bfloat16.numpy))
    return lazyt.tensor(tensor.numpy())


def to_torch(value):
    """A result of lazyt's, computed, with torch tensors in place of its own."""
    if isinstance(value, list | tuple):
        lazyt.realize(*[item for item in value if isinstance(item, lazyt.Tensor)])
        return [to_torch(item) for item in value]
    if not isinstance(value, lazyt.Tensor):
        return value
    array = np.array(value._array(), order="C")
    assert array.shape == tuple(value.shape), f"computed {array.shape}, promised {value.shape}"
    if value.dtype is lazyt.bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
