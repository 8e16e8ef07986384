"""The pages that list things: search, the review inbox, injections, activity and the audit log."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import get_args

from fastapi import APIRouter
from starlette.responses import Response

from pensyve.errors import InvalidInput, NotFound
from pensyve.gateway.web.visit import Visit, Visiting
from pensyve.models.audit import Audit, VerifyAudit
from pensyve.models.base import Model
from pensyve.models.browsing import Browse, EntityNames, Names, State
from pensyve.models.fields import EndTime, MemoryType, Name, QueryText, Source
from pensyve.models.memory import Memory
from pensyve.models.reads import Inspect, Recall
from pensyve.models.review import ReviewQueue
from pensyve.models.usage import Activity, Day, RecentInjections

router = APIRouter()

_PAGE = 30
_GLANCE = 3
_CLOSE = 0.05
_CHOICES = {"type": get_args(MemoryType), "source": get_args(Source), "state": get_args(State)}

_LIMIT = 100

_INJECTIONS = 20
_ENTRIES = 50


class _Asked(Model):
    q: QueryText | None = None
    entity: Name | None = None
    type: MemoryType | None = None
    source: Source | None = None
    state: State = "live"
    as_of: EndTime | None = None


class _Found(Model):
    memories: list[Memory]
    ranked: bool = False
    weak: bool = False
    more: bool = False
    disputed: set[str] = set()
    notice: str | None = None


@router.get("/")
async def memories(visit: Visiting) -> Response:
    query = visit.request.query_params
    fields = {name: value for name in _Asked.model_fields if (value := query.get(name, "")).strip()}
    asked, page = _Asked.parse(fields), max(1, visit.number("page") or 1)
    found = await _by_id(visit, asked.q or "") or await _find(visit, asked, page)
    first = (page - 1) * _PAGE + 1
    return visit.page("search.html", fields=fields, asked=asked, found=found, page=page, first=first, choices=_CHOICES)


@router.get("/entities")
async def entities(visit: Visiting, prefix: str = "") -> Names:
    return await visit.client.call(EntityNames.parse({"prefix": prefix.strip() or None}))


async def _find(visit: Visit, asked: _Asked, page: int) -> _Found:
    filters = {
        "entity": asked.entity,
        "types": [asked.type] if asked.type else None,
        "sources": [asked.source] if asked.source else None,
        "as_of": asked.as_of,
    }
    nearest = None
    if asked.q and asked.state == "live" and page == 1:
        recalled = await visit.client.call(Recall.parse({"query": asked.q, "limit": _PAGE, "explain": True, **filters}))
        disputed = {side for pair in recalled.contradictions for side in (pair.newer, pair.older)}
        nearest = _Found(memories=recalled.memories, ranked=True, disputed=disputed, notice=recalled.notice)
        if any(_fits(memory, asked.q) for memory in recalled.memories[:_GLANCE]):
            return nearest
    # Half a word, as it is being typed, may be nothing to a recall.
    listing = {"state": asked.state, "containing": asked.q, "offset": (page - 1) * _PAGE, "limit": _PAGE}
    browsed = await visit.client.call(Browse.parse(listing | filters))
    if nearest and not browsed.memories:
        return nearest.but(weak=True)
    return _Found(memories=browsed.memories, more=browsed.more)


def _fits(memory: Memory, query: str) -> bool:
    text = f"{memory.entity} {memory.content}".casefold()
    return (memory.score or 0) >= _CLOSE or all(word in text for word in query.casefold().split())


async def _by_id(visit: Visit, text: str) -> _Found | None:
    """Hooks and the CLI name a memory by the start of its id, so people will paste that."""
    if re.fullmatch(r"[0-9a-fA-F]{8}[0-9a-fA-F-]{0,28}", text.strip()):
        with suppress(NotFound, InvalidInput):
            return _Found(memories=(await visit.client.call(Inspect.parse({"memory_id": text}))).memories)
    return None


@router.get("/review")
async def inbox(visit: Visiting) -> Response:
    queue = await visit.client.call(ReviewQueue(limit=_LIMIT))
    return visit.page("review.html", items=queue.items, most=_LIMIT, full=len(queue.items) >= _LIMIT)


@router.get("/review/count")
async def count(visit: Visiting) -> str:
    """Apart from the pages, so that none of them waits while anchors are checked."""
    waiting = len((await visit.client.call(ReviewQueue(limit=_LIMIT))).items)
    return f"{_LIMIT - 1}+" if waiting >= _LIMIT else str(waiting or "")


@router.get("/injections")
async def injections(visit: Visiting) -> Response:
    before = visit.number("before")
    found = (await visit.client.call(RecentInjections.parse({"limit": _INJECTIONS + 1, "before": before}))).injections
    return visit.page("injections.html", injections=found[:_INJECTIONS], more=len(found) > _INJECTIONS, before=before)


@router.get("/activity")
async def activity(visit: Visiting) -> Response:
    found = await visit.client.call(Activity.parse({"days": visit.number("days") or 30}))
    busy = [day for day in reversed(found.days) if day != Day(date=day.date)]
    return visit.page("activity.html", days=found.days, busy=busy)


@router.get("/audit")
async def audit(visit: Visiting, verify: str = "") -> Response:
    before = visit.number("before")
    entries = (await visit.client.call(Audit.parse({"limit": _ENTRIES + 1, "before": before}))).entries
    verdict = await visit.client.call(VerifyAudit()) if verify else None
    more = len(entries) > _ENTRIES
    return visit.page("audit.html", entries=entries[:_ENTRIES], more=more, before=before, verdict=verdict)
