import click

from zoo_cli.options import zoo_option


@click.command("unlabel")
@click.argument("model")
@click.argument("label")
@zoo_option
def command(model: str, label: str, location: str | None) -> None:
    """Remove a label, so that its version can unload."""
    from zoo_store.folders import open_zoo
    from zoo_store.steering import remove_label

    remove_label(open_zoo(location), model, label)
    click.echo(f"{model} no longer has the label {label}.")
