"""Erasing: a text leaves the store for good, with its history and all that was made from it."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pensyve.errors import NotFound
from pensyve.memory import lookup, rights
from pensyve.memory.operation import Operation
from pensyve.memory.views import view
from pensyve.memory.write import quotes
from pensyve.memory.write.changes import change
from pensyve.models.caller import Caller
from pensyve.models.fields import ID_PREFIX, normalised
from pensyve.models.trust import Erase, Erased, ErasePreview, PreviewErase
from pensyve.store import erasure, injections, memories, tombstones
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session
from pensyve.text.normal_form import normal_form
from pensyve.text.splitting import sentences

_SHORTEST_QUOTE = 16
_QUOTE_START = 40
_NAMED = 10
_TURNS = ("episodic", "observation")
_AUTOMATIC = ("captured", "extracted")

Rows = dict[str, MemoryRow]


class _Mentions(NamedTuple):
    """The ids of the other memories that hold an erased text or name."""

    quoting: list[str]
    """Turns, and statements that nobody chose to store. They go with it."""
    mentioning: dict[str, str | None]
    """Facts in their own right, each with its owner. They stay, and are named."""
    in_reason: list[str]
    """Forgotten memories, which lose only the reason that was given."""


async def preview(op: Operation, request: PreviewErase) -> ErasePreview:
    op.caller = op.caller.but(all_projects=True)
    async with op.read() as session:
        to_erase, _ = await _plan(op, session, request)
    seen = sorted((row for row in to_erase.values() if rights.sees(op.caller, row.user_id)), key=lambda row: row.seq)
    return ErasePreview(memories=[view(op, row) for row in seen], of_other_users=len(to_erase) - len(seen))


async def erase(op: Operation, request: Erase) -> Erased:
    op.caller = op.caller.but(all_projects=True)
    session = await op.begin()
    to_erase, mentions = await _plan(op, session, request)
    rows = sorted(to_erase.values(), key=lambda row: row.seq)
    for row in rows:
        await quotes.cut_from_prompts(op, row)
    for row in (await memories.by_id(session, None, mentions.in_reason)).values():
        await change(op, row, "erase_reason", forget_reason=None)
    if rows:
        await erasure.delete_memories(session, rows)
        await tombstones.add(session, rows, "erased", op.now)
    only = op.caller.user_id if op.caller.private else None
    if request.entity:
        await erasure.delete_name(session, request.entity, only)
        op.audit("erase_entity", owner=only)
    for owner in {None, *(row.user_id for row in rows)}:
        own = [row for row in rows if row.user_id == owner]
        await _erase_causes(session, owner or only, own, None if owner else request.entity)
    await erasure.delete_replies(session, set(to_erase), request.entity)
    for row in rows:
        op.audit("erase", row.id, row.digest)
    await op.commit()
    return Erased(
        erased_count=len(rows),
        backups_not_reached=await op.store.purge(),
        notice=_notice(op.caller, to_erase, mentions.mentioning),
    )


async def _plan(op: Operation, session: Session, request: Erase | PreviewErase) -> tuple[Rows, _Mentions]:
    """What goes, and what else holds its words. Each step from one memory to another is one that it `reaches`."""
    to_erase = await _with_copies(op.caller, session, await _targets(op, session, request), bool(request.memory_id))
    # A prompt loses only the statement that was lifted from it.
    cut: dict[str, str] = {}
    for row in to_erase.values():
        for prompt in await quotes.prompts_with(op, session, row):
            cut[prompt.id] = quotes.cut(cut.get(prompt.id, prompt.content), row.content)
    mentions = await _mentions(op.caller, session, to_erase, request.entity, cut)
    quoting = await memories.by_id(session, None, mentions.quoting)
    return to_erase | await _with_derived(op.caller, session, quoting), mentions


async def _targets(op: Operation, session: Session, request: Erase | PreviewErase) -> list[MemoryRow]:
    if request.entity:
        rows = await erasure.about_or_by(session, request.entity)
        return [row for row in rows if rights.reaches(op.caller, None, row.user_id)]
    assert request.memory_id
    try:
        return [await lookup.find(op, session, request.memory_id)]
    except NotFound:
        # Erasing again finishes an erase whose rewrite of the files was cut short.
        if await tombstones.was_erased(session, request.memory_id):
            return []
        raise NotFound(f"no memory has the id {request.memory_id}; take one from a recall or an inspect") from None


async def _with_copies(caller: Caller, session: Session, targets: Sequence[MemoryRow], facts_too: bool) -> Rows:
    """The targets with their versions, their copies in any project, and what was derived from any of these."""
    found = await _with_derived(caller, session, {row.id: row for row in targets})
    while found:
        originals = defaultdict(list)
        for row in found.values():
            originals[normal_form(row.content)].append(row)
        copies = await memories.with_text(session, None, [row.content for row in found.values()])
        # "Prefers tea" about another person is that person's own fact.
        copies = [row for row in copies if row.id not in found and (facts_too or row.memory_type in _TURNS)]
        new = {row.id: row for row in copies if _reached(caller, originals[normal_form(row.content)], row)}
        if not new:
            break
        found |= await _with_derived(caller, session, new)
    return found


async def _with_derived(caller: Caller, session: Session, start: Rows) -> Rows:
    """These memories, every version of each, and all that names one of them as a source."""
    found, edge = dict(start), start
    derived = await erasure.derived(session) if start else []
    while edge:
        naming = defaultdict(list)
        for row in edge.values():
            for other in filter(None, (row.replaces, row.superseded_by)):
                naming[other].append(row)
        joined = [
            *(await memories.by_id(session, None, list(naming))).values(),
            *await erasure.linked_to(session, list(edge)),
            *derived,
        ]
        reached = {}
        for row in joined:
            named = [edge[other] for other in (row.replaces, row.superseded_by, *row.sources) if other in edge]
            if row.id not in found and _reached(caller, [*naming[row.id], *named], row):
                reached[row.id] = row
        edge = reached
        found |= edge
    return found


def _reached(caller: Caller, origins: Iterable[MemoryRow], row: MemoryRow) -> bool:
    return any(rights.reaches(caller, origin.user_id, row.user_id) for origin in origins)


async def _mentions(
    caller: Caller, session: Session, to_erase: Rows, name: str | None, cut: dict[str, str]
) -> _Mentions:
    # A text is looked for only where its longest word occurs, so that many texts cost no more than one.
    by_word: dict[str, set[tuple[str, str | None]]] = defaultdict(set)
    for row in to_erase.values():
        text = _bare(row.content)
        by_word[max(re.findall(r"[a-z0-9]+", text), key=len, default="")].add((text, row.user_id))
    named = re.compile(rf"(?<!\w){re.escape(normalised(name))}(?!\w)") if name else None

    def held(text: str) -> list[tuple[str, str | None]]:
        """The erased texts in it, each with its owner. The name is an empty text of everyone's."""
        content = normalised(text)
        words = by_word.keys() & {"", *re.findall(r"[a-z0-9]+", content)}
        found = [(quote, owner) for word in words for quote, owner in by_word[word] if quote and quote in content]
        return [*found, ("", None)] if named and named.search(content) else found

    mentions = _Mentions([], {}, [])
    async for other in erasure.texts(session):
        if other["id"] in to_erase:
            continue
        labels = [other["entity"], *json.loads(other["when"] or "[]"), *json.loads(other["metadata"] or "{}").values()]
        text = "\n".join([cut.get(other["id"]) or other["content"], *map(str, labels)])
        user, found = other["user_id"], held(text)
        sizes = [len(quote.encode()) for quote, owner in found if rights.reaches(caller, owner, user)]
        is_automatic = other["memory_type"] in _TURNS or other["source"] in _AUTOMATIC
        if is_automatic and max(sizes, default=0) >= _SHORTEST_QUOTE:
            mentions.quoting.append(other["id"])
        elif sizes or (found and rights.sees(caller, user)):
            mentions.mentioning[other["id"]] = user
        if any(rights.reaches(caller, owner, user) for _, owner in held(other["forget_reason"] or "")):
            mentions.in_reason.append(other["id"])
    return mentions


