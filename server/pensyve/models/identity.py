"""The one rule for "the same project".

A project is known by marks: `remote:` for a hosted repository, `folder:` for a folder or a local remote, and `root:`
for a first commit. Memories, exports, settings and imports all compare marks here.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping


def same_project(ours: Collection[str], theirs: Collection[str]) -> bool:
    return any(_is_proof(mark, ours, theirs) for mark in ours if mark in theirs)


def project_of(marks: Collection[str], known: Mapping[str, str]) -> str | None:
    """The project that the strongest of these marks shows. `known` maps all the marks of each project to it."""
    for mark in sorted(marks, key=lambda mark: (not mark.startswith("remote:"), mark.startswith("root:"))):
        if mark in known and _is_proof(mark, marks, marks_of(known[mark], known)):
            return known[mark]
    return None


def marks_of(project: str, known: Mapping[str, str]) -> list[str]:
    return [mark for mark, owner in known.items() if owner == project]


def hosted_apart(ours: Collection[str], theirs: Collection[str]) -> bool:
    return _differ("remote:", ours, theirs)


def share_history(ours: Collection[str], theirs: Collection[str]) -> bool:
    return any(mark.startswith("root:") and mark in theirs for mark in ours)


def _is_proof(shared: str, ours: Collection[str], theirs: Collection[str]) -> bool:
    if not hosted_apart(ours, theirs):
        return True
    # Two repositories made from one template share a first commit, and a folder may be emptied for another repository.
    return not shared.startswith("root:") and not _differ("root:", ours, theirs)


def _differ(kind: str, ours: Collection[str], theirs: Collection[str]) -> bool:
    """Whether both have marks of this kind, and none in common."""
    left, right = ({mark for mark in marks if mark.startswith(kind)} for marks in (ours, theirs))
    return bool(left and right) and left.isdisjoint(right)
