"""The line that tells the user what a hook gave the model."""

from __future__ import annotations

from pensyve.hooks.hook import Reply, quoted
from pensyve.models.fields import ID_PREFIX
from pensyve.models.memory import Memory
from pensyve.note_format import is_turn

_MOST_NAMED = 4
_FIRST_WORDS = 48


def announcement(reply: Reply) -> str:
    """A handover's turns are not named: they come at each start, and their first words say little."""
    notes = [memory for memory in reply.shown if memory not in reply.handover]
    named = ", ".join(f"{_name(memory)} ({memory.id[:ID_PREFIX]})" for memory in notes[:_MOST_NAMED])
    more = f" and {len(notes) - _MOST_NAMED} more" if len(notes) > _MOST_NAMED else ""
    return "recalled " + ", and ".join(filter(None, ["where work stopped" * bool(reply.handover), named + more]))


def _name(memory: Memory) -> str:
    if memory.memory_type == "procedural":
        # Its patterns would slow a conversation's start, which seldom shows a procedure.
        from pensyve.text.fix_text import FixText

        # A fix begins with the failure, which the user has just seen.
        if fix := FixText.parse(memory.content):
            return f"the fix {quoted('; '.join(fix.steps))}"
    return f"{'the earlier turn ' * is_turn(memory)}{quoted(memory.content, _FIRST_WORDS)}"
