"""Each project's conversations, read from a clone of its repository, and its labels and lessons, which are kept here.

The labels and the lessons are a model's work, and quote no conversation. A label names a turn by `path` and `turn`:

durable  the prompt holds a lasting `rule` or `decision` at the offsets in `spans`; `borderline` counts neither way
needs    `earlier`, `nothing` or `unsure`: whether an earlier conversation would have helped
helps    the turns that would have helped; the lists are incomplete
form     `steering`, `follow-up` or `standalone`

Three more describe a label, and are not scored: whether the prompt was `sampled` at random, `why` an earlier turn
helps, and whether that knowledge is `held_by` the `user`'s prompt, the `answer` or `both`.

A lesson is one call of `pensyve_remember`, made at the end of the turn that it names.
"""

import json
import os
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any, TypedDict

from benchmarks.real import specstory, transcripts
from benchmarks.real.transcripts import Record, Turn

FOLDER = Path(__file__).parent
PROJECTS: dict[str, dict[str, Any]] = json.loads((FOLDER / "projects.json").read_bytes())
# The labels were made without the few transcripts that are larger.
LARGEST = 4 * 2**20

# A transcript's path in its repository, and a turn's number in that transcript.
Key = tuple[str, int]


class Conversation(TypedDict):
    path: str
    at: str
    cwd: str
    turns: list[Turn]


class Snapshot:
    """The files of one commit in a clone."""

    def __init__(self, repo: str, commit: str) -> None:
        if not (clones := os.environ.get("CLONES")):
            raise SystemExit(f"CLONES is not set. Set it to a folder to hold a clone of {repo}, and run this again.")
        self._folder = Path(clones) / repo.replace("/", "+") / "repo"
        address = f"https://github.com/{repo}"
        if not self._folder.is_dir():
            raise SystemExit(f"There is no clone of {repo}. Run: git clone --bare {address} {self._folder}")
        try:
            listed = self._git("ls-tree", "-r", "-l", "-z", commit)
        except subprocess.CalledProcessError:
            remedy = f"git -C {self._folder} fetch {address} {commit}"
            raise SystemExit(f"The clone of {repo} lacks commit {commit}. Run: {remedy}") from None
        self.sizes: dict[str, int] = {}
        self._blobs: dict[str, str] = {}
        for row in filter(None, listed.split("\0")):
            about, path = row.split("\t", 1)
            *_, blob, size = about.split()
            if size.isdigit() and int(size) < LARGEST:
                self.sizes[path], self._blobs[path] = int(size), blob

    def text(self, path: str) -> str:
        return self._git("cat-file", "blob", self._blobs[path])

    def _git(self, *arguments: str) -> str:
        done = subprocess.run(["git", "-C", self._folder, *arguments], capture_output=True, check=True)
        return done.stdout.decode("utf-8", "replace")


def load(project: str) -> list[Conversation]:
    """Oldest first."""
    spec = PROJECTS[project]
    return _chosen(_read(spec), spec)


def unlabelled(project: str) -> list[Conversation]:
    """The repository's conversations that `load` leaves out, oldest first."""
    found = _read(PROJECTS[project])
    labelled = {conversation["path"] for conversation in _chosen([each.copy() for each in found], PROJECTS[project])}
    return [conversation for conversation in _chosen(found, {}) if conversation["path"] not in labelled]


def _read(spec: dict[str, Any]) -> list[Conversation]:
    reader = {"entire": _checkpoints, "specstory": _exports}[spec["format"]]
    return reader(Snapshot(spec["repo"], spec["commit"]))


def _chosen(found: list[Conversation], spec: dict[str, Any]) -> list[Conversation]:
    if spec.get("one_person"):
        # Capture is per user, so a team's repository gives only the conversations from its most frequent home folder.
        [(home, _)] = Counter(map(_home, found)).most_common(1)
        found = [conversation for conversation in found if _home(conversation) == home]
    found = _without_repeats(sorted(found, key=lambda conversation: (conversation["at"], conversation["path"])))
    return [conversation for conversation in found if conversation["at"] >= spec.get("since", "")][: spec.get("first")]


def labels(project: str) -> dict[Key, Record]:
    rows = json.loads((FOLDER / "labels" / f"{project}.json").read_bytes())["turns"]
    return {(row["path"], row["turn"]): row for row in rows}


def lessons(project: str) -> list[Record]:
    """Some projects have none."""
    file = FOLDER / "lessons" / f"{project}.jsonl"
    return [json.loads(line) for line in file.read_bytes().splitlines()] if file.exists() else []


def turns_of(conversations: list[Conversation]) -> dict[Key, Turn]:
    return {(each["path"], turn["n"]): turn for each in conversations for turn in each["turns"]}


def _checkpoints(snapshot: Snapshot) -> list[Conversation]:
    """Each of Entire's checkpoints holds the transcript so far, so a session's longest stands for it."""
    longest: dict[str, str] = {}
    for path in sorted(path for path in snapshot.sizes if path.endswith("/full.jsonl")):
        about = path.replace("full.jsonl", "metadata.json")
        session = json.loads(snapshot.text(about)).get("session_id", path) if about in snapshot.sizes else path
        if session not in longest or snapshot.sizes[path] > snapshot.sizes[longest[session]]:
            longest[session] = path
    found = []
    for path in longest.values():
        cwd, turns = transcripts.read(snapshot.text(path))
        if turns and cwd:
            found.append(Conversation(path=path, at=turns[0]["at"], cwd=cwd, turns=turns))
    return found


def _exports(snapshot: Snapshot) -> list[Conversation]:
    """SpecStory may export one session twice, under two names, so the one with more turns stands for it."""
    longest: dict[str, Conversation] = {}
    for path in sorted(snapshot.sizes):
        if named := specstory.FILE.fullmatch(path):
            at = named.expand(r"\1T\2:\3:00Z")
            session, turns = specstory.read(snapshot.text(path), at)
            session = session or path
            if session not in longest or len(turns) > len(longest[session]["turns"]):
                longest[session] = Conversation(path=path, at=at, cwd="", turns=turns)
    return list(longest.values())


def _home(conversation: Conversation) -> tuple[str, ...]:
    return tuple(conversation["cwd"].split("/")[:3])


def _without_repeats(conversations: list[Conversation]) -> list[Conversation]:
    """A resumed or forked conversation begins with a copy of another's turns."""
    seen: set[tuple[str, str, str]] = set()
    kept = []
    for conversation in conversations:
        marked = [((turn["stamp"], turn["prompt"], turn["answer"][:200]), turn) for turn in conversation["turns"]]
        conversation["turns"] = [turn for mark, turn in marked if mark not in seen]
        seen.update(mark for mark, _ in marked)
        if any(turn["kind"] != "host" for turn in conversation["turns"]):
            kept.append(conversation)
    return kept
