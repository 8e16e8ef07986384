"""Placing a caller in its project before its request runs. Only a write moves memories."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import anyio

from pensyve.errors import Unavailable
from pensyve.memory.operation import Operation
from pensyve.memory.placement import Known, Placement, candidate_ids, place
from pensyve.models.base import Request
from pensyve.models.caller import Caller, Checkout
from pensyve.models.rules import Withdraw
from pensyve.models.usage import LogInjection
from pensyve.store import projects
from pensyve.store.protocol import Session

_READ_PATIENCE = 0.3
_NAMING_MEMORIES = ("memory_id", "supersedes", "used", "newer", "id")


async def placed(op: Operation, checkout: Checkout, request: Request[Any]) -> Caller:
    """The caller with its project, and with whatever else this request sees from its folder."""

    async def look(session: Session) -> tuple[Known, Placement]:
        known = await _known(session, checkout)
        return known, place(checkout, known)

    known, found = await op.read_once(("placement", checkout.model_dump_json()), look)
    # A hook logs what it has read, and that is no more the user's say than the read was.
    if request.needs != "read" and not isinstance(request, LogInjection):
        if found.marks or found.stale or found.absorbs:
            found = await _settle(op, checkout)
    elif _is_harmless(found, known, checkout) and op.caller.role != "read":
        # A read notes what is new about a known folder when it can, and works all the same when it cannot.
        with suppress(Unavailable), anyio.move_on_after(_READ_PATIENCE):
            await _note(op, checkout)
    parents = [place(parent, known).project for parent in checkout.parents]
    others = [*found.also_sees, *(parent for parent in parents if parent in known and parent != found.project)]
    return op.caller.but(project=found.project, also_sees=tuple(others) if _sees_other_projects(request) else ())


def _sees_other_projects(request: Request[Any]) -> bool:
    """A change reaches another project's memory only by naming it, or by taking a rule back in words."""
    if request.needs == "read":
        return not request.own_project_only
    return isinstance(request, Withdraw) or any(getattr(request, name, None) for name in _NAMING_MEMORIES)


async def _known(session: Session, checkout: Checkout) -> Known:
    checkouts = [checkout, *checkout.parents]
    marks = [mark for each in checkouts for mark in each.marks]
    return await projects.related(session, marks, [name for each in checkouts for name in candidate_ids(each)])


def _is_harmless(found: Placement, known: Known, checkout: Checkout) -> bool:
    return bool(found.marks) and found.project in known and checkout.folder in known[found.project].rows


async def _note(op: Operation, checkout: Checkout) -> None:
    async with op.running():
        session = await op.begin()
        known = await _known(session, checkout)
        if _is_harmless(found := place(checkout, known), known, checkout):
            # A remote that was set by mistake must not outlast its being set back, or it would draw in its real owner.
            if checkout.repository in known[found.project].rows[checkout.folder].earlier_remotes:
                await projects.drop(session, found.stale)
            await projects.save(session, found.marks)
            op.audit("identify_project")


async def _settle(op: Operation, checkout: Checkout) -> Placement:
    async with op.running():
        session = await op.begin()
        known = await _known(session, checkout)
        found = place(checkout, known)
        if found.absorbs:
            await projects.merge(session, known[found.absorbs], found.project)
            op.audit("merge_projects")
            found = place(checkout, await _known(session, checkout))
        if found.takes_from:
            await projects.move(session, found.takes_from, found.project, [checkout.folder])
            op.audit("split_project")
        if found.marks or found.stale:
            await projects.drop(session, found.stale)
            await projects.save(session, found.marks)
            op.audit("identify_project")
    return found
