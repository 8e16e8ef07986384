"""What the product's own code sees for each labelled query and write: the input to fitting."""

import shutil
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import corpora, filler
from pensyve.config import Settings
from pensyve.memory import LocalMemory
from pensyve.memory.encoder import Encoder
from pensyve.memory.operation import Operation
from pensyve.memory.search import gathering, search
from pensyve.memory.search.query import prepare_query, with_lesson_count
from pensyve.memory.write import comparing, indexing
from pensyve.models.caller import Caller
from pensyve.models.record import Statement
from pensyve.models.tuning import Tuning
from pensyve.ranking import scoring
from pensyve.ranking.candidates import CandidatePool
from pensyve.ranking.matching import Match, Signals
from pensyve.ranking.query import Query
from pensyve.store import memories

MODES = ("model", "words")
LARGE = 10_000

Loader = Callable[[LocalMemory, Caller], Awaitable[dict[str, str]]]


class Sample(NamedTuple):
    """One query against one store. `parts` holds the signals of each part of the query."""

    group: str
    question: corpora.Question
    query: Query
    pool: CandidatePool
    parts: list[Signals]
    usable: np.ndarray
    relevant: np.ndarray
    acceptable: np.ndarray


class Write(NamedTuple):
    """One memory being stored, with what it replaces withheld."""

    group: str
    update: bool
    signals: Signals
    replaced: np.ndarray


class Sampler:
    """Stores are built once in `folder`, and used again by later runs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.encoder = Encoder(Settings.model_fields["model"].default)
        self.caller = Caller(project="benchmark")
        self.samples: dict[tuple[str, str], list[Sample]] = {}
        """By set and mode."""
        self.writes: dict[str, list[Write]] = {mode: [] for mode in MODES}

    async def conversation(self, path: Path) -> None:
        data = corpora.read(path)
        load = partial(corpora.store_conversation, conversation=data)
        await self._ask(["locomo"], path.stem, path.stem, load, corpora.questions(data))

    async def project(self, path: Path) -> None:
        data = corpora.read(path)
        name, asked = data["project"], corpora.prompts(data)
        load = partial(corpora.store_lessons, lessons=data["memories"])

        async def with_turns(memory: LocalMemory, caller: Caller) -> dict[str, str]:
            await corpora.store_turns(memory, caller, data)
            return await load(memory, caller)

        await self._ask(["recall", "prompt"], name, name, load, asked)
        for number, few in enumerate(corpora.handfuls(data)):
            kept = corpora.narrowed(asked, {lesson["key"] for lesson in few})
            kept = [each for at, each in enumerate(kept) if each.relevant or (at + number) % 4 == 0]
            await self._ask(["small"], name, f"{name}-{number}", partial(corpora.store_lessons, lessons=few), kept)
        if path in corpora.PROJECTS[::3]:
            await self._ask(["turns"], name, f"{name}-turns", with_turns, asked)
        if path != corpora.TERSE:
            await self._ask(["large"], name, f"{name}-large", load, asked, upon=await self._filled())
        await self._write(name, data["memories"])

    def _open(self, name: str) -> LocalMemory:
        return LocalMemory(Settings.load(self.folder / name), encoder=self.encoder)

    def _operation(self, memory: LocalMemory) -> Operation:
        return Operation(memory.store, self.encoder, memory.settings, corpora.now, self.caller)

    async def _filled(self) -> Path:
        async def load(memory: LocalMemory, caller: Caller) -> dict[str, str]:
            await corpora.store_filler(memory, caller, filler.texts(LARGE))
            return {}

        await self._built("filler", load, None)
        return self.folder / "filler"

    async def _built(self, name: str, load: Loader, upon: Path | None) -> dict[str, str]:
        listing = self.folder / f"{name}.json"
        if not listing.exists():
            shutil.rmtree(self.folder / name, ignore_errors=True)
            if upon:
                shutil.copytree(upon, self.folder / name)
            memory = self._open(name)
            corpora.write(listing, await load(memory, self.caller))
            await memory.close()
        return corpora.read(listing)

    async def _ask(
        self,
        sets: list[str],
        group: str,
        name: str,
        load: Loader,
        asked: list[corpora.Question],
        upon: Path | None = None,
    ) -> None:
        ids = await self._built(name, load, upon)
        memory = self._open(name)
        op = self._operation(memory)
        async with op.read() as session:
            rows = await memories.by_id(session, None, list(ids.values()))
            keys = {rows[memory_id].seq: key for key, memory_id in ids.items()}
        for kind, mode, question in ((kind, mode, each) for kind in sets for mode in MODES for each in asked):
            recall = kind in ("locomo", "recall")
            tuning = Tuning() if recall else search.PROMPT_TUNING
            reading = {"with_model": mode == "model", "subjects_only": not recall}
            query, _ = await prepare_query(op, question.text, **reading)
            async with op.read() as session:
                query = await with_lesson_count(op, session, query)
                pool, _ = await gathering.gather(op, session, query, op.visible(), tuning, context=recall)
            matches = [Match(part, query.rarity, pool.passages) for part in query.parts if pool.candidates]
            found = [keys.get(candidate.seq) for candidate in pool.candidates]
            sample = Sample(
                group,
                question,
                query,
                pool,
                [scoring.signals(query, match, pool, mode, around=recall) for match in matches],
                np.array([match.read | (mode == "words") for match in matches]),
                np.array([key in question.relevant for key in found], dtype=bool),
                np.array([key in question.relevant | question.acceptable for key in found], dtype=bool),
            )
            pool.passages, pool.candidates = [], [each._replace(payload=b"") for each in pool.candidates]
            self.samples.setdefault((kind, mode), []).append(sample)
        await memory.close()

    async def _write(self, group: str, lessons: list[dict]) -> None:
        shutil.rmtree(self.folder / "writes", ignore_errors=True)
        memory = self._open("writes")
        op = self._operation(memory)
        seqs: dict[str, int] = {}
        for lesson in lessons:
            kind = "semantic" if "replaces" in lesson else lesson["kind"]
            statement = Statement(content=lesson["text"], entity=lesson["entity"], memory_type=kind)
            [vectors] = await indexing.encode(op, [statement])
            for mode in MODES:
                found = await comparing.suspects(op, statement, vectors if mode == "model" else None)
                replaced = np.array([seq == seqs.get(lesson.get("replaces")) for seq in found.seqs] if found else [])
                self.writes[mode].append(Write(group, "replaces" in lesson, found.signals if found else {}, replaced))
            withheld = {name: value for name, value in lesson.items() if name != "replaces"} | {"kind": kind}
            [stored] = (await corpora.store_lessons(memory, self.caller, [withheld])).values()
            async with op.read() as session:
                seqs[lesson["key"]] = (await memories.by_id(session, None, [stored]))[stored].seq
        await memory.close()
