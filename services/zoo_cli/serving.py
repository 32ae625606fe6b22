"""`zooserve serve`: a gateway that follows a zoo."""

import asyncio

import click

from zoo_cli.banner import print_state, print_things_to_try
from zoo_cli.starters import build_starters
from zoo_gateway.gateway import Gateway
from zoo_gateway.server import follow_models, listen, open_gateway
from zoo_gateway.settings import Settings
from zoo_store.zoo import BaseZoo
from zoo_workers.backend import Backend
from zoo_workers.reconciler import Timing
from zoo_workers.steward import Steward
from zooserve.errors import ZooserveError


async def serve_zoo(zoo: BaseZoo, settings: Settings, backend: Backend, add_starters: bool) -> None:
    steward = Steward(zoo)
    async with (
        open_gateway(settings, backend, steward.desired, Timing(), steward) as gateway,
        listen(gateway) as at,
    ):
        click.echo(f"Serving {zoo}: gRPC on {at.grpc}, REST on {at.rest}")
        async with follow_models(gateway):
            if add_starters:
                await _add_starters(zoo, gateway)
            print_state(gateway)
            print_things_to_try(gateway, at)
            await asyncio.Event().wait()


async def _add_starters(zoo: BaseZoo, gateway: Gateway) -> None:
    """The watcher picks each one up as it is published."""
    try:
        await asyncio.to_thread(build_starters, zoo)
    except ZooserveError as error:
        click.echo(f"Not every starter was built: {error}")
    await gateway.catalog.reconciler.settle()
