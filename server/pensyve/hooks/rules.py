"""At a prompt: stop a rule that the user takes back, and ask the model to store what may be meant to last."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from pensyve.capture.cleaning import clean
from pensyve.errors import NotAllowed, Unavailable
from pensyve.hooks.hook import EventHandler, Hook, Reply, quoted
from pensyve.models.capture import Fetch
from pensyve.models.fields import ID_PREFIX
from pensyve.models.memory import Memory
from pensyve.models.rules import FindRule, Withdraw, WithdrawnRule
from pensyve.statements.hinting import may_last
from pensyve.statements.withdrawals import may_withdraw, withdrawals
from pensyve.text.opt_out import asks_not_to_be_kept
from pensyve.text.splitting import opening

_STORE = (
    "If this prompt states a rule, decision or correction that outlasts this task, store it with pensyve_remember,"
    " worded to stand alone; if not, ignore this."
)
_QUOTED_IN_HINT = 45


async def withdraw_rules(hook: Hook) -> list[WithdrawnRule]:
    """This comes before the look-up, so that a rule is not recalled by the very words that end it."""
    event, prompt = hook.event, clean(hook.event.prompt)
    if event.agent_id or not withdrawals(prompt):
        return []
    request = Withdraw(conversation=event.conversation or "-", prompt=prompt, scripted=hook.host.is_scripted(event))
    # The prompt still gets its memories from a store that cannot be written, and capture tries again.
    with suppress(NotAllowed, Unavailable):
        return (await hook.client.call(request)).withdrawn
    return []


async def with_advice(hook: Hook, reply: Reply, withdrawn: list[WithdrawnRule]) -> Reply:
    """The reply, with a hint for the model and a line for the user where they are due."""
    if withdrawn:
        ids = ", ".join(each.rule.id[:ID_PREFIX] for each in withdrawn[:3])
        hint = (
            f"The user has taken back rule {ids}, and Pensyve has recorded that. Stop following it. If this prompt"
            " gives a lasting rule in its place, store that with pensyve_remember."
        )
        return replace(reply, hint=hint, message=told(hook, [], withdrawn))
    prompt = clean(hook.event.prompt)
    if not hook.injects or asks_not_to_be_kept(prompt) or not ((lasts := may_last(prompt)) or may_withdraw(prompt)):
        return reply
    rule = None
    # A gateway of release 1.0.0 lacks this operation.
    with suppress(Unavailable):
        rule = (await hook.client.call(FindRule(prompt=prompt))).rule
    if rule is None:
        return replace(reply, hint=_STORE) if lasts else reply
    naming = f' If it replaces "{opening(rule.content, _QUOTED_IN_HINT)}", pass supersedes={rule.id[:ID_PREFIX]}.'
    return replace(reply, hint=_STORE + naming)


def telling_late_rules(handle: EventHandler) -> EventHandler:
    """Adds the line that Stop had no time to give."""

    async def with_line(hook: Hook) -> Reply:
        if not hook.conversation.learned:
            return await handle(hook)
        rules = (await hook.client.call(Fetch(ids=hook.conversation.learned[:100]))).memories
        hook.conversation.learned = []
        reply = await handle(hook)
        line = told(hook, [rule for rule in rules if rule.review == "pending"], [])
        return replace(reply, message=" Also ".join(filter(None, [line, reply.message])))

    return with_line


def told(hook: Hook, learned: list[Memory], withdrawn: list[WithdrawnRule]) -> str:
    """One line for the user: what became of their rules, and what they can type about it."""
    parts = []
    here = hook.host.vouches_for_prompts
    do, widen = ("type", "everywhere") if here else ("in a terminal, run", "--scope user")
    pensyve = "pensyve" if here else hook.client.settings.command
    for each in withdrawn[:2]:
        key, rule = each.rule.id[:ID_PREFIX], quoted(each.rule.content)
        if each.words.review == "pending":
            parts.append(
                f"suspended {rule}. {do.capitalize()} `{pensyve} reject {key}` to drop it,"
                f" or `{pensyve} restore {key}` to keep it."
            )
        else:
            parts.append(f"retired {rule}. To undo, {do} `{pensyve} restore {key}`.")
    for memory in learned[:2]:
        key = memory.id[:ID_PREFIX]
        parts.append(
            f"learned {quoted(memory.content)}. {do.capitalize()} `{pensyve} approve {key}` to make it a rule"
            f" (add `{widen}` for all projects), or `{pensyve} reject {key}`."
        )
    if more := len(withdrawn[2:]) + len(learned[2:]):
        parts.append(f"{more} more changed; see `{hook.client.settings.command} review`.")
    return " Also ".join(parts)
