"""A prompt such as `pensyve approve 3f2a9c1e`. It has the user's authority, so it counts only if the user typed it."""

from __future__ import annotations

import re

import anyio

from pensyve.errors import InvalidInput, NotAllowed, NotFound, StateConflict
from pensyve.hooks.hook import Hook, Reply, quoted
from pensyve.models.fields import ID_PREFIX
from pensyve.models.trust import Approve, Reject, Restore

# One host turns `$pensyve` into `$pensyve:pensyve`, and the other runs `/pensyve` as a skill. The hook sees both.
_VERDICT = re.compile(
    r"`?[$/@]?pensyve(?::pensyve)? +(?P<verb>approve|reject|restore) +(?P<id>[0-9a-f-]{4,36})"
    r"(?P<everywhere> +(?:--)?everywhere)?`?\.?",
    re.IGNORECASE,
)
_NOT_TYPED = "only a prompt that you type in an open session can do that; here, use `pensyve review` in a terminal"


async def carry_out(hook: Hook) -> Reply | None:
    """None unless the whole prompt is such a command."""
    if not (verdict := _VERDICT.fullmatch(hook.event.prompt.strip())):
        return None
    event = hook.event
    try:
        if not hook.host.vouches_for_prompts:
            raise NotAllowed(f"{hook.host.title} cannot show that you typed this; use `pensyve review` in a terminal")
        if event.agent_id or not event.from_host or not await anyio.to_thread.run_sync(hook.host.was_typed, event):
            raise NotAllowed(_NOT_TYPED)
        outcome = await _act(hook, verdict["verb"].lower(), verdict["id"].lower(), bool(verdict["everywhere"]))
    except (InvalidInput, NotAllowed, NotFound, StateConflict) as error:
        advice = "This prompt was a command for Pensyve, which refused it and has told the user why. Run nothing."
        return Reply(message=f"nothing changed: {error}", hint=advice)
    advice = f"This prompt was a command for Pensyve, which has {outcome} Run nothing, and confirm in one line."
    return Reply(message=outcome, hint=advice)


async def _act(hook: Hook, verb: str, memory_id: str, everywhere: bool) -> str:
    user = hook.client.acting(source="user")
    if verb == "approve":
        request = Approve.parse({"memory_id": memory_id} | ({"scope": "user"} if everywhere else {}))
        rule = await user.call(request)
        return f"approved {quoted(rule.content)}{' for all your projects' if everywhere else ''}."
    if verb == "reject":
        rule = await user.call(Reject.parse({"memory_id": memory_id}))
        if rule.review != "rejected":
            return f"declined the pin of {quoted(rule.content)}. The fact stays unless you reject it again."
        return f"rejected {quoted(rule.content)}. To undo, type `pensyve restore {rule.id[:ID_PREFIX]}`."
    await user.call(Restore.parse({"id": memory_id}))
    return f"restored {memory_id[:ID_PREFIX]}."
