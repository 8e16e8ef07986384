"""Who may see the page and who may change things through it. The server keeps no session: the cookie is the key."""

from __future__ import annotations

import base64
import hmac
from collections.abc import Awaitable, Callable
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import Response

from pensyve.client import Client
from pensyve.errors import InvalidInput, NotAllowed

Authenticator = Callable[[Request, str | None], Awaitable[Client]]
"""Gives the client for a key, or raises NotAllowed."""

Form = ImmutableMultiDict[str, str]
Cookie = Literal["pensyve_key", "pensyve_notice"]

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
    " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With no-referrer, browsers would blank the Origin of the page's own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

_FORM_LIMIT = 1024 * 1024


class SignedOut(NotAllowed):
    """The request has no key that is accepted."""


def base(request: Request) -> str:
    """The path at which the page is mounted, with no slash at its end."""
    return str(request.scope.get("root_path", ""))


def cookie(request: Request, name: Cookie) -> str | None:
    try:
        return base64.urlsafe_b64decode(request.cookies[name] + "===").decode("utf-8")
    except (KeyError, ValueError):
        return None


def set_cookie(request: Request, response: Response, name: Cookie, value: str | None) -> None:
    """For this browser session and this path alone. None deletes it."""
    response.set_cookie(
        name,
        base64.urlsafe_b64encode((value or "").encode("utf-8")).decode("ascii").rstrip("="),
        max_age=0 if value is None else None,
        path=f"{base(request)}/",
        # Behind a proxy that ends TLS, only the browser's Origin tells of it.
        secure=request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:"),
        httponly=True,
        samesite="lax",
    )


async def admit(request: Request, key: str | None) -> Client:
    authenticate: Authenticator = request.app.state.authenticate
    try:
        return (await authenticate(request, key)).acting(source="user")
    except NotAllowed as error:
        raise SignedOut(str(error)) from None


def form_token(request: Request) -> str:
    key = cookie(request, "pensyve_key") or ""
    return hmac.new(key.encode("utf-8"), b"pensyve form", "sha256").hexdigest()


async def posted(request: Request) -> Form:
    """A form's fields, if this page sent it."""
    if not _same_origin(request):
        raise NotAllowed("this form was sent by another site, so nothing was changed; use Pensyve's own page")
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _FORM_LIMIT:
            raise InvalidInput("the form is past the limit of 1 MB; shorten the text")
    form = Form(parse_qsl(body.decode("utf-8", "replace"), keep_blank_values=True))
    if not hmac.compare_digest(form.get("token", "").encode("utf-8"), form_token(request).encode("ascii")):
        raise NotAllowed("this form is out of date, so nothing was changed; reload the page and try again")
    return form


def _same_origin(request: Request) -> bool:
    """SameSite is not enough: to a cookie, every port of a host is one site."""
    if fetched := request.headers.get("sec-fetch-site"):
        return fetched == "same-origin"
    origin = request.headers.get("origin")
    return origin is None or origin.partition("://")[2] == request.headers.get("host")


def way_back(request: Request, wanted: str | None) -> str:
    """Where to go after a form: a page of this site, whatever the form says."""
    home = f"{base(request)}/"
    return wanted if wanted and wanted.startswith(home) and ".." not in unquote(urlsplit(wanted).path) else home
