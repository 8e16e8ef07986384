"""The lines of a briefing that tell where work stopped. Each quoted turn is a note of its own."""

from __future__ import annotations

from pensyve.models.fields import local_day
from pensyve.models.memory import Memory
from pensyve.models.work import Handover, Turn
from pensyve.note_format import inert, note, work_facts
from pensyve.text.excerpts import excerpt
from pensyve.text.splitting import sentences

_PROMPT_ROOM = 240
_ANSWER_ROOM = 500
_LEAST_ROOM = 140
_CLOSING_ROOM = 160
_BRANCH_ROOM = 80


def handover_lines(work: Handover, room: int, *, own: bool) -> tuple[list[str], list[Memory]]:
    """Lines within `room`, and the turns that they quote. The ending is the last to give way."""
    heading = f"Where {'this conversation' if own else 'the last work'} stopped ({_place(work)}):"
    turns = list(work.turns)
    while turns:
        for most in (_ANSWER_ROOM, _PROMPT_ROOM + 100, _LEAST_ROOM):
            quoted = _quoted(turns, most)
            lines = [heading, *map(_line, quoted), *work_facts(work)]
            if sum(len(line) + 1 for line in lines) <= room:
                return lines, quoted
        del turns[1 if len(turns) > 3 else 0]
    return [], []


def other_work_line(work: Handover) -> tuple[str, list[Memory]]:
    """Later work that is not known to be this branch's: what was asked, or else the last that was noted."""
    asked = next((turn for turn in work.turns if turn.speaker == "user"), work.turns[-1])
    [quoted] = _quoted([asked], _LEAST_ROOM)
    place = f"on other branch {work.branch}" if work.branch else "in later work"
    return _line(quoted.but(entity=f"{quoted.entity[:20]}, {place}")), [quoted]


def _place(work: Handover) -> str:
    branch = work.branch and f"branch {inert(work.branch)[:_BRANCH_ROOM]}"
    return ", ".join(
        filter(None, [branch, str(local_day(work.active_at)), work.outcome and f"outcome: {work.outcome}"])
    )


def _quoted(turns: list[Turn], most: int) -> list[Memory]:
    """The turns under their speakers' names. An answer shows the passage that best explains what was asked."""
    quoted: list[Memory] = []
    asked = ""
    for turn in turns:
        if turn.speaker == "user":
            asked, text = turn.content, excerpt(turn.content, min(most, _PROMPT_ROOM))
        elif turn is turns[-1]:
            text = _with_closing(turn.content, most, asked)
        else:
            text = excerpt(turn.content, most, asked)
        quoted.append(turn.but(entity=turn.speaker or turn.entity, content=text, truncated=text != turn.content))
    return quoted


def _with_closing(answer: str, room: int, asked: str) -> str:
    """A last answer's closing sentence tends to say what is left to do."""
    closing = sentences(answer)[-1]
    if len(answer) <= room or len(closing) > min(_CLOSING_ROOM, room // 2):
        return excerpt(answer, room, asked)
    body = excerpt(answer.rpartition(closing)[0], room - len(closing) - 1, asked)
    return f"{body} {closing}"


def _line(turn: Memory) -> str:
    return note(turn, 2 * _ANSWER_ROOM)
