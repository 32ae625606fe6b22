"""Options that several commands share."""

from collections.abc import Callable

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

through_option = click.option(
    "--address", metavar="HOST:PORT", help="Go through this server, and not straight to the zoo."
)

_key_option = click.option(
    "--admin-key", "key", envvar="ZOOSERVE_ADMIN_KEY", show_envvar=True, help="The server's key."
)

# A server answers a promotion once the version has loaded.
LOAD_SECONDS = 900


def steering_options(command: Callable[..., None]) -> Callable[..., None]:
    return zoo_option(through_option(_key_option(command)))


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def split_version(reference: str) -> tuple[str, int | None]:
    """Read `MODEL` or `MODEL:VERSION`."""
    name, colon, number = reference.partition(":")
    if colon and not number.isdecimal():
        raise InvalidInput(f"the version in {reference!r} must be a number, as in {name}:1")
    return name, int(number) if colon else None
