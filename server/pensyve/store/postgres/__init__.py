"""The store in a PostgreSQL database, which any number of gateways share."""

from pensyve.store.postgres.store import PostgresStore

__all__ = ["PostgresStore"]
