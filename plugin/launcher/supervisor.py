"""Gets one real server running, after an install if need be, and reports its life to the relay as events."""

import os
import queue
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from subprocess import Popen

_GRACE_SECONDS = 3
_UNUSED_GRACE_SECONDS = 0.5

Report = Callable[[str, Any], None]


class Server:
    """Reports `installing` (a notice), `started`, `output` (a line) and at last `stopped` or `uninstalled` (why)."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._input: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._process: Popen[bytes] | None = None
        self._last_complaint = ""
        self._used = False
        threading.Thread(target=self._live, daemon=True).start()

    def send(self, line: bytes) -> None:
        """Never blocks, even when the server has stopped reading."""
        self._used = True
        self._input.put(line)

    def stop(self) -> None:
        """Close the server's input, and end it by force if that isn't enough."""
        self._input.put(None)
        if process := self._process:
            timer = threading.Timer(_GRACE_SECONDS if self._used else _UNUSED_GRACE_SECONDS, process.kill)
            timer.start()
            process.wait()
            timer.cancel()

    def kill(self) -> None:
        if self._process:
            self._process.kill()

    def _live(self) -> None:
        # Imported on this thread, so that the handshake doesn't wait for them.
        from launcher import installer
        from launcher.environment import Environment

        try:
            environment = Environment()
        except (OSError, RuntimeError) as error:
            self._report("uninstalled", f"Pensyve cannot start: {error}. Check PENSYVE_PATH, then restart the host.")
            return
        try:
            if not environment.is_ready():
                earlier = environment.last_failure()
                # A short conversation may end before this attempt fails too, so it hears of the last one.
                self._report("installing", installer.explain(environment, earlier) if earlier else _INSTALLING)
                installer.install_detached(environment)
        except (installer.InstallFailed, OSError) as error:
            self._report("uninstalled", installer.explain(environment, str(error)))
            return
        with suppress(OSError):  # A read-only home can still be recalled from.
            installer.adopt(environment)
        cause = self._run(str(environment.program("pensyve-mcp")))
        remedy = f"If it goes on, run `{environment.command} doctor`, or delete {environment.folder} to reinstall."
        self._report("stopped", f"Pensyve's server stopped ({cause}) and will be started again. {remedy}")

    def _run(self, program: str) -> str:
        """Relay the server's output until it ends, and return why it did."""
        from subprocess import PIPE, Popen

        from launcher.environment import variables

        try:
            process = Popen([program, "--stdio", "--hooks"], stdin=PIPE, stdout=PIPE, stderr=PIPE, env=variables())
        except OSError as error:
            return str(error)
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        threading.Thread(target=self._feed, args=(process.stdin,), daemon=True).start()
        complaints = threading.Thread(target=self._pass_on_complaints, args=(process.stderr,), daemon=True)
        complaints.start()
        self._report("started", None)
        for line in process.stdout:
            self._report("output", line)
        self.stop()
        complaints.join(1)
        if process.returncode < 0:
            return f"signal {-process.returncode}"
        return self._last_complaint or f"exit status {process.returncode}"

    def _feed(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while (line := self._input.get()) is not None:
                pipe.write(line)
                pipe.flush()

    def _pass_on_complaints(self, pipe: IO[bytes]) -> None:
        for line in pipe:
            self._last_complaint = line.decode("utf-8", "replace").strip()[:300] or self._last_complaint
            with suppress(OSError):
                os.write(sys.stderr.fileno(), line)


_INSTALLING = (
    "Pensyve is installing its server, which takes a minute or so the first time. Memory starts when it is done."
)
