"""Where zooserve keeps its own files. `ZOOSERVE_HOME` moves them all."""

import os
from pathlib import Path

import platformdirs

from zoo_store.zoo import BaseZoo, Zoo


def open_zoo(location: str | None) -> BaseZoo:
    """The zoo in a folder or at an `s3://` address, or else the user's default one."""
    if location and "://" in location:
        from zoo_store.remote.zoo import RemoteZoo

        return RemoteZoo(location)
    return Zoo(Path(location)) if location else default_zoo()


def default_zoo() -> Zoo:
    home = Path(os.environ.get("ZOOSERVE_HOME") or platformdirs.user_data_path("zooserve"))
    return Zoo(home / "zoo")


def cache_folder() -> Path:
    """For whatever can be made again: data sets, and what is derived from plain SavedModels."""
    home = os.environ.get("ZOOSERVE_HOME")
    return Path(home) / "cache" if home else platformdirs.user_cache_path("zooserve")
