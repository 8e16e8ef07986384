"""Every moment, with the function that answers it."""

from __future__ import annotations

from pensyve.hooks.briefing import after_missed_briefing, after_silent_compaction, brief_session
from pensyve.hooks.capturing import capture_turn
from pensyve.hooks.commands import after_command, before_command
from pensyve.hooks.files import at_file
from pensyve.hooks.hook import EventHandler, Hook, Reply
from pensyve.hooks.prompt import recall_for_prompt
from pensyve.hooks.rules import telling_late_rules
from pensyve.hooks.subagent import brief_subagent
from pensyve.hosts.events import Moment


def _or_at_file(at_command: EventHandler) -> EventHandler:
    """One event gets one frame. A rule or a fix comes first, and the file's notes wait for the next event."""

    async def handle(hook: Hook) -> Reply:
        reply = await at_command(hook)
        return reply if reply.text or reply.hint else await at_file(hook)

    return handle


HANDLERS: dict[Moment, EventHandler] = {
    "session_start": brief_session,
    "subagent_start": brief_subagent,
    "prompt": telling_late_rules(after_silent_compaction(after_missed_briefing(recall_for_prompt))),
    "before_tool": _or_at_file(before_command),
    "after_tool": after_silent_compaction(_or_at_file(after_command)),
    "turn_end": capture_turn,
    "before_compaction": capture_turn,
}
