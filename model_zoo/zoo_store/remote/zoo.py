"""A zoo in an object store, where nothing can be renamed or locked."""

import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Self

from zoo_store.folders import cache_folder
from zoo_store.remote.bucket import Bucket
from zoo_store.remote.listing import CLAIMED, COMMITTED, Folder, Listing
from zoo_store.remote.mirrors import is_held
from zoo_store.remote.version import RemoteVersion
from zoo_store.routing import ROUTING, Routing, decode_routing
from zoo_store.version import Version
from zoo_store.zoo import BaseZoo, Zoo, check_model_name
from zooserve.errors import FailedPrecondition, NotFound, Unavailable, ZooserveError

_ZOO_MARKER = ".zooserve"
_LISTING_SECONDS = 0.5
_STEERING_ATTEMPTS = 50
_ABANDONED_AFTER = timedelta(days=1)


class RemoteZoo(BaseZoo):
    """Any method raises `Unavailable` if the store is out of reach.

    `models` lists the bucket, and for half a second the other readers reuse that listing, so one
    look at every model costs one request.
    """

    def __init__(self, url: str) -> None:
        self._bucket = Bucket(url)
        self._lock = threading.Lock()
        self._latest, self._listed_at = Listing([]), -math.inf
        self._routings: dict[str, tuple[Routing, str | None]] = {}

    def __str__(self) -> str:
        return str(self._bucket)

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (str(self),)

    def models(self) -> list[str]:
        listing = self._listing(fresh=True)
        if listing.empty:
            raise NotFound(f"there is no zoo at {self}; `zooserve init` makes one")
        return listing.models()

    def versions(self, model: str) -> list[Version]:
        check_model_name(model)
        return [RemoteVersion.of(self._bucket, it) for it in self._listing().finished(model)]

    @contextmanager
    def draft(self) -> Iterator[Path]:
        # Tried now, so that nobody trains for an hour and only then learns of a refusal.
        if self._bucket.create(_ZOO_MARKER) and self._bucket.create(_ZOO_MARKER):
            raise FailedPrecondition(
                f"the store of {self} ignores conditional writes, which publishing needs"
            )
        with Zoo(cache_folder() / "uploads").draft() as draft:
            yield draft

    def next_number(self, model: str) -> int:
        claimed = [folder.number + 1 for folder in self._listing(fresh=True).folders(model)]
        return max([super().next_number(model), *claimed])

    def publish(self, model: str, draft: Path) -> Version:
        number = self.next_number(model)
        while not self._bucket.create(f"{model}/{number}/{CLAIMED}"):
            number += 1  # another run took this number first
        files = [path for path in draft.rglob("*") if path.is_file()]
        # The graph goes last for TensorFlow Serving, which knows nothing of the markers.
        for file in sorted(files, key=lambda path: path.stem == "saved_model"):
            self._bucket.upload(f"{model}/{number}/{file.relative_to(draft).as_posix()}", file)
        self._bucket.create(f"{model}/{number}/{COMMITTED}")
        self._forget_listing()
        version = self.version(model, number)
        with suppress(ZooserveError):  # a publisher need not be allowed to delete
            self._sweep_abandoned(model, number)
        return version

    def routing(self, model: str) -> Routing:
        check_model_name(model)
        entry = self._listing().routings.get(model)
        if entry is None:
            return Routing()
        known = self._routings.get(model)
        routing, _ = known if known and known[1] == entry.tag else self._read_routing(model)
        return routing

    def steer(self, model: str, change: Callable[[Routing], Routing]) -> Routing:
        self._forget_listing()
        self.version(model)
        for _ in range(_STEERING_ATTEMPTS):
            before, tag = self._read_routing(model)
            routing = change(before)
            written = self._bucket.swap(f"{model}/{ROUTING}", routing.encode(), tag)
            self._forget_listing()
            if written:
                return routing
            time.sleep(random.uniform(0, 0.1))
        raise Unavailable(f"others keep changing the routing of {model}; try again")

    def remove(self, version: Version) -> bool:
        """Only the servers on this machine can be seen."""
        assert isinstance(version, RemoteVersion)
        if is_held(version.path):
            return False
        try:
            self._delete(version.folder)
        finally:
            self._forget_listing()
        return True

    def logs(self, model: str) -> Path:
        return cache_folder() / "logs" / str(self).removeprefix("s3://") / model

    def _listing(self, fresh: bool = False) -> Listing:
        with self._lock:
            if fresh or time.monotonic() - self._listed_at > _LISTING_SECONDS:
                self._latest = Listing(self._bucket.entries())
                self._listed_at = time.monotonic()
            return self._latest

    def _forget_listing(self) -> None:
        with self._lock:
            self._listed_at = -math.inf

    def _read_routing(self, model: str) -> tuple[Routing, str | None]:
        found = self._bucket.read(f"{model}/{ROUTING}")
        if found is None:
            return Routing(), None
        content, tag = found
        known = self._routings[model] = decode_routing(model, content), tag
        return known

    def _delete(self, folder: Folder) -> None:
        """A folder is hidden while it is claimed but not committed, so the claim goes last."""
        self._bucket.create(f"{folder.key}/{CLAIMED}")
        for name in (COMMITTED, *folder.entries.keys() - {CLAIMED, COMMITTED}, CLAIMED):
            self._bucket.delete(f"{folder.key}/{name}")

    def _sweep_abandoned(self, model: str, published: int) -> None:
        """Delete what killed runs left, going by the store's clock and not this machine's."""
        folders = self._listing().folders(model)
        touched = {it.key: max(entry.modified for entry in it.entries.values()) for it in folders}
        for folder in folders:
            idle = max(touched.values()) - touched[folder.key]
            if folder.unfinished and folder.number < published and idle > _ABANDONED_AFTER:
                self._delete(folder)
