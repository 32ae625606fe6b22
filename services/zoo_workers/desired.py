"""How a model should be served, whether a zoo or a TensorFlow Serving config says so."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from zoo_store.routing import Routing
from zoo_store.version import Version
from zoo_store.zoo import versions_in
from zoo_workers.planner import Policy
from zooserve.errors import NotFound


@dataclass(frozen=True)
class Desired:
    """`versions` lists them oldest first, and raises if they cannot be seen for now."""

    location: str
    versions: Callable[[], list[Version]]
    policy: Policy = field(default_factory=Policy)
    routing: Routing = field(default_factory=Routing)


def desired_in_folder(
    model: str, folder: Path, policy: Policy, labels: Mapping[str, int]
) -> Desired:
    def versions() -> list[Version]:
        if not folder.is_dir():
            raise NotFound(f"there is no folder {folder}")
        return versions_in(model, folder)

    return Desired(str(folder), versions, policy, Routing(labels=dict(labels)))
