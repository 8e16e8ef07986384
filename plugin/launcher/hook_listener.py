"""Where the hooks of a host that starts a process for each event find this launcher, and so its warm server.

It is a Unix socket in a folder that only the user can enter, named for the host's process. Python on Windows has
none, so there the file holds a loopback port and two keys. The hook shows one, and sends its event only when it has
seen the other: any user can connect to a port, or take it over from a launcher that was killed.
"""

import contextlib
import hmac
import json
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from launcher.handshake import Message
from launcher.hook_sender import BY_PORT

OnEvent = Callable[[Message, Callable[[str], None]], None]
"""Takes a hook's event, and the function that answers it."""

_Keys = tuple[bytes, bytes]
_READ_SECONDS = 5


@contextlib.contextmanager
def listening(sockets: str, on_event: OnEvent) -> Iterator[None]:
    """This changes the working folder for a moment, so enter it before any thread starts."""
    folder = Path(sockets)
    path = folder / f"{os.getppid()}-{time.time_ns()}"
    with contextlib.ExitStack() as stack:
        stack.callback(_remove, path)
        # On a file system that holds no sockets, each hook answers by itself.
        with contextlib.suppress(OSError):
            folder.mkdir(mode=0o700, exist_ok=True)
            folder.chmod(0o700)
            listener, keys = _on_port(path, stack) if BY_PORT else (_on_path(path, stack), None)
            threading.Thread(target=_accept, args=(listener, keys, on_event), daemon=True).start()
        yield


def _on_path(path: Path, stack: contextlib.ExitStack) -> socket.socket:
    listener = stack.enter_context(socket.socket(socket.AF_UNIX))  # type: ignore[attr-defined, unused-ignore]
    # A socket's address holds about 100 bytes, which a home's path may exceed.
    with contextlib.chdir(path.parent):
        _remove_dead(path.parent)
        listener.bind(path.name)
    listener.listen()
    return listener


def _on_port(path: Path, stack: contextlib.ExitStack) -> tuple[socket.socket, _Keys]:
    # Windows deletes no file that is open, so this takes only those of launchers that were killed.
    for other in path.parent.iterdir():
        _remove(other)
    listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    keys = os.urandom(16).hex().encode(), os.urandom(16).hex().encode()
    stack.enter_context(path.open("xb", buffering=0)).write(b"%d %b %b" % (listener.getsockname()[1], *keys))
    return listener, keys


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()


def _remove_dead(folder: Path) -> None:
    """A launcher that was killed leaves its socket behind."""
    for path in folder.iterdir():
        with socket.socket(socket.AF_UNIX) as probe, contextlib.suppress(OSError):  # type: ignore[attr-defined, unused-ignore]
            probe.setblocking(False)
            try:
                probe.connect(path.name)
            except ConnectionRefusedError:
                path.unlink()


def _accept(listener: socket.socket, keys: _Keys | None, on_event: OnEvent) -> None:
    with contextlib.suppress(OSError):
        while True:
            threading.Thread(target=_receive, args=(listener.accept()[0], keys, on_event), daemon=True).start()


def _receive(connection: socket.socket, keys: _Keys | None, on_event: OnEvent) -> None:
    def reply(text: str) -> None:
        with connection, contextlib.suppress(OSError):
            connection.sendall(text.encode("utf-8", "replace"))

    connection.settimeout(_READ_SECONDS)
    try:
        if keys:
            if not hmac.compare_digest(connection.recv(len(keys[0])), keys[0]):
                raise PermissionError
            connection.sendall(keys[1])
        with connection.makefile(encoding="utf-8-sig", errors="replace") as stream:
            event = json.load(stream)
    except (OSError, ValueError, RecursionError):
        event = None
    if isinstance(event, dict):
        on_event(event, reply)
    else:
        connection.close()
