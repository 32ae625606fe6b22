"""Calls per second of every contender, with a panel for each workload."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from peers import contenders
from peers.parts import throughput
from peers.results import Key, Results
from peers.workloads import WORKLOADS

_OURS, _COMPILED, _PEER = "#1565c0", "#90b8e0", "#a6a6a6"
_TRANSPORTS = {"grpc": "gRPC", "stream": "gRPC stream", "http": "HTTP"}
_INCHES_A_BAR = 0.2


def draw(results: Results, path: Path) -> None:
    measured = {name: throughput.keys(results, name) for name in WORKLOADS}
    panels = {name: sorted(keys, key=results.median) for name, keys in measured.items() if keys}
    if not panels:
        return
    bars = [len(keys) for keys in panels.values()]
    figure = Figure((8, _INCHES_A_BAR * (sum(bars) + 2.5 * len(bars))), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=bars)
    for [axes], (name, keys) in zip(grid, panels.items(), strict=True):
        _panel(axes, results, keys)
        axes.set_title(f"{name}: calls per second", loc="left", fontsize=10, fontweight="bold")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(path)


def _panel(axes: Axes, results: Results, keys: list[Key]) -> None:
    spreads = [results.spread(key, "rate") for key in keys]
    labels = [
        f"{contenders.title(key.contender)} ({_TRANSPORTS[key.case.split(', ')[1]]})"
        for key in keys
    ]
    axes.barh(labels, [it.median for it in spreads], color=[_colour(key) for key in keys])
    for place, (median, low, high) in enumerate(spreads):
        axes.hlines(place, low, high, color="black", linewidth=0.8)
        axes.text(high, place, f"  {median:,.0f}", verticalalignment="center", fontsize=8)
    axes.set(xticks=[], xlim=(0, 1.12 * max(it.high for it in spreads)), ymargin=0.01)
    axes.tick_params(labelsize=8, length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def _colour(key: Key) -> str:
    if key.contender in contenders.OURS:
        return _OURS
    return _COMPILED if key.contender.endswith(contenders.COMPILED) else _PEER
