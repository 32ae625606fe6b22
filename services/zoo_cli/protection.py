"""A server's keys and TLS: from its options to its settings, and from those to words."""

import ssl
from pathlib import Path

from zoo_gateway.key_file import read_keys
from zoo_gateway.localness import is_loopback
from zoo_gateway.settings import Key, Settings, Tls
from zooserve.credentials import check_key, load_authority, load_identity
from zooserve.errors import InvalidInput


def gather_keys(admin_key: str | None, api_key: str | None, file: Path | None) -> tuple[Key, ...]:
    """The keys that close a server to callers without one."""
    keys = [] if api_key is None else [Key(check_key(api_key, "--api-key"))]
    keys += read_keys(file) if file else []
    every = [key.key for key in keys] + ([check_key(admin_key, "--admin-key")] if admin_key else [])
    if len(set(every)) < len(every):
        raise InvalidInput("the same key is given twice, so what it may do is unclear")
    return tuple(keys)


def load_tls(
    certificate: Path | None, key: Path | None, client_authority: Path | None
) -> tuple[Tls, ssl.SSLContext] | tuple[None, None]:
    """For gRPC, and for REST."""
    if not (certificate or key or client_authority):
        return None, None
    if not (certificate and key):
        raise InvalidInput("TLS needs both --tls-cert and --tls-key")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    load_identity(context, certificate, key)
    if client_authority:
        load_authority(context, client_authority)
        context.verify_mode = ssl.CERT_REQUIRED
    tls = Tls(
        key=_pem(key),
        certificate=_pem(certificate),
        authority=_pem(client_authority) if client_authority else "",
        verify_clients=bool(client_authority),
    )
    return tls, context


def describe_protection(settings: Settings) -> str:
    is_local = is_loopback(settings.host)
    if settings.keys:
        keys = "every call needs a key"
    else:
        who = "this machine" if is_local else "anyone who reaches the port"
        admin = "need the key" if settings.admin_key else "need no key" if is_local else "are off"
        keys = f"{who} may predict, and admin calls {admin}"
    if (tls := settings.grpc.tls) is None:
        return f"{keys}; no TLS"
    only = " on gRPC only" if settings.rest and not settings.rest.tls else ""
    return f"{keys}; {'mutual ' if tls.verify_clients else ''}TLS{only}"


def _pem(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")
