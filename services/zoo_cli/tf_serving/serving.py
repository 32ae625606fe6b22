"""A gateway that follows a model config, and opens its ports only when every model serves."""

import asyncio
import functools
import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import click

from zoo_cli.banner import print_state
from zoo_cli.tf_serving.flags import Flags
from zoo_cli.tf_serving.setup import Setup
from zoo_gateway.catalog import Catalog
from zoo_gateway.protocols.tfserving.model_config import PLATFORM, ModelConfig
from zoo_gateway.server import follow_models, listen, open_gateway
from zoo_workers.backend import Backend
from zooserve.descriptors import Message
from zooserve.errors import FailedPrecondition, ZooserveError
from zooserve.tfserving import messages
from zooserve.tfserving.text_files import read_text_proto

_WAIT_SECONDS = 0.5

logger = logging.getLogger(__name__)


async def serve_config(flags: Flags, setup: Setup, backend: Backend, roots: Iterable[Path]) -> None:
    labels_may_wait = flags.allow_version_labels_for_unavailable_models
    config = ModelConfig(_read_config(flags), labels_may_wait, roots)
    async with (
        open_gateway(setup.settings, backend, config.desired, setup.timing) as gateway,
        follow_models(gateway),
    ):
        await _wait_for_every_model(gateway.catalog, setup.timing.retries)
        reload = functools.partial(config.apply_call, gateway.catalog)
        async with listen(replace(gateway, reload=reload)) as at:
            print_state(gateway)
            click.echo(f"Ready: gRPC on {at.grpc}" + (f", REST on {at.rest}" if at.rest else ""))
            while flags.model_config_file and flags.model_config_file_poll_wait_seconds > 0:
                await asyncio.sleep(flags.model_config_file_poll_wait_seconds)
                try:
                    await config.apply_file(gateway.catalog, _read_config(flags))
                except (ZooserveError, OSError) as error:
                    logger.error("The model config was not fully applied: %s", error)
            await asyncio.Event().wait()


def _read_config(flags: Flags) -> Message:
    config = messages.ModelServerConfig()
    if flags.model_config_file:
        return read_text_proto(Path(flags.model_config_file), config)
    config.model_config_list.config.add(
        name=flags.model_name, base_path=flags.model_base_path, model_platform=PLATFORM
    )
    return config


async def _wait_for_every_model(catalog: Catalog, retries: int) -> None:
    """Waits for ever for a folder to fill, but gives up on a model whose retries are spent."""
    reconciler = catalog.reconciler
    announced: set[str] = set()
    while missing := reconciler.desired.keys() - reconciler.available.keys():
        for name in missing:
            records = reconciler.records(name)
            if records and all(record.failures > retries for record in records):
                raise FailedPrecondition(f"no version of {name} loads: {records[0].error}")
        for name in sorted(missing - announced):
            click.echo(f"Waiting for a working version in {reconciler.desired[name].location}")
        announced |= missing
        await asyncio.sleep(_WAIT_SECONDS)
        await reconciler.settle()
