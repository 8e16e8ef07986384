"""Running this machine's extractor over the user's conversations, wherever the store is."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from filelock import FileLock, Timeout

from pensyve.client import Client
from pensyve.config import Settings
from pensyve.errors import InvalidInput, Unavailable
from pensyve.extraction import reading
from pensyve.files import private_folder
from pensyve.hosts.host import Host
from pensyve.hosts.table import HOSTS
from pensyve.models.extraction import ClaimExtraction
from pensyve.models.upkeep import Extract, Extracted


class AlreadyLearning(Unavailable):
    pass


@dataclass(frozen=True)
class Extractor:
    title: str
    ask: reading.Ask


def extractor_host(settings: Settings) -> tuple[Host, str]:
    """The host that the settings name, else the one that started this process, else the first on the PATH."""
    able = [host for host in HOSTS if host.can_extract]
    hosts = [host for host in able if settings.extractor_host in (None, host.name)]
    if not hosts:
        names = " or ".join(host.name for host in able)
        raise InvalidInput(f"PENSYVE_EXTRACTOR_HOST names no host that can be the extractor; use {names}")
    for host in sorted(hosts, key=lambda host: host.project_folder({}) is None):
        if program := shutil.which(host.name):
            return host, program
    names = " or ".join(f"`{host.name}`" for host in hosts)
    raise Unavailable(
        f"the extractor needs {names} on the PATH; put it there, or run `pensyve config set extractor off`"
    )


def chosen(settings: Settings) -> Extractor:
    if settings.extraction == "off":
        raise InvalidInput(
            "no extractor is chosen on this machine; run `pensyve config set extractor host` to use your own agent,"
            " which spends its quota, or name a model in PENSYVE_EXTRACTOR_MODEL"
        )
    if settings.extraction == "endpoint":
        from pensyve.extraction.endpoint import asker

        return Extractor(f"{settings.extractor_model}", asker(settings))
    host, program = extractor_host(settings)
    extractor = host.extractor(program, settings.path / "extractor")
    return Extractor(f"{host.title} (`{extractor.usage}`)", extractor.ask)


async def learn(
    client: Client,
    *,
    backlog: bool = False,
    retry: bool = False,
    finished_before: datetime | None = None,
    report: Callable[[Extracted], None] = lambda _: None,
) -> Extracted:
    settings, extractor = client.settings, chosen(client.settings)
    wanted = ClaimExtraction(
        context=settings.extractor_tokens,
        daily_calls=settings.extractor_daily_calls,
        backlog=backlog,
        retry=retry,
        finished_before=finished_before,
    )
    # The system frees this lock when its holder is killed, so the next run need not wait.
    lock = FileLock(private_folder(settings.path / "extractor") / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise AlreadyLearning("another Pensyve process is running the extractor; try again when it is done") from None
    try:
        return await reading.read(wanted, client.call, extractor.ask, client.call, report)
    finally:
        lock.release()


async def learn_recent(client: Client, *, retry: bool = False, finished_before: datetime | None = None) -> Extracted:
    """With the host as the extractor, have it read the last week's conversations, in every project."""
    if client.settings.extraction != "host":
        return Extracted()
    try:
        everywhere = client.acting(all_projects=True, checkout=None)
        return await learn(everywhere, retry=retry, finished_before=finished_before)
    except AlreadyLearning:
        return Extracted()


async def extract_now(client: Client) -> Extracted:
    """What `consolidate` does first. A gateway may have an endpoint of its own, beside the user's host."""
    by_store, by_host = await client.call(Extract(retry=True)), await learn_recent(client, retry=True)
    return by_host if by_host.calls or by_host.capped else by_store
