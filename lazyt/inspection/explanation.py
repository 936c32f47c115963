"""A plan, told to someone who doesn't know the compiler."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from lazyt.inspection import kernels, rehearsal, words
from lazyt.inspection.kernels import Buffer, Kernel
from lazyt.inspection.subject import Subject
from lazyt.ir import loops

_WIDTH = 100
_MOST_LISTED = 6


@dataclass(repr=False)
class Explanation:
    """What computing some tensors would run."""

    kernels: list[Kernel]  # and library calls, in the order that they run
    temp_bytes: int  # the peak of intermediate memory, every thread's tiles included

    def summary(self) -> str:
        """The plan in one line."""
        if not self.kernels:
            return "Nothing to run"
        calls = sum(kernel.is_library_call for kernel in self.kernels)
        counts = {"kernel": len(self.kernels) - calls, "library call": calls}
        steps = " and ".join(words.counted(n, noun) for noun, n in counts.items() if n)
        amount = f"{words.size(self.temp_bytes)} of" if self.temp_bytes else "no"
        return f"{steps}, {amount} temporary memory"

    def loops(self) -> str:
        """The loops of every kernel."""
        return self._listing("#", Kernel.loops)

    def llvm_ir(self) -> str:
        """The LLVM IR of every kernel."""
        return self._listing(";", Kernel.llvm_ir)

    def assembly(self) -> str:
        """The machine code of every kernel, as text."""
        return self._listing("#", Kernel.assembly)

    def _listing(self, comment: str, code: Callable[[Kernel], str]) -> str:
        sections = [f"{comment} {k.name}: {words.op_list(k.ops)}\n{code(k)}" for k in self.kernels]
        return "\n\n".join(section.rstrip() for section in sections)

    def __repr__(self) -> str:
        return "\n\n".join([f"{self.summary()}.", *map(_paragraph, self.kernels)])

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from lazyt.inspection import drawing, graphs

        bundle = {"text/plain": repr(self)}
        if self.kernels and (svg := drawing.svg_if_possible(drawing.draw(graphs.fused(self)))):
            bundle["image/svg+xml"] = svg
        return bundle


def explain(subject: Subject) -> Explanation:
    if not subject.nodes:
        return Explanation([], 0)
    lowered = rehearsal.lower(subject)
    generated = [step for step in lowered.steps if isinstance(step, loops.Kernel)]
    scratch = max([k.scratch_bytes * kernels.threads_of(k) for k in generated], default=0)
    temp_bytes = lowered.placement.temporary_bytes + subject.by_product_bytes + scratch
    return Explanation(kernels.describe(subject, lowered), temp_bytes)


def how_it_runs(kernel: Kernel) -> str:
    tiles = f"{words.counted(kernel.tiles, 'tile')} on {words.counted(kernel.threads, 'thread')}"
    width = kernel.vector_width
    return f"{tiles}, {f'vectors of {width}' if width > 1 else 'no vectors'}"


def _paragraph(kernel: Kernel) -> str:
    lines = [kernel.name.capitalize()]
    for label, text in _facts(kernel):
        head = f"  {label:<10}"
        lines += textwrap.wrap(text, _WIDTH, initial_indent=head, subsequent_indent=" " * len(head))
    return "\n".join(lines).replace("\N{NO-BREAK SPACE}", " ")


def _facts(kernel: Kernel) -> Iterator[tuple[str, str]]:
    ops = [_unbroken(words.op_list({name: count})) for name, count in kernel.ops.items()]
    yield "fuses" if sum(kernel.ops.values()) > 1 else "computes", ", ".join(ops)
    if kernel.bytes_read:
        sources = _buffers(kernel.reads or kernel.writes)
        yield "reads", f"{words.size(kernel.bytes_read)} from {sources}"
    place = ", in place" if kernel.in_place else ""
    yield "writes", f"{words.size(kernel.bytes_written)} to {_buffers(kernel.writes)}{place}"
    if not kernel.is_library_call:
        yield "runs as", how_it_runs(kernel)
    cached = Counter(kernel.cached)
    for number, (part, count) in enumerate(cached.most_common(_MOST_LISTED)):
        tile = _unbroken(words.type_name(part.shape, part.dtype))
        what = words.op_list({part.op: count})
        yield "" if number else "in cache", f"{what}: {tile} per tile, as {part.reason}"
    if len(cached) > _MOST_LISTED:
        yield "", f"and {len(cached) - _MOST_LISTED} more"
    yield "boundary", kernel.reason


def _buffers(buffers: list[Buffer]) -> str:
    listed = ", ".join(_unbroken(str(buffer)) for buffer in buffers[:_MOST_LISTED])
    others = len(buffers) - _MOST_LISTED
    return f"{listed} and {others} more" if others > 0 else listed


def _unbroken(text: str) -> str:
    return text.replace(" ", "\N{NO-BREAK SPACE}")
