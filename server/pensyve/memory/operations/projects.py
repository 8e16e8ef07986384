"""Listing projects, merging two, and taking one apart again."""

from __future__ import annotations

from collections.abc import Collection

from pensyve.errors import InvalidInput, NotFound, StateConflict
from pensyve.memory import lookup
from pensyve.memory.operation import Operation
from pensyve.memory.placement import Known, free_id
from pensyve.models.caller import Checkout
from pensyve.models.projects import (
    KnownProject,
    ListProjects,
    MergeProjects,
    Project,
    ProjectMark,
    Projects,
    ProjectsChanged,
    SplitProject,
    merged_mark,
)
from pensyve.store import memories, projects
from pensyve.store.filters import Filter
from pensyve.store.protocol import Session


async def list_projects(op: Operation, request: ListProjects) -> Projects:
    async with op.read() as session:
        return Projects(projects=await _listed(op, session))


async def merge(op: Operation, request: MergeProjects) -> ProjectsChanged:
    session = await op.begin()
    known = await projects.every(session)
    ids = {*known, *(project.id for project in await _listed(op, session))}
    source = _named(request.project, ids, "project")
    target = _named(request.into, ids, "project") if request.into else op.caller.project
    if not target or target == source:
        raise InvalidInput("a merge needs two projects; name the one to merge, and then the one to merge it into")
    await projects.merge(session, known.get(source, KnownProject(source, {})), target)
    op.audit("merge_projects")
    if op.caller.project == source:
        op.caller = op.caller.but(project=target)
    return ProjectsChanged(source=source, target=target, projects=await _listed(op, session))


async def split(op: Operation, request: SplitProject) -> ProjectsChanged:
    session = await op.begin()
    known = await projects.every(session)
    checkout = op.caller.checkout
    folder = checkout.folder if checkout else ""
    row = next((each.rows[folder] for each in known.values() if folder in each.rows), None)
    if name := request.project or (row and _merge_meant(request, row, known[row.project])):
        formers = {former: project for project in known.values() for former in project.joined}
        target = _named(name, formers, "merged project")
        source, marks = formers[target].id, _before_merge(formers[target], target)
    elif row and row.project == op.caller.project and (host := await projects.other_with(session, row)):
        # The folder wrote there while it had that project's remote.
        source, target, marks = host, row.project, [row]
    elif checkout and op.caller.project:
        source, target, marks = _folder_alone(checkout, row, known, op.caller.project)
    else:
        raise InvalidInput("name the project whose merge to undo, or run this in the folder to split off")
    await _claim(op, session, request, source, marks[0].mark)
    await projects.move(session, source, target, [mark.mark for mark in marks])
    await projects.save(session, marks)
    await projects.drop(session, [merged_mark(target)])
    op.audit("split_project")
    if folder in (mark.mark for mark in marks):
        op.caller = op.caller.but(project=target)
    return ProjectsChanged(source=source, target=target, projects=await _listed(op, session))


def _merge_meant(request: SplitProject, row: ProjectMark, project: KnownProject) -> str | None:
    """The merge that brought this folder in, or else the one that is all that it shares its project with."""
    if row.joined_from:
        return row.joined_from[-1]
    if request.entities or request.memory_ids or any(not each.joined_from for each in project.folders if each != row):
        return None
    formers = sorted({each.joined_from[-1] for each in project.rows.values() if each.joined_from})
    if len(formers) > 1:
        raise InvalidInput(f"several projects were merged into {project.id}; name one of {', '.join(formers)}")
    return next(iter(formers), None)


def _before_merge(project: KnownProject, former: str) -> list[ProjectMark]:
    return [
        row.but(project=former, joined_from=row.joined_from[: row.joined_from.index(former)], chosen=True)
        for row in project.rows.values()
        if former in row.joined_from
    ]


def _folder_alone(
    checkout: Checkout, row: ProjectMark | None, known: Known, current: str
) -> tuple[str, str, list[ProjectMark]]:
    """The project that a folder leaves, the one that it goes to, and the marks that go with it."""
    if row and row.project != current:
        return current, row.project, [row.but(chosen=True)]
    if row and row.split_from:
        return row.split_from, current, [row.but(chosen=True)]
    project = known.get(current, KnownProject(current, {}))
    others = [other for other in project.folders if other is not row]
    if not others:
        raise StateConflict(f"this is the only folder of {current}; `pensyve projects` shows what can be split")
    target = free_id(checkout, known)
    row = row or ProjectMark(mark=checkout.folder, project=current, remote=checkout.repository or "")
    marks = [row.but(project=target, split_from=current, chosen=True)]
    # A project that release 1.0.0 joined by accident has the remotes and first commits of both repositories.
    for mark in checkout.marks:
        kind = mark.partition(":")[0]
        has_another = any(other.startswith(kind) and other not in checkout.marks for other in project.rows)
        is_shared = any(mark in (other.root, other.remote) for other in others)
        if kind != "folder" and mark in project.rows and has_another and not is_shared:
            marks.append(ProjectMark(mark=mark, project=target))
    return current, target, marks


async def _claim(op: Operation, session: Session, request: SplitProject, source: str, origin: str) -> None:
    """Give the named memories, with all their versions, an origin that is about to move."""
    op.caller, caller = op.caller.but(project=source, also_sees=()), op.caller
    rows = [await lookup.find(op, session, memory_id) for memory_id in request.memory_ids]
    for entity in request.entities:
        if not (found := await memories.oldest(session, op.visible(entity=entity, any_state=True))):
            raise NotFound(f"{source} has no memory about {entity!r}; `pensyve inspect --all-projects` lists entities")
        rows += found
    versions = [version.seq for row in rows for version in await memories.chain(session, None, row)]
    await projects.set_origin(session, versions, origin)
    op.caller = caller


def _named(name: str, ids: Collection[str], kind: str) -> str:
    """By its id, by the name in its id, or by a start of it that only one has."""
    starting = [each for each in ids if each.startswith(name)]
    matches = [name] if name in ids else [each for each in starting if each.rpartition("-")[0] == name] or starting
    return lookup.only(matches, kind, name, "`pensyve projects` lists them")


async def _listed(op: Operation, session: Session) -> list[Project]:
    """The caller's own project, and those in which it has a memory to see. An admin also sees merges and splits."""
    caller, known = op.caller, await projects.every(session)
    counts = await projects.counts(session, Filter(caller.but(all_projects=True), include_archived=True))
    regrouped = [each for each in known.values() if (each.joined or each.set_apart) and caller.role == "admin"]
    parts = [name for each in regrouped for name in (each.id, *each.split_from) if name in known]
    listed = []
    for name in sorted({*counts, *parts, *filter(None, [caller.project])}):
        project, current = known.get(name, KnownProject(name, {})), name == caller.project
        listed.append(
            Project(
                id=name,
                current=current,
                memories=counts.get(name, 0),
                marks=sorted(project.marks.difference(map(merged_mark, project.joined))),
                joined=project.joined,
                split_from=project.split_from,
                set_apart=project.set_apart,
                also_sees=[other for other in caller.also_sees if current and other in known],
            )
        )
    return listed
