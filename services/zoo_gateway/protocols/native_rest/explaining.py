"""A prediction, with where its time went and the picture that the model saw."""

import io
import time

from zoo_gateway.catalog import Catalog
from zoo_gateway.protocols.native import NativeService
from zoo_gateway.raw_endpoint import RawEndpoint
from zoo_gateway.tracing import traced
from zoo_store.steps import DigitStep, PhotoStep
from zooserve.tensors import RAW_SIGNATURE
from zooserve.v1 import inference_pb2 as pb


async def explain(
    service: NativeService, catalog: Catalog, request: pb.PredictRequest
) -> pb.Explanation:
    start = time.perf_counter()
    with traced() as stages:
        response = await service.predict(request, None)
    seconds = time.perf_counter() - start
    explanation = pb.Explanation(response=response, seconds=seconds, stage_seconds=stages)
    # A cloud's versions are not known here.
    loaded = catalog.reconciler.available.get(response.model, {}).get(response.version)
    if loaded and request.HasField("image") and response.answered_by != "cloud":
        raw, step = loaded.own_endpoints[RAW_SIGNATURE], loaded.servable.manifest.preprocessing
        assert isinstance(raw, RawEndpoint) and isinstance(step, DigitStep | PhotoStep)
        file = request.image
        explanation.seen_image = await raw.in_thread(len(file), lambda: _seen(file, step))
    return explanation


def _seen(file: bytes, step: DigitStep | PhotoStep) -> bytes:
    """Decoded again, so that ordinary calls keep no pixels, and a cache hit has them too."""
    from PIL import Image  # a server with no image model loads no image library

    from zoo_runtime.pipelines.image import pixels

    seen, png = pixels(file, step), io.BytesIO()
    Image.fromarray(seen[..., 0] if step.channels == 1 else seen).save(png, "PNG")
    return png.getvalue()
