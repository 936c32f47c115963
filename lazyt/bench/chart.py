"""Results as a picture: a row for each program, and a mark for each contender."""

from pathlib import Path

from lazyt.bench.report import Report

# A colour and a marker, so that the chart also reads in grey.
_STYLES = {
    "numpy": ("#7f7f7f", "s"),
    "torch": ("#e69f00", "^"),
    "torch.fused": ("#d55e00", "v"),
    "torch.compile": ("#cc79a7", "D"),
    "jax.jit": ("#009e73", "P"),
    "lazyt.eager": ("#56b4e9", "x"),
    "lazyt.serial": ("#56b4e9", "1"),
    "lazyt.jit": ("#0072b2", "+"),
}


def draw(report: Report, path: Path) -> None:
    """Each contender's time over lazyt's. A bar reaches the best peer, and is red for a loss."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import NullLocator

    results = [result for result in report.results if result.time("lazyt")]
    figure = Figure(figsize=(9, 1.9 + 0.27 * len(results)), dpi=130, layout="constrained")
    axes = figure.subplots()
    for row, result in enumerate(results):
        if lead := result.lead:
            colour = "#cfe5f5" if lead >= 1 else "#f5c6c0"
            axes.barh(row, lead - 1, left=1, height=0.75, color=colour)
        if row and result.group != results[row - 1].group:
            axes.axhline(row - 0.5, color="0.8", linewidth=0.7)
    for name, (colour, marker) in _STYLES.items():
        marks = [(x, row) for row, result in enumerate(results) if (x := result.speedup(name))]
        if marks:
            xs, rows = zip(*marks, strict=True)
            axes.scatter(xs, rows, 24, color=colour, marker=marker, label=name, zorder=3)
    axes.axvline(1, color="#0072b2", label="lazyt")
    axes.set_xscale("log", base=2)
    axes.set_xlim(left=min(axes.get_xlim()[0], 0.7))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("time relative to lazyt (further right is slower; bars end at the best peer)")
    axes.set_yticks(range(len(results)), [result.name for result in results])
    axes.set_ylim(max(len(results), 1) - 0.5, -0.5)
    leads = [f"{result.lead:.2f}x" if result.lead else "" for result in results]
    axes.secondary_yaxis("right").set_ticks(range(len(results)), leads)
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
    axes.set_title(report.machine_lines()[0], fontsize="medium")
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path)
