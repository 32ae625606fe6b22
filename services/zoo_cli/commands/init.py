import click

from zoo_cli.options import zoo_option


@click.command("init")
@zoo_option
def command(location: str | None) -> None:
    """Build the starter models that the zoo lacks."""
    from zoo_cli.starters import build_starters
    from zoo_store.folders import open_zoo

    zoo = open_zoo(location)
    build_starters(zoo)
    click.echo(f"All starter models are in {zoo}")
