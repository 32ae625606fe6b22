"""The committed description of a starter model: a JSON card, and its weights beside it."""

from pathlib import Path

import msgspec
import numpy as np

import zoo_starters
from zoo_store.manifest import Cascade, Interface, Manifest, Precision
from zoo_store.steps import Step
from zoo_training.job import Recipe

FOLDER = Path(zoo_starters.__file__).parent


class Card(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`precision` and `metrics` are what the job chose and measured when it made the starter."""

    job: str
    architecture: str
    preprocessing: Step
    interface: Interface
    precision: Precision
    metrics: dict[str, float]
    provenance: dict[str, str]
    cascade: Cascade | None = None


def write_card(
    folder: Path, name: str, job: str, recipe: Recipe, precision: Precision, manifest: Manifest
) -> None:
    card = Card(
        job=job,
        architecture=recipe.architecture,
        preprocessing=recipe.preprocessing,
        interface=recipe.interface,
        precision=precision,
        metrics=manifest.metrics,
        provenance=manifest.provenance,
        cascade=manifest.cascade,
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.json").write_bytes(msgspec.json.format(msgspec.json.encode(card)) + b"\n")
    np.savez_compressed(folder / f"{name}.npz", allow_pickle=False, **recipe.weights)


def read_card(name: str) -> tuple[Card, Recipe]:
    card = msgspec.json.decode((FOLDER / f"{name}.json").read_bytes(), type=Card)
    with np.load(FOLDER / f"{name}.npz") as weights:
        return card, Recipe(
            architecture=card.architecture,
            preprocessing=card.preprocessing,
            interface=card.interface,
            weights=dict(weights),
        )
