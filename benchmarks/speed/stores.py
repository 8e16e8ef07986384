"""Filled SQLite stores. Both builds get the same rows, and each store is kept for the next run.

The release writes the first memories through its own tools. The rest are put in by SQL, each with its text's words and
the vectors of one of those first ones, since embedding a million texts would take hours.
"""

import json
import random
import shutil
import sys
import uuid
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.filler import Text, texts
from benchmarks.speed.builds import Bench, Build, Installed
from pensyve.models.fields import normalised
from pensyve.store.sqlite.driver import connect, sqlite
from pensyve.store.sqlite.session import stored
from pensyve.text.terms import links, terms

_CODING = sorted((Path(__file__).parents[1] / "data/coding").glob("*.json"))
PROJECTS = [json.loads(file.read_bytes()) for file in _CODING]
LESSONS = [Text(memory["entity"], memory["text"]) for project in PROJECTS for memory in project["memories"]]

DISTINCT = 20_000
"""A larger store holds each text several times."""
_FILLED = 100_000
_SPARE = 1_000
_EMBEDDED = 1_200
_EPISODE = 20
_BATCH = 10_000


@cache
def corpus(kept: Path) -> list[Text]:
    """The coding projects' memories, then filler. Those after `DISTINCT` are in no store."""
    file = kept / "corpus.json"
    if not file.exists():
        kept.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(LESSONS + texts(DISTINCT + _SPARE - len(LESSONS))), encoding="utf-8")
    return [Text(*text) for text in json.loads(file.read_bytes())]


