import os
from pathlib import Path

import click

from zoo_cli.option_types import PORT
from zoo_runtime.machine import core_count
from zooserve import defaults

_health_port_option = click.option(
    "--health-port", type=PORT, default=52365, help="For GET /api/healthz; 0 takes any."
)


@click.group("ray", context_settings={"show_default": True})
def command() -> None:
    """Run a node of a Ray cluster that spans machines.

    Every node needs the same secret, in RAY_AUTH_TOKEN or in the file at RAY_AUTH_TOKEN_PATH.
    """


@command.command()
@click.option("--host", default=defaults.HOST, help="The address at which other nodes reach it.")
@click.option("--port", type=PORT, default=6379, help="For other nodes to join; 0 takes any.")
@_health_port_option
def head(host: str, port: int, health_port: int) -> None:
    """Start a cluster. Its head runs no replicas."""
    from zoo_cli.process import run_until_signalled
    from zoo_cli.ray_nodes import run_head

    run_until_signalled(run_head(host, port, health_port, _token()))


@command.command()
@click.option("--address", metavar="HOST:PORT", required=True, help="The head's address.")
@click.option(
    "--cpus",
    type=click.IntRange(min=0),
    default=core_count,
    show_default="all that it may use",
    help="Offered to replicas.",
)
@_health_port_option
@click.argument("driver", metavar="[-- COMMAND...]", nargs=-1)
def worker(address: str, cpus: int, health_port: int, driver: tuple[str, ...]) -> None:
    """Join a cluster, as soon as its head is up.

    A gateway needs a node beside it, so give it as the COMMAND. It starts once the cluster has
    CPUs to offer, and the two end together:

    \b
        zooserve ray worker --address HEAD:6379 --cpus 0 -- zooserve serve
    """
    from zoo_cli.process import run_until_signalled
    from zoo_cli.ray_nodes import run_worker

    run_until_signalled(run_worker(address, cpus, health_port, _token(), driver))


def _token() -> str:
    token = os.environ.get("RAY_AUTH_TOKEN", "")
    if not token and (path := os.environ.get("RAY_AUTH_TOKEN_PATH")):
        token = Path(path).read_text(errors="replace")
    token = token.strip()
    if not (token and token.isascii() and token.isprintable()):  # it travels in a header
        raise click.UsageError(
            "the cluster's token, one line of ASCII, must be in RAY_AUTH_TOKEN or in the file at "
            "RAY_AUTH_TOKEN_PATH. Make one with `openssl rand -hex 32`"
        )
    return token
