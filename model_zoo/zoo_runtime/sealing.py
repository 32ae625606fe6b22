"""Sealing a version, and telling whether it has changed since."""

from importlib import metadata
from pathlib import Path

from msgspec.structs import replace

from zoo_store.manifest import Manifest
from zoo_store.version import EXTRAS, MANIFEST, Version, content_digest
from zooserve.errors import FailedPrecondition


def seal(draft: Path, manifest: Manifest) -> Manifest:
    """Write the manifest, after which no file but the report may change."""
    releases = {name: metadata.version(name) for name in ("zooserve", "tensorflow")}
    sealed = replace(
        manifest, provenance=manifest.provenance | releases, digest=content_digest(draft)
    )
    (draft / EXTRAS).mkdir(parents=True, exist_ok=True)
    sealed.write(draft / EXTRAS / MANIFEST)
    return sealed


def verified_manifest(version: Version) -> Manifest | None:
    """The stored manifest, if any. Raises `FailedPrecondition` if the files do not match it."""
    manifest = version.manifest()
    if manifest and manifest.digest != content_digest(version.path):
        raise FailedPrecondition(
            f"{version.location} is damaged, half copied or edited: its files do not match the "
            f"digest in its manifest. To serve it as a plain SavedModel, remove its {EXTRAS} folder"
        )
    return manifest
