"""Preparing a query: its parts, its typos, its dates and its vectors."""

from __future__ import annotations

from dataclasses import replace
from weakref import WeakKeyDictionary

from pensyve.memory.operation import Operation
from pensyve.ranking import dates, inflection, parts, spelling
from pensyve.ranking.query import Part, Query, Rarity
from pensyve.ranking.vectors import Passage
from pensyve.store import candidates, memories, namespaces
from pensyve.store.protocol import Session, Store
from pensyve.text.terms import ROUTINE_TERMS, query_terms

_DRIFT = 0.1
_MOST_CALLERS = 1000
_MOST_FORMS = 50
_MOST_TERMS = 300

_lesson_counts: WeakKeyDictionary[Store, dict[object, tuple[int, int]]] = WeakKeyDictionary()


async def prepare_query(
    op: Operation, text: str, *, with_model: bool = True, subjects_only: bool = False
) -> tuple[Query, str | None]:
    """The query, and why the model cannot be used, if it cannot. With `subjects_only`, chatter makes no part.

    Call it with no session open. What to embed depends on the store's word counts, so it reads them first, and
    embeds once that read has ended: SQLite has one reader, and other requests would wait for it.
    """
    await op.encoder.ready()
    lines = parts.lines(text)
    fragments = len(lines) > 1
    async with op.read() as session:
        notice = op.encoder.problem_with(await namespaces.model(session))
        rarity = await _rarity(session, [term for line in lines for term in line.terms])
        texts = parts.key_lines(text, lines, rarity)
        if subjects_only:
            texts = [text for text in texts if Part(Passage(text), fragments).subject]
        # Only what a person typed has typos, and that comes first.
        if texts:
            texts[0], rarity = await _without_typos(op, session, texts[0], rarity)
            texts[0], rarity = await _in_stored_forms(session, texts[0], rarity)
    read = await op.encoder.queries(texts) if with_model and texts and not notice else map(Passage, texts)
    asked = texts[0] if texts else ""
    found = [Part(passage, fragments) for passage in read]
    said = [term for terms in (*(part.terms for part in found), *(line.terms for line in lines)) for term in terms]
    subject = [term for term in dict.fromkeys(said) if term not in ROUTINE_TERMS][:_MOST_TERMS]
    return Query(asked, found, rarity, dates.periods(asked, op.now), subject), notice


async def with_lesson_count(op: Operation, session: Session, query: Query) -> Query:
    """Add roughly how many lessons the caller can see: the more there are, the more match a query by chance.

    Counting reads every lesson, so a count serves until the namespace has grown or shrunk by a tenth.
    """
    where, total = op.visible(lessons=True), query.rarity.memories
    known, caller = _lesson_counts.setdefault(op.store, {}), (session.namespace, *where.params.items())
    total_then, lessons = known.get(caller, (0, 0))
    if abs(total - total_then) > _DRIFT * total_then:
        if len(known) >= _MOST_CALLERS:
            known.clear()
        lessons = await memories.count(session, where)
        known[caller] = total, lessons
    return replace(query, lessons=lessons)


async def _without_typos(op: Operation, session: Session, text: str, rarity: Rarity) -> tuple[str, Rarity]:
    if doubtful := spelling.guesses(text, rarity.document_frequency, op.encoder.knows):
        stored = await _rarity(session, [term for terms in doubtful.values() for term in terms])
        if stored.document_frequency:
            text = spelling.mended(text, doubtful, stored.document_frequency)
            meant = await _rarity(session, query_terms(text))
            rarity = Rarity(rarity.memories, {**rarity.document_frequency, **meant.document_frequency})
    return text, rarity


async def _in_stored_forms(session: Session, text: str, rarity: Rarity) -> tuple[str, Rarity]:
    forms, counts = {}, dict(rarity.document_frequency)
    for word, root in inflection.roots(text, counts).items():
        terms = await candidates.terms_starting(session, root, _MOST_FORMS)
        stored = (await _rarity(session, terms)).document_frequency
        if form := inflection.nearest_form(word, stored):
            forms[word], counts[form] = form, stored[form]
    return (inflection.inflected(text, forms), Rarity(rarity.memories, counts)) if forms else (text, rarity)


async def _rarity(session: Session, terms: list[str]) -> Rarity:
    return Rarity(*await session.index.frequencies(list(dict.fromkeys(terms))))
