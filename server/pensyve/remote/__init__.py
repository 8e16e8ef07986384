"""A memory on a team's gateway."""

from pensyve.remote.memory import RemoteMemory

__all__ = ["RemoteMemory"]
