"""Classifies image files that are posted as they are, or as a browser's form."""

from collections.abc import Iterator

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import File, FormParser, parse_options_header

from zoo_gateway.access import Need
from zoo_gateway.catalog import Catalog
from zoo_gateway.protocols.http import Request, Response, Route, json_response
from zoo_gateway.protocols.provenance import provenance_headers
from zoo_gateway.protocols.tasks import endpoint_for_task
from zoo_gateway.protocols.tfserving.rest_api import MODEL_PATHS, find_version
from zooserve.errors import InvalidInput, ResourceExhausted
from zooserve.limits import MAX_FORM_PARTS
from zooserve.tensors import strings

_FORM = "multipart/form-data"


class UploadRoutes:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def __iter__(self) -> Iterator[Route]:
        for path in MODEL_PATHS:
            described = ("Classify image files", "upload", "File", "Labels")
            yield Route("POST", f"{path}:upload", self._upload, *described, Need.PREDICT)

    async def _upload(self, request: Request) -> Response:
        loaded = find_version(self._catalog, request)
        endpoint = endpoint_for_task(loaded, "image")
        outputs, _, answerer = reply = await endpoint.predict({"image": strings(_files(request))})
        labels = answerer.labels
        predictions = [
            {"label": label.decode(), "probabilities": dict(zip(labels, row, strict=True))}
            for label, row in zip(outputs["label"], outputs["probabilities"], strict=True)
        ]
        answer = {"model": answerer.model, "version": answerer.version, "predictions": predictions}
        return json_response(answer, headers=provenance_headers(reply))


def _files(request: Request) -> list[bytes]:
    content_type, options = parse_options_header(request.headers.get(b"content-type"))
    if content_type.lower() != _FORM.encode():
        return [request.body]
    boundary = options.get(b"boundary")
    # Counted first, since the parser would hold the event loop for long over each million.
    if boundary and request.body.count(b"\r\n--" + boundary) > MAX_FORM_PARTS:
        raise ResourceExhausted(f"the form has more parts than the limit of {MAX_FORM_PARTS:,}")
    files: list[File] = []
    ends: list[None] = []
    try:
        FormParser(
            _FORM,
            on_field=None,
            on_file=files.append,
            on_end=lambda: ends.append(None),
            boundary=boundary,
            config={"MAX_MEMORY_FILE_SIZE": len(request.body)},
        ).write(request.body)
    except (FormParserError, ValueError) as error:
        raise InvalidInput(f"the form cannot be read: {error}") from None
    if not ends:
        raise InvalidInput("the form is cut short: it has no closing boundary")
    if not files:
        raise InvalidInput("the form holds no file")
    return [_content(file) for file in files]


def _content(file: File) -> bytes:
    with file.file_object as stream:
        stream.seek(0)
        return stream.read()
