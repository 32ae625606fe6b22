"""Has a child process study a SavedModel, so that a crash or a hang there costs little."""

from pathlib import Path

from msgspec.structs import replace

from zoo_runtime.child import Child, ChildDied
from zoo_store.manifest import Manifest, ServedSignature
from zoo_store.version import Version
from zooserve.errors import FailedPrecondition, Internal

COMPILING_IS_OFF = "compiling is switched off"
# The longest that compiling one signature may take.
COMPILE_SECONDS = 600

_INSPECTOR = "zoo_runtime.analysis.inspector:Inspector"


def derive_manifest(
    saved_model: Path, extras: Path, *, tags: tuple[str, ...] = ("serve",), compile: bool = True
) -> Manifest:
    """Decide how each signature may run, and write its checks and compiled copy into `extras`.

    Raises `FailedPrecondition` if the model will not load.
    """
    if not any((saved_model / name).is_file() for name in ("saved_model.pb", "saved_model.pbtxt")):
        raise FailedPrecondition(f"{saved_model} is not a SavedModel: it has no saved_model.pb")
    child = Child(_INSPECTOR, saved_model, tags)
    try:
        signatures = _describe(child)
        for name, served in signatures.items():
            if served.traits.not_compiled:
                continue
            if not compile:
                signatures[name] = served.without_copy(COMPILING_IS_OFF)
                continue
            try:
                signatures[name] = child.call("compile", name, served, extras, COMPILE_SECONDS)
            except (ChildDied, Internal) as error:
                signatures[name] = served.without_copy(f"compiling crashed or hung: {error}")
                child.close()
                child = Child(_INSPECTOR, saved_model, tags)
    finally:
        child.close()
    return Manifest(signatures=signatures)


def retime_manifest(version: Version, manifest: Manifest) -> Manifest:
    """Check and time the stored copies again, on this processor."""
    with Child(_INSPECTOR, version.path, ("serve",)) as child:
        signatures = {
            name: child.call("retime", name, served, version.extras) if served.compiled else served
            for name, served in manifest.signatures.items()
        }
    return replace(manifest, signatures=signatures)


def _describe(child: Child) -> dict[str, ServedSignature]:
    try:
        signatures: dict[str, ServedSignature] = child.call("describe")
    except (ChildDied, Internal) as error:
        raise FailedPrecondition(f"TensorFlow cannot load it: {error}") from error
    return signatures
