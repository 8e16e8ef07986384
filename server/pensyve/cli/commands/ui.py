from typing import Annotated

from typer import Option

from pensyve.cli.extras import needs_gateway
from pensyve.cli.running import run


def command(
    browser: Annotated[
        bool, Option("--open/--no-open", help="Open the page in your browser, or only print its link.")
    ] = True,
    port: Annotated[int, Option(min=0, max=65535, help="A port on 127.0.0.1; by default a free one.")] = 0,
) -> None:
    """Search, review and correct your memory on a web page."""
    with needs_gateway("ui"):
        from pensyve.gateway.web.launch import serve

    run(lambda client: serve(client, port, browser=browser, announce=_announce))


def _announce(link: str) -> None:
    print(f"Your memory is at {link}\nThe link works once. Press Ctrl+C to stop.", flush=True)
