"""Sealing a version, and telling whether it has changed since."""

from importlib import metadata
from pathlib import Path

from msgspec.structs import replace

from zoo_store.manifest import BUNDLE_FORMAT, Manifest, read_manifest
from zoo_store.version import EXTRAS, MANIFEST, Version, content_digest
from zooserve.errors import FailedPrecondition
from zooserve.release import VERSION

# A digest cannot cover the manifest that holds it, so in a bundle it covers this copy.
_SEALED_MANIFEST = "manifest.sealed.json"


def seal(draft: Path, manifest: Manifest) -> Manifest:
    """Write the manifest, after which no file but the report may change."""
    releases = {"zooserve": VERSION, "tensorflow": metadata.version("tensorflow")}
    return _write(draft, replace(manifest, provenance=manifest.provenance | releases))


def seal_bundled(draft: Path, manifest: Manifest) -> Manifest:
    """Write the manifest of a version with no SavedModel, after which nothing may change."""
    provenance = {"bundled_from": manifest.digest} | manifest.provenance
    bundled = replace(manifest, format=BUNDLE_FORMAT, provenance=provenance, digest="")
    bundled.write(draft / EXTRAS / _SEALED_MANIFEST)
    return _write(draft, bundled)


def verified_manifest(version: Version) -> Manifest | None:
    """The stored manifest, if any. Raises `FailedPrecondition` if the files do not match it."""
    manifest = version.manifest()
    copy = version.extras / _SEALED_MANIFEST
    if copy.exists() or (manifest and manifest.is_bundled):
        remedy = "Bundle it again"
        is_sound = manifest and _matches(version, manifest) and _is_copy(copy, manifest)
    else:
        remedy = f"To serve it as a plain SavedModel, remove its {EXTRAS} folder"
        is_sound = manifest is None or _matches(version, manifest)
    if not is_sound:
        raise FailedPrecondition(
            f"{version.location} is damaged, half copied or edited: its files do not match the "
            f"digest in its manifest. {remedy}"
        )
    return manifest


def _write(draft: Path, manifest: Manifest) -> Manifest:
    sealed = replace(manifest, digest=content_digest(draft))
    (draft / EXTRAS).mkdir(parents=True, exist_ok=True)
    sealed.write(draft / EXTRAS / MANIFEST)
    return sealed


def _matches(version: Version, manifest: Manifest) -> bool:
    return manifest.digest == content_digest(version.path)


def _is_copy(path: Path, manifest: Manifest) -> bool:
    return path.exists() and read_manifest(path) == replace(manifest, digest="")
