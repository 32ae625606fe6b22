import time
from pathlib import Path

import click

from zoo_cli.options import zoo_option
from zooserve.errors import Unavailable


@click.command("init")
@zoo_option
def command(zoo_path: Path | None) -> None:
    """Build the starter models that the zoo lacks."""
    from zoo_store.folders import open_zoo
    from zoo_training.starters import build_starter, missing_starters

    zoo = open_zoo(zoo_path)
    missing = missing_starters(zoo)
    failed = []
    for place, name in enumerate(missing, 1):
        click.echo(f"[{place}/{len(missing)}] Building {name}")
        start = time.monotonic()
        try:
            version = build_starter(zoo, name)
        except Unavailable as error:
            click.echo(f"      skipped: {error}")
            failed.append(name)
        else:
            click.echo(f"      {version} is ready after {time.monotonic() - start:.0f} s")
    if failed:
        raise Unavailable(
            f"the zoo still lacks {' and '.join(failed)}; "
            "run `zooserve init` again when Hugging Face is in reach"
        )
    click.echo(f"All starter models are in {zoo.root}")
