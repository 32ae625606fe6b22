"""Where an answer came from, for the protocols whose messages have no field for it."""

import functools

from zoo_gateway.answerer import NOT_CACHED, Reply
from zoo_gateway.loaded import LoadedVersion
from zoo_gateway.protocols.http import Headers
from zoo_gateway.transport import Rpc
from zooserve.wire import CACHE_HEADER, SITE_HEADER

Pairs = tuple[tuple[str, str], ...]


def provenance(reply: Reply) -> Pairs:
    cache, site = (CACHE_HEADER, reply.cache), reply.answerer.site
    return (cache, (SITE_HEADER, site)) if site else (cache,)


def site_of(loaded: LoadedVersion) -> Pairs:
    """For the calls on examples, which are answered wherever their version is."""
    site = next(iter(loaded.endpoints.values())).site
    return ((SITE_HEADER, site),) if site else ()


@functools.lru_cache
def as_headers(pairs: Pairs) -> Headers:
    return tuple((name.encode(), value.encode()) for name, value in pairs)


def provenance_headers(reply: Reply) -> Headers:
    return as_headers(provenance(reply))


def send_provenance(reply: Reply, rpc: Rpc) -> None:
    """Trailers cost time, so a call with nothing to tell goes without."""
    if reply.cache != NOT_CACHED or reply.answerer.site:
        rpc.trailers = provenance(reply)
