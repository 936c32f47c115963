"""Seeing what lazyt does: plans, pictures and profiles. The modules here load on first use."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Literal

from lazyt.core.tensor import Tensor

if TYPE_CHECKING:
    import graphviz
    import networkx

    from lazyt.inspection.explanation import Explanation
    from lazyt.inspection.profiling import Profile

__all__ = ["explain", "profile", "to_dot", "to_networkx"]

GraphStage = Literal["recorded", "folded", "fused"]


def explain(*tensors: Tensor) -> "Explanation":
    """The plan that `realize(*tensors)` would run. Nothing is compiled or computed.

    Print it, or read its `.kernels` and `.temp_bytes`. Its `.loops()`, `.llvm_ir()` and
    `.assembly()` give the code. A notebook displays it as a picture.
    """
    from lazyt.inspection import explanation, subject

    return explanation.explain(subject.of_tensors("explain", tensors))


def to_networkx(*tensors: Tensor, stage: GraphStage = "recorded") -> "networkx.DiGraph":
    """The graph of these tensors, with edges in the direction that data flows.

    The stage is "recorded" (as the calls made it), "folded" (simplified, with each chain of views
    as one node) or "fused" (kernels, and the buffers between them). Every node has the attributes
    `kind`, `op`, `shape`, `dtype` and `label`.
    """
    from lazyt.inspection import graphs, subject

    return graphs.at_stage("to_networkx", subject.of_tensors("to_networkx", tensors), stage)


def to_dot(*tensors: Tensor, stage: GraphStage = "recorded") -> "graphviz.Digraph":
    """A picture of the graph that `to_networkx` gives. Only rendering it needs Graphviz itself."""
    from lazyt.inspection import drawing, graphs, subject

    return drawing.draw(graphs.at_stage("to_dot", subject.of_tensors("to_dot", tensors), stage))


def profile() -> "AbstractContextManager[Profile]":
    """Time each kernel that runs in the block, on any thread.

        with lazyt.profile() as p:
            y.realize()
        print(p)  # calls, time and GB/s per kernel; `p.rows` has them as data

    Planning and compiling are not counted.
    """
    from lazyt.inspection import profiling

    return profiling.profile()
