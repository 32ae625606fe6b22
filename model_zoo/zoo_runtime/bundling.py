"""Makes a bundle: a zoo of compiled versions without their SavedModels, for a device."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from zoo_runtime.bundle_drafts import bundle_draft
from zoo_runtime.definitions import store_definitions
from zoo_runtime.discovery import open_servable, require_copies
from zoo_runtime.sealing import seal_bundled, verified_manifest
from zoo_runtime.servable import Servable
from zoo_store.rollout import live_version
from zoo_store.routing import ROUTING, Routing
from zoo_store.version import EXTRAS, MANIFEST, REPORT, Version, files_in
from zoo_store.zoo import BaseZoo
from zooserve.errors import FailedPrecondition, NotFound

# A model, and the number of a version or else `None` for the live one.
Choice = tuple[str, int | None]


def bundle(zoo: BaseZoo, choices: Sequence[Choice], out: Path) -> list[Version]:
    """Write the chosen versions, or else every live one, into a new or an existing bundle.

    Raises `FailedPrecondition`, having changed nothing, unless every one can run on a device.
    """
    chosen = {_find(zoo, *it) for it in choices or [(model, None) for model in zoo.models()]}
    if not chosen:
        raise NotFound(f"{zoo} has no models to bundle")
    versions = sorted(chosen, key=lambda it: (it.model, it.number))
    with bundle_draft(out) as draft:
        refusals = []
        for version in versions:
            try:
                _strip(version, draft / version.model / str(version.number))
            except FailedPrecondition as refusal:
                refusals.append(f"{version}: {refusal}")
        if refusals:
            raise FailedPrecondition("\n  ".join(["nothing was bundled:", *refusals]))
        for model in {it.model for it in versions}:
            numbers = frozenset(it.number for it in versions if it.model == model)
            (draft / model / ROUTING).write_bytes(_routing(zoo, model, numbers).encode())
    return [Version(it.model, it.number, out / it.model / str(it.number)) for it in versions]


def _find(zoo: BaseZoo, model: str, number: int | None) -> Version:
    named = zoo.version(model, number)
    return named if number is not None else live_version(zoo, model) or _none_is_live(named)


def _none_is_live(newest: Version) -> Version:
    newest.manifest()  # if it is unreadable, that is the better explanation
    raise FailedPrecondition(f"no version of {newest.model} is live; name one, as in {newest}")


def _strip(version: Version, target: Path) -> None:
    with version.in_use():
        # A stored manifest is taken as it is: timings on this machine say nothing of a device.
        stored = verified_manifest(version)
        servable = Servable(version, stored, version.extras) if stored else open_servable(version)
        require_copies(servable.manifest)
        for file in files_in(servable.extras):
            name = file.relative_to(servable.extras)
            if str(name) not in (MANIFEST, REPORT):
                (target / EXTRAS / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target / EXTRAS / name)
        store_definitions(servable, target / EXTRAS)
    seal_bundled(target, servable.manifest)


def _routing(zoo: BaseZoo, model: str, numbers: frozenset[int]) -> Routing:
    """The chosen version serves, whatever the device held before it was copied there."""
    live = live_version(zoo, model)
    serves = live.number if live and live.number in numbers else max(numbers)
    return Routing(
        pinned=serves if serves < zoo.version(model).number else None,
        labels={name: it for name, it in zoo.routing(model).labels.items() if it in numbers},
        approved=numbers,
    )
