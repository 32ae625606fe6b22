"""What a comparison found. Its JSON is these structures, field for field."""

from enum import StrEnum

import msgspec

from zoo_load.compare.links import Link


class Mode(StrEnum):
    EDGE = "edge only"
    CLOUD = "cloud only"
    CASCADE = "cascade"


class Latency(msgspec.Struct, frozen=True, kw_only=True):
    """In milliseconds, of the calls that were answered."""

    p50: float
    mean: float
    p95: float


class Run(msgspec.Struct, frozen=True, kw_only=True):
    """Some photos sent one way, one at a time. `unaided` were unsure and got no help."""

    mode: Mode
    photos: int
    answered: int
    by_cloud: int
    unaided: int
    accuracy: float | None
    sent_bytes: int
    latency_ms: Latency | None

    @property
    def kilobytes_per_photo(self) -> float:
        return self.sent_bytes / self.photos / 1000


class LinkRuns(msgspec.Struct, frozen=True, kw_only=True):
    link: Link
    runs: list[Run]


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    """`overall` is for all the photos with nothing slowed; `links` for a sample of them.

    Memory is known only for a server that the comparison started.
    """

    edge_model: str
    cloud_model: str
    synthetic: bool
    unreadable: int
    overall: list[Run]
    links: list[LinkRuns]
    edge_megabytes: float | None
    cloud_megabytes: float | None

    def megabytes(self, mode: Mode) -> tuple[float | None, float | None]:
        """What the mode needs on the device, and in the cloud."""
        return (
            0 if mode is Mode.CLOUD else self.edge_megabytes,
            0 if mode is Mode.EDGE else self.cloud_megabytes,
        )
