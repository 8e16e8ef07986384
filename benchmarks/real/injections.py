"""Injections set out for a reader to judge, since a note from the right turn may still lack its useful part."""

import textwrap
from collections.abc import Iterator

from benchmarks.real.projects import Conversation
from benchmarks.real.replay import Trace
from benchmarks.real.tracing import without_hints
from benchmarks.real.transcripts import Step, as_typed, file_of

LONGEST = 1200


def described(project: str, conversations: list[Conversation], trace: Trace) -> Iterator[str]:
    """Every injection at a prompt or at a tool, beside what the agent had before it."""
    given = {(each["path"], each["n"]): each for each in trace["turns"]}
    for conversation in conversations:
        before: dict[str, str] = {}
        for turn in conversation["turns"]:
            notes = given[conversation["path"], turn["n"]]
            places = [{}, *(_place(step, conversation["cwd"]) for step in turn["steps"])]
            for place, context in zip(places, [notes["injected"], *notes["at_tools"]], strict=True):
                if note := without_hints(context):
                    fields = {**before, "Prompt": as_typed(turn), **place}
                    moment = "a tool" if place else "the prompt"
                    heading = f"{project} {conversation['path']} turn {turn['n']}, at {moment}"
                    around = [_field(name, _shortened(text)) for name, text in fields.items()]
                    yield "\n".join([heading, *around, _field("Injected", note)])
            before = {"Prompt before": as_typed(turn), "Answer before": turn["answer"]}


def _place(step: Step, cwd: str) -> dict[str, str]:
    if "run" in step:
        return {"Command": step["run"]} | ({"Failed with": step["output"]} if step["code"] else {})
    return {"File read" if "read" in step else "File edited": file_of(step, cwd)}


def _shortened(text: str) -> str:
    """Both ends are kept, as the question or the error often comes last."""
    return text if len(text) <= LONGEST else f"{text[: LONGEST // 2]} […] {text[-LONGEST // 2 :]}"


def _field(name: str, text: str) -> str:
    return f"{name}:\n{textwrap.indent(text, '    ')}"
