"""Printing for people and for programs. Stored text is never read as markup or as escape codes."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from pensyve.files import printable
from pensyve.models.base import Model
from pensyve.models.fields import ID_PREFIX, NO_SUCCESSOR, local_day
from pensyve.models.memory import Memory
from pensyve.text.control import code_point, readable_json, replace_unseen

if TYPE_CHECKING:
    from rich.text import Text

    from pensyve.models.writes import Written

_PREVIEW = 600


def print_json(reply: Model | Mapping[str, object]) -> None:
    print(readable_json(reply.public() if isinstance(reply, Model) else reply, indent=2))


def plain(text: object) -> str:
    """With a mark, such as <U+202E>, for each character that would act on the terminal or not show."""
    marked = replace_unseen(printable(text), lambda unseen: f"<{code_point(unseen)}>")
    return re.sub("[\r\u2028\u2029]", " ", marked)


def say(text: str) -> None:
    print(plain(text))


def report_step(state: str, text: str) -> None:
    say(f"{state:<7}{text}")


def warn(text: str | None) -> None:
    if text:
        print(f"note: {plain(text)}", file=sys.stderr)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The last column takes the width that is left, and wraps."""
    # Slow to import, and many commands print no table.
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(headings))
    for number, heading in enumerate(headings, 1):
        table.add_column(
            heading, overflow="fold", no_wrap=number < len(headings), max_width=24 if number < len(headings) else None
        )
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(plain(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 160).print(table)


def described(memory: Memory, *, whole: bool = False) -> Text:
    """A memory's text, then its source and whatever a reader should know before trusting it."""
    from rich.text import Text

    content = memory.content if whole or len(memory.content) <= _PREVIEW else memory.content[:_PREVIEW] + "…"
    return Text.assemble(
        (f"{plain(memory.entity)}: ", "bold"),
        plain(content),
        ("\n" + plain(", ".join(facts(memory))), "dim"),
        ("".join(f", {caution}" for caution in cautions(memory)), "yellow"),
    )


def facts(memory: Memory) -> list[str]:
    found: list[object] = [memory.memory_type, f"from {memory.author or memory.source}"]
    found += [memory.scope == "user" and "personal", memory.pinned and "pinned"]
    found += [memory.review == "approved" and "approved", memory.archived and "archived"]
    found += [
        memory.project and f"in {memory.project}",
        memory.trigger and f"at `{memory.trigger}`",
        *(f"for “{cue}”" for cue in memory.when or []),
        *(memory.files or []),
    ]
    if memory.successes is not None:
        found.append(f"worked {memory.successes}x, failed {memory.failures}x")
    return [str(fact) for fact in found if fact]


def cautions(memory: Memory) -> list[str]:
    found: list[object] = [memory.review == "pending" and "unreviewed", memory.review == "rejected" and "rejected"]
    found += [memory.code and f"code {memory.code}", memory.forgotten and "forgotten"]
    if successor := memory.superseded_by:
        found.append("retired" if successor == NO_SUCCESSOR else f"corrected by {successor[:ID_PREFIX]}")
    return [str(caution) for caution in found if caution]


def print_memories(memories: Sequence[Memory], *, whole: bool = False) -> None:
    scored = any(memory.score is not None for memory in memories)
    print_table(
        ["id", *["score"] * scored, "date", "memory"],
        (
            [m.id[:ID_PREFIX], *[f"{m.score or 0:.2f}"] * scored, local_day(m.event_time), described(m, whole=whole)]
            for m in memories
        ),
    )


def print_written(reply: Written, replaced: str | None = None) -> None:
    if reply.redacted:
        warn(f"secrets were redacted: {', '.join(reply.redacted)}")
    if not isinstance(reply, Memory):
        say(f"{reply.status.capitalize()}: {reply.reason}.")
        return
    review = ", to be reviewed with `pensyve review`" if reply.review == "pending" else ""
    verb, new = "Stored" if reply.status == "created" else "Reinforced", reply.id[:ID_PREFIX]
    old = (replaced or new).strip().lower()[:ID_PREFIX]
    say(f"{verb} {new} ({reply.entity}){f' in place of {old}' if old != new else ''}{review}.")
    if reply.conflicts:
        say("It may replace one of these. If so, repeat the command with --supersedes ID.")
        print_memories(reply.conflicts)
    warn(reply.notice)
