"""The page as an application to mount: its routes, its headers, signing in, and its error pages."""

from __future__ import annotations

import mimetypes
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pensyve.errors import PensyveError
from pensyve.gateway.failures import status_of
from pensyve.gateway.web import access, changes, listings, memory
from pensyve.gateway.web.rendering import render

_HEADINGS = {
    403: "Not allowed",
    404: "Not found",
    409: "That no longer applies",
    429: "Too many requests",
    500: "Something went wrong",
    503: "The memory cannot be reached just now",
}

_signing = APIRouter()


def site(authenticate: access.Authenticator, *, signs_in: bool = True) -> ASGIApp:
    """Without `signs_in` there is no form for a key: whoever mounts the page sets the cookie."""
    app = FastAPI(openapi_url=None)
    app.state.authenticate, app.state.signs_in = authenticate, signs_in
    for pages in (listings, memory, changes):
        app.include_router(pages.router)
    if signs_in:
        app.include_router(_signing)
    # Python takes this from Windows's registry, where some programs leave a type that browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.add_exception_handler(access.SignedOut, signed_out)
    for kind in (PensyveError, HTTPException, Exception):
        app.add_exception_handler(kind, _fault)
    return with_headers(app)


def with_headers(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                # A file with a tag may be kept, since the browser asks whether it has changed.
                headers.update(access.HEADERS | ({"Cache-Control": "no-cache"} if "etag" in headers else {}))
            await send(message)

        await app(scope, receive, sending)

    return guarded


@_signing.post("/sign-in")
async def sign_in(request: Request) -> Response:
    form = await access.posted(request)
    key, back = form.get("key", "").strip(), access.way_back(request, form.get("back"))
    try:
        await access.admit(request, key)
    except access.SignedOut:
        return render(request, "sign_in.html", 403, back=back, problem="That key is not valid, or has been revoked.")
    response = RedirectResponse(back, 303)
    access.set_cookie(request, response, "pensyve_key", key)
    return response


@_signing.post("/sign-out")
async def sign_out(request: Request) -> Response:
    await access.posted(request)
    response = RedirectResponse(access.way_back(request, None), 303)
    access.set_cookie(request, response, "pensyve_key", None)
    return response


async def signed_out(request: Request, _: Exception) -> Response:
    if not request.app.state.signs_in:
        return render(request, "locked.html", 403)
    problem = "Your key is no longer valid. Sign in with another." if access.cookie(request, "pensyve_key") else None
    back = f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else ""
    return render(request, "sign_in.html", 403, back=back, problem=problem)


async def _fault(request: Request, error: Exception) -> Response:
    if isinstance(error, PensyveError):
        status, problem = status_of(error), str(error)
    elif isinstance(error, HTTPException):
        status, problem = error.status_code, "there is no such page here"
    else:
        status, problem = 500, "this is a fault in Pensyve; the terminal or log of its server has the details"
    heading = _HEADINGS.get(status, "That cannot be done as asked")
    return render(request, "fault.html", status, heading=heading, problem=problem)
