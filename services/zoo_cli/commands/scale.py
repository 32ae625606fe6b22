from typing import Any

import click

from zoo_cli.option_types import COUNT, FiniteRange
from zoo_cli.options import zoo_option
from zooserve.errors import InvalidInput


@click.command("scale")
@click.argument("model")
@click.option("--min", "min_replicas", type=COUNT, help="The fewest replicas.")
@click.option("--max", "max_replicas", type=COUNT, help="The most replicas.")
@click.option("--cpus", type=FiniteRange(0, 4096), help="Reserved for each replica.")
@click.option("--gpus", type=FiniteRange(0, 4096), help="Reserved for each replica.")
@click.option("--reset", is_flag=True, help="Start from the defaults.")
@zoo_option
def command(model: str, location: str | None, reset: bool, **choices: Any) -> None:
    """Set, or show, how a model's replicas follow load on Ray."""
    from msgspec.structs import replace

    from zoo_store.folders import open_zoo
    from zoo_store.routing import Routing, Scaling

    given = {name: value for name, value in choices.items() if value is not None}

    def change(routing: Routing) -> Routing:
        scaling = replace(Scaling() if reset else routing.scaling, **given)
        if scaling.max_replicas and scaling.max_replicas < scaling.min_replicas:
            raise InvalidInput(f"--max must be at least --min, which is {scaling.min_replicas}")
        return replace(routing, scaling=scaling)

    zoo = open_zoo(location)
    zoo.version(model)
    scaling = (zoo.steer(model, change) if given or reset else zoo.routing(model)).scaling
    click.echo(
        f"{model}: --min {scaling.min_replicas}, --max {scaling.max_replicas or 'automatic'}, "
        f"--cpus {scaling.cpus:g}, --gpus {scaling.gpus:g}"
    )
