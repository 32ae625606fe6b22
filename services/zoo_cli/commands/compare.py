from pathlib import Path
from typing import Any

import click

from zoo_cli.option_types import COUNT
from zoo_cli.options import json_option, variable_option, zoo_option
from zooserve.addresses import Address, split_address
from zooserve.errors import InvalidInput


def _address(_: click.Context, __: click.Parameter, text: str | None) -> Address | None:
    try:
        return None if text is None else split_address(text)
    except InvalidInput:
        raise click.BadParameter(f"{text!r} is not HOST:PORT") from None


@click.command("compare")
@click.argument("model", default="cat-dog-small")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Photos in a folder per class; its test part, if it has one.  [default: synthetic ones]",
)
@click.option(
    "--link",
    "links",
    metavar="NAME|MS:MBIT",
    multiple=True,
    help="LAN, 4G, satellite, offline, or a round trip and a bandwidth.  [default: the four]",
)
@click.option(
    "--photos",
    type=COUNT,
    default=1000,
    show_default=True,
    help="The most photos to take from --data.",
)
@click.option(
    "--timed",
    type=COUNT,
    default=30,
    show_default=True,
    help="How many of them to send over each link.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="The folder for compare.png and compare.json.  [default: this one]",
)
@zoo_option
@click.option("--no-ray", is_flag=True, help="Start the cloud without Ray.")
@click.option("--cloud-address", metavar="HOST:PORT", callback=_address, help="Use this cloud.")
@click.option(
    "--edge-address",
    metavar="HOST:PORT",
    callback=_address,
    help="Use this edge server, whose --cloud must be the address given as --proxy.",
)
@click.option(
    "--cloud-model",
    metavar="NAME",
    help="With --edge-address: MODEL's counterpart.  [default: cat-dog]",
)
@click.option(
    "--proxy",
    metavar="HOST:PORT",
    callback=_address,
    help="Where the slowed link listens.  [default: a free port on loopback]",
)
@variable_option("--api-key", "key", help="A key that those servers know.")
@json_option
def command(**options: Any) -> None:
    """Compare a device, the cloud, and their cascade.

    It starts both servers, unless given their addresses, and sends the same photos each way over
    links of the chosen speeds. MODEL is the device's small classifier, which names its counterpart
    in the cloud: by default, cat-dog-small.
    """
    if options["edge_address"] and not options["proxy"]:
        raise click.UsageError("--edge-address needs --proxy: the address that it has as --cloud")
    if options["cloud_model"] and not options["edge_address"]:
        raise click.UsageError("--cloud-model is for --edge-address; a zoo's MODEL names its own")
    if options["cloud_address"] and options["no_ray"]:
        raise click.UsageError("--no-ray is for a cloud that is started here")

    from zoo_cli.comparing import Plan, run_comparison

    run_comparison(Plan(**options))
