"""The web console: static files, served under a policy that lets them reach this server alone."""

from collections.abc import Iterator
from pathlib import Path

from zoo_gateway.access import Need
from zoo_gateway.protocols.http import Request, Response, Route

_STATIC = Path(__file__).with_name("static")
_CONTENT_TYPES = {
    ".html": b"text/html; charset=utf-8",
    ".css": b"text/css; charset=utf-8",
    ".js": b"text/javascript; charset=utf-8",
    ".svg": b"image/svg+xml",
}
_NOTHING = b"default-src 'none'; base-uri 'none'; form-action 'none'; "
# With trusted types required and no policy allowed, the browser refuses every string as markup.
_POLICY = _NOTHING + (
    b"script-src 'self'; style-src 'self'; img-src 'self' data: blob:; connect-src 'self'; "
    b"frame-src 'self'; frame-ancestors 'none'; "
    b"require-trusted-types-for 'script'; trusted-types 'none'"
)
# A training report inherits the policy of the page that frames it, so it has a page of its own.
_REPORT_POLICY = _NOTHING + b"style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"


def console_routes() -> Iterator[Route]:
    for file in sorted(_STATIC.rglob("*")):
        if file.suffix in _CONTENT_TYPES:
            yield _route(file)


def _route(file: Path) -> Route:
    name = file.relative_to(_STATIC).as_posix()
    headers = (
        (b"content-security-policy", _REPORT_POLICY if name == "report.html" else _POLICY),
        (b"x-content-type-options", b"nosniff"),
        (b"cache-control", b"no-cache"),
    )
    response = Response(file.read_bytes(), 200, _CONTENT_TYPES[file.suffix], headers)

    async def serve(_: Request) -> Response:
        return response

    path = "/" if name == "index.html" else f"/console/{name}"
    return Route("GET", path, serve, "A file of the console", needs=Need.NOTHING)
