"""Runs a program for only as long as this script's standard input stays open, which is while its parent lives.

The first line of that input is the program's own. A parent that is killed cannot end its children, but its pipes close.
This is run as a script, with the standard library alone.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress


def main() -> None:
    text = sys.stdin.buffer.readline()
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, start_new_session=True)

    def end_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        _end(child.pid)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: _end(child.pid))
    child.communicate(text)
    _end(child.pid)
    sys.exit(child.returncode)


def _end(pid: int) -> None:
    """With whatever it has started: an installed host is often a script that starts the real program."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    main()
