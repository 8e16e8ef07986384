"""A Postgres database of many tenants for the gateway's benchmarks. All hold copies of the same embedded texts."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import uuid
from datetime import UTC, datetime
from pathlib import Path

import anyio

from benchmarks import filler
from pensyve.client import open_client
from pensyve.config import Settings
from pensyve.models.record import Episode
from pensyve.models.writes import Draft, Ingest
from pensyve.store import api_keys
from tests.support.cluster import OWNER, SERVING, Cluster

TEAMS = 20
"""As many tenants as hold 100,000 memories: one large one, and small ones."""
SMALL, LARGE = 4_500, 14_500
_NAME = "team{:02}".format
_SOURCE = _NAME(1)
_EPISODE = 20
_COPIED = ("episodes", "memories", "search_postings", "search_payloads", "search_keys")


def texts() -> list[filler.Text]:
    return filler.texts(SMALL)


def seeded(cluster: Cluster, programs: Path, texts: list[filler.Text]) -> str:
    """The name of a new database, written by the build whose programs are in this folder.

    Every tenant holds the same words and vectors, so that a leak would rank high.
    """
    database = cluster.database()
    migrate(cluster, database, programs)
    _run([programs / "python", "-m", __name__], cluster.url(database), json.dumps(texts))
    return grow(cluster, database, TEAMS)


def migrate(cluster: Cluster, database: str, programs: Path) -> None:
    _run([programs / "pensyve", "migrate", "--grant", SERVING], cluster.url(database, OWNER))


def grow(cluster: Cluster, database: str, tenants: int) -> str:
    """Add tenants until there are this many. Every twentieth is a large one, which holds each text several times."""
    there = {name for (name,) in cluster.sql(database, "SELECT namespace FROM namespaces")}
    # Release 1.0.0 has an HNSW index, and building it once at the end is far quicker than growing it.
    graphs = cluster.sql(database, "SELECT indexname, indexdef FROM pg_indexes WHERE indexdef LIKE '%USING hnsw%'")
    for index, _ in graphs:
        cluster.sql(database, f"DROP INDEX {index}")
    for number in range(tenants):
        if (name := _NAME(number)) not in there:
            _copy(cluster, database, name, SMALL if number % TEAMS else LARGE)
    cluster.sql(database, "SELECT setval(pg_get_serial_sequence('memories', 'seq'), max(seq)) FROM memories")
    for _, definition in graphs:
        cluster.sql(database, f"SET maintenance_work_mem = '256MB'; {definition}")
    settle(cluster, database)
    return database


def settle(cluster: Cluster, database: str) -> None:
    """Leave no work for autovacuum, nor the day's consolidation for a gateway: neither is part of the steady state."""
    done_today = "SELECT namespace, 'daily', now() + interval '1 day' FROM namespaces"
    cluster.sql(database, f"DELETE FROM leases; INSERT INTO leases {done_today}")
    cluster.sql(database, "VACUUM ANALYZE")


def keys(cluster: Cluster, database: str, clients: int, tenants: int = TEAMS) -> list[tuple[str, str]]:
    """A namespace and a named key for each client. By SQL, since the database may be another build's."""
    made = [(_NAME(number % tenants), secrets.token_hex(16)) for number in range(clients)]
    cluster.sql(
        database,
        "INSERT INTO api_keys (namespace, digest, name, tenant, role, created_at)"
        " SELECT ' keys', digest, left(digest, 12), tenant, 'write', now() FROM unnest(%s::text[], %s::text[])"
        " AS given (tenant, digest)",
        [[name for name, _ in made], [api_keys.digest(key) for _, key in made]],
    )
    return made


def environment(home: Path, url: str) -> dict[str, str]:
    others = {name: value for name, value in os.environ.items() if not name.startswith("PENSYVE_")}
    return others | {"PENSYVE_PATH": str(home), "PENSYVE_DATABASE_URL": url}


def _run(command: list[Path | str], url: str, given: str = "") -> None:
    with tempfile.TemporaryDirectory() as home:
        env, root = environment(Path(home), url), Path(__file__).parents[1]
        subprocess.run(command, input=given, env=env, cwd=root, stdout=subprocess.DEVNULL, text=True, check=True)


async def _ingest(texts: list[filler.Text]) -> None:
    """Through the product's write path. Every fourth run is of facts, and the others are episodes."""
    client = open_client(Settings.load(namespace=_SOURCE))
    await client.fetch_model()
    for number, start in enumerate(range(0, len(texts), _EPISODE)):
        now = datetime.now(UTC)
        episodes = [Episode(id=str(uuid.uuid4()), started_at=now, active_at=now)] if number % 4 else []
        kind = {"memory_type": "episodic", "episode_id": episodes[0].id} if episodes else {}
        run = texts[start : start + _EPISODE]
        drafts = [Draft(entity=text.entity, content=text.content, source="imported", **kind) for text in run]
        await client.call(Ingest(drafts=drafts, episodes=episodes))
    await client.backend.close()


def _copy(cluster: Cluster, database: str, name: str, memories: int) -> None:
    [(first,)] = cluster.sql(database, "SELECT min(seq) FROM memories WHERE namespace = %s", [_SOURCE])
    [(last,)] = cluster.sql(database, "SELECT max(seq) FROM memories")
    _copy_rows(cluster, database, "namespaces", {"namespace": f"'{name}'", "audit_count": "0", "audit_head": "''"})
    for start in range(0, memories, SMALL):
        changed = {"namespace": f"'{name}'", "seq": f"seq + {last + 1 + start - first}"}
        ids = {column: f"md5('{name} {start}' || {column})::uuid" for column in ("id", "episode_id")}
        for table in _COPIED:
            among = "TRUE" if table == "episodes" else f"seq < {first + min(memories - start, SMALL)}"
            # Postings are most of the rows, and go in faster in the order of their index.
            order = "ORDER BY term, seq" if table == "search_postings" else ""
            _copy_rows(cluster, database, table, changed | ids, f"{among} {order}")
    cluster.sql(
        database,
        "INSERT INTO search_terms SELECT namespace, term, count(*), sum(occurrences) FROM search_postings"
        " WHERE namespace = %s GROUP BY namespace, term",
        [name],
    )


def _copy_rows(cluster: Cluster, database: str, table: str, changed: dict[str, str], among: str = "TRUE") -> None:
    """A key's id is drawn anew, and a memory's `seq` is given."""
    query = "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped"
    names = [name for (name,) in cluster.sql(database, query, [table]) if (table, name) != ("search_keys", "id")]
    values = {f'"{name}"': changed.get(name, f'"{name}"') for name in names}
    cluster.sql(
        database,
        f"INSERT INTO {table} ({', '.join(values)}) OVERRIDING SYSTEM VALUE SELECT {', '.join(values.values())}"
        f" FROM {table} WHERE namespace = '{_SOURCE}' AND {among}",
    )


if __name__ == "__main__":
    anyio.run(_ingest, [filler.Text(*text) for text in json.load(sys.stdin)])
