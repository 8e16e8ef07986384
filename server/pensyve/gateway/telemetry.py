"""What an operator sees: a log line and a measurement for each request, and the probes. None holds users' text."""

from __future__ import annotations

import json
import logging
import time
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPMethod
from typing import Any, Literal

import anyio
from fastapi import FastAPI
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.requests import ClientDisconnect
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pensyve import __version__
from pensyve.errors import PensyveError, Unavailable
from pensyve.gateway.access import Access
from pensyve.gateway.failures import refusal
from pensyve.models.base import Model
from pensyve.problems import summary
from pensyve.store import api_keys

logger = logging.getLogger("pensyve.gateway")

_CLIENT_LEFT = 499

_READY_PATIENCE = 3.0


class JsonLines(logging.Formatter):
    """An exception is given by its type and its frames, since its message may quote a memory."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line |= {"exception": type(error).__name__, "frames": [f"{f.filename}:{f.lineno}" for f in frames]}
        return json.dumps(line)


class Telemetry:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._requests = Counter(
            "pensyve_requests", "Requests answered", ["method", "route", "status"], registry=registry
        )
        self._seconds = Histogram("pensyve_request_seconds", "Time to answer", ["route"], registry=registry)
        ProcessCollector(registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 0

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with suppress(ClientDisconnect):
                await self._app(scope, receive, send_noting_status)
        except Exception as error:
            # Once a reply has begun, only a broken connection can tell the caller that it is not whole.
            if status:
                raise
            if not isinstance(error, PensyveError):
                logger.exception("a request failed")
            elif type(error) is Unavailable:
                logger.warning(summary(error))
            await refusal(error)(scope, receive, send_noting_status)
        finally:
            self._record(scope, status or _CLIENT_LEFT, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method, route = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER", _pattern(scope)
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(route).observe(seconds)
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
        if identity := scope.get("state", {}).get("identity"):
            fields |= {"namespace": identity.namespace, "key": identity.name or identity.key_id}
        logger.info("request", extra={"fields": fields})


def _pattern(scope: Scope) -> str:
    """The route's pattern and never the path, which may hold an entity's name."""
    if pattern := getattr(scope.get("route"), "path_format", None):
        return f"{scope.get('root_path', '')}{pattern}"
    is_fixed = "endpoint" in scope and not scope.get("path_params") and not scope.get("root_path")
    return scope["path"] if is_fixed else "-"


class Health(Model):
    status: Literal["ok"]
    version: str


class Readiness(Model):
    status: Literal["ready"]


def add_probes(app: FastAPI, access: Access, registry: CollectorRegistry) -> None:
    @app.get("/v1/health", summary="Check that the gateway runs", operation_id="health", openapi_extra={"security": []})
    async def health() -> Health:
        return Health(status="ok", version=__version__)

    @app.get("/v1/ready", summary="Check that the store answers", operation_id="ready", openapi_extra={"security": []})
    async def ready() -> Readiness:
        try:
            with anyio.fail_after(_READY_PATIENCE):
                await api_keys.ever_made(access.backend.store)
        except (Unavailable, TimeoutError) as error:
            # This route needs no key, so the cause, which may name a path or a server, goes only to the log.
            logger.warning("not ready: %s", str(error) or "the store is slow")
            raise Unavailable("the store does not answer; see the gateway's log") from None
        return Readiness(status="ready")

    @app.get("/metrics", summary="Read metrics", operation_id="metrics", response_class=PlainTextResponse)
    async def metrics() -> PlainTextResponse:
        return PlainTextResponse(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
