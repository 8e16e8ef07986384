"""A host's interactive session in a pseudo-terminal, where a test types as the user does."""

import fcntl
import json
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import contextmanager, suppress

from tests.support.scripted_model import ScriptedModel

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[^\[\]])")
_PATIENCE = 120


class Terminal:
    def __init__(self, descriptor):
        self._descriptor, self._output = descriptor, b""

    def type(self, prompt):
        # Keys that come in one burst are taken for a paste, in which Enter only starts a new line.
        for keys in (prompt, "\r"):
            os.write(self._descriptor, keys.encode())
            until = time.monotonic() + 1.5
            while time.monotonic() < until:
                self._read()

    def wait_for(self, text):
        """Spaces are ignored, since a host may draw them by moving the cursor."""
        until = time.monotonic() + _PATIENCE
        while "".join(text.split()) not in "".join(self.screen.split()):
            assert time.monotonic() < until, f"{text!r} never appeared:\n{self.screen[-3000:]}"
            self._read()

    @property
    def screen(self):
        return _ESCAPES.sub("", self._output.decode("utf-8", "replace"))

    def _read(self):
        if select.select([self._descriptor], [], [], 0.1)[0]:
            self._output += (data := os.read(self._descriptor, 65536))
            if b"\x1b[6n" in data:
                os.write(self._descriptor, b"\x1b[1;1R")


@contextmanager
def terminal(host, script=()):
    """An open session in the project, past the first-run questions. The model follows `script`."""
    machine = host.machine
    with machine.network.serve(ScriptedModel(script).handler) as url:
        argv, ready = (_codex if host is machine.codex else _claude)(host, url)
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 240, 0, 0))
        command = machine.network.command(argv, machine.env | {"ANTHROPIC_BASE_URL": url, "TERM": "xterm-256color"})
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        with subprocess.Popen(command, cwd=machine.project, start_new_session=True, **streams) as process:
            try:
                session = Terminal(ours)
                session.wait_for(ready)
                yield session
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                os.close(ours)
                os.close(theirs)


def _codex(host, url):
    host.use_model(url)
    trusted = {str(host.machine.project): {"trust_level": "trusted"}}
    host.configure({"projects": trusted, "check_for_update_on_startup": False})
    return ["codex", "--no-daemon"], "? for shortcuts"


def _claude(host, url):
    file = host.config / ".claude.json"
    state = json.loads(file.read_bytes()) if file.exists() else {}
    state |= {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"], "rejected": []}}
    state |= {"projects": {str(host.machine.project): {"hasTrustDialogAccepted": True}}}
    file.write_text(json.dumps(state), encoding="utf-8")
    return ["claude", "--permission-mode", "default"], "? for shortcuts"
