"""Answers to the hosts' hook events. A hook answers in time whatever happens, and a failure is told once."""

from __future__ import annotations

import importlib
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

import anyio

from pensyve.client import Client
from pensyve.config import find_home
from pensyve.hooks.conversation import conversation_of
from pensyve.hooks.event import Event
from pensyve.hooks.hook import Hook, Later, Reply
from pensyve.models.usage import LogInjection
from pensyve.problems import Problems, summary

DEADLINE = 3.5

_MODULES = {
    "SessionStart": "briefing",
    "SubagentStart": "briefing",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_command",
    "PostToolUse": "after_command",
    "PostToolUseFailure": "after_command",
    "Stop": "capturing",
    "PreCompact": "capturing",
}
_TELLS_PROBLEMS = ("SessionStart", "UserPromptSubmit")


async def answer(
    fields: Mapping[str, Any], client_at: Callable[[Path | None], Awaitable[Client]], later: Later
) -> dict[str, Any]:
    """The host's reply to one event: `{}` when there is nothing to say."""
    event, problems = Event.of(fields), Problems(find_home())
    if event.hook_event_name not in _MODULES:
        return {}
    reply = Reply()
    try:
        with anyio.fail_after(DEADLINE):
            reply = await _handle(event, await client_at(event.folder), later)
    except TimeoutError:
        problems.record("a hook ran out of time; the store may be locked or slow")
    except Exception as error:
        problems.record(summary(error))
    untold = problems.take_untold() if event.hook_event_name in _TELLS_PROBLEMS else []
    return told([reply.message, *untold[-3:]]) | _for_model(event, reply)


def told(lines: list[str]) -> dict[str, Any]:
    """The part of a reply that the user sees and the model does not."""
    return {"systemMessage": "\n".join(f"Pensyve: {line}" for line in lines if line)} if any(lines) else {}


async def _handle(event: Event, client: Client, later: Later) -> Reply:
    handle = importlib.import_module(f"{__name__}.{_MODULES[event.hook_event_name]}").handle
    async with conversation_of(client.settings.path, event) as conversation:
        reply: Reply = await handle(Hook(event, client, conversation, later))
        conversation.shown += [memory.id for memory in reply.shown if memory.id not in conversation.shown]
    if reply.text:
        ids = [memory.id for memory in reply.shown]
        entry = LogInjection(event=event.hook_event_name, characters=len(reply.text), memory_ids=ids)
        later(lambda: client.log(entry))
    if reply.shown and client.here.inject == "on":
        reply.message = reply.message or _announcement(reply)
    return reply


def _announcement(reply: Reply) -> str:
    entities = ", ".join(dict.fromkeys(" ".join(memory.entity.split())[:30] for memory in reply.shown))
    count = "1 memory" if len(reply.shown) == 1 else f"{len(reply.shown)} memories"
    return "".join(filter(str.isprintable, f"recalled {count} ({entities[:80]})"))


def _for_model(event: Event, reply: Reply) -> dict[str, Any]:
    """Codex discards the whole output if it holds one key that it does not know."""
    hold = {"permissionDecision": "deny", "permissionDecisionReason": reply.text}
    said = hold if reply.hold else {"additionalContext": reply.text}
    return {"hookSpecificOutput": {"hookEventName": event.hook_event_name, **said}} if reply.text else {}
