"""The networks between a device and its cloud."""

import math
from dataclasses import dataclass

from zooserve.errors import InvalidInput

_LONGEST_ROUND_TRIP_MS = 10_000
_FEWEST_MEGABITS = 0.01
_TYPICAL_PHOTO_BYTES = 25_000


@dataclass(frozen=True)
class Link:
    """`megabits` is for each direction, per second. With none, the device is offline."""

    name: str
    round_trip_ms: float
    megabits: float

    def seconds_to_send(self, size: int) -> float:
        return size * 8 / (self.megabits * 1e6) if self.megabits else math.inf

    @property
    def slowness(self) -> float:
        return self.round_trip_ms / 1000 + self.seconds_to_send(_TYPICAL_PHOTO_BYTES)

    def __str__(self) -> str:
        if not self.megabits:
            return self.name
        return f"{self.name} ({self.round_trip_ms:g} ms, {self.megabits:g} Mbit/s)"


DIRECT = Link("direct", 0, math.inf)
OFFLINE = Link("offline", 0, 0)
PRESETS = (Link("LAN", 1, 1000), Link("4G", 60, 10), Link("satellite", 600, 2), OFFLINE)


def parse_link(text: str) -> Link:
    """A preset's name in any case, or `MS:MBIT`."""
    for link in PRESETS:
        if link.name.casefold() == text.casefold():
            return link
    try:
        round_trip_ms, megabits = map(float, text.split(":"))
    except ValueError:
        names = ", ".join(link.name for link in PRESETS)
        raise InvalidInput(
            f"there is no link {text!r}; give one of {names}, or the round trip in ms and the "
            "bandwidth in Mbit/s, as in 120:5"
        ) from None
    if not (
        0 <= round_trip_ms <= _LONGEST_ROUND_TRIP_MS and _FEWEST_MEGABITS <= megabits < math.inf
    ):
        raise InvalidInput(
            f"the link {text!r} needs a round trip of 0 to {_LONGEST_ROUND_TRIP_MS:,} ms, and "
            f"{_FEWEST_MEGABITS} Mbit/s or more"
        )
    return Link("custom", round_trip_ms, megabits)
