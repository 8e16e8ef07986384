"""One request from a browser that was let in: its client, its project and its page."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request
from starlette.responses import RedirectResponse, Response

from pensyve.client import Client
from pensyve.errors import InvalidInput
from pensyve.gateway.web import access
from pensyve.gateway.web.rendering import render
from pensyve.models.base import Model
from pensyve.models.browsing import CallerInfo, GetCallerInfo
from pensyve.models.fields import Name
from pensyve.models.memory import Memory


class Notice(Model):
    """What a change tells the page that follows it."""

    text: str
    failed: bool = False
    undo: list[str] = []
    """The ids of the memories that were decided on, the last first."""


class _Chosen(Model):
    project: Name | None = None


@dataclass(frozen=True)
class Visit:
    request: Request
    everywhere: Client
    """The client for all projects."""
    who: CallerInfo
    project: str | None
    """The one that the page is narrowed to."""

    @property
    def client(self) -> Client:
        return self.within(self.project) if self.project else self.everywhere

    @property
    def writes(self) -> bool:
        return self.who.role != "read"

    @property
    def administers(self) -> bool:
        return self.who.role == "admin"

    def approves(self, memory: Memory) -> bool:
        return self.administers or (self.writes and memory.scope == "user")

    def within(self, project: str | None) -> Client:
        """Only the project of the folder that `ui` was started in has files to check against."""
        client = self.everywhere.acting(all_projects=False)
        if project in (None, self.who.project):
            return client
        return replace(client.acting(project=project, checkout=None), workspace=None)

    def url(self, path: str = "/", **query: object) -> str:
        """An address on this site that keeps the chosen project. Empty values are left out."""
        given = {name: value for name, value in {"project": self.project, **query}.items() if value}
        return f"{access.base(self.request)}{path}{'?' if given else ''}{urlencode(given)}"

    def page(self, template: str, **context: Any) -> Response:
        notice, carried = None, access.cookie(self.request, "pensyve_notice")
        with suppress(ValueError):
            notice = Notice.model_validate_json(carried or "")
        signed_in = self.request.app.state.signs_in and access.cookie(self.request, "pensyve_key")
        response = render(self.request, template, visit=self, notice=notice, signed_in=signed_in, **context)
        if carried:
            access.set_cookie(self.request, response, "pensyve_notice", None)
        return response

    def done(self, address: str | None, notice: Notice) -> Response:
        response = RedirectResponse(access.way_back(self.request, address), 303)
        access.set_cookie(self.request, response, "pensyve_notice", notice.model_dump_json())
        return response

    def number(self, name: str) -> int | None:
        """A whole number from the address."""
        text = self.request.query_params.get(name, "")
        if text and not (text.isascii() and text.isdigit() and len(text) < 16):
            raise InvalidInput(f"{name} must be a whole number; check the address")
        return int(text) if text else None


async def _visit(request: Request) -> Visit:
    client = (await access.admit(request, access.cookie(request, "pensyve_key"))).acting(all_projects=True)
    chosen = _Chosen.parse({"project": request.query_params.get("project") or None})
    return Visit(request, client, await client.call(GetCallerInfo()), chosen.project)


Visiting = Annotated[Visit, Depends(_visit)]
