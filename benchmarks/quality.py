"""Recall, injection and conflicts, measured from outside through the MCP server's tools and its prompt hook.

    python -m benchmarks.quality coding [PROJECT_FILE...] [--when]
    python -m benchmarks.quality conflicts [PROJECT_FILE...] [--when]
    python -m benchmarks.quality locomo LOCOMO_FILE...

recall@k   the mean share of a query's relevant memories among the first k results
hit        prompts with a relevant memory for which the hook injected one
silent     prompts with none for which the hook injected nothing
precision  injected memories that are relevant or acceptable
stale      times that a replaced memory was returned or injected
"""

import argparse
import json
import os
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import corpora
from pensyve.embedding import DEFAULT_MODEL
from pensyve.embedding.model_files import locate
from tests.support.product import Product, Server

Measures = dict[str, list[float]]


@contextmanager
def fresh_server(**variables: str) -> Iterator[Server]:
    """On an empty store. The model is fetched first, or the opening queries would go by words alone."""
    model = os.environ.get("PENSYVE_MODEL") or DEFAULT_MODEL
    locate(model, download=True, progress=True)
    with tempfile.TemporaryDirectory() as folder, Product(folder, PENSYVE_MODEL=model, **variables).mcp() as server:
        yield server


def store(server: Server, lesson: dict, **more: str) -> dict:
    common = {"event_time": lesson["at"], **corpora.cues_of(lesson)}
    if lesson["kind"] == "semantic" or "replaces" in lesson:
        return server.call("remember", entity=lesson["entity"], fact=lesson["text"], **common, **more)
    content = "[procedural] " * (lesson["kind"] == "procedural") + lesson["text"]
    reply = server.call("observe", about_entity=lesson["entity"], content=content, **common)
    server.call("episode_end", episode_id=reply["episode_id"])
    return reply


def coding(server: Server, project: dict, measures: Measures) -> None:
    ids: dict[str, str] = {}
    for lesson in project["memories"]:
        replacing = {"supersedes": ids[lesson["replaces"]]} if "replaces" in lesson else {}
        ids[lesson["key"]] = store(server, lesson, **replacing)["id"]
    replaced = {lesson.get("replaces") for lesson in project["memories"]}
    for number, prompt in enumerate(corpora.prompts(project)):
        context = server.injected("UserPromptSubmit", f"conversation-{number}", prompt=prompt.text)
        recalled = server.recall_ids(prompt.text, limit=5)
        shown = {key for key, memory_id in ids.items() if memory_id[:8] in context}
        found = {key for key, memory_id in ids.items() if memory_id in recalled}
        measures["stale"].append(len((shown | found) & replaced))
        measures["precision"] += [key in prompt.relevant | prompt.acceptable for key in shown]
        if prompt.relevant:
            measures["recall@5"].append(len(found & prompt.relevant) / len(prompt.relevant))
            measures["hit"].append(bool(shown & prompt.relevant))
        else:
            measures["silent"].append(not shown)


def conflicts(server: Server, project: dict, measures: Measures) -> None:
    """No write says what it replaces."""
    ids: dict[str, str] = {}
    for lesson in project["memories"]:
        reply = store(server, lesson)
        ids[lesson["key"]] = reply["id"]
        flagged = [memory["id"] for memory in reply.get("conflicts", [])]
        if "replaces" in lesson:
            measures["updates flagged"].append(ids[lesson["replaces"]] in flagged)
        else:
            measures["other writes flagged"].append(bool(flagged))


def locomo(server: Server, conversation: dict, measures: Measures) -> None:
    """One episode for each sitting, and one memory for each turn."""
    ids = {}
    for when, turns in corpora.sittings(conversation):
        episode = server.call("episode_start", participants=sorted({speaker for _, speaker, _ in turns}))["episode_id"]
        common = {"episode_id": episode, "event_time": when.isoformat(), "about_entity": "conversation"}
        for turn_id, speaker, text in turns:
            ids[turn_id] = server.call("observe", content=text, source_entity=speaker, **common)["id"]
        server.call("episode_end", episode_id=episode)
    for question in corpora.questions(conversation):
        evidence, found = {ids[turn_id] for turn_id in question.relevant}, server.recall_ids(question.text, limit=10)
        for k in (5, 10):
            measures[f"recall@{k}"].append(len(evidence.intersection(found[:k])) / len(evidence))


def main() -> None:
    sets = {"coding": coding, "conflicts": conflicts, "locomo": locomo}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", choices=sets)
    parser.add_argument("files", type=Path, nargs="*", default=corpora.PROJECTS)
    parser.add_argument("--when", action="store_true", help="store each lesson with its cues")
    arguments = parser.parse_intermixed_args()
    if arguments.set == "locomo" and arguments.files is corpora.PROJECTS:
        parser.error("LoCoMo is not shipped here; name one JSON file for each of its conversations")
    if arguments.when and (bare := [path for path in arguments.files if not (corpora.CUES / path.name).exists()]):
        parser.error(f"{bare[0]} has no cues; write them to {corpora.CUES / bare[0].name}, or leave out --when")
    measures: Measures = defaultdict(list)
    for path in arguments.files:
        data = corpora.with_cues(corpora.read(path), path.stem) if arguments.when else corpora.read(path)
        with fresh_server(PENSYVE_CAPTURE="off") as server:
            sets[arguments.set](server, data, measures)
    totals = {
        name: sum(each) if name == "stale" else round(statistics.fmean(each), 3) for name, each in measures.items()
    }
    print(json.dumps(dict(sorted(totals.items()))))


if __name__ == "__main__":
    main()
