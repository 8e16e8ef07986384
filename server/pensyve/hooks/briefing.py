"""When a session or a subagent starts: how to use the memory, pinned rules, where work stopped, and problems."""

from __future__ import annotations

from pensyve.hooks.capturing import catch_up
from pensyve.hooks.hook import Hook, Reply, drop_old_conversations
from pensyve.hooks.task import drop_context
from pensyve.models.memory import Memory
from pensyve.models.reads import Brief, Briefing
from pensyve.note_format import CAUTION, framed, inert, note

BUDGET = 3000
_RULE_ROOM = 1200
_TURN_ROOM = 320
_PROBLEM_ROOM = 240
_LEFT_OUT_ROOM = 130
_MOST_CAPTURED = 6
_MOST_SUSPENDED = 3

_GUIDANCE = (
    "Pensyve remembers this project across conversations. Before non-trivial work, call pensyve_recall. When a "
    "decision, preference or root cause is settled, store it at once with pensyve_remember or pensyve_observe, and "
    "say so in one line. Correct a wrong memory with supersedes."
)
_RULES = "Rules that the user approved; follow them:"
_SUSPENDED = "Rules that the user has taken back, each with their later words; these no longer bind you:"
_UNREVIEWED = "Pinned but unreviewed, so notes and not rules:"
_CAPTURED = "What the user said in earlier conversations; unreviewed, so notes and not rules:"


async def brief(hook: Hook) -> Reply:
    # A resumed conversation still has its context; after anything else it has none of ours.
    if hook.event.start_reason != "resume":
        drop_context(hook)
        hook.conversation.shown.clear()
        hook.conversation.shown_at_command.clear()
    if hook.event.start_reason == "startup":
        drop_old_conversations(hook.client.settings.path)
    if hook.event.moment == "session_start":
        await catch_up(hook)
    if not hook.injects:
        return Reply()
    briefing = await hook.client.call(Brief(host=hook.host.name))
    for problem in briefing.problems:
        hook.client.problems.record(problem)
    problems = hook.client.problems.earlier(briefing.problems) + briefing.problems
    return compose(briefing, problems, hook.client.settings.command)


def compose(briefing: Briefing, problems: list[str], command: str) -> Reply:
    """Pinned memories come first in the budget, and are cut only between memories unless one is very long."""
    closing = [f"Problem: {inert(problem)[:_PROBLEM_ROOM]}" for problem in problems[-2:]]
    if briefing.pending_review:
        closing.append(f"{briefing.pending_review} await the user's review (`{inert(command)} review`).")
    lines = [f"{_GUIDANCE} It holds {briefing.total:,} memories here.", CAUTION if briefing.total else ""]
    shown: list[Memory] = []

    def add(heading: str, memory: Memory, room: int) -> None:
        new = [*([] if heading in lines else [heading]), note(memory, room, conflicts=briefing.contradictions)]
        if len(framed(*lines, *new, *closing)) <= BUDGET - _LEFT_OUT_ROOM:
            lines.extend(new)
            shown.append(memory)

    # Nobody chose to pin a captured instruction, so until it is approved it takes only the room that is left.
    captured = [memory for memory in briefing.pinned if memory.source == "captured" and memory.review != "approved"]
    for memory in briefing.pinned:
        if memory not in captured:
            add(_RULES if memory.review == "approved" else _UNREVIEWED, memory, _RULE_ROOM)
    for each in briefing.suspended[:_MOST_SUSPENDED]:
        add(_SUSPENDED, each.rule.but(review=None), _TURN_ROOM)
        add(_SUSPENDED, each.words, _TURN_ROOM)
    outcome = f" (outcome: {briefing.last_outcome})" if briefing.last_outcome else ""
    for memory in briefing.last_episode:
        add(f"Where the last work stopped{outcome}:", memory, _TURN_ROOM)
    for memory in captured[:_MOST_CAPTURED]:
        add(_CAPTURED, memory, _TURN_ROOM)
    if left_out := briefing.pinned_total - sum(memory in shown for memory in briefing.pinned):
        closing.insert(
            0, f"{left_out:,} more pinned memories were left out for lack of room; pensyve_recall finds them."
        )
    return Reply(framed(*lines, *closing), shown)
