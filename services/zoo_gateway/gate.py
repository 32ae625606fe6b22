"""What a version must show before it takes a call."""

import asyncio

import numpy as np

from zoo_gateway.endpoint import Endpoint
from zoo_gateway.loaded import LoadedVersion
from zoo_runtime.checks import TOLERANCE, checks_file, largest_error, read_checks
from zooserve.errors import FailedPrecondition, Unavailable, ZooserveError
from zooserve.tensors import Tensors, dtype_name

# The expected outputs may come from another processor, which rounds differently.
_FLOAT_TOLERANCE = 10 * TOLERANCE["float32"]


class Held(FailedPrecondition):
    """The version works, but waits for someone to force it."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason}; `zooserve promote --force` overrules this")


async def reproduce_checks(loaded: LoadedVersion) -> None:
    """Raises `FailedPrecondition` unless the engine that will serve gives the stored outputs."""
    servable = loaded.servable
    for name in servable.manifest.signatures:
        path, endpoint = checks_file(servable.extras, name), loaded.endpoints[name]
        if not endpoint.pure or not path.exists():
            continue
        copy = servable.copy(name)
        tolerance = max(TOLERANCE[copy.precision] if copy else 0, _FLOAT_TOLERANCE)
        for check in await asyncio.to_thread(read_checks, path):
            try:
                error = largest_error(check.outputs, (await endpoint.predict(check.inputs)).outputs)
            except Unavailable:
                raise
            except ZooserveError as fault:
                raise FailedPrecondition(f"it fails on its own check inputs: {fault}") from fault
            if error > tolerance:
                raise FailedPrecondition(
                    f"signature {name!r} does not reproduce its expected outputs: it is "
                    f"{error:.2g} off, where {tolerance:g} is allowed"
                )


async def replay(live: LoadedVersion, candidate: LoadedVersion, may_change: bool) -> str | None:
    """Why the candidate fails on calls that the live version answered, if it does.

    If its signatures `may_change`, only the calls that still suit them are tried.
    """
    for name, answered in live.own_endpoints.items():
        endpoint = candidate.own_endpoints.get(name)
        for inputs in list(answered.recent.inputs):
            if may_change and not (endpoint and _suits(endpoint, inputs)):
                continue
            if endpoint is None:
                return f"it lacks the signature {name!r}, which callers are using"
            if endpoint.pure and (fault := await _fault(answered, endpoint, inputs)):
                return f"it fails a recent call that {live.servable.version} answered ({fault})"
    return None


async def _fault(live: Endpoint, candidate: Endpoint, inputs: Tensors) -> str | None:
    """Only the kind of an error is told, since its text may quote somebody's request."""
    try:
        outputs = (await candidate.predict(inputs)).outputs
    except Unavailable:
        raise
    except ZooserveError as error:
        return f"{error.status} from signature {candidate.name!r}"
    if not _are_finite(outputs) and _are_finite((await live.predict(inputs)).outputs):
        return f"NaN or infinity from signature {candidate.name!r}"
    return None


def _suits(endpoint: Endpoint, inputs: Tensors) -> bool:
    specs = endpoint.signature.inputs
    return specs.keys() == inputs.keys() and all(
        specs[name].fits(tensor.shape) and specs[name].dtype == dtype_name(tensor.dtype)
        for name, tensor in inputs.items()
    )


def _are_finite(tensors: Tensors) -> bool:
    return all(np.isfinite(it).all() for it in tensors.values() if it.dtype.kind == "f")
