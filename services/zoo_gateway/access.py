"""Who may call what. Every protocol asks here, before any handler runs.

A call is first admitted, by what its headers prove, and then held to the models of its key.
"""

import hashlib
import secrets
from collections.abc import Callable
from contextvars import ContextVar
from enum import Enum, auto

from zoo_gateway.localness import Locals, is_loopback
from zoo_gateway.settings import Key, Settings
from zooserve.errors import PermissionDenied, Unauthenticated

_SEND = "send it as 'authorization: Bearer KEY'"

# The models of the key that the running call was admitted with, or `None` for all.
_scope: ContextVar[frozenset[str] | None] = ContextVar("scope", default=None)


class Need(Enum):
    """What a call asks of its caller.

    A `PREDICT` or `ADMIN` call that names no model is about all, and needs a key for all.
    """

    NOTHING = auto()
    # Any key will do, since the answer leaves out the models that fail `may_see`.
    ANY_KEY = auto()
    PREDICT = auto()
    ADMIN = auto()


class Access:
    """`admit_rpc` and `admit_http` raise `Unauthenticated` or `PermissionDenied`."""

    def __init__(self, settings: Settings) -> None:
        keys = [*settings.keys, *([Key(settings.admin_key, "admin")] if settings.admin_key else [])]
        self._salt = secrets.token_bytes()
        self._keys = {self._digest(key.key.encode()): key for key in keys}
        # An admin key alone leaves predictions open.
        self._closed = bool(settings.keys)
        # A loopback peer proves nothing on an exposed server: a proxy beside it looks the same.
        self._on_loopback = is_loopback(settings.host)
        self._locals = Locals(settings.rest)

    def guards(self, need: Need) -> bool:
        """Whether such a call may need a key. One that does not is not held to any models."""
        return need is Need.ADMIN or (self._closed and need is not Need.NOTHING)

    def admit_rpc(self, need: Need, authorization: bytes, peer: Callable[[], str]) -> None:
        """For a need that this `guards`. No web page can make a gRPC call."""
        if self._keys:
            self._admit_key(need, authorization)
        elif not (self._on_loopback or peer().startswith("unix:")):
            raise _exposed()

    def admit_http(self, need: Need, headers: dict[bytes, bytes], model: str) -> None:
        if self.guards(need) and self._keys:
            self._admit_key(need, headers.get(b"authorization", b""))
            check_scope(need, model)
        elif self._on_loopback:
            if need is not Need.NOTHING:
                self._locals.check(headers.get(b"host"), headers.get(b"origin"), need is Need.ADMIN)
        elif need is Need.ADMIN:
            raise _exposed()

    def _admit_key(self, need: Need, authorization: bytes) -> None:
        scheme, _, shown = authorization.partition(b" ")
        key = self._keys.get(self._digest(shown)) if scheme.lower() == b"bearer" else None
        if key is None and self._closed:
            fault = "the key is not one that it knows" if shown else "the call has none"
            raise Unauthenticated(f"this server needs a key, and {fault}; {_SEND}")
        if key is None or (need is Need.ADMIN and key.role != "admin"):
            raise PermissionDenied(f"this call needs an admin key (ZOOSERVE_ADMIN_KEY); {_SEND}")
        _scope.set(key.models)

    def _digest(self, key: bytes) -> bytes:
        """Only salted digests are compared, so the time taken says nothing about any key."""
        return hashlib.blake2s(key, key=self._salt).digest()


def check_scope(need: Need, model: str) -> None:
    """The refusal is the same whether or not the model exists."""
    scope = _scope.get()
    if scope is None or model in scope:
        return
    if model:
        raise PermissionDenied(f"this key is not for the model {model!r}")
    if need is not Need.ANY_KEY:
        raise PermissionDenied("this call names no model, so it needs a key for every model")


def may_see(model: str) -> bool:
    """Whether the running call may be told that a model exists."""
    scope = _scope.get()
    return scope is None or model in scope


def _exposed() -> PermissionDenied:
    return PermissionDenied(
        "this server is reachable from other machines, so it takes this call only with a key: "
        "set ZOOSERVE_ADMIN_KEY, or listen on loopback with ZOOSERVE_HOST=127.0.0.1"
    )
