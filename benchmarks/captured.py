"""What 2,000 captured turns of ordinary work do to the prompt hook on the coding projects.

    python -m benchmarks.captured [PROJECT.json ...]

Each project is scored, its store is given the turns through the Stop hook, and it is scored again. An injected
turn counts against `silent` and `precision`, since no turn holds a lesson. Each line of output
pools the projects so far.
"""

import json
import re
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks import corpora, quality
from benchmarks.ordinary_work import turns
from tests.capture.transcripts import Claude, Codex
from tests.support.product import Server

TURNS = 2000
TURNS_PER_CONVERSATION = 20
ALLOWED_FALL = 0.05

Scores = dict[str, list[bool]]


def store(server: Server, lessons: list[dict]) -> dict[str, str]:
    """Store the lessons, and return the key of each by the start of its id."""
    ids: dict[str, str] = {}
    for lesson in lessons:
        replacing = {"supersedes": ids[lesson["replaces"]]} if "replaces" in lesson else {}
        ids[lesson["key"]] = quality.store(server, lesson, **replacing)["id"]
    return {memory_id[:8]: key for key, memory_id in ids.items()}


def capture(server: Server, project: dict, folder: Path) -> int:
    """Hold conversations on both hosts until the store has gained enough turns, and return how many."""
    before = server.call("status")["stats"]["total_memories"]
    texts = [turn.text for turn in turns(project, 2 * TURNS)]
    for number, start in enumerate(range(0, len(texts), TURNS_PER_CONVERSATION)):
        writer = (Claude, Codex)[number % 2](folder, server.cwd)
        for index in range(start, start + TURNS_PER_CONVERSATION, 2):
            writer.exchange(texts[index], texts[index + 1])
        server.hook("Stop", writer.session, transcript_path=str(writer.path))
        if server.call("status")["stats"]["total_memories"] - before >= TURNS:
            break
    while (stats := server.call("status")["stats"])["pending_vectors"]:
        server.hook("Stop", writer.session, transcript_path=str(writer.path))
        time.sleep(1)
    return stats["total_memories"] - before


def score(server: Server, project: dict, keys: dict[str, str], scores: Scores, label: str) -> None:
    for number, prompt in enumerate(project["prompts"]):
        context = server.injected("UserPromptSubmit", f"{label}-{number}", prompt=prompt["text"])
        shown = [keys.get(start) for start in re.findall(r"^- \[([0-9a-f]{8}),", context, re.MULTILINE)]
        scores["precision"] += [key in prompt["relevant"] + prompt.get("acceptable", []) for key in shown]
        if prompt["relevant"]:
            scores["hit"].append(any(key in prompt["relevant"] for key in shown))
        else:
            scores["silent"].append(not shown)


def main() -> int:
    before: Scores = defaultdict(list)
    after: Scores = defaultdict(list)
    for path in list(map(Path, sys.argv[1:])) or corpora.PROJECTS:
        project = corpora.read(path)
        with tempfile.TemporaryDirectory() as scratch, quality.fresh_server() as server:
            keys = store(server, project["memories"])
            score(server, project, keys, before, "before")
            count = capture(server, project, Path(scratch))
            score(server, project, keys, after, "after")
        means = {name: [round(statistics.fmean(s[name] or [0]), 3) for s in (before, after)] for name in sorted(before)}
        print(f"with {project['project']} ({count} turns), before and after: {json.dumps(means)}", flush=True)
    return any(a - b > ALLOWED_FALL for a, b in means.values())


if __name__ == "__main__":
    sys.exit(main())
