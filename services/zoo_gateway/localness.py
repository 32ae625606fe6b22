"""Keeps web pages elsewhere from using a browser to reach a server on loopback.

A page's own site is in `Origin`. One that points its name at 127.0.0.1 shows it in `Host`.
"""

import functools
import ipaddress
import socket
from urllib.parse import urlsplit

from zoo_gateway.settings import RestSettings
from zooserve.errors import PermissionDenied


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


class Locals:
    """Judges the requests that come without a key."""

    def __init__(self, settings: RestSettings | None) -> None:
        own = socket.gethostname()
        allowed = settings.allowed_hosts if settings else ()
        self._names = {name.lower() for name in (own, own.partition(".")[0], *allowed)}
        self._any_origin = bool(settings and settings.cors)
        self.check = functools.lru_cache(64)(self._check)

    def _check(self, host: bytes | None, origin: bytes | None, is_admin: bool) -> None:
        """A browser always sends `Host`, and sends `Origin` with all but a plain GET."""
        addressed = "localhost" if host is None else _name(b"//" + host)
        page = "localhost" if origin is None else _name(origin)
        if is_admin:
            if not (is_loopback(addressed) and is_loopback(page)):
                raise PermissionDenied(
                    "with no key set, this call needs a Host and an Origin such as localhost; "
                    "set ZOOSERVE_ADMIN_KEY to make it from elsewhere"
                )
        elif not (self._is_ours(addressed) or _is_address(addressed)):
            raise PermissionDenied(
                f"this server does not go by the name {addressed!r}; start it with --allow-host "
                "NAME, or with an API key"
            )
        elif not (self._is_ours(page) or self._any_origin):
            raise PermissionDenied("with no API key set, this server answers no web page elsewhere")

    def _is_ours(self, name: str) -> bool:
        return is_loopback(name) or name in self._names


def _name(url: bytes) -> str:
    try:
        return (urlsplit(url.decode("latin-1")).hostname or "").removesuffix(".")
    except ValueError:
        return ""


def _is_address(host: str) -> bool:
    """An address, unlike a name, cannot be pointed somewhere else."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
