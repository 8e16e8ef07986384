"""Which project a checkout belongs to, and what the store should note about it. Nothing here touches the store.

A remote is a setting that anyone can mistype, so alone it never changes what the store holds: a project takes in a
folder or another project only when they share history.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from pensyve.models import identity
from pensyve.models.caller import Checkout
from pensyve.models.projects import KnownProject, ProjectMark

Known = Mapping[str, KnownProject]


@dataclass(frozen=True)
class Placement:
    project: str
    also_sees: list[str] = field(default_factory=list)
    """Other projects, and folders by their marks, that hold memories of this checkout."""
    marks: list[ProjectMark] = field(default_factory=list)
    """New and changed marks."""
    stale: list[str] = field(default_factory=list)
    """Remotes that all the project's folders have left. A template's would draw every later copy into the project."""
    absorbs: str | None = None
    """A project that has turned out to be this one."""
    takes_from: str | None = None
    """The project that this folder leaves, if the memories written here go with it."""


def place(checkout: Checkout, known: Known) -> Placement:
    """`known` has every project with one of the checkout's marks or `candidate_ids`."""
    found = _by_its_marks(checkout, known)
    # A shallow clone was never noted, so its project can leave the remote without it. What was written here stays seen.
    named = known.get(candidate_ids(checkout)[0])
    leavers = named.folders if named and named.id != found.project else []
    is_left = any(checkout.repository in row.earlier_remotes for row in leavers)
    return replace(found, also_sees=[*found.also_sees, checkout.folder]) if is_left else found


def _by_its_marks(checkout: Checkout, known: Known) -> Placement:
    own = next((project for project in known.values() if _holds(project, checkout)), None)
    hosts = [project for project in known.values() if project is not own and _is_remote_of(checkout, project)]
    if own is None:
        return _newcomer(checkout, known, hosts)
    row, marks = own.rows[checkout.folder], checkout.marks
    host = next((project for project in hosts if identity.share_history(marks, project.marks)), None)
    if host and not row.chosen:
        return _beside(checkout, known, own, host)
    if checkout.repository and not _is_remote_of(checkout, own):
        if hosts:
            return Placement(own.id)
        if not row.chosen and _diverges(checkout, own):
            return _leaving(checkout, known, own, free_id(checkout, known))
    return _member(checkout, known, own)


def candidate_ids(checkout: Checkout) -> list[str]:
    """Made from what clones share where it can be, so that separate stores tend to agree on the first."""
    basis = checkout.repository or next(iter(checkout.roots), checkout.folder)
    return [_id(checkout, text) for text in (basis, *(f"{basis} {checkout.folder} {number}" for number in range(3)))]


def free_id(checkout: Checkout, known: Known) -> str:
    taken = {name for project in known.values() for name in (project.id, *project.joined)}
    return next((name for name in candidate_ids(checkout) if name not in taken), _id(checkout, repr(sorted(taken))))


def _id(checkout: Checkout, basis: str) -> str:
    return f"{checkout.name[:60]}-{hashlib.sha256(basis.encode()).hexdigest()[:8]}"


def _holds(project: KnownProject, checkout: Checkout) -> bool:
    row = project.rows.get(checkout.folder)
    if row is None or (row.remote is None and identity.unrelated(checkout.roots, [row.root or ""])):
        return False  # The folder is known only as what an unrelated repository named as its remote.
    return identity.same_project(checkout.marks, project.marks)


def _is_remote_of(checkout: Checkout, project: KnownProject) -> bool:
    return checkout.remote in project.marks or identity.share_remote(checkout.marks, project.marks)


def _newcomer(checkout: Checkout, known: Known, hosts: list[KnownProject]) -> Placement:
    marks = checkout.marks
    # The owner of a mark comes first, since it had the mark before the projects that share it.
    ranked = sorted(known.values(), key=lambda each: (each not in hosts, not any(mark in each.rows for mark in marks)))
    for project in ranked:
        if identity.share_history(marks, project.marks) and identity.same_project(marks, project.marks):
            return _member(checkout, known, project)
    for project in ranked:
        if project in hosts and not identity.unrelated(marks, project.marks):
            # A shallow clone cannot show that its remote is right, so it is served but not noted.
            return _member(checkout, known, project) if checkout.roots else Placement(project.id)
    # So is a clone of an orphan branch or of rewritten history, by the project that began with this remote.
    named = known.get(candidate_ids(checkout)[0])
    if named and named in hosts and not any(identity.hosted_apart(marks, [remote]) for remote in named.remotes):
        return Placement(named.id)
    return _member(checkout, known, KnownProject(free_id(checkout, known), {}))


