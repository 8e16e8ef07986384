from typing import Annotated

import anyio
from typer import Option

from pensyve.cli.extras import needs_gateway
from pensyve.config import GatewaySettings, find_home


def command(
    host: Annotated[str | None, Option(help="Address to bind; 127.0.0.1 unless PENSYVE_HOST says otherwise.")] = None,
    port: Annotated[int | None, Option(help="3000 unless PORT says otherwise; 0 takes a free one.")] = None,
) -> None:
    """Serve REST, MCP and the web page for a team."""
    with needs_gateway("serve"):
        from pensyve.gateway.server import serve

    anyio.run(serve, GatewaySettings.load(find_home(gateway=True), host=host, port=port))
