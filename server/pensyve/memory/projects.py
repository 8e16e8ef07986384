"""Which project a checkout belongs to.

A project keeps every mark that it has been seen with, so it outlives a move, a first commit and a new remote.
"""

from __future__ import annotations

import hashlib
from contextlib import suppress
from typing import NamedTuple

import anyio

from pensyve.errors import Unavailable
from pensyve.memory.operation import Operation
from pensyve.models import identity
from pensyve.models.caller import Checkout
from pensyve.store import projects

_READ_PATIENCE = 0.3


class ProjectMatch(NamedTuple):
    project: str
    new_marks: list[str]
    absorbs: str | None = None
    """The project that this folder was until its remote showed it to be another's clone."""


async def find_project(op: Operation, checkout: Checkout, *, writes: bool) -> str:
    async with op.read() as session:
        known = await projects.related(session, checkout.marks)
    found = decide(checkout, known)
    if not found.new_marks:
        return found.project
    if writes:
        return await _record(op, checkout)
    # A read notes what is new about a known project when it can, and works all the same when it cannot.
    if found.project in known.values() and op.caller.role != "read":
        with suppress(Unavailable), anyio.move_on_after(_READ_PATIENCE):
            return await _record(op, checkout)
    return found.project


def decide(checkout: Checkout, known: dict[str, str]) -> ProjectMatch:
    """`known` maps marks to projects, and has all the marks of each project in it."""
    marks = checkout.marks
    project = identity.project_of(marks, known) or _new_id(checkout)
    new_marks = [mark for mark in marks if mark not in known]
    former = known.get(checkout.folder, project)
    if former == project:
        return ProjectMatch(project, new_marks)
    theirs = identity.marks_of(former, known)
    same_work = not identity.hosted_apart(marks, theirs) or identity.share_history(marks, theirs)
    return ProjectMatch(project, [*new_marks, checkout.folder], former if same_work else None)


async def _record(op: Operation, checkout: Checkout) -> str:
    async with op.running():
        session = await op.begin()
        found = decide(checkout, await projects.related(session, checkout.marks))
        if found.absorbs:
            await projects.merge(session, found.absorbs, found.project)
            op.audit("merge_projects")
        if found.new_marks:
            await projects.assign(session, found.new_marks, found.project)
            op.audit("identify_project")
    return found.project


def _new_id(checkout: Checkout) -> str:
    """Made from what clones share where it can be, so that separate stores tend to agree on it."""
    basis = checkout.remote or next(iter(checkout.roots), checkout.folder)
    return f"{checkout.name[:60]}-{hashlib.sha256(basis.encode()).hexdigest()[:8]}"
