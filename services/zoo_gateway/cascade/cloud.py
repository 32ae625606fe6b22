"""The cloud gateway as an edge server knows it: what it serves, and whether it answers."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from zoo_gateway.cascade.link import Link
from zoo_gateway.settings import CloudSettings
from zoo_workers.planner import State
from zooserve.errors import DeadlineExceeded, NotFound, Unavailable, ZooserveError
from zooserve.v1 import inference_pb2 as pb

EDGE, CLOUD = "edge", "cloud"

# Between listings: never less than the first, and the second while nothing suggests a change.
_SHORTEST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 15.0
# A first listing also pays for the handshakes, which take a satellite link several seconds.
_LISTING_SECONDS = 10.0
# A near cloud's models are known before the first call; a far one does not hold up the start.
_START_SECONDS = 0.25

logger = logging.getLogger(__name__)


class Cloud:
    """`models` holds the versions that the cloud last said it serves, by name and number."""

    def __init__(self, settings: CloudSettings) -> None:
        self.timeout_seconds = settings.timeout_seconds
        self.models: dict[str, dict[int, pb.ModelInfo]] = {}
        # Why the last listing failed, if it did.
        self.absence: str | None = None
        self.tried = asyncio.Event()
        self._address = settings.address
        self._link = Link(settings)
        self._doubted = asyncio.Event()
        self._listing: asyncio.Task[None] | None = None

    async def predict(
        self, request: pb.PredictRequest, seconds: float
    ) -> tuple[pb.PredictResponse, pb.ModelInfo]:
        """The response and the version that gave it. Fails at once while the cloud is away."""
        self.require_presence()
        response = await self._link.predict(request, seconds)
        return response, await self._version(request.model, response.version)

    @asynccontextmanager
    async def within(self, seconds: float) -> AsyncIterator[None]:
        """Bounds a consultation, and checks on the cloud if it fails."""
        try:
            async with asyncio.timeout(seconds):
                yield
        except (TimeoutError, DeadlineExceeded):
            self.doubt()
            raise DeadlineExceeded(f"the cloud did not answer within {seconds:.2g} s") from None
        except (Unavailable, NotFound):
            self.doubt()
            raise

    def require_presence(self) -> None:
        if self.absence:
            raise Unavailable(f"the cloud is away: {self.absence}")

    def doubt(self) -> None:
        """Have the cloud's models listed again soon."""
        self._doubted.set()

    async def watch(self) -> None:
        while True:
            await self._relist()
            await asyncio.sleep(_SHORTEST_PAUSE_SECONDS)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._doubted.wait(), _LONGEST_PAUSE_SECONDS)
            self._doubted.clear()

    async def close(self) -> None:
        await self._link.close()

    async def _version(self, model: str, number: int) -> pb.ModelInfo:
        # Twice, as a listing that was already on its way may be older than the version.
        for _ in range(2):
            if number not in self.models.get(model, ()):
                await self._relist()
        if number not in self.models.get(model, ()):
            raise Unavailable(f"the cloud's {model} is changing versions; try again")
        return self.models[model][number]

    async def _relist(self) -> None:
        """All who ask at once share one listing."""
        if self._listing is None or self._listing.done():
            self._listing = asyncio.create_task(self._list())
        await asyncio.shield(self._listing)

    async def _list(self) -> None:
        try:
            listed = await self._link.list_models(max(_LISTING_SECONDS, self.timeout_seconds))
        except ZooserveError as error:
            if not self.absence:
                logger.warning("The cloud at %s is away: %s", self._address, error)
            self.absence = str(error)
            self.doubt()
        else:
            if self.absence:
                logger.info("The cloud at %s is back", self._address)
            self.absence, self.models = None, {}
            for info in listed:
                if info.state == State.AVAILABLE:
                    self.models.setdefault(info.name, {})[info.version] = info
            if not listed or any(info.state == State.LOADING for info in listed):
                self.doubt()
        self.tried.set()


def live_version(versions: dict[int, pb.ModelInfo]) -> pb.ModelInfo | None:
    return next((info for info in versions.values() if "live" in info.roles), None)


@asynccontextmanager
async def open_cloud(settings: CloudSettings) -> AsyncIterator[Cloud]:
    cloud = Cloud(settings)
    watching = asyncio.create_task(cloud.watch())
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(cloud.tried.wait(), _START_SECONDS)
        yield cloud
    finally:
        watching.cancel()
        await cloud.close()
