"""Everything that zooserve raises on purpose, sorted by whose fault it is.

Each class carries the name of its canonical gRPC status, from which every protocol derives its own.
Messages are written for the user and are safe to send to a client.
"""

import errno
import os


class ZooserveError(Exception):
    """The base of the tree; raised as such for a failure that is nobody's known fault."""

    status = "UNKNOWN"


class InvalidInput(ZooserveError):
    """The caller's request, file or option is wrong, and will be wrong again if retried."""

    status = "INVALID_ARGUMENT"


class NotFound(ZooserveError):
    """The model, version or file that the caller named does not exist."""

    status = "NOT_FOUND"


class FailedPrecondition(ZooserveError):
    """The request is well formed, but the model or the zoo is in no state to take it."""

    status = "FAILED_PRECONDITION"


class OutOfRange(ZooserveError):
    """A model's graph read past the end of something."""

    status = "OUT_OF_RANGE"


class PermissionDenied(ZooserveError):
    """The caller may not do this."""

    status = "PERMISSION_DENIED"


class Unauthenticated(ZooserveError):
    """The call needs a key, and has none that the server knows."""

    status = "UNAUTHENTICATED"


class Unimplemented(ZooserveError):
    """The protocol allows the request, but this server cannot carry it out."""

    status = "UNIMPLEMENTED"


class ResourceExhausted(ZooserveError):
    """The request or its reply is past a stated limit."""

    status = "RESOURCE_EXHAUSTED"


class Unavailable(ZooserveError):
    """A server or a download is out of reach for now; a retry may succeed."""

    status = "UNAVAILABLE"


class Overloaded(Unavailable):
    """A model's queue is full; a retry may succeed."""


class DeadlineExceeded(ZooserveError):
    """No answer came in time."""

    status = "DEADLINE_EXCEEDED"


class Internal(ZooserveError):
    """The server is at fault."""

    status = "INTERNAL"


def as_full_disk(error: Exception) -> ResourceExhausted | None:
    """TensorFlow and others tell of a full disk only in the text of some exception of their own."""
    full = os.strerror(errno.ENOSPC)
    return ResourceExhausted(f"cannot write: {full}") if full in str(error) else None


def error_for_status(status: str, message: str) -> ZooserveError:
    """Rebuild an error from the status name under which it crossed a process boundary."""
    kinds = {kind.status: kind for kind in ZooserveError.__subclasses__()}
    error = kinds.get(status, ZooserveError)(message)
    error.status = status  # a graph may fail with one that has no class here
    return error
