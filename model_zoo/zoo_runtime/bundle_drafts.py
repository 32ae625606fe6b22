"""Puts a bundle in its place, in such an order that a server following it never lacks a model."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from zoo_runtime.derivation import is_saved_model
from zoo_runtime.sealing import verified_manifest
from zoo_store.durable import flush
from zoo_store.routing import Routing
from zoo_store.version import Version, files_in
from zoo_store.zoo import Zoo
from zooserve.errors import FailedPrecondition, InvalidInput


@contextmanager
def bundle_draft(out: Path) -> Iterator[Path]:
    """An empty folder in which to write a bundle. On success it becomes `out`, or updates it."""
    if out.exists():
        target = _existing_bundle(out)
        with target.draft() as draft:
            yield draft
            flush(*draft.rglob("*"))
            _update(target, Zoo(draft))
    else:
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".bundle-", dir=out.parent) as aside:
            draft = Path(aside, "draft")  # the temporary folder itself is for its owner alone
            draft.mkdir()
            yield draft
            flush(draft, *draft.rglob("*"))
            draft.rename(out)
            flush(out.parent)


def _existing_bundle(folder: Path) -> Zoo:
    """Updating removes versions, so it must never be let loose on anything but a bundle."""
    zoo = Zoo(folder)
    for version in _all_versions(zoo):
        if is_saved_model(version.path) or (files_in(version.path) and not version.extras.is_dir()):
            raise InvalidInput(
                f"{zoo} is not a bundle, for it holds {version.path}: choose another folder"
            )
    return zoo


def _update(target: Zoo, draft: Zoo) -> None:
    news = [it for it in _all_versions(draft) if not _has_the_same(target, it)]
    for version in news:
        if _in(target, version).is_in_use():
            raise FailedPrecondition(
                f"a server is using another {version} in {target}: stop it, and bundle again"
            )
    for model in draft.models():
        routing = draft.routing(model)
        for version in news:
            if version.model == model:
                _put(target, version)
        _switch(target, model, routing)


def _put(target: Zoo, version: Version) -> None:
    place = _in(target, version)
    if place.path.exists():
        target.remove(place)
    place.path.parent.mkdir(exist_ok=True)
    version.path.rename(place.path)
    flush(place.path.parent, target.root)


def _switch(target: Zoo, model: str, routing: Routing) -> None:
    """A replaced version that is serving stays, and goes at the next update."""
    serves = max(routing.approved) if routing.pinned is None else routing.pinned
    if target.version(model).number > serves:
        routing = replace(routing, pinned=serves)
    target.reset_routing(model, routing)
    for version in target.versions(model):
        if version.number not in routing.approved:
            target.remove(version)


def _has_the_same(target: Zoo, version: Version) -> bool:
    try:
        return verified_manifest(_in(target, version)) == version.manifest()
    except FailedPrecondition:
        return False


def _in(zoo: Zoo, version: Version) -> Version:
    return Version(version.model, version.number, zoo.root / version.model / str(version.number))


def _all_versions(zoo: Zoo) -> list[Version]:
    return [version for model in zoo.models() for version in zoo.versions(model)]
