"""PreToolUse: the memories whose trigger names the command. An approved one holds it, once."""

from __future__ import annotations

from pensyve.capture.triggers import matches
from pensyve.hooks.hook import Hook, Reply
from pensyve.hooks.notes import CAUTION, notes
from pensyve.hooks.watch import command_begins
from pensyve.models.capture import Fetch, ListTriggers

BUDGET = 1000
_MOST = 4

_HELD = (
    "This command was held once and has not run, so that you first read a rule that the user approved. "
    "Follow the rule; if the command is still right, run it again."
)


async def handle(hook: Hook) -> Reply:
    command, conversation = hook.event.command, hook.conversation
    command_begins(hook.event)
    if not command or not hook.injects:
        return Reply()
    triggers = (await hook.client.call(ListTriggers())).by_id
    ids = [key for key, trigger in triggers.items() if key not in conversation.held and matches(trigger, command)]
    if not ids:
        return Reply()
    found = (await hook.client.call(Fetch(ids=ids[:100]))).memories
    # With no conversation to remember it in, a hold would come every time and the command could never run.
    if hook.event.session_id and (rules := [memory for memory in found if memory.review == "approved"]):
        text, shown = notes(_HELD, rules[:_MOST], BUDGET, command)
        conversation.held += [memory.id for memory in shown]
        message = "held a command once, to show an approved rule" if hook.client.here.inject == "on" else ""
        return Reply(text, shown, message, hold=True)
    unseen = [memory for memory in found if memory.id not in conversation.shown_at_command]
    text, shown = notes(CAUTION, unseen[:_MOST], BUDGET, command)
    conversation.shown_at_command += [memory.id for memory in shown]
    return Reply(text, shown)
