"""What all other memory tools' records go through: their loose values, their scopes, and storing them."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from pensyve.client import Client
from pensyve.errors import InvalidInput
from pensyve.files import printable
from pensyve.models import metadata
from pensyve.models.caller import LOCAL_USER
from pensyve.models.fields import NAME_LIMIT, normalised, time_in
from pensyve.models.transfer import KNOWN, ForeignMemory, ImportForeign
from pensyve.text.control import without_ansi
from pensyve.transfer.batches import batched
from pensyve.transfer.report import Tally


def text_in(value: Any) -> str:
    if value is None or isinstance(value, dict | list | bool | bytes):
        return ""
    return without_ansi(printable(value)).replace("\0", "").strip()


def first_text(record: Mapping[str, Any], *names: str) -> str:
    return next((text for name in names if (text := text_in(record.get(name)))), "")


def first_time(record: Mapping[str, Any], *names: str) -> datetime | None:
    """ISO 8601, or seconds or milliseconds since 1970."""
    for text in (text_in(record.get(name)) for name in names):
        with suppress(ValueError, OverflowError, OSError):
            if len(text) > len("20260314") and text.replace(".", "", 1).isdecimal():
                return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
            if moment := time_in(text):
                return moment
    return None


def memory(skipped: Counter[str], labels: Mapping[str, Any], **fields: Any) -> Iterator[ForeignMemory]:
    """The one memory with these fields, or none if it is counted as skipped. An empty field is absent."""
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    given |= {name: given[name][:NAME_LIMIT] for name in ("entity", "source_entity") if name in given}
    try:
        found = ForeignMemory.parse(given | {"source": "imported"})
    except InvalidInput:
        skipped["a text past the limit of 32 KB, or a damaged record" if "content" in given else "an empty text"] += 1
    else:
        yield found.but(metadata=_flat(labels, skipped))


def _flat(labels: Mapping[str, Any], skipped: Counter[str]) -> metadata.Labels:
    """A list or an object is kept as JSON text."""
    kept: metadata.Labels = {}
    for key, given in labels.items():
        if given in (None, "", [], {}) or isinstance(given, bytes):
            continue
        value = float(given) if isinstance(given, Decimal) else given
        is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=float)
        label = {text_in(key): value if is_number else text_in(text)}
        if text_in(key) and metadata.size(kept | label) <= metadata.METADATA_LIMIT:
            kept |= label
        else:
            skipped["a value of metadata past the limit of 4 KB; its memory is kept"] += 1
    return kept


def has_several_users(memories: Iterable[ForeignMemory]) -> bool:
    users = (each.user_id for each in memories if each.user_id)
    first = next(users, None)
    return any(user != first for user in users)


def in_scope(memories: Iterable[ForeignMemory], tally: Tally, *, several_users: bool) -> Iterator[ForeignMemory]:
    """For mem0 and PowerMem, which ask for a `user_id` even of someone who works alone."""
    for each in memories:
        keys = {name: key for name in ("user_id", "agent_id", "run_id") if (key := getattr(each, name))}
        if several_users:
            # A record that names nobody, as a relation does, may still tell of any of them.
            yield each if keys else each.but(user_id=LOCAL_USER)
            continue
        if keys:
            tally.notice("with no second user in a file, the whole project sees its memories; their ids are metadata")
        yield each.but(**dict.fromkeys(keys), metadata=_flat(keys | each.metadata, tally.skipped))


async def store(
    client: Client, memories: Iterable[ForeignMemory], tally: Tally, progress: Callable[[int], None] = lambda _: None
) -> None:
    """`progress` is told how many are done."""
    done = 0
    for batch in batched(_without_repeats(memories, tally), lambda each: each):
        reply = await client.call(ImportForeign(memories=batch, dry_run=tally.dry_run))
        tally.imported += reply.imported
        tally.skipped.update(reply.skipped)
        tally.note_secrets(reply.redacted)
        if any(each.agent_id or each.run_id or each.user_id not in (None, LOCAL_USER) for each in batch):
            tally.notice(
                "memories keep their user_id, agent_id and run_id, and are seen only by a program that passes the same;"
                " all_runs reads all of one user's"
            )
        if any(each.valid_until for each in batch):
            tally.notice("what the other tool had retired is history here, which only a read of the past finds")
        progress(done := done + len(batch))


def _without_repeats(memories: Iterable[ForeignMemory], tally: Tally) -> Iterator[ForeignMemory]:
    """The store finds only the repeats of what it held before a batch."""
    seen: set[int] = set()
    for each in memories:
        scope = (each.user_id, each.agent_id, each.run_id, each.episode_key, each.source_entity)
        mark = hash((scope, normalised(each.entity), normalised(each.content), each.valid_until, repr(each.metadata)))
        if mark in seen:
            tally.skipped[KNOWN] += 1
        else:
            seen.add(mark)
            yield each
