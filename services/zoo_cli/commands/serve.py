from dataclasses import replace
from typing import Any

import click

from zoo_cli.edition import IS_LITE
from zoo_cli.option_types import PORT, POSITIVE
from zoo_cli.options import EXISTING_FILE, zoo_option
from zoo_cli.server_options import server_option, shared_options, shared_settings
from zoo_gateway.settings import CloudSettings
from zooserve import defaults


@click.command("serve")
@zoo_option
@server_option("--host", default=defaults.HOST, help="The address to listen on.")
@server_option("--port", type=PORT, default=defaults.GRPC_PORT, help="For gRPC; 0 takes any.")
@server_option(
    "--http-port", type=PORT, default=defaults.HTTP_PORT, help="For REST and the console."
)
@server_option("--edge", is_flag=True, help="Run the models here, without Ray.")
@server_option(
    "--cloud", metavar="HOST:PORT", help="With --edge: ask this gateway when unsure of an answer."
)
@server_option("--cloud-key", help="The cloud gateway's API key.")
@server_option(
    "--cloud-ca",
    type=EXISTING_FILE,
    help="Reach the cloud over TLS, trusting this authority.",
)
@server_option(
    "--cloud-timeout",
    metavar="SECONDS",
    type=POSITIVE,
    default=CloudSettings.timeout_seconds,
    help="Answer locally if the cloud takes longer.",
)
@shared_options
def command(location: str | None, edge: bool, port: int, http_port: int, **options: Any) -> None:
    """Serve a zoo over gRPC and REST.

    Without --edge it starts a Ray of its own and, if redis-server is on PATH, a private Redis,
    unless told which to use. A new default zoo is given the starter models.
    """
    if edge and options["ray_address"]:
        raise click.UsageError("--edge runs without Ray, so it cannot take --ray-address")
    if options["cloud"] and not edge:
        raise click.UsageError("--cloud is for a device, so it needs --edge")
    shared = shared_settings(options, private_redis=not edge)
    settings = replace(
        shared,
        grpc=replace(shared.grpc, port=port),
        rest=shared.rest and replace(shared.rest, port=http_port),
        cloud=_cloud(options) if options["cloud"] else None,
    )

    from zoo_cli.process import open_backend, run_until_signalled
    from zoo_store.folders import default_zoo, open_zoo

    zoo = open_zoo(location)
    if location is None:
        default_zoo().root.mkdir(parents=True, exist_ok=True)
    zoo.models()  # fails now if the zoo is not there
    backend = open_backend(not edge, options["ray_address"])

    from zoo_cli.serving import serve_zoo
    from zoo_cli.starters import wants_starters

    # A lite device cannot build them, and with a cloud it can relay every model.
    only_relays = IS_LITE and settings.cloud is not None
    add_starters = location is None and not only_relays and wants_starters(default_zoo())
    run_until_signalled(serve_zoo(zoo, settings, backend, add_starters))


def _cloud(options: dict[str, Any]) -> CloudSettings:
    return CloudSettings(
        address=options["cloud"],
        key=options["cloud_key"],
        authority=options["cloud_ca"],
        timeout_seconds=options["cloud_timeout"],
    )
