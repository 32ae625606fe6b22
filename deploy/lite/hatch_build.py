"""Takes what the two distributions have in common from the full one's `pyproject.toml`."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement


class SharedMetadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        full = tomllib.loads(Path(self.root, "../../pyproject.toml").read_text("utf-8"))["project"]
        bounded = {Requirement(line).name: line for line in full["dependencies"]}
        metadata["dependencies"] = [bounded[name] for name in self.config["dependencies"]]
        metadata.update({field: full[field] for field in ("license", "requires-python", "scripts")})
