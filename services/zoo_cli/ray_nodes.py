"""`zooserve ray`: one node of a cluster, and the command that runs beside it."""

import asyncio
import ipaddress
import os
import shutil
import socket
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress

import click

from zoo_workers.cluster.launcher import ClusterNode, NodeSettings
from zooserve.addresses import split_address
from zooserve.errors import InvalidInput, Unavailable

_RETRY_SECONDS = 1


async def run_head(host: str, port: int, health_port: int, token: str) -> None:
    settings = NodeSettings(ip=_own_ip(host, port), port=port, cpus=0, health_port=health_port)
    await _run(settings, token, ())


async def run_worker(
    address: str, cpus: int, health_port: int, token: str, driver: Sequence[str]
) -> None:
    if driver and not shutil.which(driver[0]):
        raise InvalidInput(f"there is no command {driver[0]!r} to run")
    ip = await _ip_towards(address)
    settings = NodeSettings(ip=ip, head_address=address, cpus=cpus, health_port=health_port)
    await _run(settings, token, driver)


async def _run(settings: NodeSettings, token: str, driver: Sequence[str]) -> None:
    """Whatever fails ends the whole, for a supervisor such as Docker to start again."""
    if settings.health_port:
        _own_ip(settings.ip, settings.health_port)  # Ray would carry on without it
    with closing(ClusterNode(settings, token)) as node:
        address = await asyncio.to_thread(node.address)
        click.echo(f"This node is up, in the Ray cluster at {address}")
        if not driver:
            raise await _failure(node)
        click.echo("Waiting for a node that offers CPUs")
        await asyncio.to_thread(node.wait_for_cpus)
        joining = node.driver_settings | {"ZOOSERVE_RAY_ADDRESS": address}
        async with _running(driver, joining) as process:
            failure = asyncio.create_task(_failure(node))
            ending = asyncio.create_task(process.wait())
            await asyncio.wait([failure, ending], return_when=asyncio.FIRST_COMPLETED)
            if failure.done():
                raise failure.result()
            if ending.result():
                raise Unavailable(f"{driver[0]} ended with exit code {ending.result()}")


async def _failure(node: ClusterNode) -> Unavailable:
    return Unavailable(f"Ray's {await asyncio.to_thread(node.wait_for_failure)} ended")


@asynccontextmanager
async def _running(
    command: Sequence[str], settings: Mapping[str, str]
) -> AsyncIterator[asyncio.subprocess.Process]:
    """On exit it is asked to stop, and has its node for as long as it takes to drain."""
    # In a session of its own, or Ctrl-C would signal it twice and cut its drain short.
    process = await asyncio.create_subprocess_exec(
        *command,
        env={**os.environ, **settings},
        stderr=sys.stderr,  # what it would inherit is the sink for libraries' noise
        start_new_session=True,
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


def _own_ip(host: str, port: int) -> str:
    """Raises unless `host` is one address of this machine, on which `port` is free."""
    try:
        family, *_, place = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        with socket.create_server(place, family=family) as listener:
            ip: str = listener.getsockname()[0]
    except (OSError, UnicodeError) as error:
        raise InvalidInput(f"cannot listen on {host}, port {port}: {error}") from error
    if ipaddress.ip_address(ip).is_unspecified:
        raise InvalidInput(f"--host must be an address that other nodes can reach, not {host}")
    return ip


async def _ip_towards(address: str) -> str:
    """This machine's address on the way to the head, once the head listens."""
    host, port = split_address(address, "--address")
    complaint = ""
    while True:
        try:
            _, connection = await asyncio.open_connection(host, port)
        except OSError as error:
            if str(error) != complaint:
                click.echo(f"Waiting for the head at {address}: {error}")
            complaint = str(error)
            await asyncio.sleep(_RETRY_SECONDS)
        else:
            with closing(connection):
                return str(connection.get_extra_info("sockname")[0])
