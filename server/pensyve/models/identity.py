"""The one rule for "the same project".

A project is known by marks: `remote:` for a hosted repository, `folder:` for a folder or a local remote, and `root:`
for a first commit. Memories, exports, settings and imports all compare marks here.
"""

import re
from collections.abc import Collection, Mapping
from urllib.parse import unquote

# Azure DevOps has two hosts for SSH and two for HTTPS, and leaves out a project that is named like its repository.
_AZURE = [
    re.compile(pattern)
    for pattern in (
        r"(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/([^/]+)/([^/]+)/([^/]+)",
        r"dev\.azure\.com/([^/]+)/(?:([^/]+)/)?_git/([^/]+)",
        r"([^./]+)\.visualstudio\.com/(?:defaultcollection/)?(?:([^/]+)/)?_git/([^/]+)",
    )
]
# Forges take SSH on port 443 under a name of its own.
_HOST_PREFIX = re.compile(r"\A(?:ssh|altssh|www)\.(?=[^/]+\.[^/]+/)")
_PUBLIC_HOST = re.compile(r"[^/]+\.(?:[a-z]+|\d+)")


def canonical(mark: str, real_host: str | None = None) -> str:
    """One spelling for all the addresses of a hosted repository. Other marks have only one."""
    if not is_hosted(mark):
        return mark
    host, _, path = mark.removeprefix("remote:").partition("/")
    address = f"{real_host or host}/{path}".removesuffix("/")
    if azure := next(filter(None, (pattern.fullmatch(address) for pattern in _AZURE)), None):
        organisation, project, repository = azure.groups()
        return unquote(f"remote:dev.azure.com/{organisation}/{project or repository}/_git/{repository}").lower()
    return f"remote:{_HOST_PREFIX.sub('', address)}"


def is_hosted(mark: str) -> bool:
    return mark.startswith("remote:")


def same_project(ours: Collection[str], theirs: Collection[str]) -> bool:
    if not hosted_apart(ours, theirs):
        return share_remote(ours, theirs) or any(mark in theirs for mark in ours)
    # Two repositories made from one template share a first commit, and a folder may be emptied for another repository.
    return _share("folder:", ours, theirs) and not unrelated(ours, theirs)


def project_of(marks: Collection[str], known: Mapping[str, Collection[str]]) -> str | None:
    """Of these projects, each with its marks, the one that the strongest of these marks shows."""
    alike = [project for project, theirs in known.items() if same_project(marks, theirs)]
    return min(
        alike,
        key=lambda project: (
            unrelated(marks, known[project]),
            not share_remote(marks, known[project]),
            not _share("folder:", marks, known[project]),
        ),
        default=None,
    )


def share_remote(ours: Collection[str], theirs: Collection[str]) -> bool:
    left, right = ({canonical(mark) for mark in marks if is_hosted(mark)} for marks in (ours, theirs))
    if not left.isdisjoint(right):
        return True
    return share_history(ours, theirs) and any(_one_is_alias(one, other) for one in left for other in right)


def hosted_apart(ours: Collection[str], theirs: Collection[str]) -> bool:
    return any(map(is_hosted, ours)) and any(map(is_hosted, theirs)) and not share_remote(ours, theirs)


def share_history(ours: Collection[str], theirs: Collection[str]) -> bool:
    return _share("root:", ours, theirs)


def unrelated(ours: Collection[str], theirs: Collection[str]) -> bool:
    """Whether both histories are known, and begin differently."""
    both_known = all(any(mark.startswith("root:") for mark in marks) for marks in (ours, theirs))
    return both_known and not share_history(ours, theirs)


def _share(kind: str, ours: Collection[str], theirs: Collection[str]) -> bool:
    return any(mark.startswith(kind) and mark in theirs for mark in ours)


def _one_is_alias(one: str, other: str) -> bool:
    """Whether two remotes differ only in a host such as `work` or `github.com-work`, which no name server knows."""
    (host, _, path), (other_host, _, other_path) = (
        mark.removeprefix("remote:").partition("/") for mark in (one, other)
    )
    return bool(path) and path == other_path and not all(map(_PUBLIC_HOST.fullmatch, (host, other_host)))
