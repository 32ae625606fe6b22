"""Options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from zooserve.defaults import DEFAULT_ADDRESS
from zooserve.errors import InvalidInput

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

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

_through_option = click.option(
    "--address", metavar="HOST:PORT", help="Go through this server, and not straight to the zoo."
)

# A server answers a promotion once the version has loaded.
LOAD_SECONDS = 900


def variable_option(flag: str, *names: str, **attributes: Any) -> Decorator:
    """An option that is also an environment variable."""
    variable = "ZOOSERVE_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, show_envvar=True, **attributes)


def option_group(*options: Decorator) -> Decorator:
    """One decorator for them all, which `--help` lists in this order."""
    return lambda command: functools.reduce(lambda it, add: add(it), reversed(options), command)


_api_key_option = variable_option("--api-key", "key", help="A key that the server knows.")
_admin_key_option = variable_option("--admin-key", "key", help="An admin key of the server.")
_TLS_OPTIONS = (
    variable_option("--tls", is_flag=True, help="Use TLS, trusting the public authorities."),
    variable_option("--tls-ca", type=EXISTING_FILE, help="Use TLS, trusting this authority."),
    variable_option("--tls-cert", type=EXISTING_FILE, help="This client's certificate."),
    variable_option("--tls-key", type=EXISTING_FILE, help="That certificate's private key."),
)


def _connecting(*options: Decorator) -> Decorator:
    """Folds the options into one argument, `connection`, which is `None` with no address."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def connected(*args: Any, address: str | None, key: str | None, **given: Any) -> None:
            from zooserve.connection import Connection, Tls

            names = {"authority": "tls_ca", "certificate": "tls_cert", "key": "tls_key"}
            files = {field: given.pop(option) for field, option in names.items()}
            tls = Tls(**files) if given.pop("tls") or any(files.values()) else None
            command(*args, connection=Connection(address, key, tls) if address else None, **given)

        return option_group(*options, *_TLS_OPTIONS)(connected)

    return decorate


connection_options = _connecting(address_option, _api_key_option)
# For the commands that go straight to a zoo unless they are given a server.
reading_options = _connecting(zoo_option, _through_option, _api_key_option)
steering_options = _connecting(zoo_option, _through_option, _admin_key_option)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def split_version(reference: str) -> tuple[str, int | None]:
    """Read `MODEL` or `MODEL:VERSION`."""
    name, colon, number = reference.partition(":")
    if colon and not number.isdecimal():
        raise InvalidInput(f"the version in {reference!r} must be a number, as in {name}:1")
    return name, int(number) if colon else None
