from typing import Annotated

from typer import Option

from pensyve.cli.extras import needs_gateway
from pensyve.cli.running import run


def command(
    no_open: Annotated[bool, Option("--no-open", help="Only print the link; start no browser.")] = False,
    port: Annotated[int, Option(min=0, max=65535, help="A port on 127.0.0.1; by default a free one.")] = 0,
) -> None:
    """Search, review and correct your memory on a web page."""
    with needs_gateway("ui"):
        from pensyve.gateway.web.launch import serve

    run(lambda client: serve(client, port, browser=not no_open, announce=_announce))


def _announce(link: str) -> None:
    print(f"Your memory is at {link}\nThe link works once. Press Ctrl+C to stop.", flush=True)
