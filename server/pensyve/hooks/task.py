"""What each conversation is working on. It is the user's text, so it is kept in the server's memory alone."""

from __future__ import annotations

import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

import anyio

from pensyve.capture.cleaning import clean
from pensyve.hooks.hook import Hook
from pensyve.hosts.table import transcript_of
from pensyve.hosts.transcript import START, Answer
from pensyve.models.memory import Memory
from pensyve.note_format import is_turn
from pensyve.text.terms import ROUTINE_TERMS, query_terms

_MOST_CONVERSATIONS = 64
_TAIL_BYTES = 256 * 1024
_PROPOSAL = 400
_LONGEST_REPLY = 80
_KEPT_TEXTS, _LONGEST_TEXT = 40, 8000
_RUN, _REPEATED = 4, 0.2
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
    said: deque[str] = field(default_factory=lambda: deque(maxlen=_KEPT_TEXTS))
    """The words of the latest finished turns."""
    exchange_at_file: bool = False


_turns: dict[tuple[str, str], _Turn] = {}


def task_in_hand(hook: Hook) -> str:
    """Empty if this server has seen no prompt of the conversation. A subagent with no task has its parent's."""
    return _turn_of(hook).task or _turns.get((hook.event.session_id, ""), _Turn()).task


def set_task(hook: Hook, task: str) -> None:
    turn = _turn_of(hook)
    turn.task, turn.answer, turn.working, turn.exchange_at_file = task, None, True, False


def end_turn(hook: Hook) -> None:
    turn = _turn_of(hook)
    turn.answer, turn.working = hook.event.last_answer or None, False
    turn.said += (" ".join(_words(text)) for text in (turn.task, turn.answer or ""))


def drop_context(hook: Hook) -> None:
    """From now on, what the conversation has said or stored so far may be given to it again."""
    _turn_of(hook).stored.clear()
    _turn_of(hook).said.clear()
    hook.conversation.opened.clear()
    if hook.event.start_reason == "compact":
        hook.conversation.compacted_at = datetime.now(UTC)


def note_stored(memory_id: str) -> None:
    """A tool call may name no conversation, but a server has one host: it is from the one that was heard last."""
    if (turn := next(reversed(_turns.values()), None)) and turn.working:
        turn.stored.append(memory_id)


def stored_in(hook: Hook) -> list[str]:
    return _turn_of(hook).stored


def without_repeats(hook: Hook, memories: list[Memory]) -> list[Memory]:
    """Without the turns of other conversations that were pasted into this one, or that it has said again."""

    def repeats(text: str) -> bool:
        words = _words(text)
        runs = [" ".join(words[at : at + _RUN]) for at in range(0, len(words) - _RUN + 1, _RUN)]
        return sum(any(run in said for said in _turn_of(hook).said) for run in runs) > _REPEATED * len(runs)

    return [memory for memory in memories if not (is_turn(memory) and repeats(memory.content))]


def one_exchange_a_turn(hook: Hook, memories: list[Memory]) -> list[Memory]:
    """A task opens many files, and the work that once changed each of them would bury the rest."""
    turn = _turn_of(hook)
    kept = [memory for memory in memories if not (is_turn(memory) and turn.exchange_at_file)]
    turn.exchange_at_file |= any(is_turn(memory) for memory in kept)
    return kept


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
    answer = ""
    if transcript := transcript_of(hook.event):
        with suppress(OSError):
            for entry in transcript.entries(transcript.within(START, _TAIL_BYTES)) if transcript.header() else []:
                answer = next((step.text for step in reversed(entry.steps) if isinstance(step, Answer)), answer)
    return answer


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text[:_LONGEST_TEXT].lower())


def _turn_of(hook: Hook) -> _Turn:
    key = hook.event.session_id, hook.event.agent_id
    turn = _turns[key] = _turns.pop(key, _Turn())
    if len(_turns) > _MOST_CONVERSATIONS:
        del _turns[next(iter(_turns))]
    return turn
