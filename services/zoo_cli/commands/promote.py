from typing import TYPE_CHECKING, Any

import click

from zoo_cli.options import LOAD_SECONDS, steering_options

if TYPE_CHECKING:
    from zooserve.connection import Connection


@click.command("promote")
@click.argument("model")
@click.argument("version", type=click.IntRange(min=0))
@click.option("--shadow", is_flag=True, help="Show it copies of the calls, and compare.")
@click.option("--canary", metavar="PERCENT", type=float, help="Let it answer a share of the calls.")
@click.option("--label", metavar="NAME", help="Serve it to callers that ask for this label.")
@click.option("--pin", is_flag=True, help="Keep it live when newer versions arrive.")
@click.option("--force", is_flag=True, help="Overrule the gate's hold on it.")
@steering_options
def command(
    model: str, version: int, location: str | None, connection: "Connection | None", **how: Any
) -> None:
    """Make a version live, or try it beside the live one."""
    if connection:
        from zooserve import Client

        with Client.over(connection, timeout=LOAD_SECONDS) as client:
            click.echo(client.promote(model, version, **how))
    else:
        from zoo_store.folders import open_zoo
        from zoo_store.steering import Promotion, promote

        click.echo(promote(open_zoo(location), model, version, Promotion(**how)))
