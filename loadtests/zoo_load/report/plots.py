"""The plots of a report, drawn from its JSON form."""

import base64
import io
import math
from collections.abc import Iterator
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from zoo_load.report.figures import Figures

_PLAIN = StrMethodFormatter("{x:,g}")


class Plot(NamedTuple):
    """`source` is a data URI."""

    title: str
    source: str


def draw_plots(report: Figures) -> Iterator[Plot]:
    models, objectives = report["models"], report["plan"]["objectives"]
    if "search" in report:
        steps = sorted(report["search"]["steps"], key=lambda step: step["rate"])
        axes = _axes("rate asked for, calls/s", "p99, ms")
        for name in models:
            _line(axes, name, [{**it["models"][name], **it} for it in steps], "rate", "p99")
        if best := report["search"]["highest_rate"]:
            axes.axvline(best, color="grey", linestyle=":", label="highest rate")
        yield _finish("Latency at each rate of the search", _as_latency(axes, objectives["p99"]))

    axes = _axes("second", "calls/s")
    for name, figures in models.items():
        _line(axes, name, figures["timeline"], "second", "calls/s")
    for name, figures in models.items():
        if figures["failures"]:
            _line(axes, f"{name}, failed", figures["timeline"], "second", "failures/s", "x--")
    axes.set_ylim(0, axes.get_ylim()[1] * 1.05)
    yield _finish("Answers each second", axes)

    for key in ("p50", "p99"):
        axes = _axes("second", f"{key}, ms")
        for name, figures in models.items():
            _line(axes, name, figures["timeline"], "second", key)
        yield _finish(f"{key} each second", _as_latency(axes, objectives[key]))

    axes = _axes("percentile", "ms")
    for name, figures in models.items():
        points = [
            it | {"nines": -math.log10(1 - it["percentile"] / 100)} for it in figures["spread"]
        ]
        _line(axes, name, points, "nines", "ms")
    axes.set_xticks([math.log10(2), 1, 2, 3, 4], ["50", "90", "99", "99.9", "99.99"])
    yield _finish("Latency by percentile", _as_latency(axes, None))


def _axes(across: str, up: str) -> Axes:
    axes = Figure((5.6, 3.4), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    return axes


def _line(axes: Axes, name: str, points: list[Figures], x: str, y: str, style: str = ".-") -> None:
    axes.plot([it[x] for it in points], [it.get(y, math.nan) for it in points], style, label=name)


def _as_latency(axes: Axes, objective: float | None) -> Axes:
    if objective:
        axes.axhline(objective, color="black", linestyle="--", linewidth=1, label="objective")
    if math.isfinite(axes.dataLim.y1):  # a scale of logarithms needs at least one point
        axes.set_yscale("log")
        axes.set_ylim(axes.dataLim.y0 / 2, axes.dataLim.y1 * 2)
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(_PLAIN)
        axes.yaxis.set_minor_formatter(NullFormatter())
    return axes


def _finish(title: str, axes: Axes) -> Plot:
    figure, lines = axes.get_figure(root=True), list(axes.get_lines())
    assert figure
    # Names are given outright and not parsed, as `_` and `$` mean something to Matplotlib.
    names = [str(line.get_label()) for line in lines]
    legend = figure.legend(lines, names, loc="outside lower center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="svg")
    return Plot(title, f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}")
