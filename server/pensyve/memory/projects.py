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
from pensyve.models.caller import Checkout
from pensyve.store import projects

_READ_PATIENCE = 0.3


class Finding(NamedTuple):
    project: str
    new_marks: list[str]
    absorbs: str | None = None
    """The project that this folder was until its remote showed it to be another's clone."""


async def find_project(op: Operation, checkout: Checkout, *, writes: bool) -> str:
    async with op.read() as session:
        known = await projects.related(session, checkout.marks)
    finding = decide(checkout, known)
    if not finding.new_marks:
        return finding.project
    if writes:
        return await _record(op, checkout)
    # A read notes what is new about a known project when it can, and works all the same when it cannot.
    if finding.project in known.values() and op.caller.role != "read":
        with suppress(Unavailable), anyio.move_on_after(_READ_PATIENCE):
            return await _record(op, checkout)
    return finding.project


def decide(checkout: Checkout, known: dict[str, str]) -> Finding:
    """`known` maps marks to projects, and has all the marks of each project in it."""

    def marks_of(project: str | None, kind: str) -> set[str]:
        return {mark for mark, owner in known.items() if owner == project and mark.startswith(kind)}

    def hosted_elsewhere(project: str | None) -> bool:
        remotes = marks_of(project, "remote:")
        return bool(remotes) and (checkout.remote or "").startswith("remote:") and checkout.remote not in remotes

    by_folder = known.get(checkout.folder)
    history = marks_of(by_folder, "root:")
    if hosted_elsewhere(by_folder) and history and checkout.roots and history.isdisjoint(checkout.roots):
        by_folder = None  # The folder was emptied and another repository put in it.
    # Two repositories made from one template share a first commit, but not a remote.
    by_root = next(
        (known[root] for root in checkout.roots if root in known and not hosted_elsewhere(known[root])), None
    )
    project = known.get(checkout.remote or "") or by_folder or by_root or _new_id(checkout)
    new_marks = [mark for mark in checkout.marks if mark not in known]
    if known.get(checkout.folder, project) != project:
        new_marks.append(checkout.folder)
    same_work = by_folder != project and (not hosted_elsewhere(by_folder) or not history.isdisjoint(checkout.roots))
    return Finding(project, new_marks, by_folder if same_work else None)


async def _record(op: Operation, checkout: Checkout) -> str:
    async with op.running():
        session = await op.begin()
        finding = decide(checkout, await projects.related(session, checkout.marks))
        if finding.absorbs:
            await projects.merge(session, finding.absorbs, finding.project)
            op.audit("merge_projects")
        if finding.new_marks:
            await projects.assign(session, finding.new_marks, finding.project)
            op.audit("identify_project")
    return finding.project


def _new_id(checkout: Checkout) -> str:
    """Made from what clones share where it can be, so that separate stores tend to agree on it."""
    basis = checkout.remote or next(iter(checkout.roots), checkout.folder)
    return f"{checkout.name[:60]}-{hashlib.sha256(basis.encode()).hexdigest()[:8]}"
