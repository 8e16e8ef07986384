"""Which turns tell a conversation: what was asked, the answers that give reasons, and how it ended."""

from __future__ import annotations

import re

from pensyve.memory.operation import Operation
from pensyve.memory.views import fields
from pensyve.models.record import Episode
from pensyve.models.work import MOST_FILES, Handover, Turn, Work
from pensyve.store import episodes, listings, memories
from pensyve.store.memories import MemoryRow
from pensyve.store.protocol import Session
from pensyve.text.excerpts import explains
from pensyve.text.patterns import regex
from pensyve.text.splitting import sentences
from pensyve.text.words import ROUTINE_WORDS, content_words, undoes

_FIRST, _LAST = 6, 40
_FEW_WORDS, _FEW_IDEOGRAPHS = 4, 12
_ENGLISH = regex(r"\b(?:the|to|of|for|is|are|and|with|from)\b", re.IGNORECASE)
_IDENTIFIER = regex(r"[\d`_/]|[A-Za-z]\.[a-z]|[a-z][A-Z]")
_IDEOGRAPH = regex(r"[\u3040-\u30ff\u3400-\u9fff]")


async def handover(op: Operation, session: Session, episode: Episode, reasons: int = 0) -> Handover | None:
    """None if it was all chatter. `reasons` is how many answers from its middle to quote."""
    rows = _without_chatter(await _turns(op, session, episode))
    if not rows:
        return None
    work = episode.work or Work()
    # The episode's own list also has the files of turns with no stored answer, but cannot say whose each was.
    edited = [] if await episodes.has_withdrawn(session, episode.id) else work.files
    anchored = [anchor.path for row in rows if _is_said(row) for anchor in row.anchors if anchor.path not in edited]
    return Handover(
        **work.model_dump(exclude={"files", "tests", "untested"}),
        files=list(dict.fromkeys([*anchored, *edited]))[-MOST_FILES:],
        tests=None if work.tests == "unknown" else work.tests,
        untested=work.untested if work.tests in ("passed", "failed") else None,
        episode_id=episode.id,
        project=episode.project if op.caller.all_projects else None,
        started_at=episode.started_at,
        active_at=episode.active_at,
        outcome=episode.outcome,
        turns=[_turn(op, row, episode) for row in _chosen(rows, reasons, reverted=bool(work.reverted))],
    )


async def _turns(op: Operation, session: Session, episode: Episode) -> list[MemoryRow]:
    """Its first and last turns. A text is stored once, so those that it ended with may be another conversation's."""
    where = op.visible(types=["episodic"], include_archived=True)
    own = await listings.turns_after(session, where, episode.id, _FIRST, 0)
    own += await listings.turns_before(session, where, episode.id, _LAST)
    ending = await memories.by_id(session, where, episode.ending)
    earlier = {row.id: row for row in own if row.id not in ending}
    return [*earlier.values(), *(ending[id_] for id_ in episode.ending if id_ in ending)]


def _turn(op: Operation, row: MemoryRow, episode: Episode) -> Turn:
    said_at = row.event_time if row.episode_id == episode.id else episode.active_at
    speaker = row.source_entity if _is_said(row) else None
    return Turn(**fields(op, row) | {"event_time": said_at}, speaker=speaker)


def _chosen(rows: list[MemoryRow], reasons: int, *, reverted: bool) -> list[MemoryRow]:
    prompts = [at for at, row in enumerate(rows) if row.source_entity == "user"]
    last = len(rows) - 1
    if not prompts:
        return rows[-2:]
    chosen = {prompts[0], prompts[-1], last}
    undone = max((at for at, row in enumerate(rows) if undoes(row.content)), default=-1)
    if reverted or undone >= prompts[-1]:
        # "Revert that" means nothing without what came just before it.
        began = prompts[-1] if undone < prompts[-1] or undoes(rows[prompts[-1]].content) else undone
        chosen.add(max(began - 1, 0))
    else:
        # An answer from before an undoing may tell of what is no longer there.
        middle = [at for at in range(undone + 1, last) if at not in prompts]
        chosen.update(sorted(middle, key=lambda at: (_worth(rows[at]), at), reverse=True)[:reasons])
    return [rows[at] for at in sorted(chosen)]


def _worth(answer: MemoryRow) -> int:
    return min(3, sum(map(explains, sentences(answer.content)))) + 2 * bool(answer.anchors)


def _without_chatter(rows: list[MemoryRow]) -> list[MemoryRow]:
    """A terse turn counts only if a longer one takes up its words."""
    terse = {row.id for row in rows if _is_said(row) and not row.anchors and _is_terse(row.content)}
    subject = {word for row in rows if terse and row.id not in terse for word in content_words(row.content)}
    kept, after_undo = [], False
    for row in rows:
        if row.id not in terse or after_undo or len(subject.intersection(content_words(row.content))) > 1:
            kept.append(row)
        after_undo = row.source_entity == "user" and undoes(row.content)
    return kept


def _is_terse(text: str) -> bool:
    """Capture knows English chatter by its words. In another language there is only its length to go by."""
    words = content_words(text)
    if _ENGLISH.search(text) or _IDENTIFIER.search(text) or undoes(text) or not ROUTINE_WORDS.isdisjoint(words):
        return False
    ideographs = len(_IDEOGRAPH.findall(text))
    return ideographs <= _FEW_IDEOGRAPHS and len(content_words(_IDEOGRAPH.sub("", text))) <= _FEW_WORDS


def _is_said(row: MemoryRow) -> bool:
    return row.source in ("captured", "imported") and row.source_entity in ("user", "assistant")
