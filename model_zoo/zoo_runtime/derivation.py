"""Has a child process study a SavedModel, so that a crash or a hang there costs little."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from zoo_runtime.child import Child, ChildDied
from zoo_store.manifest import Manifest, ServedSignature
from zoo_store.version import Version
from zooserve.errors import FailedPrecondition, Internal

COMPILING_IS_OFF = "compiling is switched off"
# The longest that trying out or compiling one signature may take.
STEP_SECONDS = 600
INSPECTOR = "zoo_runtime.analysis.inspector:Inspector"


def derive_manifest(
    saved_model: Path, extras: Path, *, tags: tuple[str, ...] = ("serve",), compile: bool = True
) -> Manifest:
    """Decide how each signature may run, and write its checks and compiled copy into `extras`.

    Raises `FailedPrecondition` if the model will not load.
    """
    if not is_saved_model(saved_model):
        raise FailedPrecondition(f"{saved_model} is not a SavedModel: it has no saved_model.pb")
    with closing(_Inspection(saved_model, tags, extras)) as inspection:
        signatures = inspection.describe()
        for name, served in signatures.items():
            if not served.traits.not_batched:
                served = inspection.step("confirm_rows", name, served, served.without_batching)
            if not served.traits.not_compiled:
                served = (
                    inspection.step("compile", name, served, served.without_copy)
                    if compile
                    else served.without_copy(COMPILING_IS_OFF)
                )
            signatures[name] = served
    return Manifest(signatures=signatures)


def retime_manifest(version: Version, manifest: Manifest) -> Manifest:
    """Check and time the stored copies again, on this processor."""
    with closing(_Inspection(version.path, ("serve",), version.extras)) as inspection:
        timed = {
            name: inspection.step("retime", name, served, served.without_copy)
            for name, served in manifest.signatures.items()
            if served.compiled
        }
    return replace(manifest, signatures=manifest.signatures | timed)


def is_saved_model(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("saved_model.pb", "saved_model.pbtxt"))


class _Inspection:
    """An inspector in a child process, which is replaced if a step brings it down."""

    def __init__(self, saved_model: Path, tags: tuple[str, ...], extras: Path) -> None:
        self._arguments = (saved_model, tags, extras, STEP_SECONDS)
        self._child: Child | None = None

    def describe(self) -> dict[str, ServedSignature]:
        try:
            signatures: dict[str, ServedSignature] = self._running().call("describe")
        except (ChildDied, Internal) as error:
            raise FailedPrecondition(f"TensorFlow cannot load it: {error}") from error
        return signatures

    def step(
        self,
        step: str,
        name: str,
        served: ServedSignature,
        give_up: Callable[[str], ServedSignature],
    ) -> ServedSignature:
        try:
            result: ServedSignature = self._running().call(step, name, served)
        except (ChildDied, Internal) as error:
            self.close()
            return give_up(f"trying it crashed or took over {STEP_SECONDS} s: {error}")
        return result

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None

    def _running(self) -> Child:
        self._child = self._child or Child(INSPECTOR, *self._arguments)
        return self._child
