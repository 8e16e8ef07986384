"""UserPromptSubmit: the few memories that bear on the prompt, or nothing."""

from __future__ import annotations

from pensyve.hooks.capturing import follow
from pensyve.hooks.hook import Hook, Reply
from pensyve.hooks.notes import CAUTION, notes
from pensyve.hooks.skill import instructions
from pensyve.models.fields import QUERY_LIMIT
from pensyve.models.reads import Relevant
from pensyve.problems import Problems

BUDGET = 1500


async def handle(hook: Hook) -> Reply:
    follow(hook)
    prompt = hook.event.prompt
    if skill := instructions(prompt):
        return Reply(skill)
    if not hook.injects or not prompt.strip():
        return Reply()
    prompt = _head_and_tail(prompt.strip())
    found = await hook.client.call(Relevant(prompt=prompt, shown=hook.conversation.shown, host=hook.event.host))
    reply = Reply(*notes(CAUTION, found.memories, BUDGET, prompt, found.contradictions))
    if found.notice:
        # Kept apart from the failures: a model that is still downloading must not be reported once it is there.
        notices = Problems(hook.client.settings.path / "notices")
        notices.record(found.notice)
        reply.message = " ".join(notices.take_untold())
    return reply


def _head_and_tail(prompt: str) -> str:
    """The question comes before a paste or after it, and a log's verdict comes last."""
    raw, half = prompt.encode("utf-8"), QUERY_LIMIT // 2 - 1024
    return prompt if len(raw) <= 2 * half else (raw[:half] + b"\n" + raw[-half:]).decode("utf-8", "ignore")
