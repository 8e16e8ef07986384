"""What the agent was given, activity over time, and the audit log."""

from __future__ import annotations

from fastapi import APIRouter
from starlette.responses import Response

from pensyve.gateway.web.visit import Visiting
from pensyve.models.trust import Audit, VerifyAudit
from pensyve.models.usage import Activity, Day, RecentInjections

router = APIRouter()

_INJECTIONS = 20
_ENTRIES = 50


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
