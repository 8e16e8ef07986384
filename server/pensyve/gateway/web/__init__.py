"""The web page, for `pensyve ui` and for a gateway's /ui. It reaches the memory only through a `Client`."""

from pensyve.gateway.web.app import site

__all__ = ["site"]
