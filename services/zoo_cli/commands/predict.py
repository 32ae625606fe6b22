import json
import sys

import click

from zoo_cli.options import address_option, json_option, split_version


@click.command("predict", context_settings={"ignore_unknown_options": True})
@click.argument("model", metavar="MODEL[:VERSION]")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@address_option
@json_option
def command(model: str, inputs: tuple[str, ...], address: str, as_json: bool) -> None:
    """Ask a running server.

    \b
    zooserve predict cat-dog photo.jpg holiday/
    zooserve predict text-similarity "A man plays guitar" "Someone makes music"
    zooserve predict salary 5
    zooserve predict wages age=40 "education=College"
    zooserve predict salary people.csv
    zooserve predict my-model inputs.npz
    """
    from zoo_cli.asking import ask
    from zoo_cli.terminal import print_table
    from zooserve import Client

    # Unknown options are let through only so that a negative number can be an input.
    if mistyped := [word for word in inputs if word.startswith("--") and " " not in word]:
        raise click.NoSuchOption(mistyped[0])
    with Client(address) as client:
        answers = ask(client, *split_version(model), inputs)
    if as_json:
        click.echo(json.dumps([answer.fields for answer in answers], default=str))
    else:
        print_table(answer.cells for answer in answers)
    if any("error" in answer.fields for answer in answers):
        sys.exit(1)
