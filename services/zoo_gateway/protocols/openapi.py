"""The OpenAPI description, made from the routes that are actually served."""

import re
from collections.abc import Sequence
from importlib import resources
from typing import Any

import orjson

from zoo_gateway.access import Need
from zoo_gateway.protocols.http import Request, Response, Route, json_response
from zoo_gateway.protocols.native_rest.schemas import message_schemas
from zooserve.release import VERSION

_FILE = {"type": "string", "contentMediaType": "application/octet-stream"}
_FILE_CONTENT = {
    "application/octet-stream": {"schema": _FILE},
    "multipart/form-data": {
        "schema": {"type": "object", "properties": {"file": {"type": "array", "items": _FILE}}}
    },
}


def openapi_route(routes: Sequence[Route]) -> Route:
    async def describe(_: Request) -> Response:
        return json_response(_document(routes))

    return Route("GET", "/openapi.json", describe, "This description", needs=Need.ANY_KEY)


def _document(routes: Sequence[Route]) -> dict[str, Any]:
    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route)
    schemas = resources.files(__package__).joinpath("openapi_schemas.json").read_bytes()
    return {
        "openapi": "3.1.0",
        "info": {"title": "zooserve", "version": VERSION},
        "paths": paths,
        "components": {
            "schemas": orjson.loads(schemas) | message_schemas(),
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route) -> dict[str, Any]:
    operation: dict[str, Any] = {
        "summary": route.summary,
        "parameters": [
            {
                "name": name,
                "in": "path",
                "required": True,
                "schema": {"type": "integer" if name == "version" else "string"},
            }
            for name in re.findall(r"\{(\w+)\}", route.path)
        ],
        "responses": {
            "200": {"description": "Success", "content": _content(route.gives)},
            "default": {"description": "What went wrong", "content": _content("Error")},
        },
    }
    if route.needs is not Need.NOTHING:
        operation["security"] = [{}, {"key": []}]  # only some servers have keys
    if route.takes:
        operation["requestBody"] = {"content": _content(route.takes)}
    return operation


def _content(schema: str) -> dict[str, Any]:
    if schema == "File":
        return _FILE_CONTENT
    if schema == "Html":
        return {"text/html": {}}
    if not schema:
        return {"text/plain": {}}
    return {"application/json": {"schema": {"$ref": f"#/components/schemas/{schema}"}}}
