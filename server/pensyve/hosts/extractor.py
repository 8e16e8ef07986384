"""The user's own host as the extractor: its program answers one question, with no tools, and keeps no record."""

from __future__ import annotations

import os
import subprocess
import sys
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import anyio

from pensyve.extraction.question import INSTRUCTIONS
from pensyve.extraction.reading import ExtractorFailed
from pensyve.files import write_private
from pensyve.hosts.host import Host

TIMEOUT_SECONDS = 300.0

_RUNNER = Path(__file__).with_name("end_with_parent.py")
_LARGEST_OUTPUT = 16 * 2**20
# An organisation can force a plugin on. Should that be Pensyve, it must neither capture the call nor make another.
_INERT = {"PENSYVE_EXTRACTOR": "off", "PENSYVE_CAPTURE": "off", "PENSYVE_INJECT": "off"}


class HostExtractor(ABC):
    """`folder` is the program's working folder. Nothing of a conversation is written there."""

    usage: ClassVar[str]
    """How a user would run it."""
    conversation_variables: ClassVar[tuple[str, ...]] = ()
    """The variables that would tie the program to the conversation that started the server."""

    def __init__(self, host: Host, program: str, folder: Path) -> None:
        self.title, self._program, self._folder = host.title, program, folder
        self._arguments: list[str] | None = None

    @abstractmethod
    async def arguments(self, instructions: Path) -> list[str]:
        """For a run that reads its prompt on standard input and prints only the answer."""

    async def ask(self, question: str) -> str:
        if self._arguments is None:
            write_private(instructions := self._folder / "instructions.md", INSTRUCTIONS)
            self._arguments = await self.arguments(instructions)
        return await self._run(self._arguments, question)

    async def _run(self, arguments: list[str], line: str = "") -> str:
        left_out = ("PENSYVE_", *self.conversation_variables)
        variables = {n: value for n, value in os.environ.items() if n == "PENSYVE_PATH" or not n.startswith(left_out)}
        runner = await anyio.open_process(
            [sys.executable, "-I", str(_RUNNER), self._program, *arguments],
            stderr=subprocess.DEVNULL,
            cwd=self._folder,
            env=variables | _INERT,
            # A host that kills the server's process group must leave the runner to end the program.
            start_new_session=True,
        )
        assert runner.stdin and runner.stdout
        output = b""
        try:
            with anyio.fail_after(TIMEOUT_SECONDS), suppress(anyio.BrokenResourceError):
                await runner.stdin.send(f"{line}\n".encode())
                async for chunk in runner.stdout:
                    if len(output := output + chunk) > _LARGEST_OUTPUT:
                        return ""
                await runner.wait()
        except TimeoutError:
            raise ExtractorFailed(f"`{self.usage}` gave no answer in {TIMEOUT_SECONDS:g} seconds; try it") from None
        finally:
            with anyio.move_on_after(5, shield=True):
                await runner.aclose()
        if runner.returncode:
            raise ExtractorFailed(
                f"`{self.usage}` failed with status {runner.returncode}; check that {self.title} is up to date, is"
                " signed in and has quota left"
            )
        return output.decode("utf-8", "replace")
