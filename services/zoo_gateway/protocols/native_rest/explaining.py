"""A prediction, with where its time went and the picture that the model saw."""

import asyncio
import io
import time

from zoo_gateway.catalog import Catalog
from zoo_gateway.protocols.native import NativeService
from zoo_gateway.tracing import traced
from zoo_store.steps import DigitStep, PhotoStep, Step
from zooserve.v1 import inference_pb2 as pb


async def explain(
    service: NativeService, catalog: Catalog, request: pb.PredictRequest
) -> pb.Explanation:
    start = time.perf_counter()
    with traced() as stages:
        response = await service.predict(request, None)
    seconds = time.perf_counter() - start
    explanation = pb.Explanation(response=response, seconds=seconds, stage_seconds=stages)
    step = _preprocessing(catalog, response)
    if request.image and isinstance(step, DigitStep | PhotoStep):
        explanation.seen_image = await asyncio.to_thread(_seen, request.image, step)
    return explanation


def _preprocessing(catalog: Catalog, response: pb.PredictResponse) -> Step | None:
    """That of the version which answered. A cloud's versions are not known here."""
    loaded = catalog.reconciler.available.get(response.model, {}).get(response.version)
    if loaded is None or response.answered_by == "cloud":
        return None
    return loaded.servable.manifest.preprocessing


def _seen(file: bytes, step: DigitStep | PhotoStep) -> bytes:
    """Decoded again, so that ordinary calls keep no pixels, and a cache hit has them too."""
    from PIL import Image  # a server with no image model loads no image library

    from zoo_runtime.pipelines.image import pixels

    seen, png = pixels(file, step), io.BytesIO()
    Image.fromarray(seen[..., 0] if step.channels == 1 else seen).save(png, "PNG")
    return png.getvalue()
