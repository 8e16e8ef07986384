"""From a host's event to its handler and back. A hook answers in time whatever happens, and a failure is told once."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

import anyio

from pensyve.client import Client
from pensyve.config import find_home
from pensyve.hooks.announcement import announcement
from pensyve.hooks.briefing import brief_session, note_briefing_due
from pensyve.hooks.capturing import follow_unanswered
from pensyve.hooks.conversation import conversation_of
from pensyve.hooks.hook import EventHandler, Hook, Later, Reply
from pensyve.hosts.events import HookEvent, HookOutput, Moment
from pensyve.hosts.host import Fields, Host
from pensyve.hosts.json_lines import Json
from pensyve.hosts.table import read_event
from pensyve.models.usage import Cause, LogInjection
from pensyve.note_format import hint
from pensyve.problems import Problems, summary

DEADLINE = 3.5
_TELLS_PROBLEMS: tuple[Moment, ...] = ("session_start", "prompt")


async def answer(
    fields: Fields, client_at: Callable[[Path | None], Awaitable[Client]], later: Later, meta: Fields | None = None
) -> Json:
    """The host's reply to one event: `{}` when there is nothing to say. `meta` is that of the MCP call, if any."""
    host, event = read_event(fields, meta or {})
    event = replace(event, from_host=meta is not None and not host.called_by_model(meta))
    if event.moment is None:
        return {}
    reply, problems = Reply(), Problems(find_home())
    try:
        with anyio.fail_after(DEADLINE):
            if event.moment == "session_start":
                await note_briefing_due(find_home(), event)
            elif event.moment == "before_compaction" and not (host.restarts_after_compaction or event.agent_id):
                await note_briefing_due(find_home(), replace(event, start_reason="compact"))
            reply = await _handle(_handler(event.moment), host, event, await client_at(event.folder), later)
    except TimeoutError:
        problems.record("a hook ran out of time; the store may be locked or slow")
        follow_unanswered(event)
    except Exception as error:
        problems.record(summary(error))
    untold = problems.take_untold() if event.moment in _TELLS_PROBLEMS else []
    return host.reply(event, HookOutput(reply.text, reply.hold, _message([reply.message, *untold[-3:]])))


def _handler(moment: Moment) -> EventHandler:
    if moment == "session_start":
        return brief_session
    # A conversation's start gets a process of its own, which has no use for the others.
    from pensyve.hooks.handlers import HANDLERS

    return HANDLERS[moment]


def tell_user(fields: Fields, lines: list[str]) -> Json:
    """A reply that the user sees and the model does not."""
    host, event = read_event(fields, {})
    return host.reply(event, HookOutput(message=_message(lines)))


def _message(lines: list[str]) -> str:
    return "\n".join(f"Pensyve: {line}" for line in lines if line)


async def _handle(handle: EventHandler, host: Host, event: HookEvent, client: Client, later: Later) -> Reply:
    async with conversation_of(client.settings.path, event) as conversation:
        hook = Hook(host, event, client, conversation, later)
        reply = await handle(hook)
        conversation.shown += [memory.id for memory in reply.shown if memory.id not in conversation.shown]
    if reply.hint and client.here.inject != "off":
        reply.text = f"{reply.text}\n{hint(reply.hint)}".lstrip()
    if reply.text:
        ids = [memory.id for memory in reply.shown]
        cause = _logged(hook, reply.cause) if ids and reply.cause else None
        entry = LogInjection(event=event.name, characters=len(reply.text), memory_ids=ids, cause=cause)
        later(lambda: client.log(entry))
    if reply.shown and client.here.inject == "on":
        reply.message = reply.message or announcement(reply)
    return reply


def _logged(hook: Hook, cause: Cause) -> Cause | None:
    from pensyve.hooks.causes import cause_to_log

    return cause_to_log(hook, cause)
