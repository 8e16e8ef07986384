"""Where the hooks of a host that starts a process for each event find this launcher, and so its warm server.

It is a Unix socket in a folder that only the user can enter, named for the host's process.
"""

import contextlib
import json
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from launcher.handshake import Message

OnEvent = Callable[[Message, Callable[[str], None]], None]
"""Takes a hook's event, and the function that answers it."""

_READ_SECONDS = 5


@contextlib.contextmanager
def listening(sockets: str, on_event: OnEvent) -> Iterator[None]:
    """This changes the working folder for a moment, so enter it before any thread starts."""
    folder = Path(sockets)
    path = folder / f"{os.getppid()}-{time.time_ns()}"
    with socket.socket(socket.AF_UNIX) as listener:
        # On a file system that holds no sockets, each hook answers by itself.
        with contextlib.suppress(OSError):
            folder.mkdir(mode=0o700, exist_ok=True)
            folder.chmod(0o700)
            # A socket's address holds about 100 bytes, which a home's path may exceed.
            with contextlib.chdir(folder):
                _remove_dead(folder)
                listener.bind(path.name)
            listener.listen()
            threading.Thread(target=_accept, args=(listener, on_event), daemon=True).start()
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                path.unlink()


def _remove_dead(folder: Path) -> None:
    """A launcher that was killed leaves its socket behind."""
    for path in folder.iterdir():
        with socket.socket(socket.AF_UNIX) as probe, contextlib.suppress(OSError):
            probe.setblocking(False)
            try:
                probe.connect(path.name)
            except ConnectionRefusedError:
                path.unlink()


def _accept(listener: socket.socket, on_event: OnEvent) -> None:
    with contextlib.suppress(OSError):
        while True:
            threading.Thread(target=_receive, args=(listener.accept()[0], on_event), daemon=True).start()


def _receive(connection: socket.socket, on_event: OnEvent) -> None:
    def reply(text: str) -> None:
        with connection, contextlib.suppress(OSError):
            connection.sendall(text.encode("utf-8", "replace"))

    connection.settimeout(_READ_SECONDS)
    try:
        with connection.makefile(encoding="utf-8-sig", errors="replace") as stream:
            event = json.load(stream)
    except (OSError, ValueError, RecursionError):
        event = None
    if isinstance(event, dict):
        on_event(event, reply)
    else:
        connection.close()
