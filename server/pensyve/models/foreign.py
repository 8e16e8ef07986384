"""Memories that come from another memory tool's store."""

from __future__ import annotations

from pydantic import Field

from pensyve.models.base import Request
from pensyve.models.export import PAGE_ENTRIES, ExportRestored
from pensyve.models.fields import Name, Time
from pensyve.models.record import Statement


class ForeignMemory(Statement):
    """Keys are the other tool's own ids. The store makes its ids from them, so a second import adds nothing."""

    key: Name
    episode_key: Name | None = None
    user_id: Name | None = None
    """`LOCAL_USER` stands for whoever imports it."""
    agent_id: Name | None = None
    run_id: Name | None = None
    event_time: Time | None = None
    valid_until: Time | None = None
    """When the other tool retired it."""
    successor_key: Name | None = None
    is_archived: bool = False


class ImportForeign(Request[ExportRestored]):
    """Add them to the caller's project, with the rights and the checks of restoring an export."""

    prose = ("memories",)

    memories: list[ForeignMemory] = Field(max_length=PAGE_ENTRIES)
    dry_run: bool = False
