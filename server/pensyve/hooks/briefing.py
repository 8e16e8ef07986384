"""What a conversation starts with: how to use the memory, pinned rules, where work stopped, and problems."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import anyio

from pensyve.hooks import host_memories
from pensyve.hooks.capturing import branch_of, catch_up
from pensyve.hooks.conversation import conversation_of, missed_start_file
from pensyve.hooks.handover import handover_lines, other_work_line
from pensyve.hooks.hook import EventHandler, Hook, Reply
from pensyve.hooks.task import drop_context
from pensyve.hosts.events import HookEvent
from pensyve.hosts.table import transcript_of
from pensyve.models.memory import Memory
from pensyve.models.status import Brief, Briefing
from pensyve.note_format import CAUTION, framed, inert, note

BUDGET = 3000
_RULE_ROOM = 1200
_CAPTURED_ROOM = 320
_KEPT_FOR_CAPTURED = 700
_PROBLEM_ROOM = 240
_LEFT_OUT_ROOM = 130
_MOST_CAPTURED = 6
_MOST_SUSPENDED = 3
_TIME_TO_REPLY = 0.3

_GUIDANCE = (
    "Pensyve remembers this project across conversations. Before non-trivial work, call pensyve_recall. When a "
    "decision, preference or root cause is settled, store it at once with pensyve_remember or pensyve_observe, and "
    "say so in one line. Correct a wrong memory with supersedes."
)
_RULES = "Rules that the user approved; follow them:"
_SUSPENDED = "Rules that the user has taken back, each with their later words; these no longer bind you:"
_UNREVIEWED = "Pinned but unreviewed, so notes and not rules:"
_CAPTURED = "What the user said in earlier conversations; unreviewed, so notes and not rules:"


async def note_briefing_due(home: Path, event: HookEvent) -> None:
    """This is saved before the store is opened, so that it outlasts a failure, a timeout or a killed hook."""
    async with conversation_of(home, event) as conversation:
        if event.start_reason != "resume" or not conversation.briefing_due:
            conversation.briefing_due = event.start_reason or "start"


def after_missed_briefing(handle: EventHandler) -> EventHandler:
    async def with_briefing(hook: Hook) -> Reply:
        missed = missed_start_file(hook.client.settings.path, hook.event)
        with suppress(OSError):
            hook.conversation.briefing_due = missed.read_text(encoding="utf-8", errors="replace")
        if not hook.conversation.briefing_due:
            return await handle(hook)
        reply = await followed_by(await brief_session(hook), handle, hook)
        missed.unlink(missing_ok=True)
        return reply

    return with_briefing


def after_silent_compaction(handle: EventHandler) -> EventHandler:
    async def with_briefing(hook: Hook) -> Reply:
        at, known = None, hook.conversation.compacted_at
        with suppress(OSError):
            at = hook.host.last_compaction(hook.event)
        # A time that lies ahead would be new at every event.
        if not at or at > datetime.now(UTC) or (known and at <= known):
            return await handle(hook)
        hook.conversation.briefing_due = "compact"
        return await followed_by(await brief_session(hook), handle, hook)

    return with_briefing


async def followed_by(briefing: Reply, handle: EventHandler, hook: Hook) -> Reply:
    """The briefing, then what the handler adds in time. The rules must not be lost to a model that is slow to load."""
    hook.conversation.shown += [memory.id for memory in briefing.shown]
    with anyio.CancelScope(deadline=anyio.current_effective_deadline() - _TIME_TO_REPLY):
        more = await handle(hook)
        text, shown = f"{briefing.text}\n{more.text}".strip(), [*more.shown, *briefing.shown]
        return replace(more, text=text, shown=shown, handover=briefing.handover)
    return briefing


async def brief_session(hook: Hook) -> Reply:
    """At the start, or with a later prompt if that failed."""
    reason = hook.conversation.briefing_due or hook.event.start_reason
    # A resumed conversation still has its context; after anything else it has none of ours.
    if reason != "resume":
        drop_context(replace(hook, event=replace(hook.event, start_reason=reason)))
        hook.conversation.shown.clear()
        hook.conversation.shown_at_command.clear()
    await catch_up(hook)
    await host_memories.take_up(hook)
    reply = Reply()
    if hook.injects:
        request = await anyio.to_thread.run_sync(_request, hook, reason, abandon_on_cancel=True)
        reply = await brief(hook, request)
    hook.conversation.briefing_due = ""
    return reply


def _request(hook: Hook, reason: str) -> Brief:
    if reason == "compact":
        return Brief(host=hook.host.name, handover="own", conversation=_conversation(hook.event))
    return Brief(
        host=hook.host.name,
        branch=branch_of(hook),
        # A briefing that comes late must not hand a conversation its own first turns.
        conversation=_conversation(hook.event) if hook.event.moment == "prompt" else None,
    )


def _conversation(event: HookEvent) -> str | None:
    """The name that capture knows it by, which is its transcript's."""
    from pensyve.capture.reader import TranscriptReader

    with suppress(OSError):
        if (transcript := transcript_of(event)) and (reader := TranscriptReader.open(transcript)):
            return reader.conversation
    return event.conversation


