"""The routes for whoever runs the gateway: is it alive, can it serve, and how is it doing."""

from __future__ import annotations

from typing import Literal

import anyio
from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from starlette.responses import PlainTextResponse

from pensyve import __version__
from pensyve.errors import Unavailable
from pensyve.gateway.access import Access
from pensyve.gateway.telemetry import logger
from pensyve.models.base import Model
from pensyve.store import api_keys

_READY_PATIENCE = 3.0


class Health(Model):
    status: Literal["ok"]
    version: str


class Readiness(Model):
    status: Literal["ready"]


def add_routes(app: FastAPI, access: Access, registry: CollectorRegistry) -> None:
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