def with_store(bench: Bench, build: Build, size: int) -> Installed:
    """The build in a git project that has this many memories. This build upgrades its copy, as it would a user's."""
    seed, home = _seed(bench), bench.kept / f"{build.name}-{size}"
    if not home.exists():
        is_first = build == bench.release
        if size > _FILLED:
            origin = with_store(bench, build, _FILLED).home
        else:
            origin = seed / "home" if is_first else with_store(bench, bench.release, size).home
        print(f"filling a store of {size:,} for {build.name}", file=sys.stderr)
        draft = home.with_suffix(".filling")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        (draft / "memory.db").touch()
        with closing(connect(draft / "memory.db", wait=60)) as connection:
            with closing(connect(origin / "memory.db", wait=60)) as source:
                source.backup(connection)
            connection.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -1000000; BEGIN")
            if size > _FILLED:
                _multiply(connection, size // _FILLED)
            elif is_first:
                _fill(connection, corpus(bench.kept), size)
            connection.execute("COMMIT")
            connection.execute("PRAGMA journal_mode = WAL")
        draft.rename(home)
    # The daily consolidation would run beside the calls that are timed.
    with closing(connect(home / "memory.db", wait=60)) as connection:
        tomorrow = stored(datetime.now(UTC) + timedelta(days=1))
        connection.execute("REPLACE INTO leases VALUES ('default', 'daily', ?)", [tomorrow])
    product = bench.installed(build, home, seed / "project")
    product.cli("inspect", "--entity", "nothing")
    shutil.rmtree(home / "backups", ignore_errors=True)
    return product


def _seed(bench: Bench) -> Path:
    folder = bench.kept / "seed"
    if not (folder / "done").exists():
        print(f"embedding {_EMBEDDED:,} memories", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        product = Installed(bench.release, folder)
        product.cli("recall", "fetch the model")
        with product.mcp() as server:
            for text in corpus(bench.kept)[:_EMBEDDED]:
                server.call("remember", entity=text.entity, fact=text.content)
        (folder / "done").touch()
    return folder


def _fill(connection: sqlite.Connection, corpus: list[Text], size: int) -> None:
    """Half of the filler becomes facts, and half becomes turns in episodes."""
    donors = connection.execute(
        "SELECT seq, passages, bits FROM search_keys WHERE seq > ? AND passages > 0", [len(LESSONS)]
    ).fetchall()
    [first] = connection.execute("SELECT max(seq) + 1 FROM memories").fetchone()
    rng, noise, counts = random.Random(0), np.random.default_rng(0), Counter()
    filler = corpus[_EMBEDDED:DISTINCT]
    words = cache(lambda text: (terms(text.content) + terms(text.entity), " ".join(links(text.content, text.entity))))
    for start in range(first, size + 1, _BATCH):
        rows = []
        for seq in range(start, min(start + _BATCH, size + 1)):
            text, donor = filler[(seq - first) % len(filler)], rng.choice(donors)
            counts.update({"", *words(text)[0]})
            # An eighth of the bits are flipped, so that no two keys are the same.
            flips = np.bitwise_and.reduce(noise.integers(0, 256, (3, len(donor["bits"])), dtype=np.uint8))
            index = {"terms": " ".join(words(text)[0]), "links": words(text)[1], "passages": donor["passages"]}
            index |= {"donor": donor["seq"], "bits": (np.frombuffer(donor["bits"], np.uint8) ^ flips).tobytes()}
            rows.append((_columns(seq, text, size, rng), index))
        _insert(connection, rows)
    connection.executemany(
        "INSERT INTO search_terms VALUES ('default', ?, ?)"
        " ON CONFLICT DO UPDATE SET memories = memories + excluded.memories",
        sorted(counts.items()),
    )
    connection.execute(
        "INSERT INTO episodes (namespace, id, project, participants, started_at, active_at, ended_at)"
        " SELECT namespace, episode_id, project, '[]', min(event_time), max(event_time), max(event_time)"
        " FROM memories WHERE episode_id IS NOT NULL AND seq >= ? GROUP BY episode_id",
        [first],
    )


def _multiply(connection: sqlite.Connection, times: int) -> None:
    """Copies of every memory, with ids, episodes and keys of their own."""
    rng = random.Random(0)

    def flipped(bits: bytes) -> bytes:
        width = 8 * len(bits)
        flips = rng.getrandbits(width) & rng.getrandbits(width) & rng.getrandbits(width)
        return (int.from_bytes(bits) ^ flips).to_bytes(len(bits))

    connection.create_function("flipped", 1, flipped)
    [last] = connection.execute("SELECT max(seq) FROM memories").fetchone()
    own = {name: f"printf('%08x', seq + :by) || substr({name}, 9)" for name in ("id", "digest")}
    own |= {"seq": "seq + :by", "episode_id": "printf('%08x', :by) || substr(episode_id, 9)"}
    columns = [own.get(row["name"], f'"{row["name"]}"') for row in connection.execute("PRAGMA table_info(memories)")]
    for by in range(last, last * times, last):
        for sql in (
            f"memories SELECT {', '.join(columns)} FROM memories",
            "search_rows SELECT seq + :by, terms, links FROM search_rows",
            "search_words (rowid, terms, links) SELECT seq + :by, terms, links FROM search_rows",
            "search_payloads SELECT seq + :by, payload FROM search_payloads",
            "search_keys (namespace, seq, passages, bits)"
            " SELECT namespace, seq + :by, passages, flipped(bits) FROM search_keys",
        ):
            connection.execute(f"INSERT INTO {sql} WHERE seq <= :last", {"by": by, "last": last})
    connection.execute("UPDATE search_terms SET memories = memories * ?", [times])


def _columns(seq: int, text: Text, size: int, rng: random.Random) -> dict[str, object]:
    is_turn = seq // (2 * _EPISODE) % 2
    return {
        "seq": seq,
        "id": str(uuid.UUID(int=rng.getrandbits(128), version=4)),
        "digest": f"{rng.getrandbits(256):064x}",
        "content": text.content,
        "entity": text.entity,
        "entity_key": normalised(text.entity),
        "event_time": stored(datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=270 * seq / size)),
        "source": "imported",
        "memory_type": "episodic" if is_turn else "semantic",
        "source_entity": ("user", "assistant")[seq % 2] if is_turn else None,
        "episode_id": str(uuid.UUID(int=seq // _EPISODE, version=4)) if is_turn else None,
        "anchors": None,
    }


def _insert(connection: sqlite.Connection, rows: list[tuple[dict, dict]]) -> None:
    names = [row["name"] for row in connection.execute("PRAGMA table_info(memories)")]
    values = ", ".join(f":{name}" if name in rows[0][0] else f'"{name}"' for name in names)
    merged = [own | index for own, index in rows]
    for sql in (
        f"INSERT INTO memories SELECT {values} FROM memories WHERE seq = :donor",
        "INSERT INTO search_rows VALUES (:seq, :terms, :links)",
        "INSERT INTO search_words (rowid, terms, links) VALUES (:seq, :terms, :links)",
        "INSERT INTO search_payloads SELECT :seq, payload FROM search_payloads WHERE seq = :donor",
        "INSERT INTO search_keys (namespace, seq, passages, bits) VALUES ('default', :seq, :passages, :bits)",
    ):
        connection.executemany(sql, merged)
