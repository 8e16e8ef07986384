"""A hook that hands its event to the launcher that the same host started. It runs at every event, so it imports little.

With no launcher there, as when the host has not started one yet, `pensyve hook` answers.
"""

# `socket` itself takes as long to import as all the rest of this takes to run.
import _socket
import os
import sys

_SECONDS = 9


def send(host: str, folder: str, host_process: str, *, as_progress: bool) -> int:
    event = sys.stdin.buffer.read()
    if sys.platform == "win32" or not (reply := _ask(folder, host_process, event)):
        from launcher.command_hook import answer

        reply = answer(["--host", host], event).encode()
    if as_progress and b'"systemMessage"' in reply:
        import json

        for line in json.loads(reply).get("systemMessage", "").splitlines():
            print(json.dumps({"type": "progress", "message": line}), flush=True)
    sys.stdout.buffer.write(reply + b"\n")
    return 0


def _ask(folder: str, host_process: str, event: bytes) -> bytes:
    try:
        project = os.open(".", os.O_RDONLY)
        os.chdir(folder)
    except OSError:
        return b""
    try:
        # A host with several conversations open has a launcher for each, and any of them can answer.
        for name in sorted(os.listdir(), reverse=True):  # noqa: PTH208
            if name.startswith(f"{host_process}-") and (reply := _exchange(name, event)):
                return reply
        return b""
    finally:
        os.fchdir(project)


def _exchange(name: str, event: bytes) -> bytes:
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(_SECONDS)
    try:
        connection.connect(name)
        connection.sendall(event)
        connection.shutdown(_socket.SHUT_WR)
        return b"".join(iter(lambda: connection.recv(65536), b""))
    except TimeoutError:
        return b"{}"
    except OSError:
        return b""
    finally:
        connection.close()
