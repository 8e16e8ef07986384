"""Running another program to its end, or through a short JSON-RPC exchange."""

import json
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

Message = dict[str, Any]


def run(
    command: list[str], seconds: float | None, variables: Mapping[str, str] | None = None, *, with_errors: bool = False
) -> str:
    """The program's output. If it fails, a `ChildProcessError` holds what it said, on one line."""
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=variables,
        timeout=seconds,
        check=False,
    )
    if done.returncode:
        raise ChildProcessError(" ".join((done.stderr or done.stdout).split()) or f"exit status {done.returncode}")
    return done.stdout + done.stderr if with_errors else done.stdout


@contextmanager
def json_rpc(
    command: list[str], seconds: float, variables: Mapping[str, str] | None = None
) -> Iterator[Callable[[Message], Any]]:
    """Yield a function that sends one message and, if it has an id, returns its result or raises an `OSError`."""
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as complaints,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=complaints, env=variables, encoding="utf-8") as child,
    ):

        def send(message: Message) -> Any:
            assert child.stdout
            with suppress(BrokenPipeError):
                print(json.dumps({"jsonrpc": "2.0", **message}), file=child.stdin, flush=True)
            if "id" not in message:
                return None
            for line in child.stdout:
                reply = json.loads(line) if line.startswith("{") else {}
                if reply.get("id") == message["id"] and "method" not in reply:
                    if "error" in reply:
                        raise ChildProcessError(reply["error"]["message"])
                    return reply["result"]
            complaints.seek(0)
            raise ChildProcessError(complaints.read().strip().rpartition("\n")[2] or "it gave no answer")

        deadline = threading.Timer(seconds, child.terminate)
        deadline.start()
        try:
            yield send
        finally:
            assert child.stdin
            with suppress(BrokenPipeError):
                child.stdin.close()
            child.wait()
            deadline.cancel()
