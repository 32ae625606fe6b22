"""A log line for each call that fails through no fault of its own; for every call, if asked.

No line holds anything that the caller sent, other than an id that is safe to print.
"""

import logging
import re
import secrets
import time

from zooserve.errors import Internal, ZooserveError

REQUEST_ID = "x-request-id"

_SERVERS_FAULTS = frozenset({"INTERNAL", "UNKNOWN", "UNAVAILABLE", "DATA_LOSS"})
_SAFE_ID = re.compile(r"[\w.:=/+-]{1,128}", re.ASCII)
# An overloaded server fails thousands of calls a second, and must not fill a disk as well.
_LINES_PER_SECOND = 10

logger = logging.getLogger(__name__)


def request_id(given: str | bytes | None) -> str:
    """The caller's own id for the call, or else a new one."""
    text = given.decode("latin-1") if isinstance(given, bytes) else given
    return text if text and _SAFE_ID.fullmatch(text) else secrets.token_hex(8)


def public_error(fault: Exception, call_id: str) -> ZooserveError:
    """What a client is told. An unexpected exception is for the log alone."""
    if isinstance(fault, ZooserveError):
        error = fault
    else:
        logger.error("A call failed unexpectedly", exc_info=fault, extra={"request_id": call_id})
        error = Internal(f"the server failed; its log says where, under the request id {call_id}")
    # Its frames hold the request, and would keep it until the next collection of cycles.
    fault.__traceback__ = None
    return error


class CallLog:
    def __init__(self, every_call: bool) -> None:
        self.every_call = every_call
        self._second = self._lines = self._left_out = 0

    def write(
        self, call_id: str, model: str, api: str, entry: str, status: str, seconds: float
    ) -> None:
        is_fault = status in _SERVERS_FAULTS
        if not (self.every_call or (is_fault and self._has_room())):
            return
        fields: dict[str, object] = {
            "request_id": call_id,
            "model": model,
            "api": api,
            "protocol": entry.lower(),
            "status": status,
            "ms": round(seconds * 1000, 3),
        }
        if self._left_out:
            fields["failures_left_out"], self._left_out = self._left_out, 0
        level = logging.WARNING if is_fault else logging.INFO
        logger.log(level, "Call answered" if status == "OK" else "Call failed", extra=fields)

    def _has_room(self) -> bool:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._lines = second, 0
        self._lines += 1
        self._left_out += self._lines > _LINES_PER_SECOND
        return self._lines <= _LINES_PER_SECOND
