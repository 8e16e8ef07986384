"""Serving the page on loopback, and sending the user's browser to it."""

from __future__ import annotations

import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import anyio

from pensyve.client import Client
from pensyve.errors import PensyveError
from pensyve.files import write_private
from pensyve.gateway import server
from pensyve.gateway.web.local import LocalSite
from pensyve.models.browsing import Whereabouts


async def serve(client: Client, port: int, *, browser: bool, announce: Callable[[str], None]) -> None:
    # A store that cannot be opened is told of here, where the user is looking.
    await client.call(Whereabouts())
    site = LocalSite(client)
    with server.listen("127.0.0.1", port) as listener, tempfile.TemporaryDirectory(prefix="pensyve-") as folder:
        link = f"{server.address(listener)}/?token={site.token}"
        announce(link)
        if browser and _has_screen():
            _open_in_browser(link, Path(folder) / "open.html")
        async with anyio.create_task_group() as background:
            background.start_soon(_warm_up, client)
            await server.run(site.app(), listener)
            background.cancel_scope.cancel()


def _has_screen() -> bool:
    """Without one, a text browser would take over the terminal and use up the link."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def _open_in_browser(link: str, signpost: Path) -> None:
    """Through a private file, because every user of the machine can read a browser's command line."""
    write_private(signpost, f'<!doctype html><title>Pensyve</title><meta http-equiv="refresh" content="0;url={link}">')
    # Some ways of starting a browser return only when it closes.
    threading.Thread(target=webbrowser.open, args=[signpost.as_uri()], daemon=True).start()


async def _warm_up(client: Client) -> None:
    """Until the model is there, search goes by words and says so."""
    with suppress(PensyveError):
        await client.warm_up()
