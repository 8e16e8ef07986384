"""What the remote memory and the gateway say to each other. It is internal, and no part of the REST API."""

from __future__ import annotations

from typing import Any

from pensyve import errors
from pensyve.errors import PensyveError
from pensyve.models.base import Model, Request
from pensyve.models.caller import Caller

ERROR_HEADER = "Pensyve-Error"
"""Names the error's class, and so also tells the gateway's refusals from a proxy's."""

BODY_LIMIT = 32 * 2**20
"""Room for the largest batch of an import."""

_ERRORS = {
    name: kind for name, kind in vars(errors).items() if isinstance(kind, type) and issubclass(kind, PensyveError)
}


class Envelope(Model):
    request: dict[str, Any]
    caller: dict[str, Any] = {}

    @classmethod
    def of(cls, request: Request[Any], caller: Caller) -> Envelope:
        """Only the fields that were given, so that an older gateway takes whatever it understands."""
        return cls(
            request=request.model_dump(mode="json", include=request.model_fields_set),
            caller=caller.model_dump(mode="json", exclude_none=True, exclude={"namespace", "role", "author"}),
        )


def path(operation: str) -> str:
    return f"/internal/{operation}"


def error_name(error: BaseException) -> str:
    return next((kind.__name__ for kind in type(error).__mro__ if kind in _ERRORS.values()), PensyveError.__name__)


def error_named(name: str, message: str) -> PensyveError:
    return _ERRORS.get(name, PensyveError)(message)
