"""What an import would add, found without writing."""

from __future__ import annotations

from collections.abc import Sequence

from pensyve.memory.operation import Operation, handles
from pensyve.memory.write import writing
from pensyve.models.fields import normalised
from pensyve.models.transfer import ERASED, KNOWN, Candidate, Screen, Screened, Verdict
from pensyve.redaction.requests import redacted
from pensyve.store import memories, namespaces, tombstones
from pensyve.store.protocol import Session

_BARRED: dict[tombstones.Cause, str] = {
    "erased": ERASED,
    "rejected": "rejected earlier; `pensyve restore` undoes that",
    "forgotten": "forgotten earlier; `pensyve restore` undoes that",
}


async def barred(session: Session, keys: Sequence[str], texts: Sequence[str], project: str | None) -> str | None:
    """Why a tombstone keeps one of these texts out of an import."""
    found = await tombstones.find(session, keys, texts, project)
    return next((reason for cause, reason in _BARRED.items() if cause in found), None)


@handles(Screen)
async def screen(op: Operation, request: Screen) -> Screened:
    # Stored texts were redacted, and a read is not redacted on its way in.
    candidates = (redacted(request)[0] if op.settings.redact else request).candidates
    async with op.read() as session:
        keys = await namespaces.hash_keys(session)
        taken = await memories.by_id(session, None, [each.draft.id for each in candidates if each.draft.id])
        return Screened(verdicts=[await _verdict(op, session, keys, each) for each in candidates], taken=list(taken))


async def _verdict(op: Operation, session: Session, keys: Sequence[str], candidate: Candidate) -> Verdict:
    draft, quotes = candidate.draft, candidate.quotes
    project = writing.keys_for(op, draft.scope).project
    texts = [draft.content, *quotes] if len(quotes) == 1 else [draft.content]
    same = await memories.select(
        session,
        op.visible(any_state=True),
        "m.digest IN :digests",
        order="m.digest",
        digests=[namespaces.digest(key, text) for key in keys[:1] for text in texts],
    )
    # A passage names its own subject. Another tool's "Uses Redis" is a different fact for each entity.
    same = [row for row in same if quotes or normalised(row.entity) == normalised(draft.entity)]
    same = [row for row in same if not row.withdrawn and row.memory_type != "episodic"]
    if same:
        return Verdict(reason=KNOWN, id=max(same, key=lambda row: row.live).id)
    return Verdict(reason=await barred(session, keys, [*draft.wordings, *quotes], project))
