"""Which version should be live, as far as the zoo alone can tell."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from zoo_store.manifest import Interface, Manifest
from zoo_store.routing import Routing
from zoo_store.steps import TableStep, TextStep
from zoo_store.version import Version
from zoo_store.zoo import BaseZoo
from zooserve.errors import FailedPrecondition
from zooserve.tensors import RAW_SIGNATURE, Signature, TensorSpec

# Names, in a manifest's provenance, the digest of the data on which its metrics were measured.
TEST_DATA = "test_data"
# Every job's headline metric is a score of at most 1.
CLEARLY_WORSE = 0.01


class Standing(NamedTuple):
    """The version that should be live, and why each held one waits for `promote --force`."""

    live: int | None
    held: dict[int, str]


def standing(versions: Sequence[Version], routing: Routing) -> Standing:
    """Replays the versions in order, so that every gateway and every restart decides alike."""
    live: tuple[Version, Manifest | None] | None = None
    held = {}
    for version in versions:
        try:
            manifest = version.manifest()
        except FailedPrecondition:
            continue  # it cannot load, and says why when it is tried
        refusal = routing.refused.get(version.number)
        is_refused = refusal and (manifest is None or manifest.digest == refusal.digest)
        reason = refusal.reason if refusal and is_refused else None
        if live and live[1] and not reason:
            reason = _objection(live[0], live[1], manifest)
        if reason and version.number not in routing.approved:
            held[version.number] = reason
        elif routing.allows_live(version.number):
            live = version, manifest
    return Standing(live[0].number if live else None, held)


def live_version(zoo: BaseZoo, model: str) -> Version | None:
    versions = zoo.versions(model)
    live = standing(versions, zoo.routing(model)).live
    return next((version for version in versions if version.number == live), None)


def interface_changes(live: Version, before: Interface, after: Interface) -> list[str]:
    return [
        f"{kind}: {_listed(old)} in {live}, but {_listed(new)} here"
        for kind, old, new in (
            ("labels", before.labels, after.labels),
            ("target", (before.target or "",), (after.target or "",)),
            ("columns", sorted(before.columns), sorted(after.columns)),
        )
        if old != new
    ]


def _objection(live: Version, before: Manifest, after: Manifest | None) -> str | None:
    if before.preprocessing and not (after and after.preprocessing):
        return f"it lacks the {RAW_SIGNATURE} signature that {live} has, or is not yet whole"
    if after is None:
        return None  # a plain SavedModel is judged by replaying recent calls
    if changes := _breaks(live, before, after):
        return f"it would break callers ({'; '.join(changes)})"
    tested_on = before.provenance.get(TEST_DATA)
    if tested_on and tested_on == after.provenance.get(TEST_DATA):
        for name, old in list(before.metrics.items())[:1]:
            if (new := after.metrics.get(name, old)) < old - CLEARLY_WORSE:
                return (
                    f"its {name} is {new:.4g}, against {old:.4g} for {live} on the same test data"
                )
    return None


def _breaks(live: Version, before: Manifest, after: Manifest) -> list[str]:
    if before.task and after.task and before.task != after.task:
        return [f"{live} is a {before.task} model, but this is a {after.task} model"]
    changes = (
        interface_changes(live, before.interface, after.interface) if before.preprocessing else []
    )
    # Features and token ids mean something to one version only, so callers use `raw`.
    if not isinstance(before.preprocessing, TableStep | TextStep):
        for name, served in before.signatures.items():
            if name not in after.signatures:
                changes.append(f"signature {name!r} is gone")
            elif not _serves_callers_of(served.signature, after.signatures[name].signature):
                changes.append(f"signature {name!r} has other inputs or outputs")
    return changes


def _serves_callers_of(old: Signature, new: Signature) -> bool:
    required = new.inputs.keys() - set(new.optional)
    return (
        required <= old.inputs.keys() - set(old.optional)
        and _all_within(old.inputs, new.inputs)
        and _all_within(old.outputs, new.outputs)
    )


def _all_within(old: Mapping[str, TensorSpec], new: Mapping[str, TensorSpec]) -> bool:
    return all(
        name in new and spec.dtype == new[name].dtype and new[name].fits(spec.shape or ())
        for name, spec in old.items()
    )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
