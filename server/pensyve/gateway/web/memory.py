"""One memory's page, with its retention curve on a field of 100 by 100."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import NamedTuple

import anyio
from fastapi import APIRouter
from starlette.responses import Response

from pensyve.gateway.web.visit import Visit, Visiting
from pensyve.models.anchor import Anchor
from pensyve.models.browsing import Detail, Details
from pensyve.models.fields import NO_SUCCESSOR
from pensyve.models.memory import Version
from pensyve.models.reads import Inspect, Inspected
from pensyve.models.trust import PreviewErase
from pensyve.retention import HALF_LIFE_DAYS, retention
from pensyve.workspace.anchors import WorkingTree

router = APIRouter()

_STEPS = 50
_HALF_LIVES = 3


class _Moment(NamedTuple):
    at: datetime
    action: str
    actor: str
    version: Version
    before: Version | None = None
    """What a new version corrects."""


@router.get("/memories/{memory_id}")
async def memory(visit: Visiting, memory_id: str) -> Response:
    story, shown = await _story(visit, memory_id)
    detail = await visit.everywhere.call(Details(memory_id=shown.id))
    return visit.page(
        "memory.html",
        memory=shown,
        has_successor=shown.superseded_by not in (None, NO_SUCCESSOR),
        detail=detail,
        timeline=_timeline(story),
        anchors=await _anchor_states(visit, detail),
        places=[name for name in shown.files or [] if name not in map(str, detail.anchors)],
        curve=retention_curve(shown.memory_type, detail.strength, detail.confirmed_at, detail.now),
    )


@router.get("/memories/{memory_id}/erase")
async def confirm_erasing(visit: Visiting, memory_id: str) -> Response:
    story, shown = await _story(visit, memory_id)
    doomed = await visit.everywhere.call(PreviewErase(memory_id=shown.id)) if visit.administers else None
    versions, theirs = (doomed.memories, doomed.of_other_users) if doomed else (story.history, 0)
    return visit.page("erase.html", memory=shown, versions=versions, theirs=theirs)


async def _story(visit: Visit, memory_id: str) -> tuple[Inspected, Version]:
    story = await visit.everywhere.call(Inspect.parse({"memory_id": memory_id}))
    return story, next(version for version in story.history or [] if version.id == story.memories[0].id)


def _timeline(story: Inspected) -> list[_Moment]:
    """Newest first. The versions come from the rows, since an imported one has no entry of its own in the log."""
    versions = {version.id: version for version in story.history or []}
    moments = [
        _Moment(version.recorded_at, "create", _writer(version), version, versions.get(version.replaces or ""))
        for version in versions.values()
    ]
    for event in story.events or []:
        version = versions[event.subject or ""]
        successor = versions.get(version.superseded_by or "")
        told_already = event.action == "supersede" and successor and successor.recorded_at == event.at
        if event.action != "create" and not told_already:
            moments.append(_Moment(event.at, event.action, event.actor, version))
    return sorted(moments, key=lambda moment: moment.at)[::-1]


def _writer(version: Version) -> str:
    return f"{version.source}:{version.author}" if version.author else version.source


async def _anchor_states(visit: Visit, detail: Detail) -> list[tuple[Anchor, str]]:
    workspace = visit.within(detail.project).workspace

    def states() -> list[tuple[Anchor, str]]:
        if workspace is None:
            return [(anchor, "unchecked") for anchor in detail.anchors]
        tree = WorkingTree(workspace.root)
        return [(anchor, tree.state([anchor]) or "current") for anchor in detail.anchors]

    return await anyio.to_thread.run_sync(states)


class Curve(NamedTuple):
    points: str
    today: tuple[float, float]
    days: int
    """From the last confirmation to the right edge."""
    half_life_days: int


def retention_curve(memory_type: str, strength: float, confirmed_at: datetime, now: datetime) -> Curve:
    half_life = HALF_LIFE_DAYS[memory_type] * max(strength, 0.01)
    elapsed = max(0.0, (now - confirmed_at) / timedelta(days=1))
    span = max(_HALF_LIVES * half_life, 1.15 * elapsed)

    def point(days: float) -> tuple[float, float]:
        left = retention(memory_type, strength, now - timedelta(days=days), now)
        return round(100 * days / span, 2), round(100 * (1 - left), 2)

    points = " ".join("{},{}".format(*point(span * step / _STEPS)) for step in range(_STEPS + 1))
    return Curve(points, point(elapsed), round(span), round(half_life))
