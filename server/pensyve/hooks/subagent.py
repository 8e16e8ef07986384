"""When a subagent starts: the rules, and the lessons for its own task."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import anyio

from pensyve.hooks.briefing import brief, followed_by
from pensyve.hooks.causes import without_dismissed
from pensyve.hooks.conversation import conversation_of
from pensyve.hooks.hook import Hook, Reply
from pensyve.hooks.prompt import BUDGET, look_up
from pensyve.hooks.task import set_task, task_in_hand
from pensyve.hosts.events import Delegation
from pensyve.models.status import Brief
from pensyve.models.usage import Cause
from pensyve.note_format import CAUTION, notes

# A host may write the call to its transcript a moment after it has started the subagent.
_WAIT_FOR_CALL, _POLL = 0.5, 0.04


async def brief_subagent(hook: Hook) -> Reply:
    if not hook.injects:
        return Reply()
    hook.conversation.shown.clear()
    task = hook.event.prompt.strip() or await _task(hook)
    rules = await brief(hook, Brief(host=hook.host.name, handover="none"))
    if not task:
        return rules
    set_task(hook, task)
    return await followed_by(rules, _lessons, hook)


async def _lessons(hook: Hook) -> Reply:
    task = task_in_hand(hook)
    found, cause = await look_up(hook, task), Cause(kind="prompt", text=task)
    memories = await without_dismissed(hook, cause, found.memories)
    return Reply(*notes(CAUTION, memories, BUDGET, task, found.contradictions), cause=cause if memories else None)


async def _task(hook: Hook) -> str:
    """Subagents start in the order of their calls, so each takes the first call that no other has taken."""
    event, until = hook.event, anyio.current_time() + _WAIT_FOR_CALL
    if not (event.transcript_path and event.agent_id):
        return ""
    async with conversation_of(hook.client.settings.path, replace(event, agent_id="")) as parent:
        while True:
            for call in await anyio.to_thread.run_sync(_calls, hook, abandon_on_cancel=True):
                if parent.subagents.setdefault(call.call_id, event.agent_id) == event.agent_id:
                    return call.task.strip()
            if anyio.current_time() > until:
                return ""
            await anyio.sleep(_POLL)


def _calls(hook: Hook) -> list[Delegation]:
    with suppress(OSError):
        return hook.host.delegations(hook.event)
    return []
