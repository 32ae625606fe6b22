"""What one listing of a bucket says about the zoo in it."""

from collections import defaultdict
from dataclasses import dataclass

from zoo_store.remote.bucket import Entry
from zoo_store.routing import ROUTING
from zoo_store.zoo import MODEL_NAME, is_version_name

# Both markers lie inside the version, so that deleting its folder by hand frees its number.
CLAIMED = ".claimed"
COMMITTED = ".committed"


@dataclass(frozen=True)
class Folder:
    """The objects under `MODEL/NAME/`, by their names within it."""

    model: str
    name: str
    entries: dict[str, Entry]

    @property
    def key(self) -> str:
        return f"{self.model}/{self.name}"

    @property
    def number(self) -> int:
        return int(self.name)

    @property
    def unfinished(self) -> bool:
        """A folder with neither marker was uploaded by hand, and is for the gate to judge."""
        return CLAIMED in self.entries and COMMITTED not in self.entries


class Listing:
    def __init__(self, entries: list[Entry]) -> None:
        self.empty = not entries
        self.routings: dict[str, Entry] = {}
        self._models: dict[str, dict[str, Folder]] = defaultdict(dict)
        for entry in entries:
            match entry.key.split("/", 2):
                case [model, name] if name == ROUTING:
                    self.routings[model] = entry
                case [model, name, file] if MODEL_NAME.fullmatch(model) and is_version_name(name):
                    folder = self._models[model].setdefault(name, Folder(model, name, {}))
                    folder.entries[file] = entry

    def models(self) -> list[str]:
        return [model for model in sorted(self._models) if self.finished(model)]

    def folders(self, model: str) -> list[Folder]:
        return [folder for _, folder in sorted(self._models.get(model, {}).items())]

    def finished(self, model: str) -> list[Folder]:
        """Oldest first. Of `01` and `1`, the later name counts."""
        found = {it.number: it for it in self.folders(model) if not it.unfinished}
        return [found[number] for number in sorted(found)]
