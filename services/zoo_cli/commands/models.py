import json
from typing import TYPE_CHECKING

import click

from zoo_cli.commands import prune, unlabel
from zoo_cli.options import json_option, split_version, through_option, zoo_option
from zooserve.errors import NotFound, ZooserveError

if TYPE_CHECKING:
    from zoo_store.version import Version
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
@zoo_option
@through_option
@json_option
def show(model: str, location: str | None, address: str | None, as_json: bool) -> None:
    """List the models, or show one: its signatures, and what is optimised and why."""
    from google.protobuf.json_format import MessageToDict

    from zoo_cli.model_tables import print_details, print_models

    name, number = split_version(model)
    found = _ask_server(address, name, number) if address else _read_zoo(location, name, number)
    if as_json:
        entries = [MessageToDict(info, True, preserving_proto_field_name=True) for info in found]
        click.echo(json.dumps(entries, indent=2, ensure_ascii=False))
    elif name:
        for info in found:
            print_details(info)
    else:
        print_models(found)


def _ask_server(address: str, name: str, number: int | None) -> list["ModelInfo"]:
    from zooserve import Client

    with Client(address) as client:
        found = [info for info in client.models(name) if number in (None, info.version)]
    if name and not found:
        raise NotFound(f"the server has not seen version {number} of {name}")
    return found


def _read_zoo(location: str | None, name: str, number: int | None) -> list["ModelInfo"]:
    from zoo_runtime.summary import describe_role
    from zoo_store.folders import open_zoo
    from zoo_store.rollout import standing

    zoo = open_zoo(location)
    chosen = zoo.version(name, number) if name else None
    found = []
    for model in [name] if name else zoo.models():
        versions, routing = zoo.versions(model), zoo.routing(model)
        live, held = standing(versions, routing)
        for version in [chosen] if chosen else reversed(versions):
            info = _describe(version, in_full=bool(chosen))
            if version.number in held:
                info.state, info.reason = "held", held[version.number]
            describe_role(info, routing, live)
            found.append(info)
    return found


def _describe(version: "Version", in_full: bool) -> "ModelInfo":
    """`in_full` checks the files, and analyses a plain SavedModel, which takes seconds."""
    from zoo_runtime.discovery import open_servable
    from zoo_runtime.pipelines import open_pipeline
    from zoo_runtime.servable import Servable
    from zoo_runtime.summary import summarize
    from zooserve.v1.inference_pb2 import ModelInfo

    info = ModelInfo(name=version.model, version=version.number)
    try:
        if in_full:
            with version.in_use():
                servable = open_servable(version)
                pipeline = open_pipeline(servable.manifest, servable.extras)
            info = summarize(servable, pipeline.signature if pipeline else None)
        elif manifest := version.manifest():
            info = summarize(Servable(version, manifest, version.extras), None)
        info.state = "stored"
    except ZooserveError as error:
        info.state, info.reason = "failed", str(error)
    return info
