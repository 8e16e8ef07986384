"""What each conversation is working on. It is the user's text, so it is kept in the server's memory alone."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

import anyio

from pensyve.capture.cleaning import clean
from pensyve.files import local_path
from pensyve.hooks.hook import Hook
from pensyve.hosts.table import transcript_at
from pensyve.hosts.transcript import START, Answer
from pensyve.text.terms import ROUTINE_TERMS, query_terms

_MOST_CONVERSATIONS = 64
_TAIL_BYTES = 256 * 1024
_PROPOSAL = 400
_LONGEST_REPLY = 80
_REPLY = re.compile(
    r"^\W*(?:y|ye[aps]+h?|yup|ok(?:ay)?|sure|fine|agreed?|alright|lgtm|sounds? \w+|go (?:ahead|on|for|with)|proceed"
    r"|please do|no(?:pe)?|nah|(?:option |do )?\(?[a-d1-9]\)?\W*$|the (?:first|second|third|last|former|latter))(?!\w)"
    r"|\b(?:it|that|them|those|this|both)(?: (?:then|now|please|all|one|out))*\W*$",
    re.IGNORECASE,
)


@dataclass
class _Turn:
    task: str = ""
    answer: str | None = None
    """The agent's last answer, if this server saw its turn end."""
    working: bool = False
    stored: list[str] = field(default_factory=list)
    """The memories that the model wrote itself, and so has in its context."""


_turns: dict[tuple[str, str], _Turn] = {}


def task_in_hand(hook: Hook) -> str:
    """Empty if this server has seen no prompt of the conversation. A subagent with no task has its parent's."""
    return _turn_of(hook).task or _turns.get((hook.event.session_id, ""), _Turn()).task


def set_task(hook: Hook, task: str) -> None:
    turn = _turn_of(hook)
    turn.task, turn.answer, turn.working = task, None, True


def end_turn(hook: Hook) -> None:
    turn = _turn_of(hook)
    turn.answer, turn.working = hook.event.last_answer or None, False


def drop_context(hook: Hook) -> None:
    """From now on, what the conversation has said or stored so far may be given to it again."""
    _turn_of(hook).stored.clear()
    hook.conversation.opened.clear()
    if hook.event.start_reason == "compact":
        hook.conversation.compacted_at = datetime.now(UTC)


def note_stored(memory_id: str) -> None:
    """A tool call may name no conversation, but a server has one host: it is from the one that was heard last."""
    if (turn := next(reversed(_turns.values()), None)) and turn.working:
        turn.stored.append(memory_id)


def stored_in(hook: Hook) -> list[str]:
    return _turn_of(hook).stored


async def answered_proposal(hook: Hook) -> str:
    """What the agent last asked or offered, if the prompt is only a reply to that, such as "yes, do it"."""
    prompt = hook.event.prompt.strip()
    if len(prompt) > _LONGEST_REPLY or len(set(query_terms(prompt)) - ROUTINE_TERMS) > 1 or not _REPLY.search(prompt):
        return ""
    answer = _turn_of(hook).answer or await anyio.to_thread.run_sync(_last_answer, hook, abandon_on_cancel=True)
    # An answer ends with what it leaves to the user.
    ending = clean(answer)[-_PROPOSAL:]
    return ending.partition(" ")[2] if len(ending) == _PROPOSAL and " " in ending else ending


def _last_answer(hook: Hook) -> str:
    event, answer = hook.event, ""
    if event.transcript_path:
        transcript = transcript_at(local_path(event.transcript_path), event.session_id, event.transcript_host)
        with suppress(OSError):
            for entry in transcript.entries(transcript.within(START, _TAIL_BYTES)) if transcript.header() else []:
                answer = next((step.text for step in reversed(entry.steps) if isinstance(step, Answer)), answer)
    return answer


def _turn_of(hook: Hook) -> _Turn:
    key = hook.event.session_id, hook.event.agent_id
    turn = _turns[key] = _turns.pop(key, _Turn())
    if len(_turns) > _MOST_CONVERSATIONS:
        del _turns[next(iter(_turns))]
    return turn