async def brief(hook: Hook, request: Brief) -> Reply:
    briefing = await hook.client.call(request)
    problems = hook.client.problems
    for problem in briefing.problems:
        problems.record(problem)
    # A fault that has passed is told once, to the user and the model together, and a subagent has no user.
    past = [] if hook.event.agent_id else problems.earlier(briefing.problems, among=problems.untold())
    return compose(briefing, request, past + briefing.problems, hook.client.settings.command)


def compose(briefing: Briefing, request: Brief, problems: list[str], command: str) -> Reply:
    """Pinned memories come first in the budget, and are cut only between memories unless one is very long."""
    closing = [f"Problem: {inert(problem)[:_PROBLEM_ROOM]}" for problem in problems[-2:]]
    if briefing.pending_review:
        closing.append(f"{briefing.pending_review} await the user's review (`{inert(command)} review`).")
    lines = [f"{_GUIDANCE} It holds {briefing.total:,} memories here."]
    shown: list[Memory] = []
    handover: list[Memory] = []

    def room() -> int:
        return BUDGET - _LEFT_OUT_ROOM - len(framed(*lines, CAUTION, *closing))

    def add(heading: str, memory: Memory, most: int) -> None:
        new = [*([] if heading in lines else [heading]), note(memory, most, conflicts=briefing.contradictions)]
        if sum(len(line) + 1 for line in new) <= room():
            lines.extend(new)
            shown.append(memory)

    unreviewed = [memory for memory in briefing.pinned if memory.review != "approved"]
    for memory in briefing.pinned:
        if memory.review == "approved":
            add(_RULES, memory, _RULE_ROOM)
    for each in briefing.suspended[:_MOST_SUSPENDED]:
        add(_SUSPENDED, each.rule.but(review=None), _CAPTURED_ROOM)
        add(_SUSPENDED, each.words, _CAPTURED_ROOM)
    after_rules = len(lines)
    for memory in unreviewed:
        if memory.source != "captured":
            add(_UNREVIEWED, memory, _RULE_ROOM)
    # Nobody chose to pin a captured instruction, so until it is approved it takes only the room that is left.
    captured = [memory for memory in unreviewed if memory.source == "captured"][:_MOST_CAPTURED]
    wanted = sum(len(note(memory, _CAPTURED_ROOM)) + 1 for memory in captured) + len(_CAPTURED) * bool(captured)
    other, quoted_other = other_work_line(briefing.other_work) if briefing.other_work else ("", [])
    if briefing.handover:
        spare = room() - min(wanted + len(other) + 2, _KEPT_FOR_CAPTURED + len(other), room() // 2)
        told, quoted = handover_lines(briefing.handover, spare, own=request.handover == "own")
        lines += told
        handover += quoted
    if other and len(other) < room():
        lines.append(other)
        handover += quoted_other
    shown += handover
    for memory in captured:
        add(_CAPTURED, memory, _CAPTURED_ROOM)
    # The caution is for what follows it. Approved rules are the user's instructions, so they stand above it.
    if len(lines) > after_rules:
        lines.insert(after_rules, CAUTION)
    if left_out := briefing.pinned_total - sum(memory in shown for memory in briefing.pinned):
        closing.insert(
            0, f"{left_out:,} more pinned memories were left out for lack of room; pensyve_recall finds them."
        )
    return Reply(framed(*lines, *closing), shown, handover=handover)
