"""The entry point: finds subcommands, and turns failures into one line and an exit code."""

import importlib
import sys

import click

from zoo_cli.terminal import quieten_libraries
from zooserve.errors import ZooserveError

# Each command's module in `zoo_cli.commands`.
COMMANDS = {
    "serve": "serve",
    "init": "init",
    "train": "train",
    "evaluate": "evaluate",
    "predict": "predict",
    "models": "models",
    "import": "import_",
    "promote": "promote",
    "rollback": "rollback",
    "scale": "scale",
    "loadtest": "loadtest",
    "bundle": "bundle",
    "compare": "compare",
    "ray": "ray_node",
    "tf-serving": "tf_serving",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"zoo_cli.commands.{COMMANDS[cmd_name]}")
        command: click.Command = module.command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="zooserve")
def cli() -> None:
    """Train a model, drop it in the zoo, and serve it."""


def main() -> None:
    quieten_libraries()
    try:
        cli()
    except (ZooserveError, OSError) as error:
        sys.exit(f"Error: {error}")
