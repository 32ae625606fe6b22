"""Publishes a user's own SavedModel or `.keras` file as a model's next version."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from zoo_runtime.child import call_in_child
from zoo_runtime.declaring import ImageDeclaration, declare
from zoo_runtime.derivation import derive_manifest, is_saved_model
from zoo_runtime.sealing import seal, verified_manifest
from zoo_runtime.servable import Servable
from zoo_store.manifest import Manifest
from zoo_store.version import EXTRAS, REPORT, Version, files_in
from zoo_store.zoo import BaseZoo, Zoo, check_model_name, versions_in
from zooserve.errors import InvalidInput


def import_model(
    path: Path, zoo: BaseZoo, name: str, image: ImageDeclaration | None = None
) -> Version:
    """`path` is only read. Nothing is published unless the model loads and fits `image`."""
    check_model_name(name)
    source = _find(path)
    if isinstance(zoo, Zoo) and zoo.root.resolve().is_relative_to(source.resolve()):
        raise InvalidInput(f"the zoo must not be inside {source}, which is copied into it")
    with zoo.draft() as draft:
        manifest = _bring_in(source, draft)
        if image:
            if manifest.task:
                raise InvalidInput(f"{source} was trained by zooserve, and has its preprocessing")
            servable = Servable(Version(name, 0, draft), manifest, draft / EXTRAS)
            seal(draft, declare(servable, image))
        return zoo.publish(name, draft)


def _find(path: Path) -> Path:
    if path.is_file() and path.suffix == ".keras":
        return path
    # A version's own folder, its saved_model.pb, or a folder of versions.
    candidates = [path.parent] if path.stem == "saved_model" and path.is_file() else [path]
    candidates += [version.path for version in versions_in("", path)[-1:]]
    for folder in candidates:
        if is_saved_model(folder):
            return folder
    raise InvalidInput(
        f"{candidates[-1]} is not a SavedModel (a folder with saved_model.pb), "
        "a folder of numbered SavedModels, or a .keras file"
    )


def _bring_in(source: Path, draft: Path) -> Manifest:
    """Fill the draft with a sealed version."""
    if source.is_file():
        call_in_child("zoo_runtime.keras_files", "export", source, draft)
    else:
        stored = verified_manifest(Version("", 0, source))
        for file in [*files_in(source), *(source / EXTRAS).glob(REPORT)]:
            # Contents only: a read-only source must not make a draft that cannot be finished.
            target = draft / file.relative_to(source)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
        if stored:
            return stored
    extras = draft / EXTRAS
    shutil.rmtree(extras, ignore_errors=True)  # without a manifest, nothing vouches for them
    extras.mkdir(parents=True)
    provenance = {
        "imported_from": source.resolve().name,
        "imported_at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    return seal(draft, replace(derive_manifest(draft, extras), provenance=provenance))
