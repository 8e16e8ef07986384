"""Running the gateway: binding, upkeep in the background, and a stop that lets requests finish."""

from __future__ import annotations

import gc
import logging
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import anyio
import uvicorn
from starlette.types import ASGIApp

from pensyve.config import GatewaySettings, is_loopback
from pensyve.errors import InvalidInput, Unavailable
from pensyve.gateway.access import Access
from pensyve.gateway.app import create_app
from pensyve.gateway.telemetry import JsonLines, logger
from pensyve.gateway.upkeep import GatewayMemory, keep_up_for_ever

_TIME_TO_FINISH = 20
# Longer than clients and proxies keep an idle connection, so that they never reuse one that is being closed.
_KEEP_ALIVE = 75


async def serve(settings: GatewaySettings) -> None:
    _log_to_stderr()
    backend = GatewayMemory(settings)
    try:
        access = Access(backend, settings)
        if await access.keyless() and not is_loopback(settings.host):
            raise InvalidInput(
                f"without keys, anyone who can reach {settings.host} could read every memory;"
                " run `pensyve keys create NAME` or set PENSYVE_API_KEYS, or serve on 127.0.0.1"
            )
        with listen(settings.host, settings.port) as listener:
            for problem in await backend.store.problems():
                logger.warning(problem)
            app = create_app(access)
            # What is loaded by now stays for good. A command's rare collections would let a server's garbage pile up.
            gc.freeze()
            gc.set_threshold(10_000)
            logger.info("serving %s%s", address(listener), ", without keys" if await access.keyless() else "")
            async with anyio.create_task_group() as background:
                background.start_soon(keep_up_for_ever, access, backend.due)
                await run(app, listener)
                background.cancel_scope.cancel()
    finally:
        await backend.close()
    logger.info("stopped")


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise Unavailable(f"cannot listen on {host}, port {port} ({cause}); choose another with --port") from None
    # Connections inherit this. Without it, each reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until SIGINT or SIGTERM, then finish the requests in hand and return."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=_TIME_TO_FINISH,
    )
    with _signals_end_only_uvicorn():
        await uvicorn.Server(config).serve([listener])


@contextmanager
def _signals_end_only_uvicorn() -> Iterator[None]:
    """Once it has stopped, uvicorn raises the signal again, which would end the process with its store still open."""
    before = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logger.setLevel(logging.INFO)
    # The MCP library quotes the messages that it refuses.
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
