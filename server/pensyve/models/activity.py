"""The record of what hooks gave the agent."""

from __future__ import annotations

from pydantic import Field

from pensyve.models.base import Model, Request
from pensyve.models.fields import Id, Name


class Done(Model):
    """The reply of an operation that has nothing to tell."""


class LogInjection(Request[Done]):
    """Ids and a size only: never the prompt or the text."""

    event: Name
    characters: int = Field(ge=0, le=1_000_000)
    memory_ids: list[Id] = Field(max_length=200)
