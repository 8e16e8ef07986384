"""The review inbox."""

from __future__ import annotations

from fastapi import APIRouter
from starlette.responses import Response

from pensyve.gateway.web.visit import Visiting
from pensyve.models.trust import ReviewQueue

router = APIRouter()

_LIMIT = 100


@router.get("/review")
async def inbox(visit: Visiting) -> Response:
    queue = await visit.client.call(ReviewQueue(limit=_LIMIT))
    return visit.page("review.html", items=queue.items, most=_LIMIT, full=len(queue.items) >= _LIMIT)


@router.get("/review/count")
async def count(visit: Visiting) -> str:
    """Apart from the pages, so that none of them waits while anchors are checked."""
    waiting = len((await visit.client.call(ReviewQueue(limit=_LIMIT))).items)
    return f"{_LIMIT - 1}+" if waiting >= _LIMIT else str(waiting or "")
