"""What a server says once it is ready."""

import shlex
import shutil
import sys
from pathlib import Path

import click

from zoo_cli.edition import IS_LITE
from zoo_cli.model_tables import print_models
from zoo_cli.protection import describe_protection
from zoo_gateway.gateway import Gateway
from zoo_gateway.server import Addresses
from zooserve.defaults import DEFAULT_ADDRESS

_THINGS_TO_TRY = {
    "salary": "predict salary 5",
    "text-similarity": 'predict text-similarity "A man plays guitar" "Someone makes music"',
    "cat-dog": "predict cat-dog PHOTO.jpg",
    "cat-dog-small": "predict cat-dog-small PHOTO.jpg",
    "mnist": "predict mnist DIGIT.png",
}


def print_state(gateway: Gateway) -> None:
    click.echo()
    print_models(gateway.catalog.describe())
    click.echo(f"\nAccess:  {describe_protection(gateway.settings)}")
    click.echo(f"Backend: {gateway.backend.name}\nCache:   {gateway.cache_tiers}")


def print_things_to_try(gateway: Gateway, addresses: Addresses) -> None:
    available = gateway.catalog.reconciler.available
    if not available:
        return
    where = "" if addresses.grpc == DEFAULT_ADDRESS else f" --address {addresses.grpc}"
    keys, tls = gateway.settings.keys, gateway.settings.grpc.tls
    where += " --api-key KEY" if keys else ""
    curl = "curl -H 'authorization: Bearer KEY'" if keys else "curl"
    if tls:
        where += " --tls-ca CA.pem" + " --tls-cert ME.pem --tls-key ME.key" * tls.verify_clients
        curl += " --cacert CA.pem" + " --cert ME.pem --key ME.key" * tls.verify_clients
    commands = [command for model, command in _THINGS_TO_TRY.items() if model in available]
    click.echo("\nReady. In another terminal, try:")
    for command in commands if IS_LITE else (*commands, "loadtest"):
        click.echo(f"  {_program()} {command}{where}")
    if addresses.rest:
        click.echo(f"  {curl} {addresses.rest}/v1/models/{min(available)}/metadata")
        click.echo(f"or open the console: {addresses.rest}/")


def _program() -> str:
    """How to run this very installation, which `make run` does not put on PATH."""
    found = shutil.which("zooserve")
    is_ours = found is not None and Path(found).resolve() == Path(sys.argv[0]).resolve()
    return "zooserve" if is_ours else shlex.quote(sys.argv[0])
