"""Classifies image files that are posted as they are, or as a browser's form."""

import io
from collections.abc import Iterator

from python_multipart import parse_form
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import File

from zoo_gateway.catalog import Catalog
from zoo_gateway.protocols.http import CACHE_HEADER, Request, Response, Route, json_response
from zoo_gateway.protocols.tasks import endpoint_for_task
from zoo_gateway.protocols.tfserving.rest_api import MODEL_PATHS, find_version
from zooserve.errors import InvalidInput
from zooserve.tensors import strings


class UploadRoutes:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def __iter__(self) -> Iterator[Route]:
        for path in MODEL_PATHS:
            summary = "Classify image files"
            yield Route("POST", f"{path}:upload", self._upload, summary, "upload", "File", "Labels")

    async def _upload(self, request: Request) -> Response:
        loaded = find_version(self._catalog, request)
        endpoint = endpoint_for_task(loaded, "image")
        outputs, cache, answerer = await endpoint.predict({"image": strings(_files(request))})
        labels = answerer.labels
        predictions = [
            {"label": label.decode(), "probabilities": dict(zip(labels, row, strict=True))}
            for label, row in zip(outputs["label"], outputs["probabilities"], strict=True)
        ]
        answer = {"model": endpoint.model, "version": answerer.version, "predictions": predictions}
        return json_response(answer, headers=[(CACHE_HEADER, cache.encode())])


def _files(request: Request) -> list[bytes]:
    content_type = request.headers.get(b"content-type", b"")
    if not content_type.lower().startswith(b"multipart/form-data"):
        return [request.body]
    files: list[File] = []
    try:
        parse_form({"Content-Type": content_type}, io.BytesIO(request.body), None, files.append)
    except (FormParserError, ValueError) as error:
        raise InvalidInput(f"the form cannot be read: {error}") from None
    if not files:
        raise InvalidInput("the form holds no file")
    return [_content(file) for file in files]


def _content(file: File) -> bytes:
    with file.file_object as stream:
        stream.seek(0)
        return stream.read()
