"""Folders with git repositories, and a client that works in each."""

from pensyve.models.reads import Inspect
from pensyve.models.status import Status
from pensyve.models.writes import Remember
from tests.support.product import git

TEMPLATE, FIRST, SECOND = (f"https://example.com/team/{name}" for name in ("template", "first", "second"))


class Places:
    def __init__(self, client):
        self.client = client.acting(project=None)

    async def call(self, folder, request, **caller):
        return await (await self.client.acting(**caller).at(folder)).call(request)

    async def note(self, folder, fact):
        return await self.call(folder, Remember(entity="here", fact=fact))

    async def notes(self, folder):
        return sorted(found.content for found in (await self.call(folder, Inspect(entity="here"))).memories)

    async def project(self, folder):
        return (await self.call(folder, Status())).project

    async def stored(self):
        """Each memory's project, as the store has it."""
        listing = await self.client.acting(all_projects=True).call(Inspect(entity="here"))
        return {found.content: found.project for found in listing.memories}


def repository(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {folder}")
    return point(folder, remote) if remote else folder


def point(folder, remote):
    git(folder, "config", "remote.origin.url", remote)
    return folder


def clone(source, name, remote):
    git(source.parent, "clone", "-q", source, name)
    return point(source.parent / name, remote)
