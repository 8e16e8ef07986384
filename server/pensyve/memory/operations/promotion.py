"""Promotion: a statement that recurs across episodes is offered as a fact."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator

from pensyve import retention
from pensyve.memory.operation import Operation
from pensyve.memory.write import repeats, writing
from pensyve.models.fields import normalised
from pensyve.models.writes import Draft
from pensyve.store import consolidations, memories
from pensyve.store.filters import Filter
from pensyve.store.memories import MemoryRow
from pensyve.text.terms import query_terms, terms

_MOST_SOURCES = 50
# A search for other wordings costs about as much as a recall, so after a bulk import only the newest turns get one.
_SEARCHED = 200
_NEIGHBOURS = 20
_LONGEST = 600
_FEWEST_TERMS = 3
_SUBSTANTIAL_TERMS = 5
_SHARED_TERMS = 0.4
_ALIKE = 0.8

_SMALL_TALK = re.compile(
    r"(?:ok(?:ay)?|yes|yeah|yep|sure|thanks?|hi|hey|hello|bye|great|cool|nice|wow|awesome|sorry|sounds|looks|lgtm|done"
    r"|continue|go (?:ahead|on)|keep going|good (?:morning|night|job|luck|idea)|take care|see you|talk (?:to you|soon)"
    r"|please|(?:can|could|would|will) you|let'?s|let me|(?:all (?:the )?|the )?(?:\d+ )?tests (?:now )?pass)\b"
)
_TASK = re.compile(
    r"(?:(?:now|then|and|just) )?(?:fix|run|rerun|add|write|make|check|look|show|update|commit|push|review|try|explain"
    r"|implement|refactor|read|find|tell|summari[sz]e|i(?:'ve|'ll| have| will| need| want))\b"
)
_LASTING = re.compile(r"\b(?:always|never|must|prefers?|requires?|needs|only works?|depends on|uses)\b")
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|without|avoid)\b|n['’]t\b")
_SPECIFIC = re.compile(r"\w*\d\w*|\w+(?:[_./]\w+)+|(?<=[a-z,] )[A-Z]\w+|(?<=`)[^`\n]+(?=`)")


async def recurring(op: Operation, after: int, until: int) -> AsyncIterator[list[MemoryRow]]:
    """The statements that recur across episodes, word for word or nearly, and are not yet held as facts.

    Each group holds one statement's turns, of which at least one has a `seq` in the range.
    """
    async with op.read() as session:
        rows = await consolidations.new_turns(session, after, until, _SEARCHED)
    seen: set[str] = set()
    for row in rows:
        if row.id not in seen and row.live and _could_be_fact(row):
            same = await _restatements(op, row)
            seen.update(other.id for other in same)
            turns = [other for other in same if other.memory_type == "episodic" and other.live and other.episode_id]
            # A fact with this meaning settles the matter, even one that was since corrected, forgotten or rejected.
            if turns and all(other.memory_type == "episodic" for other in same) and _has_recurred(turns):
                yield turns


async def promote(op: Operation, group: list[MemoryRow]) -> bool:
    """Offer the latest wording as a fact, in the scope of its sources and to nobody else."""
    latest = max(group, key=lambda row: (row.event_time, row.seq))
    draft = Draft.model_construct(
        content=latest.content,
        entity=latest.entity,
        source="extracted",
        pending=True,
        confidence=min(0.9, round(0.5 + 0.1 * len({row.episode_id for row in group}), 1)),
        event_time=latest.event_time,
        anchors=latest.anchors,
        sources=list(dict.fromkeys([latest.id, *(row.id for row in group)]))[:_MOST_SOURCES],
    )
    scoped = op.deriving(latest)
    async with scoped.running():
        [prepared] = await writing.prepare(scoped, [draft])
        return await writing.write_derived(scoped, prepared, latest)


def _has_recurred(turns: list[MemoryRow]) -> bool:
    noted = {row.episode_id for row in turns if repeats.is_deliberate(row)}
    captured = {row.episode_id for row in turns} - noted
    return retention.should_promote(len(noted), len(captured), max(row.salience for row in turns))


def _could_be_fact(row: MemoryRow) -> bool:
    """Whether a turn could stand as a fact. Requests, questions and pleasantries recur more than anything."""
    text = normalised(row.content)
    said = text.removeprefix(f"{normalised(row.source_entity or '')}: ")
    if len(said) > _LONGEST or re.search(r"[?？](?:\s|$)", said) or (words := len(query_terms(said))) < _FEWEST_TERMS:
        return False
    lasting = bool(_LASTING.search(said))
    if re.search(r"!(?:\s|$)", said) and not lasting:
        return False
    chatty = _SMALL_TALK.match(said)
    if repeats.is_deliberate(row) and said == text:
        # A note of some substance may open like chatter: "Tests pass only when TZ is set to UTC".
        return not chatty or words >= _SUBSTANTIAL_TERMS
    return not chatty and not _TASK.match(said) and (lasting or repeats.is_deliberate(row))


async def _restatements(op: Operation, row: MemoryRow) -> list[MemoryRow]:
    """The memories about the same entity, in any state, that say what this one says. It is among them."""
    caller = op.caller.but(**row.scope_keys, all_projects=False)
    where = Filter(caller, entity=row.entity, any_state=True)
    # A raw turn's entity says nothing of its subject, so the fact may be filed under any.
    facts = Filter(
        caller,
        entity=row.entity if repeats.is_deliberate(row) else None,
        any_state=True,
        types=["semantic", "procedural"],
    )
    words = query_terms(row.content)
    async with op.read() as session:
        near = [seq for each in (where, facts) for seq in await session.index.by_terms(words, each, _NEIGHBOURS)]
        found = await memories.by_seq(session, near)
        exact = await memories.with_text(session, where, [row.content])
    known = {other.seq for other in exact}
    same = exact + [other for seq, other in found.items() if seq not in known and await _agree(op, row, other)]
    return [
        other
        for other in same
        if other.memory_type in ("semantic", "procedural")
        or (other.memory_type == "episodic" and other.scope_keys == row.scope_keys)
    ]


async def _agree(op: Operation, one: MemoryRow, other: MemoryRow) -> bool:
    """Whether two wordings say the same. A different number, name or negation makes another statement."""
    if len(other.content) > _LONGEST:
        return False
    first, second = set(query_terms(one.content)), set(query_terms(other.content))
    if len(first & second) < _SHARED_TERMS * len(first | second):
        return False
    if len({bool(_NEGATION.search(row.content.lower())) for row in (one, other)}) > 1:
        return False
    for row, rival in ((one, other), (other, one)):
        if not set(terms(" ".join(_SPECIFIC.findall(row.content)))) <= set(terms(rival.content)):
            return False
    if await op.encoder.ready():
        left, right = (encoded.gist for encoded in await op.encoder.queries([one.content, other.content]))
        if left is not None and right is not None:
            return float(left @ right) >= _ALIKE
    return first == second
