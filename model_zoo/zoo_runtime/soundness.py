"""Finds the versions that the zoo takes for live, but that no server could load."""

from zoo_runtime.discovery import open_servable
from zoo_store.rollout import standing
from zoo_store.zoo import BaseZoo
from zooserve.errors import FailedPrecondition


def broken_versions(zoo: BaseZoo, model: str) -> set[int]:
    """Opens the would-be live version, then the one before it, and so on until one is sound."""
    versions, routing = {it.number: it for it in zoo.versions(model)}, zoo.routing(model)
    broken = set()
    while (live := standing(list(versions.values()), routing).live) is not None:
        try:
            with versions[live].in_use():
                open_servable(versions[live])
        except FailedPrecondition:
            broken.add(versions.pop(live).number)
        else:
            break
    return broken
