import gc
import os
import sys
from typing import TYPE_CHECKING

import click

from zoo_cli.options import connection_options, json_option, split_version

if TYPE_CHECKING:
    from zooserve.connection import Connection


@click.command("predict", context_settings={"ignore_unknown_options": True})
@click.argument("model", metavar="MODEL[:VERSION]")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@connection_options
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def command(
    model: str, inputs: tuple[str, ...], connection: "Connection", as_json: bool, as_csv: bool
) -> None:
    """Ask a running server.

    \b
    zooserve predict cat-dog photo.jpg holiday/
    zooserve predict text-similarity "A man plays guitar" "Someone makes music"
    zooserve predict salary 5
    zooserve predict wages age=40 "education=College"
    zooserve predict salary people.csv
    zooserve predict my-model inputs.npz
    """
    # Unknown options are let through only so that a negative number can be an input.
    if mistyped := [word for word in inputs if word.startswith("--") and " " not in word]:
        raise click.NoSuchOption(mistyped[0])
    if as_json and as_csv:
        raise click.UsageError("--csv and --json cannot be used together")
    # The process is brief, and does no algebra: collecting cycles among a file's rows, or
    # spinning up NumPy's threads, would only take time from a server on the same machine.
    gc.disable()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

    from zoo_cli.asking import ask
    from zoo_cli.asking.target import Target

    with connection.channel() as channel:
        answers = ask(Target(connection, channel, *split_version(model)), inputs)
    if as_json:
        answers.print_json()
    elif as_csv:
        answers.print_csv()
    else:
        answers.print_table()
    gc.freeze()  # spares the interpreter its last collection, at exit
    if answers.failed:
        sys.exit(1)
