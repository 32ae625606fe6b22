"""Who may change what a server serves."""

import hmac
import ipaddress

from zoo_gateway.settings import Settings
from zooserve.errors import PermissionDenied


def require_admin(settings: Settings, peer: str, authorization: str | bytes | None) -> None:
    """With a key set, every caller needs it. With none, only a server that is not exposed obeys.

    A loopback peer proves nothing on an exposed server, since a proxy beside it looks the same.
    """
    if settings.admin_key:
        expected = f"Bearer {settings.admin_key}".encode()
        if not (
            isinstance(authorization, str) and hmac.compare_digest(authorization.encode(), expected)
        ):
            raise PermissionDenied("this call needs the metadata 'authorization: Bearer ADMIN_KEY'")
    elif not (peer.startswith("unix:") or is_loopback(settings.host)):
        raise PermissionDenied(
            "this server is reachable from other machines, so it takes this call only with a key: "
            "set ZOOSERVE_ADMIN_KEY, or listen on loopback with ZOOSERVE_HOST=127.0.0.1"
        )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
