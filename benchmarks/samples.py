"""What the product's own code sees for each labelled query: the input to fitting."""

import pickle
import shutil
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import corpora, filler
from benchmarks.real import projects
from benchmarks.real.transcripts import COMPACTED, Turn, as_typed
from pensyve.capture.note_taker import NoteTaker
from pensyve.config import Settings
from pensyve.hosts.transcript import Answer, Edit, Prompt, TurnEnd
from pensyve.memory import LocalMemory
from pensyve.memory.encoder import Encoder
from pensyve.memory.operation import Operation, derived_id
from pensyve.memory.search import gathering, injection
from pensyve.memory.search.query import prepare_query, with_lesson_count
from pensyve.memory.search.search import POOL
from pensyve.models.caller import Caller
from pensyve.models.capture import Capture
from pensyve.models.tuning import Tuning
from pensyve.models.writes import Remember
from pensyve.ranking import scoring
from pensyve.ranking.candidates import CandidatePool
from pensyve.ranking.exchanges import Exchanges
from pensyve.ranking.matching import Match, Signals
from pensyve.ranking.query import Query
from pensyve.ranking.vectors import Passage, Vectors
from pensyve.store import memories

MODES = ("model", "words")
LARGE = 10_000
CALLER = Caller(project="benchmark")

Loader = Callable[[LocalMemory, Caller], Awaitable[dict[str, str]]]


class Sample(NamedTuple):
    """One query against one store's lessons. `parts` holds the signals of each part of the query."""

    group: str
    question: corpora.Question
    query: Query
    pool: CandidatePool
    parts: list[Signals]
    usable: np.ndarray
    relevant: np.ndarray
    acceptable: np.ndarray


class ExchangeSample(NamedTuple):
    """One prompt against one store's exchanges."""

    group: str
    question: corpora.Question
    found: Exchanges
    relevant: np.ndarray
    acceptable: np.ndarray


Samples = dict[tuple[str, str], list]
"""By set and mode."""


class RememberingEncoder(Encoder):
    """The same texts go into many stores."""

    def __init__(self, file: Path) -> None:
        super().__init__(Settings.model_fields["model"].default)
        self.file = file
        self.stored: dict[tuple[str, ...], Vectors] = pickle.loads(file.read_bytes()) if file.exists() else {}
        self.asked: dict[str, Passage] = {}

    async def memories(self, texts: Sequence[str], cues: Sequence[Sequence[str]]) -> list[Vectors]:
        keys = [(text, *when) for text, when in zip(texts, cues, strict=True)]
        for key in (key for key in keys if key not in self.stored):
            [self.stored[key]] = await super().memories([key[0]], [key[1:]])
        return [self.stored[key] for key in keys]

    async def queries(self, texts: Sequence[str]) -> list[Passage]:
        for text in (text for text in texts if text not in self.asked):
            [self.asked[text]] = await super().queries([text])
        return [self.asked[text] for text in texts]


