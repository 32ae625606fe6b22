"""A comparison as a picture."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import StrMethodFormatter

from zoo_load.compare.results import Comparison, Mode
from zoo_load.compare.tables import headline

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = {Mode.EDGE: "#009E73", Mode.CLOUD: "#0072B2", Mode.CASCADE: "#E69F00"}
_BAR_WIDTH = 0.27


def write_plot(comparison: Comparison, path: Path) -> None:
    figure = Figure(figsize=(11, 7), layout="constrained")
    figure.suptitle(headline(comparison), weight="bold")
    latency, accuracy, sent, device, cloud = figure.subplot_mosaic("LLLL;ASDC").values()
    _draw_latency(latency, comparison)
    runs = comparison.overall
    wrong = [None if run.accuracy is None else 100 * (1 - run.accuracy) for run in runs]
    _draw_modes(accuracy, "Wrong answers, %", wrong, "{:.2f}", "accuracy\nneeds --data")
    _draw_modes(sent, "kB sent per photo", [run.kilobytes_per_photo for run in runs], "{:,.1f}")
    memories = zip(*(comparison.megabytes(mode) for mode in Mode), strict=True)
    for axes, place, megabytes in zip((device, cloud), ("Device", "Cloud"), memories, strict=True):
        _draw_modes(
            axes, f"{place} memory, MB", megabytes, "{:,.0f}", "its server was\nnot started here"
        )
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def _draw_latency(axes: Axes, comparison: Comparison) -> None:
    for place, each in enumerate(comparison.links):
        for offset, run in enumerate(each.runs, -1):
            x, colour = place + offset * _BAR_WIDTH, _COLOURS[run.mode]
            if (latency := run.latency_ms) is None:
                low = axes.get_xaxis_transform()
                axes.text(x, 0.03, "no\nanswer", color=colour, ha="center", transform=low)
                continue
            axes.bar(x, latency.p50, _BAR_WIDTH * 0.92, color=colour)
            axes.plot([x, x], [latency.p50, latency.p95], "k_-", markevery=[1], linewidth=0.8)
            text = f"{latency.p50:,.1f} / {latency.p95:,.0f}"
            axes.annotate(
                text, (x, latency.p95), (0, 3), textcoords="offset points", ha="center", size=8
            )
    names = [str(each.link).replace(" (", "\n(") for each in comparison.links]
    axes.set_xticks(range(len(names)), names)
    axes.set(title="Latency, ms: median (bar) / 95th percentile (line)", yscale="log")
    axes.set_xlim(-0.5, len(names) - 0.5)
    low_ms, high_ms = axes.get_ylim()
    axes.set_ylim(min(1, low_ms), 2 * high_ms)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    handles = [Patch(color=colour, label=mode) for mode, colour in _COLOURS.items()]
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _draw_modes(
    axes: Axes, title: str, values: Sequence[float | None], form: str, if_unknown: str = ""
) -> None:
    axes.set(title=title, yticks=[])
    known = [value for value in values if value is not None]
    if len(known) < len(values):
        axes.text(0.5, 0.5, if_unknown, color="grey", ha="center", va="center")
        axes.set_xticks([])
        return
    bars = axes.bar(
        [mode.replace(" ", "\n") for mode in Mode], known, color=list(_COLOURS.values())
    )
    axes.bar_label(bars, fmt=form, padding=2)
    axes.set_ylim(0, 1.15 * max(known) or 1)
