"""Finds out how to run a version, whoever made it, without importing TensorFlow."""

import functools
import hashlib
import logging
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from msgspec.structs import replace

from zoo_runtime.derivation import COMPILING_IS_OFF, derive_manifest, retime_manifest
from zoo_runtime.machine import processor
from zoo_runtime.sealing import seal, verified_manifest
from zoo_runtime.servable import Servable, has_tensorflow
from zoo_store.folders import cache_folder
from zoo_store.manifest import Manifest
from zoo_store.version import EXTRAS, Version, content_digest
from zoo_store.zoo import Zoo
from zooserve.errors import FailedPrecondition, ZooserveError

# Raise this whenever the analysis may decide otherwise, so that cached decisions are made again.
ANALYSIS_REVISION = 3

_SERVE = ("serve",)
_log = logging.getLogger(__name__)
# By digest, so that copies of one model that load together are analysed once.
_deriving: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def open_servable(
    version: Version,
    *,
    tags: tuple[str, ...] = _SERVE,
    compile: bool = True,
    digest: str | None = None,
) -> Servable:
    """Blocks, for seconds if this machine has not seen the version before.

    A caller that has just taken a plain SavedModel's `digest` passes it, to save reading it again.
    Raises `FailedPrecondition` if the version cannot be served.
    """
    try:
        stored = verified_manifest(version)
        if stored is None:
            _require_tensorflow(version, None, "without a manifest")
            return _derived(version, digest or content_digest(version.path), tags, compile)
        if tags != _SERVE:  # a stored manifest describes the `serve` graph
            _require_tensorflow(version, stored, "with other tags")
            return _derived(version, stored.digest, tags, compile)
        if not compile:
            _require_tensorflow(version, stored, "uncompiled")
            return Servable(version, _without_copies(stored), version.extras)
        if (servable := Servable(version, stored, version.extras)).copies_only:
            require_copies(stored)
            return servable
        return Servable(version, _timed_here(version, stored), version.extras)
    except OSError as error:
        raise FailedPrecondition(f"{version} cannot be opened: {error}") from error


def require_copies(manifest: Manifest) -> None:
    """Raises `FailedPrecondition` if any signature needs TensorFlow."""
    if reasons := [
        f"signature {name!r} is not compiled ({served.traits.not_compiled})"
        for name, served in manifest.signatures.items()
        if not served.compiled
    ]:
        raise FailedPrecondition(f"it needs TensorFlow, since {' and '.join(reasons)}")


def _require_tensorflow(version: Version, stored: Manifest | None, how: str) -> None:
    if stored and stored.is_bundled:
        raise FailedPrecondition(
            f"serving {version} {how} needs its SavedModel, which a bundle leaves out"
        )
    if not has_tensorflow():
        raise FailedPrecondition(
            f"serving {version} {how} needs TensorFlow, which is not installed: "
            "run `zooserve bundle` where it is, and serve the bundle here"
        )


def _derived(version: Version, digest: str, tags: tuple[str, ...], compile: bool) -> Servable:
    def derive(extras: Path) -> Manifest:
        manifest = derive_manifest(version.path, extras, tags=tags, compile=compile)
        if content_digest(version.path) != digest:
            raise FailedPrecondition(f"{version.path} changed while it was being read")
        return manifest

    with _deriving[digest]:
        manifest, extras = _cached((digest, sorted(tags), compile), derive)
    return Servable(version, replace(manifest, digest=digest), extras, tags)


def _timed_here(version: Version, stored: Manifest) -> Manifest:
    """Which engine is faster depends on the processor."""
    timed_on = {it.compiled.processor for it in stored.signatures.values() if it.compiled}
    if timed_on <= {processor()}:
        return stored
    try:
        timed, _ = _cached((stored.digest, "timings"), lambda _: retime_manifest(version, stored))
    except ZooserveError as error:
        _log.warning("%s keeps the timings of another processor: %s", version, error)
        return stored
    return replace(stored, signatures=timed.signatures)


def _without_copies(manifest: Manifest) -> Manifest:
    signatures = {
        name: served.without_copy(served.traits.not_compiled or COMPILING_IS_OFF)
        for name, served in manifest.signatures.items()
    }
    return replace(manifest, signatures=signatures)


def _cached(subject: object, make: Callable[[Path], Manifest]) -> tuple[Manifest, Path]:
    """What `make` returns, and the folder that it filled.

    The cache is itself a zoo, so an entry appears whole or not at all, and damage to it shows.
    """
    libraries = [metadata.version(name) for name in ("tensorflow", "ai-edge-litert")]
    key = hashlib.sha256(repr((subject, ANALYSIS_REVISION, processor(), libraries)).encode())
    cache = _cache()
    for entry in reversed(cache.versions(key.hexdigest())):
        with suppress(FailedPrecondition):
            if manifest := verified_manifest(entry):
                return manifest, entry.extras
    with cache.draft() as draft:
        (draft / EXTRAS).mkdir(parents=True)
        manifest = seal(draft, make(draft / EXTRAS))
        return manifest, cache.publish(key.hexdigest(), draft).extras


def _cache() -> Zoo:
    cache = Zoo(cache_folder() / "derived")
    try:
        with cache.draft():
            return cache
    except OSError:  # as in a container whose user has no home
        return Zoo(Path(_scratch().name))


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    _log.warning("%s cannot be written, so models are analysed at every start", cache_folder())
    return tempfile.TemporaryDirectory(prefix="zooserve-")
