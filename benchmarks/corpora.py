"""The labelled sets, loaded into real stores through the product's own write path."""

import json
import random
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pensyve.memory import LocalMemory
from pensyve.models.caller import Caller
from pensyve.models.capture import Capture, Note
from pensyve.models.writes import Draft, EndEpisode, Ingest, Observe, Remember, StartEpisode

DATA = Path(__file__).parent / "data"
PROJECTS = sorted((DATA / "coding").glob("*.json"))
TERSE = DATA / "terse.json"
CUES = DATA / "when"
BATCH = 200


class Question(NamedTuple):
    text: str
    kind: str
    relevant: frozenset[str]
    acceptable: frozenset[str] = frozenset()


def read(path: Path) -> dict:
    return json.loads(path.read_bytes())


def with_cues(project: dict, name: str) -> dict:
    """Each lesson gains its `when` cues, which a model wrote without sight of the prompts."""
    cues = read(CUES / f"{name}.json")
    return project | {"memories": [lesson | {"when": cues[lesson["key"]]} for lesson in project["memories"]]}


def cues_of(lesson: dict) -> dict[str, list[str]]:
    """The `when` argument of the lesson's write, if it has cues."""
    return {"when": lesson["when"]} if "when" in lesson else {}


def write(path: Path, data: dict) -> None:
    path.write_text(json.dumps(data), encoding="utf-8")


def now() -> datetime:
    return datetime.now(UTC)


def sittings(conversation: dict) -> Iterator[tuple[datetime, list[tuple[str, str, str]]]]:
    """A LoCoMo conversation's sittings: the time, and each turn's id, speaker and text."""
    for key, turns in conversation.items():
        if re.fullmatch(r"session_\d+", key):
            when = datetime.strptime(conversation[f"{key}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            yield when, [(turn["dia_id"], turn["speaker"], _said(turn)) for turn in turns]


def _said(turn: dict) -> str:
    photo = f" [shares a photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    return f"{turn['speaker']}: {turn['text']}{photo}"


def questions(conversation: dict) -> list[Question]:
    """Categories 1 to 4, where the cited evidence exists."""
    known = {turn_id for _, turns in sittings(conversation) for turn_id, _, _ in turns}
    found = []
    for asked in conversation["qa"]:
        evidence = known.intersection(re.findall(r"D\d+:\d+", " ".join(asked.get("evidence", []))))
        if asked["category"] <= 4 and evidence:
            found.append(Question(asked["question"], str(asked["category"]), frozenset(evidence)))
    return found


def prompts(project: dict) -> list[Question]:
    return [
        Question(prompt["text"], prompt["type"], frozenset(prompt["relevant"]), frozenset(prompt.get("acceptable", [])))
        for prompt in project["prompts"]
    ]


def live(project: dict) -> list[dict]:
    replaced = {memory.get("replaces") for memory in project["memories"]}
    return [memory for memory in project["memories"] if memory["key"] not in replaced]


def handfuls(project: dict, size: int = 5) -> list[list[dict]]:
    """The project's live memories, dealt at random into small stores."""
    memories = live(project)
    random.Random(project["project"]).shuffle(memories)
    return [memories[start : start + size] for start in range(0, len(memories) - size + 1, size)]


def narrowed(asked: list[Question], keys: set[str]) -> list[Question]:
    """The prompts that keep their label in a store of only these memories."""
    return [each._replace(relevant=each.relevant & keys) for each in asked if not each.relevant or each.relevant & keys]


async def store_conversation(memory: LocalMemory, caller: Caller, conversation: dict) -> dict[str, str]:
    """Returns each turn's memory id."""
    ids = {}
    for when, turns in sittings(conversation):
        started = await memory.call(StartEpisode(participants=sorted({speaker for _, speaker, _ in turns})), caller)
        for turn_id, speaker, text in turns:
            said = {"content": text, "source_entity": speaker, "about_entity": "conversation", "event_time": when}
            ids[turn_id] = (await memory.call(Observe(episode_id=started.episode_id, **said), caller)).id
        await memory.call(EndEpisode(episode_id=started.episode_id), caller)
    return ids


async def store_lessons(memory: LocalMemory, caller: Caller, lessons: list[dict]) -> dict[str, str]:
    """As an agent would store them. Returns each key's memory id."""
    ids: dict[str, str] = {}
    for lesson in lessons:
        common = {"event_time": lesson["at"], **cues_of(lesson)}
        if lesson["kind"] == "semantic" or "replaces" in lesson:
            fact = {"entity": lesson["entity"], "fact": lesson["text"], "supersedes": ids.get(lesson.get("replaces"))}
            stored = await memory.call(Remember(**fact, **common), caller)
        else:
            text = "[procedural] " * (lesson["kind"] == "procedural") + lesson["text"]
            stored = await memory.call(Observe(about_entity=lesson["entity"], content=text, **common), caller)
            await memory.call(EndEpisode(episode_id=stored.episode_id), caller)
        ids[lesson["key"]] = stored.id
    return ids


async def store_exchanges(memory: LocalMemory, caller: Caller, lessons: list[dict]) -> dict[str, str]:
    """Each lesson as the answer in a conversation of its own, to a prompt that is its first cue."""
    ids = {}
    for lesson in lessons:
        notes = [Note(kind="prompt", text=lesson["when"][0]), Note(kind="answer", text=lesson["text"])]
        ids[lesson["key"]] = (
            (await memory.call(Capture(conversation=lesson["key"], notes=notes), caller)).receipts[1].id
        )
    return ids


async def store_filler(memory: LocalMemory, caller: Caller, facts: Iterable[tuple[str, str]]) -> None:
    drafts = [Draft(entity=entity, content=text, source="imported") for entity, text in facts]
    for start in range(0, len(drafts), BATCH):
        await memory.call(Ingest(drafts=drafts[start : start + BATCH]), caller)
