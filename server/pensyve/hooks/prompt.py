"""At a prompt: the few memories that bear on the prompt, or nothing."""

from __future__ import annotations

import re

from pensyve import bundle
from pensyve.hooks.capturing import follow
from pensyve.hooks.causes import without_dismissed
from pensyve.hooks.hook import Hook, Reply
from pensyve.hooks.rules import told, with_advice, withdraw_rules
from pensyve.hooks.task import answered_proposal, set_task, stored_in, task_in_hand, without_repeats
from pensyve.hooks.verdicts import carry_out
from pensyve.hosts.host import Host
from pensyve.models.fields import QUERY_LIMIT
from pensyve.models.memory import Recalled
from pensyve.models.reads import Relevant
from pensyve.models.usage import Cause
from pensyve.note_format import CAUTION, notes
from pensyve.problems import Problems
from pensyve.text.words import is_substantive

BUDGET = 1500

# A full name such as `$pensyve:pensyve` is left out: the host loads that skill by itself.
_MENTION = re.compile(r"\s*[$/@]pensyve(?=[:,.!?]*(?:\s|$))", re.IGNORECASE)


async def recall_for_prompt(hook: Hook) -> Reply:
    follow(hook)
    if verdict := await carry_out(hook):
        return verdict
    withdrawn = await withdraw_rules(hook)
    if skill := skill_instructions(hook.event.prompt, hook.host):
        return Reply(skill, message=told(hook, [], withdrawn))
    return await with_advice(hook, await _recall(hook), withdrawn)


async def _recall(hook: Hook) -> Reply:
    prompt = hook.event.prompt
    if not hook.injects or not prompt.strip():
        return Reply()
    proposal = await answered_proposal(hook)
    task = f"{proposal}\n{prompt}".strip()
    set_task(hook, task if proposal or is_substantive(task) else task_in_hand(hook))
    found = await look_up(hook, task)
    cause = Cause(kind="prompt", text=prompt, task=proposal)
    memories = await without_dismissed(hook, cause, found.memories)
    reply = Reply(*notes(CAUTION, memories, BUDGET, task, found.contradictions), cause=cause)
    if found.notice:
        # Kept apart from the failures: a model that is still downloading must not be reported once it is there.
        notices = Problems(hook.client.settings.path / "notices")
        notices.record(found.notice)
        reply.message = " ".join(notices.take_untold())
    return reply


async def look_up(hook: Hook, task: str, files: list[str] | None = None) -> Recalled:
    """What bears on a task, or is tied to these files, and is not in the model's context already."""
    event, conversation = hook.event, hook.conversation
    request = Relevant(
        prompt=_head_and_tail(task.strip()) or "-",
        files=files,
        shown=[*conversation.shown, *stored_in(hook)],
        host=hook.host.name,
        # A subagent has none of its parent's context.
        conversation=None if event.agent_id else event.conversation,
        compacted_at=conversation.compacted_at,
    )
    found = await hook.client.call(request)
    return found.but(memories=without_repeats(hook, found.memories))


def skill_instructions(prompt: str, host: Host) -> str | None:
    """The skill's text, if the prompt starts with `$pensyve`, `/pensyve` or `@pensyve` and the host passes that on."""
    if not _MENTION.match(prompt) or host.runs_skill(prompt):
        return None
    _, _front_matter, body = (bundle.FOLDER / "skills/pensyve/SKILL.md").read_text(encoding="utf-8").split("---\n", 2)
    return f"The user called the `pensyve` skill. {body.strip()}"


def _head_and_tail(prompt: str) -> str:
    """The question comes before a paste or after it, and a log's verdict comes last."""
    raw, half = prompt.encode("utf-8"), QUERY_LIMIT // 2 - 1024
    return prompt if len(raw) <= 2 * half else (raw[:half] + b"\n" + raw[-half:]).decode("utf-8", "ignore")
