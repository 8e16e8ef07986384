"""Bringing the schema up to date, with its policies and grants, and noticing what defeats the policies."""

from __future__ import annotations

import re
from collections.abc import Sequence

from psycopg import errors
from psycopg.sql import SQL, Identifier

from pensyve.errors import InvalidInput, StoreCorrupt, Unavailable
from pensyve.store.migrations import MIGRATIONS_TABLE, migrations
from pensyve.store.postgres.connection import PostgresConnection
from pensyve.store.postgres.driver import MIGRATE

MIGRATIONS = migrations("postgres")
TABLES = [name for each in MIGRATIONS for name in re.findall(r"CREATE TABLE (?:IF NOT EXISTS )?(\w+)", each.sql)]

SCOPE = "pensyve.namespace"
LOCK = int.from_bytes(b"PNSY")
"""An advisory lock that each writer shares and a migration takes alone."""

# A setting whose transaction has ended reads as '', and one that was never made as NULL. Neither matches a row.
_POLICY = f"namespace = nullif(current_setting('{SCOPE}', true), '')"
_PGVECTOR = (0, 8)


async def pending(connection: PostgresConnection) -> list[str]:
    """The names of the migrations that the database has not had."""
    applied = set()
    # Not to_regclass, whose cache can miss a table that was made while this transaction waited for the lock.
    if await _values(connection, "SELECT 1 FROM pg_class WHERE relname = 'migrations' AND pg_table_is_visible(oid)"):
        applied = set(await _values(connection, "SELECT to_jsonb(m) ->> 'name' FROM migrations m"))
        if applied.isdisjoint(migration.name for migration in MIGRATIONS):
            raise _foreign()
    return [migration.name for migration in MIGRATIONS if migration.name not in applied]


async def migrate(connection: PostgresConnection, grant: Sequence[str]) -> list[str]:
    """Apply what is missing, and return its names. The transaction must hold the lock."""
    names = await pending(connection)
    if names:
        await _check_server(connection)
        try:
            await connection.execute(MIGRATIONS_TABLE)
            for migration in MIGRATIONS:
                if migration.name in names:
                    await connection.execute(migration.sql)
                    await connection.execute("INSERT INTO migrations VALUES ($1, now())", [migration.name])
        except errors.DuplicateTable:
            raise _foreign() from None
    for table in await _unprotected(connection):
        await connection.execute(
            f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;"
            f" DROP POLICY IF EXISTS tenant ON {table};"
            f" CREATE POLICY tenant ON {table} USING ({_POLICY}) WITH CHECK ({_POLICY})"
        )
    # Whoever served before an upgrade must be able to use its new tables.
    for role in {*grant, *(await _serving_roles(connection) if names else [])}:
        await _grant(connection, role)
    return names


async def gaps(connection: PostgresConnection) -> list[str]:
    """What leaves the namespace predicates as the only barrier between tenants."""
    found = [
        f"the Postgres role {role} is a superuser or has BYPASSRLS, so row-level security does not hold for it;"
        " serve as a role that has neither (`pensyve migrate --grant ROLE`)"
        for role in await _values(
            connection, "SELECT rolname FROM pg_roles WHERE rolname = current_user AND (rolsuper OR rolbypassrls)"
        )
    ]
    if tables := await _unprotected(connection):
        found.append(f"row-level security is off for {', '.join(tables)}; run `pensyve migrate` as the tables' owner")
    return found


def refused(error: errors.Error) -> Unavailable:
    """For a role that may not change the schema."""
    cause = error.diag.message_primary or ""
    if "extension" in cause:
        return Unavailable("only a superuser may add pgvector; have one run `CREATE EXTENSION vector` in this database")
    return Unavailable(f"this Postgres role may not set up or upgrade the database ({cause}); {MIGRATE}")


async def _check_server(connection: PostgresConnection) -> None:
    [encoding] = await _values(connection, "SHOW server_encoding")
    if encoding != "UTF8":
        raise Unavailable(f"the database's encoding is {encoding}; create it with ENCODING 'UTF8'")
    versions = await _values(
        connection,
        "SELECT coalesce(installed_version, default_version) FROM pg_available_extensions WHERE name = 'vector'",
    )
    if not versions or tuple(map(int, re.findall(r"\d+", versions[0]))) < _PGVECTOR:
        raise Unavailable("this Postgres needs pgvector 0.8 or later; install it, or `ALTER EXTENSION vector UPDATE`")


async def _unprotected(connection: PostgresConnection) -> list[str]:
    return await _values(
        connection,
        "SELECT name FROM unnest($1::text[]) AS name JOIN pg_class c ON c.oid = to_regclass(name)"
        " WHERE EXISTS (SELECT 1 FROM pg_attribute WHERE attrelid = c.oid AND attname = 'namespace')"
        " AND NOT (c.relrowsecurity AND c.relforcerowsecurity"
        " AND EXISTS (SELECT 1 FROM pg_policy WHERE polrelid = c.oid AND polname = 'tenant'))",
        TABLES,
    )


async def _serving_roles(connection: PostgresConnection) -> list[str]:
    return await _values(
        connection,
        "SELECT r.rolname FROM pg_class c, aclexplode(c.relacl) a JOIN pg_roles r ON r.oid = a.grantee"
        " WHERE c.oid = 'memories'::regclass AND a.privilege_type = 'INSERT' AND a.grantee <> c.relowner",
    )


async def _grant(connection: PostgresConnection, role: str) -> None:
    if not await _values(connection, "SELECT 1 FROM pg_roles WHERE rolname = $1", role):
        raise InvalidInput(f"Postgres has no role {role!r}; create it first, with CREATE ROLE ... LOGIN PASSWORD")
    # A GRANT by someone who may not grant only warns.
    schemas = await _values(
        connection,
        "SELECT n.nspname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
        " WHERE c.oid = 'memories'::regclass AND pg_has_role(c.relowner, 'USAGE')",
    )
    if not schemas:
        raise Unavailable(f"this Postgres role does not own Pensyve's tables; {MIGRATE}")
    await connection.execute(
        SQL(
            "GRANT USAGE ON SCHEMA {schema} TO {role}; GRANT SELECT ON migrations TO {role};"
            " GRANT SELECT, INSERT, UPDATE, DELETE ON {tables} TO {role}"
        ).format(schema=Identifier(schemas[0]), role=Identifier(role), tables=SQL(", ").join(map(Identifier, TABLES)))
    )


def _foreign() -> StoreCorrupt:
    return StoreCorrupt("another program's tables have the names of Pensyve's; give Pensyve a database of its own")


async def _values(connection: PostgresConnection, query: str, *params: object) -> list[str]:
    """The one column of each row."""
    return [value for row in await (await connection.execute(query, params)).fetchall() for value in row.values()]
