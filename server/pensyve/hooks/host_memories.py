"""Taking up the memory files that the hosts write by themselves, so that each host learns what the other has noted."""

from __future__ import annotations

import hashlib
import json
import threading
from contextlib import suppress
from pathlib import Path

import anyio

from pensyve.capture.backlog import store_key
from pensyve.client import Client
from pensyve.errors import NotAllowed, Unavailable
from pensyve.files import printable, write_private
from pensyve.hooks.hook import Hook
from pensyve.hosts.files import MemoryFolder
from pensyve.hosts.table import HOSTS
from pensyve.state_files import state_folder

_TIME_TO_REPLY = 1.5

_reading = threading.Lock()


async def take_up(hook: Hook) -> None:
    """Before the reply if there is time, since a one-prompt run ends its server at once. The rest follows it."""
    client = hook.client
    if not client.here.captures:
        return
    with anyio.CancelScope(deadline=anyio.current_effective_deadline() - _TIME_TO_REPLY) as hurried:
        await _read_changed(client)
    if hurried.cancelled_caught:
        hook.later(lambda: _read_changed(client))


async def _read_changed(client: Client) -> None:
    if not client.workspace or _reading.locked():
        return
    name = _hash((store_key(client.settings), client.workspace.root))
    file = state_folder(client.settings.path) / "host-memories" / f"{name}.json"
    # The hook's own work is still worth doing with a store that cannot be written; the client has recorded why.
    with _reading, suppress(Unavailable, NotAllowed, OSError):
        seen = _load(file)
        for folder in (folder for host in HOSTS for folder in host.files().memory_folders()):
            key, stamp = printable(folder.path), _stamp(folder)
            if stamp != seen.get(key, ""):
                # The importer takes long to load, and most hooks find nothing changed.
                from pensyve.transfer.importer import import_host_memories

                await import_host_memories(client, folder)
                seen[key] = stamp
                write_private(file, json.dumps(seen))


def _stamp(folder: MemoryFolder) -> str:
    states = []
    for path in folder.files:
        with suppress(OSError):
            status = path.stat()
            states.append((path, status.st_mtime_ns, status.st_size))
    return _hash(states) if states else ""


def _load(file: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(file.read_bytes()))
    return {}


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]
