from pathlib import Path
from typing import Any

import click

from zoo_cli.options import EXISTING_FILE, zoo_option
from zoo_cli.terminal import print_table


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(float(part) for part in text.split(","))


def _size(text: str) -> tuple[int, int]:
    height, _, width = text.lower().partition("x")
    return int(height), int(width or height)


def _labels(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split(","))


@click.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--name", required=True, help="The model's name in the zoo.")
@zoo_option
@click.option(
    "--image",
    "kind",
    type=click.Choice(["photo", "digit"]),
    help="Add a `raw` signature that takes such image files.  [default with labels: photo]",
)
@click.option("--labels", type=_labels, metavar="A,B,...", help="The classes, in output order.")
@click.option("--labels-file", type=EXISTING_FILE, help="The same, one on each line.")
@click.option(
    "--size",
    type=_size,
    metavar="HEIGHT[xWIDTH]",
    help="The model's input, in pixels.  [default: the signature's]",
)
@click.option("--crop", is_flag=True, help="Crop photos to the size, in place of stretching them.")
@click.option(
    "--pixel-range",
    type=_numbers,
    metavar="BLACK,WHITE",
    help="What a model that takes floats was trained on, such as 0,1 or -1,1 or 0,255.",
)
@click.option("--mean", type=_numbers, metavar="R,G,B", help="Taken off pixels in that range.")
@click.option("--std", type=_numbers, metavar="R,G,B", help="Divides what is left.")
def command(
    path: Path, name: str, location: str | None, labels_file: Path | None, **image: Any
) -> None:
    """Publish a model of your own as the next version.

    PATH is a SavedModel, a .keras file, or a folder of versions, of which the newest is taken.
    """
    from zoo_cli.publishing import say_if_it_waits
    from zoo_runtime.declaring import ImageDeclaration, read_labels
    from zoo_runtime.importing import import_model
    from zoo_store.folders import open_zoo

    given = {option: value for option, value in image.items() if value}
    if (given or labels_file) and ("labels" in given) == bool(labels_file):
        raise click.UsageError("image preprocessing needs either --labels or --labels-file")
    if labels_file:
        given["labels"] = read_labels(labels_file)
    declaration = ImageDeclaration(**{"kind": "photo", **given}) if given else None

    zoo = open_zoo(location)
    version = import_model(path, zoo, name, declaration)
    manifest = version.manifest()
    assert manifest is not None
    click.echo(f"Published {version} in {version.location}")
    print_table(
        (signature, shortcut, f"no: {reason}" if reason else "yes")
        for signature, served in manifest.signatures.items()
        for shortcut, reason in (
            ("cached", served.traits.not_cached),
            ("batched", served.traits.not_batched),
            ("compiled", served.traits.not_compiled),
        )
    )
    say_if_it_waits(zoo, version)
