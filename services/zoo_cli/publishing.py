"""What `train` and `import` say about the version that they have just published."""

import click

from zoo_store.rollout import standing
from zoo_store.version import Version
from zoo_store.zoo import BaseZoo


def say_if_it_waits(zoo: BaseZoo, version: Version) -> None:
    live, held = standing(zoo.versions(version.model), zoo.routing(version.model))
    promote = f"zooserve promote {version.model} {version.number}"
    if version.number in held:
        click.echo(f"It is held: {held[version.number]}. To serve it anyway: {promote} --force")
    elif live is not None and live < version.number:
        click.echo(f"{version.model}:{live} stays live until you run: {promote}")