def _beside(checkout: Checkout, known: Known, own: KnownProject, host: KnownProject) -> Placement:
    """The folder is one project's, and its remote and history are another's."""
    is_free = not any(row.chosen for row in (*own.folders, *host.folders))
    if _is_remote_of(checkout, own):
        # Release 1.0.0 made two projects of two spellings of one remote.
        twins = len({identity.canonical(remote).partition("/")[2] for remote in own.remotes + host.remotes}) == 1
        if twins and is_free and not identity.unrelated(own.marks, host.marks):
            return replace(_member(checkout, known, own), also_sees=[host.id], absorbs=host.id)
        return _member(checkout, known, own)
    if _diverges(checkout, own):
        return _leaving(checkout, known, own, host.id)
    # A copy of a template shares history with its siblings, so one that has a remote of its own is only a guest.
    joins = is_free and not own.remotes and not identity.unrelated(own.marks, host.marks)
    return Placement(host.id, also_sees=[own.id], absorbs=own.id if joins else None)


def _diverges(checkout: Checkout, own: KnownProject) -> bool:
    """Whether the project has gone another way than this folder, which has a remote that is new to it.

    The first folder to change its remote takes the project along, as after a rename. The next, if it goes elsewhere, is
    another copy of a template or another fork.
    """
    row = own.rows[checkout.folder]
    if row.joined_from or len(own.folders) == 1 or not identity.hosted_apart(checkout.marks, own.marks):
        return False
    if row.remote is not None and not identity.is_hosted(row.remote):
        return True
    before = {row.remote} if row.remote else set(own.remotes)
    return any(
        other is not row and other.remote != row.remote and before.intersection(other.earlier_remotes)
        for other in own.folders
    )


def _leaving(checkout: Checkout, known: Known, own: KnownProject, project: str) -> Placement:
    row = own.rows[checkout.folder]
    left = ProjectMark(mark=row.mark, project=project, split_from=own.id)
    marks = [_sighting(checkout, left, ()), *_unowned(checkout, known, project)]
    # Teammates who are still on the old remote keep what was written here.
    is_shared = any(other is not row and other.remote and other.remote == row.remote for other in own.folders)
    return Placement(project, also_sees=[row.mark], marks=marks, takes_from=None if is_shared else own.id)


def _member(checkout: Checkout, known: Known, project: KnownProject) -> Placement:
    before = project.rows.get(checkout.folder)
    is_new_remote = before and not _is_remote_of(checkout, project)
    row = _sighting(
        checkout,
        before or ProjectMark(mark=checkout.folder, project=project.id),
        project.remotes if is_new_remote else (),
    )
    in_use = [row.remote, *(other.remote for other in project.folders if other is not before)]
    stale = [
        remote
        for remote in project.remotes
        if remote in project.rows and None not in in_use and checkout.repository
        if remote not in checkout.marks and identity.canonical(remote) not in in_use
        if any(identity.canonical(remote) in other.earlier_remotes for other in (row, *project.folders))
    ]
    return Placement(
        project.id,
        also_sees=[row.mark] if row.split_from else [],
        marks=[*([row] if row != before else []), *_unowned(checkout, known, project.id)],
        stale=stale,
    )


def _sighting(checkout: Checkout, row: ProjectMark, presumed: Iterable[str]) -> ProjectMark:
    """The folder's mark, up to date. `presumed` are the remotes that it may have had, if that was not noted."""
    # Git names no remote when it is slow or refuses the folder, so what was seen before stands.
    remote = checkout.repository or row.remote or ""
    earlier = [*row.earlier_remotes, *(map(identity.canonical, presumed) if row.remote is None else [row.remote])]
    root = row.root or next(iter(checkout.roots), None)
    return row.but(root=root, remote=remote, earlier_remotes=sorted(set(earlier) - {remote, ""}))


def _unowned(checkout: Checkout, known: Known, project: str) -> list[ProjectMark]:
    root = next(iter(checkout.roots), None)
    return [
        ProjectMark(mark=mark, project=project, root=root if mark.startswith("folder:") else None)
        for mark in checkout.marks
        if mark != checkout.folder and not any(mark in other.rows for other in known.values())
    ]
