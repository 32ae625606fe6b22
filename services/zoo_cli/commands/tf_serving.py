import os
from pathlib import Path
from typing import Any

import click

from zoo_cli.server_options import server_option, shared_options, shared_settings
from zoo_cli.tf_serving.flags import describe_flags, parse_flags
from zooserve.errors import ZooserveError
from zooserve.release import VERSION

FAILURE_CODE = 255  # as tensorflow_model_server exits


@click.command(
    "tf-serving", context_settings={"ignore_unknown_options": True}, epilog=describe_flags()
)
@click.argument("arguments", metavar="[--FLAG=VALUE]...", nargs=-1, type=click.UNPROCESSED)
@server_option("--host", default="0.0.0.0", help="The address to listen on.")
@server_option(
    "--model-root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    help="Let reload calls name base paths in this folder too.",
)
@shared_options
@click.version_option(VERSION)
def command(arguments: tuple[str, ...], **options: Any) -> None:
    """Stand in for tensorflow_model_server.

    It takes the same flags and files. Models run here unless --ray-address is given.
    """
    from zoo_cli.process import open_backend, run_until_signalled
    from zoo_cli.tf_serving.serving import serve_config
    from zoo_cli.tf_serving.setup import set_up

    try:
        flags, remarks = parse_flags(arguments, os.environ)
        setup = set_up(flags, shared_settings(options, private_redis=False))
    except (ZooserveError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        raise SystemExit(FAILURE_CODE) from None
    for remark in (*remarks, *setup.remarks):
        click.echo(remark, err=True)
    os.environ.update(setup.environment)
    backend = open_backend(bool(options["ray_address"]), options["ray_address"])
    run_until_signalled(serve_config(flags, setup, backend, options["model_root"]), FAILURE_CODE)
