from typing import Annotated

import anyio
from typer import Option

from pensyve.cli.output import print_json, say
from pensyve.cli.running import AsJson
from pensyve.config import Settings
from pensyve.store import open_store


def command(
    grant: Annotated[
        list[str] | None, Option(metavar="ROLE", help="Let this role serve: it may read and change rows, and no more.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Create or upgrade the Postgres schema, with its row-level security. Run it as the database's owner."""
    roles = grant or []
    applied = anyio.run(_migrate, Settings.load(), roles)
    if as_json:
        print_json({"applied": applied, "granted": roles})
        return
    say(f"Applied {', '.join(applied)}." if applied else "The schema is up to date.")
    for role in roles:
        say(f"The role {role} can serve.")


async def _migrate(settings: Settings, roles: list[str]) -> list[str]:
    store = open_store(settings)
    try:
        return await store.migrate(roles)
    finally:
        await store.close()
