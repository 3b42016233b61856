"""Plots the size of each reducer's result against time, one panel a case."""
import math
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from runs import Run

COLOURS = ["#1a7f37", "#8250df"]


def plot(comparisons: dict[str, list[Run]], path: Path) -> None:
    columns = math.ceil(math.sqrt(len(comparisons)))
    rows = math.ceil(len(comparisons) / columns)
    figure = Figure(figsize=(3.4 * columns, 2.7 * rows), layout="constrained")
    for number, (case, runs) in enumerate(comparisons.items(), 1):
        axes = figure.add_subplot(rows, columns, number, xscale="log", yscale="log",
                                  xlabel="seconds", ylabel="tokens")
        axes.set_title(case, fontsize=10)
        start = runs[0].sizes[0][0] / 2
        for run, colour in zip(runs, COLOURS):
            points = [(start, run.sizes[0][1]), *run.sizes, (run.seconds, run.tokens)]
            axes.step([max(seconds, start) for seconds, _ in points], [size for _, size in points],
                      where="post", color=colour,
                      label=run.tool + ("" if run.finished else ", stopped"))
            axes.plot(run.seconds, run.tokens, "o" if run.finished else ">", color=colour)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
            axis.set_minor_formatter(NullFormatter())
        axes.set_ylim(bottom=10)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="lower left", frameon=False, fontsize=8)
    figure.savefig(path)
