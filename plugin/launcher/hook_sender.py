"""A hook that hands its event to the launcher that the same host started. It runs at every event, so it imports little.

With no launcher there, as when the host has not started one yet, `pensyve hook` answers.
"""

# `socket` itself takes as long to import as all the rest of this takes to run.
import _socket
import os
import sys

BY_PORT = sys.platform == "win32"
_SECONDS, _GREETING_SECONDS = 9, 1


def send(host: str, folder: str, host_process: str, *, as_progress: bool) -> int:
    """The host's process is "0" where the shell that runs this cannot name it."""
    event = sys.stdin.buffer.read()
    if not (reply := _ask(folder, host_process, event)):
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
        names = sorted(os.listdir(folder), reverse=True)  # noqa: PTH208
    except OSError:
        return b""
    start = f"{_shells_parent() if host_process == '0' else host_process}-"
    # A host with several conversations open has a launcher for each, and any of them can answer.
    for name in names:
        if name.startswith(start) and (reply := _exchange(folder, name, event)):
            return reply
    return b""


def _shells_parent() -> int:
    """Windows PowerShell has no `$PPID`."""
    if sys.platform != "win32":
        return 0
    import _winapi
    import ctypes

    query_limited_information, basic_information = 0x1000, (ctypes.c_size_t * 6)()
    try:
        shell = ctypes.c_void_p(_winapi.OpenProcess(query_limited_information, False, os.getppid()))
    except OSError:
        return 0
    ctypes.windll.ntdll.NtQueryInformationProcess(shell, 0, basic_information, ctypes.sizeof(basic_information), None)
    return int(basic_information[5])


def _exchange(folder: str, name: str, event: bytes) -> bytes:
    family = _socket.AF_INET if BY_PORT else _socket.AF_UNIX  # type: ignore[attr-defined, unused-ignore]
    connection = _socket.socket(family)
    try:
        (_reach_port if BY_PORT else _reach_path)(connection, folder, name)
        connection.settimeout(_SECONDS)
        connection.sendall(event)
        connection.shutdown(_socket.SHUT_WR)
        return b"".join(iter(lambda: connection.recv(65536), b""))
    except TimeoutError:
        return b"{}"
    except OSError:
        return b""
    finally:
        connection.close()


def _reach_path(connection: _socket.socket, folder: str, name: str) -> None:
    connection.settimeout(_SECONDS)
    project = os.open(".", os.O_RDONLY)
    try:
        os.chdir(folder)
        connection.connect(name)
    finally:
        os.fchdir(project)  # type: ignore[attr-defined, unused-ignore]
        os.close(project)


def _reach_port(connection: _socket.socket, folder: str, name: str) -> None:
    # Windows would try a closed port for two seconds.
    connection.settimeout(_GREETING_SECONDS)
    try:
        with open(f"{folder}/{name}", "rb") as file:  # noqa: PTH123
            port, ours, theirs = file.read().split()
        connection.connect(("127.0.0.1", int(port)))
        connection.sendall(ours)
        if connection.recv(len(theirs)) != theirs:
            raise PermissionError
    except (TimeoutError, ValueError):
        raise ConnectionError from None
