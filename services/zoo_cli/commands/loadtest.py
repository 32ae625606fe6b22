import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from zoo_cli.load_options import check_combination, make_plan, placement_options
from zoo_cli.option_types import POSITIVE, SHARE
from zoo_cli.options import connection_options, json_option
from zoo_cli.terminal import print_table
from zoo_load.plan import (
    CLOSED_LOOP_USERS,
    FIXED_RATE_USERS,
    Api,
    Listener,
    Objectives,
    Plan,
    Workers,
)

if TYPE_CHECKING:
    from zoo_load.report.figures import Report
    from zooserve.connection import Connection


@click.command("loadtest", context_settings={"show_default": True})
@click.argument("models", metavar="[MODEL[=WEIGHT]]...", nargs=-1)
@connection_options
@click.option(
    "--protocol", type=click.Choice(["grpc", "rest"]), default="grpc", help="How to call."
)
@click.option(
    "--rest-address",
    metavar="HOST:PORT",
    help="Call over REST here.  [default: port 8501, if --address has 8500]",
)
@click.option(
    "--api", type=click.Choice(get_args(Api)), default=Plan.api, help="The server's kind."
)
@click.option(
    "--data",
    metavar="[MODEL=]PATH",
    multiple=True,
    help="A folder of images, a CSV or an .npz.  [default: inputs made from the signature]",
)
@click.option("--repeat", type=SHARE, default=Plan.repeat, help="The share of repeated inputs.")
@click.option(
    "--users",
    type=click.IntRange(1, 10_000),
    help="For each model, or the mix.  "
    f"[default: {CLOSED_LOOP_USERS}; at a fixed rate, {FIXED_RATE_USERS}]",
)
@click.option("--rate", type=POSITIVE, help="Fix the calls per second of each model, or the mix.")
@click.option("--search", is_flag=True, help="Find the highest rate that meets the objectives.")
@click.option("--seconds", type=POSITIVE, default=Plan.seconds, help="How long to measure.")
@click.option("--p50", type=POSITIVE, default=Objectives.p50, help="The objective, in ms.")
@click.option("--p95", type=POSITIVE, default=Objectives.p95, help="The objective, in ms.")
@click.option("--p99", type=POSITIVE, default=Objectives.p99, help="The objective, in ms.")
@click.option("--errors", type=SHARE, default=Objectives.errors, help="The share that may fail.")
@click.option("--accuracy", type=SHARE, help="The share that must get the data's own answer.")
@click.option(
    "--report",
    "files",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    multiple=True,
    help="Write an .html or a .json report.",
)
@json_option
@placement_options
def command(
    connection: "Connection",
    files: tuple[Path, ...],
    as_json: bool,
    processes: int,
    master: bool,
    master_host: str,
    master_port: int,
    expect_workers: int,
    worker: str | None,
    web: bool,
    web_host: str,
    web_port: int,
    **planned: Any,
) -> None:
    """Load a running server, and check its answers and latency.

    Locust users call all its models at once, unless some are named. With weights, each user calls
    a mix of them. The exit code is 1 if any misses an objective.

    \b
    zooserve loadtest
    zooserve loadtest mnist --rate 500 --p99 20 --report mnist.html
    zooserve loadtest mnist=9 cat-dog=1 --users 16 --repeat 0.3
    zooserve loadtest cat-dog --data photos/ --search
    """
    check_combination(click.get_current_context())
    if worker:
        from zoo_load.swarm.worker import work

        work(Listener(host=worker, port=master_port), connection)
        return

    plan = make_plan(connection.address, **planned)
    for file in files:
        if file.suffix not in (".html", ".json") or not file.parent.is_dir():
            complaint = f"{file} must end in .html or .json, and be in a folder that exists"
            raise click.BadParameter(complaint, param_hint="--report")
    hub = Listener(host=master_host, port=master_port)
    reports: list[Report] = []

    def publish(report: "Report") -> None:
        reports[:] = [report]
        _print(report, as_json)
        for file in files:
            _save(report, file)

    from zoo_load.swarm.running import run

    run(
        plan,
        connection,
        workers=Workers(count=expect_workers, master=hub) if master else Workers(count=processes),
        web=Listener(host=web_host, port=web_port) if web else None,
        say=lambda line: click.echo(line, err=True),
        publish=publish,
    )
    if any(report.shown.misses for report in reports):
        sys.exit(1)


def _print(report: "Report", as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(report.as_json()))
    else:
        print_table(report.table())
        click.echo("\n".join(report.conclusions))
    for caveat in report.caveats:
        click.echo(caveat, err=True)


def _save(report: "Report", file: Path) -> None:
    if file.suffix == ".json":
        file.write_text(json.dumps(report.as_json(), indent=2) + "\n")
    else:
        from zoo_load.report.page import render_page

        file.write_text(render_page(report), "utf-8", errors="replace")
