"""Reading a REST call's arguments. One that is unknown or given twice is an error, never ignored."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from pydantic_core import from_json
from starlette.datastructures import Headers

from pensyve.errors import InvalidInput
from pensyve.models.caller import Keys

PROJECT_HEADER = "Pensyve-Project"
IDEMPOTENCY_HEADER = "Idempotency-Key"
SCOPE_FIELDS = (*Keys.model_fields, "all_projects", "all_runs")


def json_object(body: bytes) -> dict[str, Any]:
    """Whatever the Content-Type says, since `curl -d` calls JSON a form."""
    try:
        value = from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False) if body.strip() else {}
    except ValueError as error:
        raise InvalidInput(f"the body is not JSON in UTF-8 ({error}); send one JSON object") from None
    if not isinstance(value, dict):
        raise InvalidInput("the body is not a JSON object; send the arguments as {...}")
    return value


def gathered(given: Iterable[tuple[str, Any]], known: Collection[str]) -> dict[str, Any]:
    """The query's and the body's fields as one mapping. A null stands for a field that was left out."""
    arguments: dict[str, Any] = {}
    for name, value in given:
        if name not in known:
            raise InvalidInput(f"unknown argument {name[:60]!r}; this route takes {', '.join(known) or 'none'}")
        if value is not None and arguments.setdefault(name, value) != value:
            raise InvalidInput(f"{name} is given twice; give it once")
    return arguments


def claims(arguments: Mapping[str, Any], headers: Headers) -> dict[str, Any]:
    """What the call says about its caller."""
    said = {
        "project": header_text(headers, PROJECT_HEADER) or None,
        "idempotency_key": header_text(headers, IDEMPOTENCY_HEADER) or None,
        "private": "user_id" in arguments,
    }
    return said | {name: arguments[name] for name in SCOPE_FIELDS if name in arguments}


def header_text(headers: Headers, name: str) -> str:
    """Starlette reads headers as Latin-1, but clients send UTF-8."""
    return headers.get(name, "").encode("latin-1").decode("utf-8", "replace")
