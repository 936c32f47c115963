"""Graphs as Graphviz pictures: ops are rounded, kernels are boxes, and buffers are cylinders."""

import html
import subprocess
import textwrap
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import graphviz
import networkx as nx

from lazyt.inspection import words

_FONT = "Helvetica,Arial,sans-serif"
_INK, _FAINT, _LINE = "#1f2933", "#52606d", "#7b8794"
_COLOURS = {  # fill and border
    "input": ("#ffe8a3", "#b7791f"),
    "temporary": ("#ffc9b9", "#c2410c"),
    "result": ("#bdeccb", "#2f855a"),
    "scalar": ("#ffffff", "#9aa5b1"),
    "elementwise": ("#e3eefc", "#5b8fd6"),
    "movement": ("#f1f3f5", "#9aa5b1"),
    "reduction": ("#ebe2fb", "#8a63d2"),
    "write": ("#fde4ef", "#d0568e"),
    "kernel": ("#f3f8ff", "#2b62b0"),
    "library call": ("#eaf7f7", "#23777a"),
}
_MOST_ROWS = 12  # in a kernel's box
_LONGEST_ARGUMENTS = 44
_MANY_NODES = 400  # above this, Graphviz is told to settle for a rougher layout

Attributes = Mapping[str, Any]


class Panel(NamedTuple):
    title: str
    graph: nx.DiGraph


def draw(graph: nx.DiGraph) -> graphviz.Digraph:
    picture = _canvas(len(graph))
    _add(picture, graph, "n")
    return picture


def draw_panels(rows: Sequence[Sequence[Panel]], caption: str = "") -> graphviz.Digraph:
    """A grid of graphs, each in a frame of its own."""
    panels = [panel for row in rows for panel in row]
    picture = _canvas(max(len(panel.graph) for panel in panels))
    picture.attr(pack="16", packmode=f"array_it{len(rows[0])}")
    if caption:
        picture.attr(label=f"<{_text(caption, 12, _FAINT)}>", labelloc="b")
    for number, (title, graph) in enumerate(panels):
        frame = graphviz.Digraph(f"cluster_{number}")
        heading = _rows(_text(title, 14, bold=True), _text(graph.graph["summary"], 11, _FAINT))
        frame.attr(label=heading, labelloc="t", style="rounded", color="#cbd2d9", margin="16")
        _add(frame, graph, f"p{number}n")
        picture.subgraph(frame)
    return picture


def svg_if_possible(picture: graphviz.Digraph) -> str | None:
    try:
        return picture.pipe("svg", encoding="utf-8", quiet=True)
    except (graphviz.ExecutableNotFound, subprocess.CalledProcessError):
        return None


def _canvas(nodes: int) -> graphviz.Digraph:
    picture = graphviz.Digraph("lazyt")
    picture.attr(fontname=_FONT, bgcolor="white", pad="0.15", nodesep="0.22", ranksep="0.3")
    picture.attr("node", fontname=_FONT, fontsize="12", height="0.3", margin="0.1,0.03")
    picture.attr("edge", color=_LINE, arrowsize="0.6", fontname=_FONT, fontsize="9")
    if nodes > _MANY_NODES:
        picture.attr(nslimit="2", nslimit1="2", mclimit="0.2", splines="line")
    return picture


def _add(picture: graphviz.Digraph, graph: nx.DiGraph, prefix: str) -> None:
    """A scalar is written inside the op that takes it, which halves the nodes of most graphs."""
    shown = [n for n, a in graph.nodes(data=True) if a["kind"] != "scalar" or a["results"]]
    ids = {node: f"{prefix}{number}" for number, node in enumerate(shown)}
    if not shown:
        picture.node(prefix, f"<{_text('nothing to compute', 12, _FAINT)}>", shape="plain")
    for node, name in ids.items():
        attributes = graph.nodes[node]
        if attributes["op"] == "buffer":
            picture.node(name, **_cylinder(attributes["label"], attributes["kind"], attributes))
        elif "typed_ops" in attributes:
            picture.node(name, **_box(attributes))
        else:
            picture.node(name, **_rounded(attributes, _operands(graph, node)))
        for result in attributes.get("results", ()):
            picture.node(f"{name}{result}", **_cylinder(result, "result", attributes))
            picture.edge(name, f"{name}{result}")
    picture.edges((ids[tail], ids[head]) for tail, head in graph.edges if tail in ids)


