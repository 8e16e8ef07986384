"""What `doctor` looks at. Each finding that is wrong comes with the command that mends it."""

from __future__ import annotations

from collections.abc import AsyncIterator
from pathlib import Path

from pensyve.client import Client, connect
from pensyve.config import GatewaySettings, Settings, find_home, read_config
from pensyve.errors import NotAllowed, PensyveError, StoreCorrupt
from pensyve.files import printable
from pensyve.hosts.table import HOSTS, installers
from pensyve.memory import LocalMemory
from pensyve.models.audit import VerifyAudit
from pensyve.models.base import Model
from pensyve.models.status import Status
from pensyve.models.upkeep import CheckIndex
from pensyve.problems import Problems
from pensyve.store import namespaces

_LOW_DISK = 100 * 1024**2


class Finding(Model):
    check: str
    ok: bool
    detail: str
    fix: str | None = None


def good(check: str, detail: str) -> Finding:
    return Finding(check=check, ok=True, detail=detail)


def bad(check: str, detail: object, fix: str | None = None) -> Finding:
    """Without a `fix`, the detail is an error's message, which names its own remedy."""
    return Finding(check=check, ok=False, detail=str(detail), fix=fix)


async def examine(folder: Path) -> list[Finding]:
    home = find_home()
    try:
        settings = Settings.load(home)
    except PensyveError as error:
        return [bad("settings", error)]
    findings = [_settings(settings)]
    async with connect(settings, folder) as client:
        if client.workspace and client.workspace.problem:
            findings.append(bad("project", client.workspace.problem))
        memory = client.backend.local
        found = _local(client, memory) if memory else _gateway(client)
        findings += [finding async for finding in found]
    findings += _hosts(settings.command)
    failures = [bad("recent failure", text, f"{settings.command} doctor --clear") for text in Problems(home).recent()]
    return findings + (failures or [good("recent failures", "none")])


def _settings(settings: Settings) -> Finding:
    if unknown := sorted(read_config(settings.path).keys() - GatewaySettings.model_fields.keys()):
        detail = f"{', '.join(unknown)} in {printable(settings.path / 'config.toml')} has no effect"
        return bad("settings", detail, f"remove it there; `{settings.command} config` lists the settings")
    return good("settings", f"home {printable(settings.path)}, namespace {settings.namespace}")


async def _local(client: Client, memory: LocalMemory) -> AsyncIterator[Finding]:
    command, store = client.settings.command, memory.store
    if (free := store.free_bytes()) is not None and free < _LOW_DISK:
        yield bad("disk", f"only {free / 1e6:.0f} MB are free", "free some space; writes fail on a full disk")
    try:
        if damage := await store.check():
            raise StoreCorrupt("; ".join(damage[:3]))
        warnings = await store.problems()
    except PensyveError as error:
        fix = store.how_to_recover() if isinstance(error, StoreCorrupt) else None
        yield bad("store", str(error).removesuffix("; run `pensyve doctor`"), fix)
        return
    yield bad("store", "; ".join(warnings)) if warnings else good("store", "intact")

    whole = client.acting(checkout=None)
    faults = await store.check_index()
    index = None if faults else await whole.call(CheckIndex())
    if index is None or index.faults:
        yield bad("index", "; ".join(index.faults if index else faults), f"{command} reindex")
    else:
        yield good("index", f"{index.memories:,} memories, {index.pending_vectors:,} waiting for vectors")
    ready = await memory.encoder.ready()
    async with store.read(client.caller.namespace) as session:
        problem = memory.encoder.problem_with(await namespaces.model(session))
    if problem:
        yield bad("model", problem, f"{command} {'reindex' if ready else 'setup'}")
    else:
        yield good("model", memory.encoder.name)
    audit = await whole.call(VerifyAudit())
    yield good("audit log", f"{audit.entries:,} entries") if audit.valid else bad("audit log", audit.problem)


async def _gateway(client: Client) -> AsyncIterator[Finding]:
    command = client.settings.command
    try:
        report = await client.backend.call(Status(), client.caller)
    except NotAllowed as error:
        yield bad("gateway", error, f"{command} config set api_key KEY")
    except PensyveError as error:
        yield bad("gateway", error, f"{command} config set url URL")
    else:
        for problem in report.problems:
            yield bad("gateway", problem, f"run `pensyve doctor` on its machine, or {command} config set url URL")
        if not report.problems:
            yield good("gateway", f"{client.settings.url}, namespace {report.namespace}")


def _hosts(command: str) -> list[Finding]:
    findings = []
    for host in installers():
        try:
            if (state := host.plugin_state()) != "enabled":
                findings.append(bad(host.title, f"the plugin is {state}", f"{command} setup"))
            elif remedy := host.approval_needed():
                findings.append(bad(host.title, "its hooks cannot work yet", remedy))
            else:
                findings.append(good(host.title, "the plugin is installed, and its hooks run"))
        except PensyveError as error:
            findings.append(bad(host.title, error, f"{command} setup"))
    return findings or [good("hosts", f"none of {', '.join(host.name for host in HOSTS)} is on the PATH")]
