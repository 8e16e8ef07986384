"""What an event's handler is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import anyio

from pensyve.client import Client
from pensyve.hooks.conversation import Conversation
from pensyve.hosts.events import HookEvent, ShellCall
from pensyve.hosts.host import Host
from pensyve.hosts.transcript import Run
from pensyve.models.memory import Memory
from pensyve.models.usage import Cause
from pensyve.text.splitting import opening

Later = Callable[[Callable[[], Awaitable[object]]], None]
"""Takes a job that the reply need not wait for. It may never run: the host can end the process at any time."""


@dataclass(frozen=True)
class Hook:
    host: Host
    event: HookEvent
    client: Client
    conversation: Conversation
    """Saved when the handler returns."""
    later: Later
    _runs: dict[ShellCall, Run | None] = field(default_factory=dict, init=False)

    async def run_of(self, call: ShellCall) -> Run | None:
        """Read once for all of an event's handlers, since a host may keep it in a file."""
        if call not in self._runs:
            self._runs[call] = await anyio.to_thread.run_sync(call.result, abandon_on_cancel=True)
        return self._runs[call]

    @property
    def injects(self) -> bool:
        return self.client.here.inject != "off"


@dataclass
class Reply:
    text: str = ""
    """For the model."""
    shown: list[Memory] = field(default_factory=list)
    """The memories in the text."""
    message: str = ""
    """One line for the user, in place of the usual one."""
    hold: bool = False
    """Stop the command, with the text as the reason."""
    cause: Cause | None = None
    """What brought the memories up, as the host gave it. Only its redacted opening is logged."""
    hint: str = ""
    """Advice for the model, of at most `HINT_ROOM` characters. It follows the text, unless injection is off."""
    handover: list[Memory] = field(default_factory=list)
    """Those of `shown` that tell where work stopped."""


EventHandler = Callable[[Hook], Awaitable[Reply]]


def quoted(text: str, length: int = 60) -> str:
    """A memory's first words for `Reply.message`, which a terminal prints as it is."""
    return '"' + "".join(filter(str.isprintable, opening(text, length))) + '"'
