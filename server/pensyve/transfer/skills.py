"""Procedures that have proved themselves, as skills that any host can load."""

from __future__ import annotations

import re
import unicodedata
from pathlib import Path

from pensyve.client import Client
from pensyve.files import printable
from pensyve.models.base import Model
from pensyve.models.fields import ID_PREFIX
from pensyve.models.memory import Memory
from pensyve.models.transfer import ListProven
from pensyve.text import front_matter
from pensyve.text.control import without_unseen
from pensyve.text.splitting import opening

_NAME_WORDS = 50
_DESCRIPTION = 300


class Skills(Model):
    skills: list[str]
    """The paths written."""
    skipped: dict[str, str]
    """Why a proven procedure was not written, by its id."""


async def write_skills(client: Client, folder: Path) -> Skills:
    written, skipped = [], {}
    for memory in (await client.call(ListProven())).memories:
        path = folder / _name(memory) / "SKILL.md"
        if memory.review == "pending":
            skipped[memory.id] = "a host obeys a skill, and this procedure is unreviewed; `pensyve approve` it first"
        elif memory.code:
            skipped[memory.id] = f"the code that it describes is {memory.code}; check it with `pensyve review`"
        elif path.is_symlink() or path.parent.is_symlink():
            skipped[memory.id] = f"{printable(path)} is behind a link; remove the link"
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(_skill(memory), encoding="utf-8", newline="\n")
            written.append(printable(path))
    return Skills(skills=written, skipped=skipped)


def _name(memory: Memory) -> str:
    """Lower-case ASCII words and hyphens, as hosts require. The id keeps it clear of skills that people wrote."""
    text = unicodedata.normalize("NFKD", f"{memory.entity} {memory.content[:200]}").encode("ascii", "ignore").decode()
    words = "-".join(list(dict.fromkeys(re.findall(r"[a-z0-9]+", text.lower())))[:6])[:_NAME_WORDS].strip("-")
    return f"{words or 'procedure'}-{memory.id[:ID_PREFIX]}"


def _skill(memory: Memory) -> str:
    entity, content = " ".join(without_unseen(memory.entity).split()), without_unseen(memory.content)
    description = opening(re.sub(r"[<>]", " ", f"Use when working on {entity}: {content}"), _DESCRIPTION)
    record = f"It worked in {memory.successes} episodes and failed in {memory.failures or 0}."
    body = f"# {entity}\n\n{content.strip()}\n\nFrom Pensyve memory {memory.id[:ID_PREFIX]}. {record}"
    return front_matter.joined({"name": _name(memory), "description": description}, body)
