from typing import TYPE_CHECKING

import click

from zoo_cli.options import LOAD_SECONDS, steering_options

if TYPE_CHECKING:
    from zooserve.connection import Connection


@click.command("rollback")
@click.argument("model")
@steering_options
def command(model: str, location: str | None, connection: "Connection | None") -> None:
    """End a canary or shadow, or else go back one version."""
    if connection:
        from zooserve import Client

        with Client.over(connection, timeout=LOAD_SECONDS) as client:
            click.echo(client.roll_back(model))
    else:
        from zoo_runtime.soundness import broken_versions
        from zoo_store.folders import open_zoo
        from zoo_store.steering import roll_back

        zoo = open_zoo(location)
        click.echo(roll_back(zoo, model, broken_versions(zoo, model)))
