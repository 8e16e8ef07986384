"""A Postgres database of twenty tenants for the load benchmark: one large, and nineteen with a copy of its start."""

import uuid
from datetime import UTC, datetime

from benchmarks.filler import Text
from pensyve.client import open_client
from pensyve.config import Settings
from pensyve.models.record import Episode
from pensyve.models.writes import Draft, Ingest
from pensyve.store import api_keys
from pensyve.store.postgres import PostgresStore
from tests.support.cluster import OWNER, SERVING, Cluster

NAMES = [f"team{number:02}" for number in range(20)]
_SMALL_SHARE = 0.045
_EPISODE = 20
_COPIED = ("namespaces", "episodes", "memories", "search_postings", "search_terms", "search_payloads", "search_keys")


def sizes(memories: int) -> tuple[int, int]:
    """Of the large tenant, and of each other."""
    small = round(memories * _SMALL_SHARE)
    return memories - small * (len(NAMES) - 1), small


async def seeded(cluster: Cluster, settings: Settings, texts: list[Text], small: int) -> str:
    """The new database's name. Every tenant holds the same words and vectors, so that a leak would rank high."""
    database = cluster.database()
    owner = PostgresStore(cluster.url(database, OWNER))
    await owner.migrate([SERVING])
    await owner.close()
    settings = Settings.load(settings.path, database_url=cluster.url(database), namespace=NAMES[0])
    # Building the graph once at the end is far quicker than growing it.
    [(graph,)] = cluster.sql(database, "SELECT pg_get_indexdef('search_keys_nearest'::regclass)")
    cluster.sql(database, "DROP INDEX search_keys_nearest")
    await _ingest(settings, texts[:small])
    [(last,)] = cluster.sql(database, "SELECT max(seq) FROM memories")
    for number, name in enumerate(NAMES[1:], 1):
        _copy(cluster, database, name, number * last)
    cluster.sql(database, "SELECT setval(pg_get_serial_sequence('memories', 'seq'), max(seq)) FROM memories")
    cluster.sql(database, "ANALYZE")
    await _ingest(settings, texts[small:])
    cluster.sql(database, f"SET maintenance_work_mem = '256MB'; {graph}")
    cluster.sql(database, "VACUUM ANALYZE")
    return database


async def keys(url: str, clients: int) -> list[tuple[str, str]]:
    """A namespace and a named key for each client."""
    store, made = PostgresStore(url), []
    for number in range(clients):
        name = NAMES[number % len(NAMES)]
        made.append((name, await api_keys.create(store, f"client {uuid.uuid4()}", name, "write", datetime.now(UTC))))
    await store.close()
    return made


async def _ingest(settings: Settings, texts: list[Text]) -> None:
    """Through the product's write path. Every fourth run is of facts, and the others are episodes."""
    client = open_client(settings)
    await client.fetch_model()
    for number, start in enumerate(range(0, len(texts), _EPISODE)):
        now = datetime.now(UTC)
        episodes = [Episode(id=str(uuid.uuid4()), started_at=now, active_at=now)] if number % 4 else []
        kind = {"memory_type": "episodic", "episode_id": episodes[0].id} if episodes else {}
        run = texts[start : start + _EPISODE]
        drafts = [Draft(entity=text.entity, content=text.content, source="imported", **kind) for text in run]
        await client.call(Ingest(drafts=drafts, episodes=episodes))
    await client.backend.close()


def _copy(cluster: Cluster, database: str, name: str, shift: int) -> None:
    changed = {"namespace": f"'{name}'", "seq": f"seq + {shift}", "audit_count": "0", "audit_head": "''"}
    changed |= {column: f"md5('{name}' || {column})::uuid" for column in ("id", "episode_id")}
    for table in _COPIED:
        columns = cluster.sql(
            database, "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0", [table]
        )
        names = [column for (column,) in columns]
        cluster.sql(
            database,
            f"INSERT INTO {table} ({', '.join(names)}) OVERRIDING SYSTEM VALUE"
            f" SELECT {', '.join(changed.get(column, column) for column in names)}"
            f" FROM {table} WHERE namespace = '{NAMES[0]}'",
        )
