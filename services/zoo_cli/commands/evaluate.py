import json
from pathlib import Path

import click

from zoo_cli.options import json_option, split_version, zoo_option
from zoo_cli.terminal import format_number, print_table


@click.command("evaluate")
@click.argument("model", metavar="MODEL[:VERSION]")
@click.option(
    "--data",
    type=click.Path(exists=True, path_type=Path),
    required=True,
    help="Labelled examples, in any form that the model's job trains on.",
)
@zoo_option
@json_option
def command(model: str, data: Path, location: str | None, as_json: bool) -> None:
    """Score a version, by default the newest, on new data."""
    from zoo_store.folders import open_zoo

    version = open_zoo(location).version(*split_version(model))

    from zoo_training.runner import evaluate

    metrics = evaluate(version, data)
    if as_json:
        click.echo(json.dumps({"model": version.model, "version": version.number} | metrics))
    else:
        click.echo(f"{version} on {data}")
        print_table((name, format_number(value)) for name, value in metrics.items())
