"""Builds the starter models in a child process, saying how it goes."""

import sys
import time
from types import ModuleType

import click

from zoo_cli.edition import IS_LITE
from zoo_cli.terminal import quieten_libraries
from zoo_runtime.child import Child
from zoo_store.zoo import BaseZoo, Zoo
from zooserve.errors import NotFound, Unavailable

_DOWNLOADS = {
    "cat-dog": " (needs 22 MB from Hugging Face, once)",
    "cat-dog-small": " (needs 10 MB from Hugging Face, once)",
    "text-similarity": " (needs 480 MB from Hugging Face, once)",
}


def wants_starters(default_zoo: Zoo) -> bool:
    """Raises `NotFound` if there is nothing to serve, and no way to build anything."""
    if not IS_LITE:
        from zoo_training import starters

        return starters.wants_starters(default_zoo)
    if not default_zoo.models():
        raise NotFound(
            f"there are no models in {default_zoo}. Run `zooserve bundle --out FOLDER` where the "
            "full zooserve is installed, copy FOLDER here, and run `zooserve serve --zoo FOLDER`"
        )
    return False


def build_starters(zoo: BaseZoo) -> None:
    """Build all that can be built, and then raise `Unavailable` if any could not."""
    from zoo_training import starters

    missing, failed = starters.missing_starters(zoo), []
    with Child(f"{__name__}:_builder", stderr=sys.stderr) as builder:
        for place, name in enumerate(missing, 1):
            click.echo(f"[{place}/{len(missing)}] Building {name}{_DOWNLOADS.get(name, '')}")
            start = time.monotonic()
            try:
                version = builder.call("build_starter", zoo, name)
            except Unavailable as error:
                click.echo(f"      skipped: {error}")
                failed.append(name)
            else:
                click.echo(f"      built {version} in {time.monotonic() - start:.0f} s")
    if failed:
        raise Unavailable(
            f"the zoo still lacks {' and '.join(failed)}; "
            "run this again when Hugging Face is in reach"
        )


def _builder() -> ModuleType:
    """In the child, which shares the terminal so that downloads show their progress."""
    quieten_libraries()
    from zoo_training import starters

    return starters
