"""Graphs made by hand, without the API."""

import numpy as np

from lazyt.ir import dtypes, graph


def buffer(values):
    """A leaf that the interpreter can read."""
    array = np.asarray(values)
    return graph.Node(graph.Buffer(array.shape, dtypes.named(array.dtype.name)), data=array)
