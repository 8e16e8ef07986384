"""Choosing the database. Each is imported only when it is used, since Postgres's driver is an extra."""

from __future__ import annotations

import re

from pensyve.config import Settings
from pensyve.errors import Unavailable
from pensyve.store.protocol import Store


def open_store(settings: Settings) -> Store:
    """The store that the settings name. Nothing is touched until it is first used."""
    if settings.database_url is None:
        from pensyve.store.sqlite import SqliteStore

        return SqliteStore(settings.path)
    try:
        from pensyve.store.postgres import PostgresStore
    except ModuleNotFoundError as error:
        raise Unavailable(
            f"PENSYVE_DATABASE_URL needs {error.name}; install Pensyve's `postgres` extra or, with the plugin,"
            " run `pensyve setup` again while it is set"
        ) from None
    except ImportError:
        raise Unavailable("PENSYVE_DATABASE_URL needs PostgreSQL's libpq here; install it, on the PATH") from None
    # A comma may also stand within a URL, between its hosts.
    listed = settings.replica_urls.get_secret_value() if settings.replica_urls else ""
    replicas = [url for part in re.split(r"[\s,]+(?=postgres(?:ql)?://)", listed) if (url := part.strip(", \t\r\n"))]
    return PostgresStore(settings.database_url.get_secret_value(), replicas)