def _operands(graph: nx.DiGraph, node: Hashable) -> str:
    """Such as `(x, 0.5)`, if the arrows alone would not show them all."""
    letters, places = iter("xyz"), dict[int, str]()
    edges = sorted(graph.in_edges(node, data="operands"), key=lambda edge: edge[2])
    for source, _, operands in edges:
        scalar = graph.nodes[source]["kind"] == "scalar"
        text = graph.nodes[source]["label"] if scalar else next(letters, "_")
        places |= dict.fromkeys(operands, text)
    has_scalar = any(graph.nodes[source]["kind"] == "scalar" for source, _, _ in edges)
    if not has_scalar and len(places) == len(edges):
        return ""
    return f"({', '.join(places[place] for place in sorted(places))})"


def _rounded(node: Attributes, operands: str) -> dict[str, str]:
    details = words.shortened(f"{operands} {node['arguments']}".strip(), _LONGEST_ARGUMENTS)
    name = _text(node["label"], bold=True) + (_text(f"  {details}", 11) if details else "")
    label = _rows(name, _text(_type(node), 10, _FAINT))
    return {"label": label, "shape": "box", "style": "rounded,filled", **_colours(node["kind"])}


def _cylinder(name: str, role: str, node: Attributes) -> dict[str, str]:
    size = _text(f"  {words.size(node['nbytes'])}", 11) if "nbytes" in node else ""
    label = _rows(_text(name, bold=True) + size, _text(_type(node), 10, _FAINT))
    look = {"shape": "cylinder", "style": "filled", "penwidth": "1.6", "margin": "0.12,0.07"}
    return {"label": label, **look, **_colours(role)}


def _box(kernel: Attributes) -> dict[str, str]:
    fill, border = _COLOURS[kernel["kind"]]

    def wide(content: str, style: str = "") -> str:
        return f'<tr><td colspan="2" {style}>{content}</td></tr>'

    title = _text(kernel["label"], colour="white", bold=True)
    rows = [wide(title, f'bgcolor="{border}" cellpadding="4"')]
    if kernel["kind"] == "kernel" and 0 < len(kernel["typed_ops"]) <= _MOST_ROWS:
        for name, type_name, count in kernel["typed_ops"]:
            op = _text(f" {words.op_list({name: count})} ", bold=True)
            cells = op, _text(f"{type_name} ", 10, _FAINT)
            rows.append("<tr>" + "".join(f'<td align="left">{c}</td>' for c in cells) + "</tr>")
    else:
        ops = kernel["op"].replace(" x ", "\N{NO-BREAK SPACE}x\N{NO-BREAK SPACE}")
        rows += [wide(_text(line, bold=True)) for line in textwrap.wrap(ops, 40)]
    notes = [kernel["runs_as"]] if kernel["runs_as"] else []
    if not kernel["reason"].endswith("asked for."):
        notes += textwrap.wrap(kernel["reason"], 48)
    if notes:
        lines = "<br/>".join(_text(note, 10, _FAINT) for note in notes)
        rows += ["<hr/>", wide(lines, 'cellpadding="6"')]
    table = f'<table border="0" cellspacing="0" cellpadding="3" color="{border}">'
    return {
        "label": f"<{table}{''.join(rows)}</table>>",
        "shape": "box",
        "style": "filled",
        "margin": "0",
        "penwidth": "1.6",
        "fillcolor": fill,
        "color": border,
    }


def _colours(kind: str) -> dict[str, str]:
    return dict(zip(("fillcolor", "color"), _COLOURS[kind], strict=True))


def _type(node: Attributes) -> str:
    return f"{node['dtype']}{list(node['shape'])}"


def _rows(*contents: str) -> str:
    rows = "".join(f"<tr><td>{content}</td></tr>" for content in contents)
    return f'<<table border="0" cellspacing="0" cellpadding="1">{rows}</table>>'


def _text(text: str, size: int = 12, colour: str = _INK, *, bold: bool = False) -> str:
    """All text goes through here, so none is taken for markup or for one of Graphviz's escapes."""
    printable = "".join(c if c.isprintable() or c == "\N{NO-BREAK SPACE}" else "?" for c in text)
    escaped = html.escape(printable).replace("\\", "\\\\")
    escaped = f"<b>{escaped}</b>" if bold else escaped
    return f'<font point-size="{size}" color="{colour}">{escaped}</font>'
