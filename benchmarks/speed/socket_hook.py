"""What a hook costs on a host that starts a process for each event."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.speed.builds import Bench
from benchmarks.speed.timing import Row, Took, compared, in_turns, timed, with_children
from tests.support.product import Server

_EVENTS = 30


def socket_hook(bench: Bench) -> Iterator[Row]:
    """A quiet hook before a command, through the shell. Its CPU time includes the launcher's and the server's."""
    product = bench.installed(bench.this)
    python, launch = sys._base_executable, product.launcher()[1]
    sockets = product.home / "sockets"
    event = {"hook_event_name": "BeforeTool", "session_id": "one", "cwd": str(product.project)}
    event |= {"tool_name": "run_shell_command", "tool_input": {"command": "make test"}}

    def shell(*command: object) -> None:
        given, argv = json.dumps(event).encode(), ["bash", "-c", '"$@" || true', "-", *map(str, command)]
        done = subprocess.run(argv, input=given, capture_output=True, env=product.env, cwd=product.project, check=True)
        assert done.stdout.strip() in (b"", b"{}"), done.stdout

    def bare(_: int) -> Took:
        return timed(partial(subprocess.run, [python, "-I", "-S", "-c", "pass"], env=product.env, check=True))

    with Server([python, launch, "serve", "gemini", sockets], product.project, product.env) as server:
        server.call("status")

        def hook(host_process: int, _: int) -> Took:
            job = partial(shell, python, "-I", "-S", launch, "send", "gemini", sockets, host_process)
            own: list[Took] = []
            served = timed(lambda: own.append(timed(job)), with_children(server.process.pid))
            return Took(own[0].cpu + served.cpu, own[0].wall)

        hook(os.getpid(), 0)
        times = in_turns({"hook": partial(hook, os.getpid()), "bare": bare}, range(bench.samples(_EVENTS)))
        yield from compared("socket hook against a bare Python", *times.values(), "at most 3")
        times = in_turns({"hook": partial(hook, 1), "bare": bare}, range(bench.samples(_EVENTS // 10)))
        yield from compared("the same with no socket", *times.values())
