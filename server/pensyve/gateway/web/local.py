"""`pensyve ui`: the page on loopback, for the user of this machine alone, whose other users can reach the port."""

from __future__ import annotations

import hmac
import os
import secrets
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import anyio
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from pensyve.client import Client
from pensyve.errors import NotAllowed, PensyveError
from pensyve.files import write_private
from pensyve.gateway import server
from pensyve.gateway.web import access
from pensyve.gateway.web.app import site, with_headers
from pensyve.gateway.web.rendering import render
from pensyve.models.browsing import GetCallerInfo


class LocalSite:
    """`token` opens it once, for a cookie.

    A browser sends a host's cookies to all its ports, so also to a server that another user runs. The page therefore
    lives under a path that only the holder of the token learns, and the cookie is for that path.
    """

    def __init__(self, client: Client) -> None:
        self.token = secrets.token_urlsafe(24)
        self._client = client
        self._opened = False
        self._key = secrets.token_urlsafe(32)
        self._path = f"/{secrets.token_hex(8)}"

    def app(self) -> ASGIApp:
        routes = [
            Mount(self._path, site(self._authenticate, signs_in=False)),
            Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
            Route("/{rest:path}", self._open, methods=["GET", "POST"]),
        ]
        only_loopback = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
        return with_headers(Starlette(routes=routes, middleware=[only_loopback]))

    async def _authenticate(self, _: Request, key: str | None) -> Client:
        if not _same(key or "", self._key):
            raise NotAllowed("this browser has not opened the link that `pensyve ui` printed")
        # Asked again each time, since a first commit or a new remote changes how the project is known.
        return await self._client.at(self._client.workspace.root) if self._client.workspace else self._client

    async def _open(self, request: Request) -> Response:
        if self._opened or request.method != "GET" or not _same(request.query_params.get("token", ""), self.token):
            return render(request, "locked.html", 403)
        self._opened = True
        response = RedirectResponse(f"{self._path}/", 303)
        access.set_cookie(Request({**request.scope, "root_path": self._path}), response, "pensyve_key", self._key)
        return response


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode("utf-8", "replace"), secret.encode("ascii"))


async def serve(client: Client, port: int, *, browser: bool, announce: Callable[[str], None]) -> None:
    # A store that cannot be opened is told of here, where the user is looking.
    await client.call(GetCallerInfo())
    site = LocalSite(client)
    with server.listen("127.0.0.1", port) as listener, tempfile.TemporaryDirectory(prefix="pensyve-") as folder:
        link = f"{server.address(listener)}/?token={site.token}"
        announce(link)
        if browser and _has_screen():
            _open_in_browser(link, Path(folder) / "open.html")
        async with anyio.create_task_group() as background:
            background.start_soon(_warm_up, client)
            await server.run(site.app(), listener)
            background.cancel_scope.cancel()


def _has_screen() -> bool:
    """Without one, a text browser would take over the terminal and use up the link."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def _open_in_browser(link: str, signpost: Path) -> None:
    """Through a private file, because every user of the machine can read a browser's command line."""
    write_private(signpost, f'<!doctype html><title>Pensyve</title><meta http-equiv="refresh" content="0;url={link}">')
    # Some ways of starting a browser return only when it closes.
    threading.Thread(target=webbrowser.open, args=[signpost.as_uri()], daemon=True).start()


async def _warm_up(client: Client) -> None:
    """Until the model is there, search goes by words and says so."""
    with suppress(PensyveError):
        await client.warm_up()
