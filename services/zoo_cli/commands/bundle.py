import shlex
from pathlib import Path

import click

from zoo_cli.options import split_version, zoo_option
from zoo_cli.terminal import print_table


def _folder(_: click.Context, __: click.Parameter, value: str) -> Path:
    if "://" in value or not value:
        raise click.BadParameter("it must be a folder on this machine")
    return Path(value)


@click.command("bundle")
@click.argument("models", metavar="[MODEL[:VERSION]]...", nargs=-1)
@click.option(
    "--out",
    "-o",
    metavar="FOLDER",
    type=click.Path(file_okay=False),
    callback=_folder,
    required=True,
    help="The bundle to write, or to update.",
)
@zoo_option
def command(models: tuple[str, ...], out: Path, location: str | None) -> None:
    """Write what a device needs to serve these models.

    A bundle is a zoo of compiled copies, with no SavedModel. By default it gets the live version
    of each model named, or of every model.
    """
    from zoo_runtime.bundling import bundle
    from zoo_store.folders import open_zoo
    from zoo_store.version import files_in

    versions = bundle(open_zoo(location), list(map(split_version, models)), out)
    sizes = {it: sum(file.stat().st_size for file in files_in(it.path)) for it in versions}
    print_table((str(version), f"{size / 1e3:,.0f} kB") for version, size in sizes.items())
    click.echo(f"Bundled. To serve: zooserve serve --edge --zoo {shlex.quote(str(out))}")
