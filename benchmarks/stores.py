"""Filled stores for the speed benchmark, written through the product's own write path and kept for the next run."""

import json
import shutil
import sys
import uuid
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import anyio

from benchmarks.filler import Text, texts
from pensyve.client import open_client
from pensyve.config import Settings
from pensyve.models.record import Episode
from pensyve.models.writes import Draft, Ingest
from pensyve.store import projects
from pensyve.store.sqlite import SqliteStore

PROJECT = "speed"
PROJECTS = [json.loads(file.read_bytes()) for file in sorted((Path(__file__).parent / "data/coding").glob("*.json"))]
LESSONS = [Text(memory["entity"], memory["text"]) for project in PROJECTS for memory in project["memories"]]
_EPISODE = 20
_WRITERS = 2


def corpus(folder: Path, count: int) -> list[Text]:
    """The coding projects' memories, then filler."""
    file = folder / "corpus.json"
    if not file.exists() or len(json.loads(file.read_bytes())) < count:
        folder.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(LESSONS + texts(count - len(LESSONS))), encoding="utf-8")
    return [Text(*text) for text in json.loads(file.read_bytes())[:count]]


def filled(folder: Path, corpus: list[Text], sizes: list[int]) -> dict[int, Path]:
    """A Pensyve home for each size; each is the one before it, grown."""
    homes, previous = {}, 0
    for size in sizes:
        homes[size] = home = folder / str(size)
        if not home.exists():
            print(f"filling a store of {size:,}", file=sys.stderr)
            growing = folder / "growing"
            shutil.rmtree(growing, ignore_errors=True)
            if previous:
                shutil.copytree(homes[previous], growing)
            runs = [(start, corpus[start : min(start + _EPISODE, size)]) for start in range(previous, size, _EPISODE)]
            with ProcessPoolExecutor(_WRITERS) as pool:
                jobs = [pool.submit(anyio.run, _write, growing, runs[n::_WRITERS]) for n in range(_WRITERS)]
                for job in jobs:
                    job.result()
            growing.rename(home)
        previous = size
    return homes


async def move_to_project(home: Path, project: str) -> None:
    store = SqliteStore(home)
    async with store.write("default") as session:
        await projects.merge(session, PROJECT, project)
    await store.close()


async def _write(home: Path, runs: list[tuple[int, list[Text]]]) -> None:
    """Half of the filler becomes facts, and half becomes turns in episodes."""
    client = open_client(Settings.load(home, project=PROJECT))
    await client.fetch_model()
    for start, run in runs:
        when = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=4 * start)
        episode = Episode(id=str(uuid.uuid4()), started_at=when, active_at=when)
        turns = start >= len(LESSONS) and start // (2 * _EPISODE) % 2
        kind = {"memory_type": "episodic", "episode_id": episode.id} if turns else {}
        drafts = [Draft(entity=t.entity, content=t.content, source="imported", event_time=when, **kind) for t in run]
        await client.call(Ingest(drafts=drafts, episodes=[episode] if turns else []))
    await client.backend.close()
