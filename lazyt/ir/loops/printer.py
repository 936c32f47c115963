"""Stages and loops as readable text."""

import textwrap
from collections.abc import Iterator, Sequence

from lazyt.ir.loops import Block, Kernel, Loop
from lazyt.ir.loops.stages import Array, Kind, LibraryCall, Stage, Value, in_order


def format_steps(steps: Sequence[Stage | Kernel | LibraryCall]) -> str:
    printer, lines = Printer(), []
    for step in steps:
        if isinstance(step, Kernel):
            parts = [
                printer.nest(s.nest) if s.nest else printer.stage(s.stage) for s in step.schedules
            ]
            lines += [f"kernel of {step.tiles} tiles:", textwrap.indent("\n".join(parts), "  ")]
        else:
            lines.append(printer.stage(step) if isinstance(step, Stage) else repr(step.node))
    return "\n".join(lines)


class Printer:
    """Numbers arrays and values in the order that it meets them, so equal stages print alike."""

    def __init__(self, names: dict[Array, str] | None = None) -> None:
        self._arrays = {} if names is None else names
        self._values: dict[Value, str] = {}

    def stage(self, stage: Stage) -> str:
        header = f"for {', '.join(var.key for var in stage.loops)}:"
        return "\n  ".join([header, *self._statements(in_order(stage.stores))])

    def nest(self, nest: Loop | Block) -> str:
        return "\n".join(self._lines(nest))

    def _lines(self, nest: Loop | Block) -> Iterator[str]:
        if isinstance(nest, Block):
            for reduction in nest.reductions:
                names = [f"{self._name(f)} = {f.detail.name}" for f in reduction.folds]
                yield f"{', '.join(names)} of:"
                yield from _indented(self._lines(reduction.loop))
            values = in_order(nest.sinks, into_folds=False)
            yield from self._statements([value for value in values if value.kind != Kind.FOLD])
            return
        for var, body in nest.spans:
            pace = f" {'as vectors of' if nest.is_vector else 'by'} {nest.step_in(var)}"
            yield f"for {var} in {var.low}..{var.high + 1}{pace if nest.step > 1 else ''}:"
            yield from _indented(self._lines(body))
        if nest.rest:
            yield f"for each other {nest.var} in 0..{nest.var.extent}:"
            yield from _indented(self._lines(nest.rest))
        if nest.edges:
            yield f"at the edges of {nest.var}:"
            yield from _indented(self._lines(nest.edges))

    def _statements(self, values: Sequence[Value]) -> Iterator[str]:
        for value in values:
            args = ", ".join(map(self._name, value.args))
            indices = ", ".join(map(str, value.indices))
            for source in value.sources[len(value.args) :]:
                indices = indices.replace(f"%{source.number}", self._name(source))
            match value.kind:
                case Kind.STORE:
                    yield f"{self._array(value.detail)}[{indices}] = {args}"
                    continue
                case Kind.TERM:
                    yield f"term {args}"
                    continue
                case Kind.LOAD:
                    text = f"{self._array(value.detail)}[{indices}]"
                case Kind.SCALAR:
                    text = "argument"
                case Kind.LITERAL:
                    text = value.detail
                case Kind.INDEX:
                    text = indices
                case Kind.TEST:
                    text = f"{indices} >= 0"
                case Kind.FOLD:
                    loops = ", ".join(var.key for var in value.detail.loops)
                    text = f"{value.detail.name}({args} for {loops} in {indices})"
                case Kind.SCAN:
                    text = f"running {value.detail}({args}) along {indices}"
                case _:
                    text = f"{value.kind}({args})"
            yield f"{self._name(value)}: {value.dtype.name} = {text}"

    def _name(self, value: Value) -> str:
        return self._values.setdefault(value, f"v{len(self._values)}")

    def _array(self, array: Array) -> str:
        return self._arrays.setdefault(array, f"{array.role}{len(self._arrays)}")


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
