"""Where a long chain of products can be planned in pieces.

    x1 = x0 + block(x0);  x2 = x1 + block(x1);  ...      =>      plan x1, then x2, ...

Such values are stored in any case. Planned apart, the equal layers of a model share one plan, and a
new sequence length re-plans only the kind of piece that depends on it.
"""

from collections import Counter

from lazyt.ir import graph
from lazyt.ir.graph import Node

FEWEST_NODES = 16  # in a piece
FEWEST_PIECES = 4


def cut_points(order: list[Node]) -> list[Node]:
    """The nodes with several readers through which the whole trunk of the graph flows."""
    readers = Counter(source for node in order for source in set(node.inputs))
    last_read = {source: moment for moment, node in enumerate(order) for source in node.inputs}
    largest_input = max([node.size for node in order if not node.inputs], default=0)
    trunk: set[Node] = set()  # all that follows from a product, or from a lookup of embeddings
    cuts: list[Node] = []
    needed_until = start = 0
    has_product = False
    for moment, node in enumerate(order):
        has_product |= isinstance(node.op, graph.Contract)
        if not isinstance(node.op, graph.Contract | graph.Gather) and trunk.isdisjoint(node.inputs):
            continue
        trunk.add(node)
        is_waist = needed_until <= moment and readers[node] > 1
        is_stored = not isinstance(node.op, graph.View) and node.size <= largest_input
        is_due = has_product and moment - start >= FEWEST_NODES
        is_embedding = not (cuts or has_product) and node.dtype.kind == "f"
        if is_waist and is_stored and (is_due or is_embedding):
            cuts.append(node)
            start, has_product = moment, False
        needed_until = max(needed_until, last_read.get(node, 0))
    return cuts if len(cuts) >= FEWEST_PIECES else []