class Sampler:
    """Each source's samples are kept in `folder`, and used again by later runs."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.encoder = RememberingEncoder(folder / "vectors.pickle")
        self.samples: Samples = defaultdict(list)
        self._new: Samples = defaultdict(list)

    async def add(self, name: str, sample: Callable[[], Awaitable[None]]) -> None:
        file = self.folder / f"{name}.samples"
        if not file.exists():
            self._new.clear()
            await sample()
            file.write_bytes(pickle.dumps(dict(self._new)))
            self.encoder.file.write_bytes(pickle.dumps(self.encoder.stored))
            self.encoder.asked.clear()
        for key, samples in pickle.loads(file.read_bytes()).items():
            self.samples[key] += samples

    async def conversation(self, path: Path) -> None:
        data = corpora.read(path)
        load = partial(corpora.store_conversation, conversation=data)
        await self._ask(["locomo"], path.stem, path.stem, load, corpora.questions(data))

    async def project(self, path: Path) -> None:
        plain = corpora.read(path)
        name, asked = plain["project"], corpora.prompts(plain)
        load = partial(corpora.store_lessons, lessons=plain["memories"])
        await self._ask(["recall", "prompt"], name, name, load, asked)
        cued = plain if path == corpora.TERSE else corpora.with_cues(plain, path.stem)
        for number, (few, with_cues) in enumerate(zip(corpora.handfuls(plain), corpora.handfuls(cued), strict=True)):
            kept = corpora.narrowed(asked, {lesson["key"] for lesson in few})
            kept = [each for at, each in enumerate(kept) if each.relevant or (at + number) % 4 == 0]
            if number % 3 < 2 or cued is plain:
                some = partial(corpora.store_lessons, lessons=with_cues if number % 3 else few)
                await self._ask(["small"], name, f"{name}-{number}", some, kept)
            else:
                some = partial(corpora.store_exchanges, lessons=with_cues)
                await self._ask(["small told"], name, f"{name}-{number}", some, kept)
        if cued is not plain:
            await self._ask(["large"], name, f"{name}-large", load, asked, upon=await self._filled())
            load = partial(corpora.store_lessons, lessons=cued["memories"])
            await self._ask(["cued recall", "cued"], name, f"{name}-cued", load, asked)
            load = partial(corpora.store_exchanges, lessons=corpora.live(cued))
            await self._ask(["told"], name, f"{name}-told", load, asked)

    async def real(self, name: str) -> None:
        """The store grows turn by turn, as in the replay, and each labelled prompt is sampled when its time comes."""
        shutil.rmtree(self.folder / name, ignore_errors=True)
        memory, labels, lessons = self._open(name), projects.labels(name), projects.lessons(name)
        op, keys = self._operation(memory), dict[str, str]()
        for conversation in projects.load(name):
            path, taker, compacted_at = conversation["path"], NoteTaker(conversation["cwd"] or None), None
            for turn in conversation["turns"]:
                compacted_at = corpora.now() if turn["prompt"].startswith(COMPACTED) else compacted_at
                if (label := labels.get((path, turn["n"]), {})).get("needs") in ("earlier", "nothing"):
                    context = {"open_episode": derived_id(op, path), "compacted_at": compacted_at}
                    await self._ask_real(op, name, _question(turn, label), keys, context)
                edits = [Edit(step["edit"]) for step in turn["steps"] if "edit" in step]
                steps = [Prompt(turn["prompt"]), *edits, Answer(turn["answer"]), TurnEnd()]
                if notes := [note for step in steps for note in taker.follow(step)]:
                    receipts = (await memory.call(Capture(conversation=path, notes=notes), CALLER)).receipts
                    keys |= {each.id: f"{path} {turn['n']}" for each in receipts if each.status == "created"}
                for lesson in (each for each in lessons if (each["path"], each["turn"]) == (path, turn["n"])):
                    fact = Remember(entity=lesson["entity"], fact=lesson["fact"], when=lesson.get("when", []))
                    keys[(await memory.call(fact, CALLER)).id] = f"lesson {path} {turn['n']}"
        await memory.close()

    async def _ask_real(
        self, op: Operation, name: str, question: corpora.Question, ids: dict[str, str], context: dict
    ) -> None:
        keys = await _by_seq(op, ids)
        for mode in MODES:
            query, _ = await prepare_query(op, question.text, with_model=mode == "model", subjects_only=True)
            async with op.read() as session:
                found = await injection.contenders(op, session, query, op.visible(**context))
            # The model has in its context the lessons that it stored in this conversation.
            own = {seq for seq, key in keys.items() if key.startswith(f"lesson {question.kind.partition(' ')[2]} ")}
            lessons = CandidatePool([each for each in found.lessons.candidates if each.seq not in own])
            self._new["real lessons", mode].append(_sample(name, question, found.query, lessons, keys, mode))
            self._new["real", mode].append(_exchange_sample(name, question, found.exchanges, keys))

    def _open(self, name: str) -> LocalMemory:
        return LocalMemory(Settings.load(self.folder / name), encoder=self.encoder)

    def _operation(self, memory: LocalMemory) -> Operation:
        return Operation(memory.store, self.encoder, memory.settings, corpora.now, CALLER)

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
            corpora.write(listing, await load(memory, CALLER))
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
        keys = await _by_seq(op, {memory_id: key for key, memory_id in ids.items()})
        for kind, mode, question in ((kind, mode, each) for kind in sets for mode in MODES for each in asked):
            recall = kind == "locomo" or kind.endswith("recall")
            query, _ = await prepare_query(op, question.text, with_model=mode == "model", subjects_only=not recall)
            async with op.read() as session:
                if recall:
                    query = await with_lesson_count(op, session, query)
                    pool, _ = await gathering.gather(op, session, query, op.visible(), Tuning(), POOL, context=True)
                    sample = _sample(group, question, query, CandidatePool(pool), keys, mode, around=True)
                else:
                    found = await injection.contenders(op, session, query, op.visible())
                    sample = (
                        _exchange_sample(group, question, found.exchanges, keys)
                        if kind.endswith("told")
                        else _sample(group, question, found.query, found.lessons, keys, mode)
                    )
            self._new[kind, mode].append(sample)
        await memory.close()


def _question(turn: Turn, label: dict) -> corpora.Question:
    """A lesson is stored in the turn that taught it, or in the next."""
    helps = label.get("helps", [])
    relevant = {f"{path} {number}" for path, number in helps}
    relevant |= {f"lesson {path} {number + late}" for path, number in helps for late in (0, 1)}
    kind = "steering" if label.get("form") == "steering" and not helps else "real"
    return corpora.Question(as_typed(turn), f"{kind} {label['path']}", frozenset(relevant))


async def _by_seq(op: Operation, keys: dict[str, str]) -> dict[int, str]:
    async with op.read() as session:
        return {row.seq: keys[row.id] for row in (await memories.by_id(session, None, list(keys))).values()}


def _marks(question: corpora.Question, found: Iterable[set[str | None]]) -> tuple[np.ndarray, np.ndarray]:
    """Which candidates are relevant, and which are not known to be wrong. Real prompts' labels are incomplete."""
    found = list(found)
    relevant = np.array([bool(keys & question.relevant) for keys in found], dtype=bool)
    if question.kind.startswith("real"):
        return relevant, np.full(len(found), bool(question.relevant))
    return relevant, relevant | np.array([bool(keys & question.acceptable) for keys in found], dtype=bool)


