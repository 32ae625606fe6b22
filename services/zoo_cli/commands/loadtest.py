import json
import sys

import click

from zoo_cli.options import address_option, json_option
from zoo_cli.terminal import print_table
from zoo_load.plan import Objectives, Plan

_POSITIVE = click.FloatRange(0, min_open=True)


@click.command("loadtest", context_settings={"show_default": True})
@click.argument("models", metavar="[MODEL]...", nargs=-1)
@address_option
@click.option("--users", type=click.IntRange(min=1), default=Plan.users, help="For each model.")
@click.option("--seconds", type=_POSITIVE, default=Plan.seconds, help="How long to measure.")
@click.option("--p50", type=_POSITIVE, default=Objectives.p50, help="The objective, in ms.")
@click.option("--p95", type=_POSITIVE, default=Objectives.p95, help="The objective, in ms.")
@click.option("--p99", type=_POSITIVE, default=Objectives.p99, help="The objective, in ms.")
@click.option(
    "--errors",
    type=click.FloatRange(0, 1),
    default=Objectives.errors,
    help="The share of calls that may fail.",
)
@json_option
def command(
    models: tuple[str, ...],
    address: str,
    users: int,
    seconds: float,
    as_json: bool,
    **limits: float,
) -> None:
    """Load a running server with Locust, and check its latency.

    All its models are called at once, over gRPC, unless some are named. The exit code is 1 if any
    misses an objective.
    """
    from zoo_load.swarm import run

    from zoo_load.results import PERCENTILES  # isort: skip  (Locust must be imported first)

    objectives = Objectives(**limits)
    click.echo(f"Calling {address} for {seconds:g} s, with {users} users per model", err=True)
    tallies = run(
        Plan(address=address, models=models, users=users, seconds=seconds, objectives=objectives)
    )
    misses = [f"{name}: {miss}" for name, it in tallies.items() for miss in it.misses(objectives)]
    figures = {
        name: {"calls/s": it.calls / seconds, "failures": it.failures} | it.percentiles()
        for name, it in tallies.items()
    }
    if as_json:
        click.echo(json.dumps({"models": figures, "misses": misses}))
    else:
        rows = [
            (
                name,
                f"{it['calls/s']:,.0f}",
                *(f"{it[key]:.2f}" if key in it else "-" for key in PERCENTILES),
                str(it["failures"]),
            )
            for name, it in figures.items()
        ]
        print_table([("MODEL", "CALLS/S", *(f"{key} ms" for key in PERCENTILES), "FAILED"), *rows])
        click.echo("\n".join(f"Missed: {miss}" for miss in misses) or "Every objective was met.")
    if misses:
        sys.exit(1)
