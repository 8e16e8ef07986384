"""Answering one hook event in a process of its own."""

import json
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import anyio

from pensyve.client import Client, connect
from pensyve.config import Settings, find_home
from pensyve.hooks.dispatch import answer, tell_user
from pensyve.problems import Problems, summary

_AFTERWARDS = 0.5


def answer_stdin(host: str | None) -> None:
    problems, named = Problems(find_home()), {"host": host} if host else {}
    try:
        event = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        event = None
    if isinstance(event, dict):
        anyio.run(_answer, event | named, problems)
    else:
        problems.record("a hook was given no JSON event on stdin; check the hook's command, or run `pensyve setup`")
        print(json.dumps(tell_user(named, problems.take_untold())), flush=True)
    # A thread that was abandoned at the deadline must not keep the host waiting.
    os._exit(0)


async def _answer(event: dict[str, Any], problems: Problems) -> None:
    jobs: list[Callable[[], Awaitable[object]]] = []
    try:
        async with AsyncExitStack() as stack:

            async def client_at(folder: Path | None) -> Client:
                return await stack.enter_async_context(connect(Settings.load(), folder or Path.cwd()))

            print(json.dumps(await answer(event, client_at, jobs.append)), flush=True)
            with anyio.move_on_after(_AFTERWARDS):
                for job in jobs:
                    await job()
    except Exception as error:
        problems.record(summary(error))