def _sample(
    group: str,
    question: corpora.Question,
    query: Query,
    pool: CandidatePool,
    keys: dict[int, str],
    mode: scoring.Mode,
    around: bool = False,
) -> Sample:
    matches = [Match(part, query.rarity, pool.passages, pool.cues) for part in query.parts if pool.candidates]
    parts = [scoring.signals(query, match, pool, mode, around=around) for match in matches]
    usable = np.array([match.read | (mode == "words") for match in matches])
    marks = _marks(question, ({keys.get(candidate.seq)} for candidate in pool.candidates))
    pool.passages, pool.cues, pool.candidates = [], {}, [each._replace(payload=b"") for each in pool.candidates]
    return Sample(group, question, _without_words(query), pool, parts, usable, *marks)


def _exchange_sample(group: str, question: corpora.Question, found: Exchanges, keys: dict[int, str]) -> ExchangeSample:
    turns = found.pool.candidates
    marks = _marks(question, ({keys.get(turns[each.shown].seq)} for each in found.exchanges))
    # Exchanges are ranked without the vectors of words, which are most of a sample's size.
    pool = found.pool
    pool.passages = [[passage._replace(words=b"") for passage in passages] for passages in pool.passages]
    pool.candidates = [each._replace(payload=b"") for each in turns]
    return ExchangeSample(group, question, Exchanges(_without_words(found.query), pool, found.exchanges), *marks)


def _without_words(query: Query) -> Query:
    return replace(query, parts=[replace(part, passage=replace(part.passage, words={})) for part in query.parts])
