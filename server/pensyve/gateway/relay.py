"""The internal routes of the remote memory: any request as it stands, for a caller whom the key bounds."""

from __future__ import annotations

from typing import Any

from fastapi import FastAPI
from starlette.requests import Request as HttpRequest
from starlette.responses import Response

from pensyve import __version__
from pensyve.errors import Unavailable
from pensyve.gateway.access import Access
from pensyve.gateway.arguments import json_object
from pensyve.memory.handlers import HANDLERS
from pensyve.models.base import Request, reply_adapter
from pensyve.models.status import StatusReport
from pensyve.remote import wire


def add_routes(app: FastAPI, access: Access) -> None:
    def add(kind: type[Request[Any]]) -> None:
        async def answer(http: HttpRequest) -> Response:
            envelope = wire.Envelope.parse(json_object(await http.body()))
            caller = http.state.identity.caller(envelope.caller)
            # Not through a client, which would drop the anchors that the other end's client is to check.
            reply = await access.backend.call(kind.parse(envelope.request), caller)
            if isinstance(reply, StatusReport):
                reply = reply.but(mode="remote")
            return Response(reply_adapter(kind).dump_json(reply), media_type="application/json")

        app.add_route(wire.path(kind.wire_name()), answer, ["POST"], include_in_schema=False)

    async def unknown(http: HttpRequest) -> Response:
        raise Unavailable(f"this gateway runs Pensyve {__version__}, which lacks that operation; upgrade it")

    for kind in HANDLERS:
        add(kind)
    app.add_route(wire.path("{unknown}"), unknown, ["POST"], include_in_schema=False)
