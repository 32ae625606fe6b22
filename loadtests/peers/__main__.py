"""zooserve beside Ray Serve, Triton, KServe and mosec.

`prepare` downloads. The other commands need only loopback, and since Ray Serve and KServe listen on
every interface, they belong in a network namespace that has nothing else.
"""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import click

from peers import chart, environments, exports, report
from peers.contenders import COMPILED, PEERS
from peers.parts import (
    caching,
    imported,
    large_batch,
    overheads,
    predicting,
    pressure,
    readiness,
    soak,
    swapping,
    throughput,
)
from peers.quick import quick
from peers.results import Results
from peers.session import Session
from peers.workloads import FOLDER, STARTERS, WORKLOADS, ZOOSERVE

_PARTS = {
    part.PART: part
    for part in (
        *(throughput, pressure, caching, overheads, readiness, predicting),
        *(imported, large_batch, swapping, soak),
    )
}

_data = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
_results = click.option(
    "--results",
    type=click.Path(dir_okay=False, path_type=Path),
    default=FOLDER / "results.json",
    callback=lambda _context, _option, path: Results(path),
    help="Holds the figures, and each peer's best number of workers.",
)


@click.group(help=__doc__, commands=[quick], context_settings={"show_default": True})
def main() -> None:
    # Or every program that is timed would compile its modules anew, as no installed one does.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@main.command()
@_data
def prepare(data: Path) -> None:
    """Install the peers, build the models, and work out the right answers.

    DATA is a folder with mnist, cats_dogs and stsb.
    """
    for name in environments.NAMES:
        environments.prepare(name)
    if not all(STARTERS.versions(workload.model) for workload in WORKLOADS.values()):
        subprocess.run([ZOOSERVE, "init", "--zoo", str(STARTERS)], check=True)
    for model in set(STARTERS.models()) - {workload.model for workload in WORKLOADS.values()}:
        shutil.rmtree(STARTERS.root / model)  # no peer is given it
    exports.prepare()
    for workload in WORKLOADS.values():
        workload.prepare(data)


@main.command()
@_data
@click.argument("parts", nargs=-1, type=click.Choice(list(_PARTS)))
@_results
@click.option(
    "--only",
    "contenders",
    multiple=True,
    type=click.Choice([*throughput.CONTENDERS, *(name + COMPILED for name in PEERS)]),
    help="Measure this contender, and keep the others' results. May be repeated.",
)
@click.option("--seconds", type=click.FloatRange(0, min_open=True), default=3, help="Of a turn.")
@click.option("--repeats", type=click.IntRange(1), default=3)
@click.option("--soak-minutes", type=click.FloatRange(0, min_open=True), default=10)
def run(parts: tuple[str, ...], **settings: Any) -> None:
    """Measure the parts named, or all, and compare the results with the targets."""
    session = Session(**settings)
    minutes = {name: _PARTS[name].estimate(session) / 60 for name in parts or _PARTS}
    each = ", ".join(f"{name} {estimate:.1f}" for name, estimate in minutes.items())
    click.echo(f"About {sum(minutes.values()):.0f} minutes on two idle cores: {each}.")
    for name in minutes:
        _PARTS[name].run(session)
    click.echo(f"\n{report.targets_table(session.results)}")
    if errors := report.errors_table(session.results):
        raise click.ClickException(f"some measurements failed:\n{errors}")


@main.command("report")
@_results
@click.option(
    "--chart",
    "chart_file",
    type=click.Path(dir_okay=False, path_type=Path),
    default=FOLDER / "performance.svg",
    help="Where to draw it, as SVG or PNG.",
)
def write_report(results: Results, chart_file: Path) -> None:
    """Print every table as Markdown, and draw the chart."""
    click.echo(report.markdown(results, _PARTS))
    chart.draw(results, chart_file)


if __name__ == "__main__":
    main()
