"""The gateway's application: its routes, behind its guards."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from fastapi import FastAPI
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from prometheus_client import CollectorRegistry
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request

from pensyve import __version__
from pensyve.client import Client
from pensyve.gateway import export, relay, telemetry
from pensyve.gateway.access import Access
from pensyve.gateway.arguments import PROJECT_HEADER, header_text
from pensyve.gateway.failures import Failure, no_such_route
from pensyve.gateway.guards import MCP, PAGE, Guards
from pensyve.gateway.replies import describe_additions
from pensyve.gateway.rest import ROUTES
from pensyve.gateway.telemetry import Telemetry
from pensyve.gateway.web import site
from pensyve.mcp.server import RequestContext, build_server
from pensyve.remote import wire


class _Gateway(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """FastAPI knows neither of the key, which is checked before a route is chosen, nor of the routes' bodies."""
        spec = super().openapi()
        spec["components"]["schemas"] |= {name: body for route in ROUTES for name, body in route.bodies.items()}
        describe_additions(spec["components"]["schemas"])
        spec["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        return spec | {"security": [{"key": []}]}


def create_app(access: Access) -> FastAPI:
    tools = _tools(access)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with tools.run():
            yield

    app = _Gateway(
        title="Pensyve",
        version=__version__,
        lifespan=lifespan,
        # The interactive pages load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        responses={"default": {"model": Failure, "description": "What happened and what to do"}},
        exception_handlers={HTTPException: no_such_route},
    )
    registry = CollectorRegistry()
    for route in ROUTES:
        route.add_to(app, access)
    telemetry.add_probes(app, access, registry)
    export.add_routes(app, access)
    relay.add_routes(app, access)
    app.add_route(MCP, StreamableHTTPASGIApp(tools))  # type: ignore[arg-type]
    app.mount(PAGE, site(partial(_authenticate, access)))
    app.add_middleware(Guards, access)
    app.add_middleware(Telemetry, registry)
    if origins := access.settings.origins:
        # Outermost, so that a page can read refusals too.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After", wire.ERROR_HEADER],
            allow_private_network=True,
        )
    return app


async def _authenticate(access: Access, request: Request, key: str | None) -> Client:
    """The page takes its key from a form and not from a header, and is then treated like any other caller."""
    identity = request.state.identity = await access.identify(key)
    await access.count(identity)
    return access.client(identity)


def _tools(access: Access) -> StreamableHTTPSessionManager:
    """MCP without sessions, so that any gateway can answer any call."""

    async def client_for(context: RequestContext) -> Client:
        assert isinstance(context.request, Request)
        project = header_text(context.request.headers, PROJECT_HEADER)
        return access.client(context.request.state.identity, project=project or None)

    return StreamableHTTPSessionManager(build_server(client_for), json_response=True, stateless=True)
