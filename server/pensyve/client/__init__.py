"""The way to the memory, local or remote. What needs the user's disk happens here, on the user's machine."""

from pensyve.client.client import Client, at_terminal, connect, open_client

__all__ = ["Client", "at_terminal", "connect", "open_client"]
