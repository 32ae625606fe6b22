"""Where zooserve keeps its own files. `ZOOSERVE_HOME` moves them all."""

import os
from pathlib import Path

import platformdirs


def default_zoo() -> Path:
    return Path(os.environ.get("ZOOSERVE_HOME") or platformdirs.user_data_path("zooserve")) / "zoo"


def cache_folder() -> Path:
    """For whatever can be made again: data sets, and what is derived from plain SavedModels."""
    home = os.environ.get("ZOOSERVE_HOME")
    return Path(home) / "cache" if home else platformdirs.user_cache_path("zooserve")
