"""Sending a transcript's notes to the memory in batches. Capture and import both come this way."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, field

import anyio

from pensyve.capture.transcript import Cursor, Transcript
from pensyve.client import Client
from pensyve.models.capture import Capture, Note
from pensyve.models.transfer import KNOWN

# Small enough for a gateway's body limit, and for other writers to get their turn.
_BATCH = 48
_BATCH_SECONDS = 0.2


@dataclass
class Saved:
    stored: int = 0
    skipped: Counter[str] = field(default_factory=Counter)


async def save(
    client: Client,
    transcript: Transcript,
    *,
    dry_run: bool = False,
    progress: Callable[[int], None] | None = None,
) -> Saved:
    """Import a whole transcript. `progress` is given the number of bytes read so far."""
    saved = Saved()
    async for notes in batches(transcript, Cursor()):
        if notes:
            request = Capture(conversation=transcript.conversation, notes=notes, source="imported", dry_run=dry_run)
            for receipt in (await client.call(request)).receipts:
                if receipt.status == "created":
                    saved.stored += 1
                else:
                    saved.skipped[receipt.reason or KNOWN] += 1
        if progress:
            progress(transcript.position)
    saved.skipped += transcript.skipped
    return saved


async def batches(transcript: Transcript, start: Cursor, last_answer: str = "") -> AsyncIterator[list[Note]]:
    """The notes after `start`; a batch may be empty. `transcript.cursor` is always at the end of the last batch."""
    lines = transcript.read(start)
    while (notes := await anyio.to_thread.run_sync(_next_batch, lines)) is not None:
        yield notes
    yield transcript.finish(last_answer)


def _next_batch(lines: Iterator[list[Note]]) -> list[Note] | None:
    batch: list[Note] | None = None
    until = time.monotonic() + _BATCH_SECONDS
    for notes in lines:
        batch = [*(batch or []), *notes]
        if len(batch) >= _BATCH or time.monotonic() > until:
            break
    return batch
