"""The schema, as files that only ever add. `NAME.sql` is portable; `NAME.DIALECT.sql` is for one database."""

from pensyve.store.migrations.files import MIGRATIONS_TABLE, Migration, migrations

__all__ = ["MIGRATIONS_TABLE", "Migration", "migrations"]
