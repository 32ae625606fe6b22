"""Small real zoos to bundle, made from the stored one without TensorFlow."""

import shutil
from pathlib import Path

from zoo_runtime.sealing import seal
from zoo_store.zoo import Zoo

STORED = Zoo(Path(__file__).parent.parent / "stored_zoos/format-1").version("salary")


def salary_zoo(folder):
    zoo = Zoo(folder)
    add_version(zoo)
    return zoo


def add_version(zoo, change=lambda manifest: manifest, model="salary"):
    """Publish the stored model again, with `change` made to its manifest."""
    with zoo.draft() as draft:
        shutil.copytree(STORED.path, draft, dirs_exist_ok=True)
        seal(draft, change(STORED.manifest()))
        return zoo.publish(model, draft)


def contents(folder):
    return {it.relative_to(folder): it.read_bytes() for it in folder.rglob("*") if it.is_file()}
