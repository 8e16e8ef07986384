"""A hook that comes when no server is connected, such as Claude Code's first, runs `pensyve hook` as a command."""

import json
import subprocess
from contextlib import suppress

from launcher.environment import Environment, variables
from launcher.missed_start import note_if_start

_SECONDS = 8


def answer(options: list[str], event: bytes) -> str:
    """Always succeeds, since a hook that fails gets in the user's way."""
    try:
        reply = _ask(options, event)
    except Exception as error:
        _missed(event)
        cause = f"no answer within {_SECONDS} seconds" if isinstance(error, subprocess.TimeoutExpired) else error
        reply = {"systemMessage": f"Pensyve could not answer a hook: {cause}. Run `pensyve doctor`."}
    return json.dumps(reply)


def _ask(options: list[str], event: bytes) -> object:
    environment = Environment()
    if not environment.is_ready():
        _missed(event)
        return {}  # The server is starting beside this hook. It installs, and tells the user so.
    command = [str(environment.program("pensyve")), "hook", *options]
    done = subprocess.run(command, input=event, capture_output=True, env=variables(), timeout=_SECONDS, check=False)
    if done.returncode:
        last_line = done.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
        raise ChildProcessError(last_line or f"exit status {done.returncode}")
    return json.loads(done.stdout)


def _missed(event: bytes) -> None:
    with suppress(ValueError, RecursionError):
        note_if_start(json.loads(event))
