"""`HOST:PORT`, read and written. An IPv6 host stands in brackets."""

from contextlib import suppress
from urllib.parse import urlsplit

from zooserve.errors import InvalidInput

Address = tuple[str, int]


def split_address(text: str, name: str = "the address") -> Address:
    """Raises `InvalidInput`, which calls the text by `name`."""
    with suppress(ValueError):
        parts = urlsplit(f"//{text}")
        if parts.hostname and parts.port and parts.netloc == text and parts.username is None:
            return parts.hostname.encode("idna").decode(), parts.port
    raise InvalidInput(f"{name} must be HOST:PORT, not {text!r}")


def join_address(address: Address) -> str:
    host, port = address
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
