"""Options that several commands share."""

import click

from zooserve.defaults import DEFAULT_ADDRESS
from zooserve.errors import InvalidInput

zoo_option = click.option(
    "--zoo",
    "location",
    metavar="FOLDER|URL",
    envvar="ZOOSERVE_ZOO",
    show_envvar=True,
    help="The models' folder, or s3://BUCKET/PREFIX.  [default: in your data directory]",
)

address_option = click.option(
    "--address",
    metavar="HOST:PORT",
    default=DEFAULT_ADDRESS,
    show_default=True,
    envvar="ZOOSERVE_ADDRESS",
    show_envvar=True,
    help="The server's gRPC address.",
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def split_version(reference: str) -> tuple[str, int | None]:
    """Read `MODEL` or `MODEL:VERSION`."""
    name, colon, number = reference.partition(":")
    if colon and not number.isdecimal():
        raise InvalidInput(f"the version in {reference!r} must be a number, as in {name}:1")
    return name, int(number) if colon else None
