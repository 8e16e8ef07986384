"""Export and import, the two routes that stream."""

from __future__ import annotations

import tempfile
from collections.abc import AsyncIterator

import anyio
from fastapi import FastAPI
from starlette.requests import Request
from starlette.responses import JSONResponse, StreamingResponse

from pensyve.client import Client
from pensyve.errors import Unavailable
from pensyve.files import private_folder
from pensyve.gateway.access import Access
from pensyve.gateway.arguments import gathered
from pensyve.models.base import Model
from pensyve.models.fields import Name
from pensyve.transfer.export.export_file import export_lines
from pensyve.transfer.export.restore import import_export
from pensyve.transfer.report import Imported

IMPORT = "/v1/import"

_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_FAILURE = {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}}
_USER = {
    "name": "user_id",
    "in": "query",
    "schema": {"type": "string"},
    "description": "Whose personal memories count as the caller's own. It does not narrow an admin's export",
}
_DRY_RUN = {"name": "dry_run", "in": "query", "schema": {"type": "boolean"}, "description": "Count, and store nothing"}


class _Options(Model):
    user_id: Name | None = None
    dry_run: bool = False


class _Lines(StreamingResponse):
    media_type = "application/x-ndjson"


def add_routes(app: FastAPI, access: Access) -> None:
    def opened(http: Request, *known: str) -> tuple[Client, _Options]:
        options = _Options.parse(gathered(http.query_params.multi_items(), known))
        return access.client(http.state.identity, user_id=options.user_id, private=bool(options.user_id)), options

    @app.get(
        "/v1/export",
        summary="Export the namespace",
        operation_id="export",
        response_class=_Lines,
        responses={"default": {"description": "What happened and what to do", "content": _FAILURE}},
        openapi_extra={"parameters": [_USER]},
    )
    async def export(http: Request) -> _Lines:
        """An admin key gets all of it; any other, what it may see."""
        lines = export_lines(opened(http, "user_id")[0])
        # Read before the status is sent, so that a store that is down is an error and not an empty file.
        header = await anext(lines)

        async def whole() -> AsyncIterator[str]:
            yield header
            async for line in lines:
                yield line

        return _Lines(whole())

    @app.post(
        IMPORT,
        summary="Import an export",
        operation_id="import",
        response_model=Imported,
        openapi_extra={"parameters": [_USER, _DRY_RUN], "requestBody": {"required": True, "content": _FILE}},
    )
    async def import_(http: Request) -> JSONResponse:
        """Needs the write role. Sending it again adds nothing."""
        client, options = opened(http, "user_id", "dry_run")
        client.caller.require("write")
        # An export is checked whole before anything changes. The file has no name, so it cannot outlive the request.
        try:
            with tempfile.TemporaryFile(dir=private_folder(access.settings.path)) as file:
                async for chunk in http.stream():
                    await anyio.to_thread.run_sync(file.write, chunk)
                report = await import_export(client, file, dry_run=options.dry_run)
        except OSError as error:
            raise Unavailable(f"the gateway has no room for the import ({error.strerror}); tell its operator") from None
        return JSONResponse(report.public())
