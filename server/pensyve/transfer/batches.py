"""Storing an import's candidates in batches. Each batch is previewed first, so what is known costs no embedding."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from typing import TypeVar

from pensyve.client import Client
from pensyve.models import metadata
from pensyve.models.fields import normalised
from pensyve.models.record import Statement
from pensyve.models.transfer import KNOWN, Candidate, PreviewImport, Verdict
from pensyve.models.writes import Ingest
from pensyve.transfer.report import Tally

T = TypeVar("T")

_BATCH = 64
# At three bytes a character, twice over for the quotes, still under a gateway's limit for one request.
_BATCH_CHARACTERS = 100_000


class Batches:
    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._counted: set[int] = set()

    async def store(self, client: Client, candidates: Iterable[Candidate]) -> AsyncIterator[str | None]:
        """For each candidate in turn, the id of the memory that now says it."""
        for batch in batched(candidates, lambda each: each.draft):
            verdicts = (await client.call(PreviewImport(candidates=batch))).verdicts
            new = [number for number, verdict in enumerate(verdicts) if verdict.reason is None]
            if self._tally.dry_run:
                outcomes = [self._rehearsed(client, batch[number]) for number in new]
            else:
                outcomes = await self._stored(client, [batch[number] for number in new]) if new else []
            for number, outcome in zip(new, outcomes, strict=True):
                verdicts[number] = outcome
            for verdict in verdicts:
                self._tally.imported += verdict.reason is None
                self._tally.skipped.update([verdict.reason] if verdict.reason else [])
                yield verdict.id

    async def _stored(self, client: Client, batch: list[Candidate]) -> list[Verdict]:
        reply = await client.call(Ingest(drafts=[candidate.draft for candidate in batch]))
        self._tally.note_secrets(reply.redacted)
        return [
            Verdict(id=receipt.id, reason=None if receipt.status == "created" else receipt.reason or KNOWN)
            for receipt in reply.receipts
        ]

    def _rehearsed(self, client: Client, candidate: Candidate) -> Verdict:
        """A dry run stores nothing, so it must remember by itself what it has counted."""
        draft = candidate.draft
        mark = hash((client.workspace and client.workspace.root, normalised(draft.entity), normalised(draft.content)))
        is_repeat = mark in self._counted
        self._counted.add(mark)
        return Verdict(reason=KNOWN if is_repeat else None)


def batched(items: Iterable[T], statement_of: Callable[[T], Statement]) -> Iterator[list[T]]:
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        size += len(statement_of(item).content) + metadata.size(statement_of(item).metadata)
        if len(batch) == _BATCH or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
