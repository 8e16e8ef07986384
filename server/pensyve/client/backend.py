"""The seam between a client and the memory, which is in this process or on a gateway."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from pensyve.memory import LocalMemory
from pensyve.models.base import R, Request
from pensyve.models.caller import Caller
from pensyve.models.upkeep import Progress


class Backend(Protocol):
    """A gateway has its own model and keeps its own store in order, so a remote memory skips most of the upkeep."""

    @property
    def local(self) -> LocalMemory | None:
        """The memory if it is in this process, for the commands that work on the store's own files."""

    async def call(self, request: Request[R], caller: Caller) -> R:
        """Carry out one operation, whole or not at all."""

    async def fetch_model(self, *, progress: bool = False) -> bool:
        """Whether the model is ready, after downloading it if need be."""

    async def fill_vectors(self, caller: Caller, report: Callable[[Progress], None] = ...) -> None:
        """Embed the memories that were stored without a model."""

    async def extract(self, caller: Caller) -> None:
        """Draw lessons from the episodes that have ended. Nothing happens unless a model is named."""

    async def keep_up(self, caller: Caller) -> None:
        """All the jobs that a server does once it is answering."""

    async def close(self) -> None: ...
