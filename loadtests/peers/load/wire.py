"""What the generator needs of a transport."""

from collections import Counter
from typing import Protocol

# The ticket that a request was sent with, and the reply's body, or None if the call failed.
Replies = list[tuple[int, bytes | None]]


class Wire(Protocol):
    """The state of one connection. It touches no socket: bytes to write gather in `outgoing`."""

    outgoing: list[bytes | memoryview]

    def send(self, ticket: int, request: bytes) -> None: ...

    def receive(self, data: bytes) -> Replies: ...

    def failures(self) -> Counter[str]:
        """How many calls failed, by status."""
