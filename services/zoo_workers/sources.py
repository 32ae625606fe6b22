"""Where the desired state comes from."""

from zoo_store.zoo import Zoo
from zoo_workers.reconciler import Desired
from zooserve.errors import NotFound


def desired_in_zoo(zoo: Zoo) -> dict[str, Desired]:
    """The newest working version of every model."""
    if not zoo.root.is_dir():
        raise NotFound(f"there is no folder {zoo.root}")
    return {name: Desired(zoo.root / name) for name in zoo.models()}
