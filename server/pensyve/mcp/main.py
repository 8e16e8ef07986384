"""The `pensyve-mcp` command."""

from __future__ import annotations

import argparse
import gc
from contextlib import suppress
from functools import partial

from pensyve.process import quieten_libraries, share_one_heap


def main() -> None:
    parser = argparse.ArgumentParser(prog="pensyve-mcp", description="Pensyve's MCP server.")
    parser.add_argument("--stdio", action="store_true", help="serve over stdin and stdout, which is the default")
    parser.add_argument("--hooks", action="store_true", help="add the internal tool that the plugin's hooks call")
    options = parser.parse_args()

    quieten_libraries()
    share_one_heap()
    # What is imported stays for good, so the collector would search it in vain, now and at each later pass.
    gc.disable()
    import anyio

    # Other processes import these when they need them. On Windows, importing numpy hangs while a thread reads stdin.
    import pensyve.hooks.handlers
    import pensyve.memory.handlers  # noqa: F401
    from pensyve.mcp.stdio import serve

    gc.freeze()
    gc.set_threshold(10_000)
    gc.enable()
    with suppress(KeyboardInterrupt):
        anyio.run(partial(serve, with_hooks=options.hooks))