async def _erase_causes(session: Session, user_id: str | None, erased: Sequence[MemoryRow], name: str | None) -> None:
    """The log drops a prompt that brought up an erased memory, or that holds the name or an erased sentence.

    It has only the opening of each prompt, so a sentence is known by its start.
    """
    said = [_bare(part) for row in erased for part in sentences(row.content)]
    starts = {part[:_QUOTE_START] for part in said if len(part) >= _SHORTEST_QUOTE}
    lengths = set(map(len, starts))
    ids, whole = {row.id for row in erased}, {_bare(row.content) for row in erased}
    named = re.compile(rf"(?<![^\W_]){re.escape(normalised(name))}(?![^\W_])") if name else None

    def holds_words(text: str) -> bool:
        places = [word.start() for word in re.finditer(r"(?<![a-z0-9])\S", text)]
        quotes = any(text[at : at + length] in starts for at in places for length in lengths)
        return quotes or _bare(text) in whole or bool(named and named.search(text))

    def is_reached(row: injections.InjectionRow) -> bool:
        texts = [normalised(text) for text in (row.cause.text, row.cause.task) if text] if row.cause else []
        return not ids.isdisjoint(row.memory_ids) or any(map(holds_words, texts))

    await injections.erase_causes(session, user_id, is_reached)


def _bare(text: str) -> str:
    return normalised(text).rstrip(".!。")


def _notice(caller: Caller, erased: Rows, mentioning: dict[str, str | None]) -> str | None:
    kept = {memory_id: owner for memory_id, owner in mentioning.items() if memory_id not in erased}
    ids = [memory_id[:ID_PREFIX] for memory_id, owner in kept.items() if rights.sees(caller, owner)]
    told = []
    if ids:
        listed = ", ".join(ids[:_NAMED]) + (f" and {len(ids) - _NAMED} more" if len(ids) > _NAMED else "")
        told.append(f"other memories hold the same words and were kept; erase them by id if they must go too: {listed}")
    if theirs := sum(not rights.sees(caller, row.user_id) for row in erased.values()):
        told.append(f"other users' personal memories that went with it: {theirs}")
    if len(kept) > len(ids):
        told.append(f"other users' personal memories that hold the same words and were kept: {len(kept) - len(ids)}")
    return "; ".join(told) or None
