import json
from typing import TYPE_CHECKING

import click

from zoo_cli.commands import prune, unlabel
from zoo_cli.options import json_option, reading_options, split_version
from zooserve.errors import NotFound

if TYPE_CHECKING:
    from zooserve.connection import Connection
    from zooserve.v1.inference_pb2 import ModelInfo


class _ShowByDefault(click.Group):
    """`models` and `models NAME` stand for `models show`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_explicit = args and args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if is_explicit else ["show", *args])


@click.group("models", cls=_ShowByDefault, commands=[prune.command, unlabel.command])
def command() -> None:
    """List the models, show one, or tidy them. With no subcommand: show."""


@command.command("show")
@click.argument("model", metavar="[MODEL[:VERSION]]", default="")
@reading_options
@json_option
def show(model: str, location: str | None, connection: "Connection | None", as_json: bool) -> None:
    """List the models, or show one.

    One is shown with its signatures, and with what is optimised and why.
    """
    from google.protobuf.json_format import MessageToDict

    from zoo_cli.model_tables import print_details, print_models

    name, number = split_version(model)
    found = (
        _ask_server(connection, name, number) if connection else _read_zoo(location, name, number)
    )
    if as_json:
        entries = [MessageToDict(info, True, preserving_proto_field_name=True) for info in found]
        click.echo(json.dumps(entries, indent=2, ensure_ascii=False))
    elif name:
        for info in found:
            print_details(info)
    else:
        print_models(found)


def _ask_server(connection: "Connection", name: str, number: int | None) -> list["ModelInfo"]:
    from zooserve import Client

    with Client.over(connection) as client:
        found = [info for info in client.models(name) if number in (None, info.version)]
    if name and not found:
        raise NotFound(f"the server has not seen version {number} of {name}")
    return found


def _read_zoo(location: str | None, name: str, number: int | None) -> list["ModelInfo"]:
    from zoo_runtime.stored import describe_version, describe_versions
    from zoo_store.folders import open_zoo

    zoo = open_zoo(location)
    if name:
        return [describe_version(zoo, name, number)]
    return [info for model in zoo.models() for info in describe_versions(zoo, model)]
