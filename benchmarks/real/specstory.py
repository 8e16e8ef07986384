"""SpecStory's Markdown exports. They have no exit codes, so commands are left out."""

import re
from typing import NamedTuple

from benchmarks.real.transcripts import Step, Turn, new_turn

FILE = re.compile(r"\.specstory/history/(\d{4}-\d\d-\d\d)_(\d\d)-(\d\d).*\.md")
_SPEAKER = re.compile(r"^_\*\*(User|Assistant|Agent)(?: \((.*)\))?\*\*_\s*$", re.MULTILINE)
_TOOL = re.compile(r"Tool use: \*\*|<details>|Read file: |```bash|Model provided|<tool-use")


class Export(NamedTuple):
    session: str | None
    turns: list[Turn]


def read(markdown: str, at: str) -> Export:
    head, *parts = _SPEAKER.split(markdown)
    turns: list[Turn] = []
    for speaker, stamp, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        body = re.sub(r"\n---\s*\Z", "", text).strip()
        if speaker == "User" and body:
            turns.append(new_turn(len(turns) + 1, body, at, stamp=(stamp or "")[:16]))
        elif turns and speaker != "User":
            for verb, name in re.findall(r"(Read|Edit) file: ([^\n<]+)", body):
                path = name.strip()
                turns[-1]["steps"].append(Step(read=path) if verb == "Read" else Step(edit=path, old="", new=""))
            turns[-1]["answer"] = _after_last_tool(body)
    session = re.search(r"Session (\S+)", head)
    return Export(session[1] if session else None, turns)


def _after_last_tool(body: str) -> str:
    tail = re.split(r"</tool-use>|\n```\n\n```\n", re.sub(r"(?s)<think>.*?</think>", "", body))[-1]
    pieces = [piece.strip() for piece in tail.split("\n---\n")]
    last = max((number for number, piece in enumerate(pieces) if _TOOL.match(piece)), default=-1)
    return "\n\n".join(filter(None, pieces[last + 1 :]))
