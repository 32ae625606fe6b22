"""Hands a running server a new version, as a deployment would."""

import shutil
import time
from pathlib import Path

from zooserve import Client

_PATIENCE_SECONDS = 120


def stage(version: Path, model: Path) -> None:
    """Copy it beside the model's versions, where the server does not look."""
    shutil.copytree(version, model / "next")


def swap(client: Client, model: Path) -> None:
    """Publish what was staged, and wait until it alone serves. Then remove the older versions."""
    older = [folder for folder in model.iterdir() if folder.name.isdigit()]
    number = max(int(folder.name) for folder in older) + 1
    (model / "next").rename(model / str(number))
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while [it.version for it in client.models(model.name) if it.state == "available"] != [number]:
        if time.monotonic() > deadline:
            raise TimeoutError(f"version {number} of {model.name} did not take over")
        time.sleep(0.25)
    for folder in older:
        shutil.rmtree(folder)
