"""Runs the warm-up requests that a SavedModel ships, before it takes calls."""

import asyncio

from zoo_gateway.loaded import LoadedVersion
from zoo_gateway.protocols.tfserving import inference
from zooserve.descriptors import Message
from zooserve.errors import FailedPrecondition, ZooserveError
from zooserve.tfserving.tensors import decode_inputs
from zooserve.tfserving.warmup import read_warmup


async def warm_up(loaded: LoadedVersion, iterations: int) -> None:
    """Raises `FailedPrecondition` if the version fails on its own sample requests."""
    try:
        if iterations:
            for log in await asyncio.to_thread(read_warmup, loaded.servable.version.path):
                for _ in range(iterations):
                    await _replay(loaded, log)
    except ZooserveError as error:
        raise FailedPrecondition(f"it failed its warm-up: {error}") from error


async def _replay(loaded: LoadedVersion, log: Message) -> None:
    """The author asked for these requests, so they run even if they change the model's state."""
    match log.WhichOneof("log_type"):
        case "predict_log":
            request = log.predict_log.request
            endpoint = loaded.endpoint(request.model_spec.signature_name)
            await endpoint.predict(decode_inputs(request.inputs), request.output_filter)
        case "classify_log":
            await inference.classify(loaded, log.classify_log.request)
        case "regress_log":
            await inference.regress(loaded, log.regress_log.request)
        case "multi_inference_log":
            await inference.multi_inference(loaded, log.multi_inference_log.request)
        case other:
            raise FailedPrecondition(f"a warm-up record of type {other} cannot be replayed")
