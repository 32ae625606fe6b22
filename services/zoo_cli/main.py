"""The entry point: finds subcommands, and turns failures into one line and an exit code."""

import importlib
import sys

import click

from zoo_cli.edition import IS_LITE, refuse_both_editions
from zoo_cli.terminal import quieten_libraries
from zooserve.errors import FailedPrecondition, ZooserveError, as_full_disk
from zooserve.release import VERSION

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
_LITE_COMMANDS = ("serve", "predict", "models", "promote", "rollback", "bundle")
_FULL_OPTIONS = ("ray_address", "no_compile")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_LITE_COMMANDS if IS_LITE else COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        if cmd_name not in self.list_commands(ctx):
            raise _not_in_lite(cmd_name)
        module = importlib.import_module(f"zoo_cli.commands.{COMMANDS[cmd_name]}")
        command: click.Command = module.command
        if IS_LITE:
            _fit_to_lite(command)
        return command


def _fit_to_lite(command: click.Command) -> None:
    """With no Ray, `--edge` goes without saying."""
    for option in command.params:
        if isinstance(option, click.Option) and option.name == "edge":
            option.hidden, option.callback = True, lambda *_: True
        elif isinstance(option, click.Option) and option.name in _FULL_OPTIONS:
            option.hidden, option.callback = True, _refuse_if_given


def _refuse_if_given(_: click.Context, option: click.Parameter, value: object) -> object:
    if value:
        raise _not_in_lite(option.opts[0])
    return value


def _not_in_lite(feature: str) -> FailedPrecondition:
    return FailedPrecondition(
        f"`{feature}` needs the full zooserve; this is zooserve-lite, "
        "which has no TensorFlow, Ray or Locust"
    )


@click.group(
    cls=_Commands,
    help="Serve compiled models on a device, and ask servers."
    if IS_LITE
    else "Train a model, drop it in the zoo, and serve it.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(VERSION, prog_name="zooserve-lite" if IS_LITE else "zooserve")
def cli() -> None:
    pass


def main() -> None:
    quieten_libraries()
    try:
        refuse_both_editions()
        cli()
    except (ZooserveError, OSError) as error:
        sys.exit(f"Error: {error}")
    except Exception as error:
        if full := as_full_disk(error):
            sys.exit(f"Error: {full}")
        raise
