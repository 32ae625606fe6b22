"""What every dialect and transport exchanges."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import NamedTuple

from zoo_load.subjects import Subject
from zooserve.tensors import Tensors


class Request(NamedTuple):
    """`path` is an HTTP path or a gRPC method."""

    path: str
    body: bytes
    headers: dict[str, str] | None = None


class Response(NamedTuple):
    """`headers` are HTTP's, or gRPC's trailing metadata."""

    body: bytes
    headers: Mapping[str, str]


class Answer(NamedTuple):
    """What a server does not say is empty. `site` is `edge` or `cloud` in a cascade."""

    outputs: Tensors
    version: str = ""
    cache: str = ""
    site: str = ""


# Raises a `ZooserveError` if the call fails.
Send = Callable[[Request], Response]


class Dialect(ABC):
    def __init__(self, subject: Subject) -> None:
        self.subject = subject

    @abstractmethod
    def write(self, inputs: Tensors) -> Request: ...

    @abstractmethod
    def read(self, response: Response) -> Answer: ...
