"""Errors as HTTP replies, which say what happened and what to do."""

from __future__ import annotations

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from pensyve.errors import InvalidInput, NotAllowed, NotFound, PensyveError, StateConflict, Unavailable
from pensyve.files import printable
from pensyve.models.base import Model
from pensyve.problems import summary
from pensyve.remote import wire


class Failure(Model):
    error: str
    detail: str
    """The same text."""

    @classmethod
    def saying(cls, message: str) -> dict[str, str]:
        return cls(error=message, detail=message).public()


class TooLarge(InvalidInput):
    """A request's body is past its limit."""


class BadKey(NotAllowed):
    """The key is missing, unknown or revoked, as opposed to lacking a role."""


class RateLimited(Unavailable):
    def __init__(self, limit: int, seconds: int) -> None:
        super().__init__(f"this key is past its limit of {limit:,} requests a minute; try again in {seconds} s")
        self.seconds = seconds


_STATUS: dict[type[Exception], int] = {
    TooLarge: 413,
    InvalidInput: 400,
    NotAllowed: 403,
    NotFound: 404,
    StateConflict: 409,
    RateLimited: 429,
    Unavailable: 503,
}


def status_of(error: BaseException) -> int:
    return next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 500)


def refusal(error: BaseException) -> JSONResponse:
    headers = {wire.ERROR_HEADER: wire.error_name(error)}
    if isinstance(error, Unavailable):
        headers["Retry-After"] = str(error.seconds if isinstance(error, RateLimited) else 1)
    if isinstance(error, BadKey):
        headers["WWW-Authenticate"] = "Bearer"
    message = summary(error) if isinstance(error, PensyveError) else "the gateway failed unexpectedly; see its log"
    return JSONResponse(Failure.saying(printable(message)), status_of(error), headers)


async def no_such_route(request: Request, error: Exception) -> JSONResponse:
    assert isinstance(error, HTTPException)
    cause = f"this route does not take {request.method}" if error.status_code == 405 else "there is no such route"
    return JSONResponse(Failure.saying(f"{cause}; /openapi.json lists the routes"), error.status_code, error.headers)
