"""What a request must pass before its body is read: where it comes from, its key, its rate and its size."""

from __future__ import annotations

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pensyve.config import is_loopback
from pensyve.errors import InvalidInput, NotAllowed
from pensyve.gateway.access import Access, Identity
from pensyve.gateway.arguments import header_text
from pensyve.gateway.export import IMPORT
from pensyve.gateway.failures import TooLarge
from pensyve.gateway.rest import MEMORIES
from pensyve.remote import wire

_MEGABYTE = 2**20
_IMPORT_LIMIT = 8 * 2**30

_OPEN = ("/v1/health", "/v1/ready", "/openapi.json")
_UNCOUNTED = "/metrics"
PAGE = "/ui"
MCP = "/mcp"


class Guards:
    """Leaves the caller's `identity` in the request's state."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, path = Request(scope), scope["path"]
        is_page = f"{path}/".startswith(f"{PAGE}/")
        if not _from_this_machine(request.headers) and await self._access.keyless():
            raise NotAllowed(
                "a gateway without keys answers only to localhost;"
                " use that address, or make a key with `pensyve keys create`"
            )
        # With keys, the browser itself keeps other pages from REST. MCP's specification has the server refuse them.
        is_foreign = not _is_welcome(request.headers, [] if is_page else self._access.settings.origins)
        if is_foreign and (path == MCP or await self._access.keyless()):
            raise NotAllowed("this gateway answers no other site's page; name its origin in PENSYVE_ALLOWED_ORIGINS")
        identity = None
        # The page asks for the key itself, in a form.
        if path not in _OPEN and not is_page:
            identity = request.state.identity = await self._access.identify(_bearer(request.headers))
            if path != _UNCOUNTED:
                await self._access.count(identity)
        # The router would redirect this to the route that forgets everything.
        if request.method == "DELETE" and path != MEMORIES == path.rstrip("/"):
            raise InvalidInput("the memory's id is empty; give it after /v1/memories/")
        return await self._app(scope, _limited(receive, request.headers, _body_limit(path, identity)), send)


def _from_this_machine(headers: Headers) -> bool:
    """A foreign Host is DNS rebinding."""
    # A proxy may put its own Host on a request from anywhere.
    if any(name in headers for name in ("forwarded", "x-forwarded-for", "x-forwarded-proto", "x-real-ip")):
        return False
    host = headers.get("host", "").lower()
    try:
        return is_loopback(urlsplit(f"//{host}").hostname) and "@" not in host
    except ValueError:
        return False


def _is_welcome(headers: Headers, named: list[str]) -> bool:
    """Any other Origin is another site's page, even one on another local port."""
    origin = headers.get("origin")
    if origin is None or origin in named:
        return True
    try:
        page, own = urlsplit(origin), urlsplit(f"//{headers.get('host', '')}")
        return is_loopback(page.hostname) and is_loopback(own.hostname) and page.port == own.port
    except ValueError:
        return False


def _bearer(headers: Headers) -> str | None:
    scheme, _, secret = header_text(headers, "authorization").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def _body_limit(path: str, identity: Identity | None) -> int:
    """More than a megabyte only where imports arrive."""
    if path == IMPORT:
        return _IMPORT_LIMIT
    writes = identity and identity.role != "read"
    return wire.BODY_LIMIT if writes and path.startswith(wire.path("")) else _MEGABYTE


def _limited(receive: Receive, headers: Headers, limit: int) -> Receive:
    """A declared length is refused at once, and a chunked body as soon as it passes the limit."""
    too_large = TooLarge(f"the request's body is past the limit of {limit // _MEGABYTE:,} MB; send less at a time")
    if int(headers.get("content-length", 0)) > limit:
        raise too_large
    size = 0

    async def receive_within_limit() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise too_large
        return message

    return receive_within_limit
