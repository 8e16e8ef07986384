"""Notes, instruction files, decision records and the hosts' memory files, as memories with their headings."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from pensyve.files import printable
from pensyve.hosts.table import HOSTS
from pensyve.models.fields import NAME_LIMIT, MemoryType, time_in
from pensyve.text import front_matter
from pensyve.text.control import without_ansi
from pensyve.text.private import without_private
from pensyve.transfer import markdown
from pensyve.transfer.markdown import Block, Section

_ONE_FACT = 2_000
_HEADING = 100
# Some keyboards type a no-break space right after `#`, and Markdown then sees no heading.
_HARD_SPACE = re.compile(r"^( *(?:#+|[-*+]|\d+\.))\xa0", re.MULTILINE)
_HOST_NAMES = "|".join(host.files().instruction_name for host in HOSTS)
_INSTRUCTIONS = re.compile(rf"(?:agents|memory|{_HOST_NAMES})(?:[._]\w+)?(?:\.md)?", re.IGNORECASE)
_LABELLED = r"^[\s>*_|-]*{}[\s*_]*[:|][\s*_]*([^\n|]+)"
_STATUS = re.compile(_LABELLED.format("status"), re.IGNORECASE | re.MULTILINE)
_SUCCESSOR = re.compile(
    r"^[\s>*_-]*(super[sc]e+ded[ -]by[*_]*:?[*_]* +(?!n/a|none|-)\S[^\n]*)", re.IGNORECASE | re.MULTILINE
)
_DATE = re.compile(_LABELLED.format("date"), re.IGNORECASE | re.MULTILINE)
_RETIRED = re.compile(r"\W*(?:super[sc]e+ded|deprecated|rejected|obsolete|withdrawn|replaced)\b", re.IGNORECASE)
_UNDECIDED = re.compile(r"\W*(proposed|draft|on hold)\b", re.IGNORECASE)
_DECISION = re.compile(r"^(?:#+[\s\d.]*decision|decision\w* *\n[-=]{3})", re.IGNORECASE | re.MULTILINE)
_ONLY_INCLUDES = re.compile(r"(?:\s*(?:- )?@\S+)+\s*")
_ONLY_LINKS = re.compile(r"(?:[\s\d.*+-]*\[[^\[\]]*\]\((?!https?:)[^()]*\))+\s*")
_INDEX_ENTRY = re.compile(r"(?:- )?\[[^\[\]]*\]\([^():]*\.md\)")


@dataclass(frozen=True)
class DocumentNote:
    content: str
    entity: str
    quotes: list[str]
    line: int = 0
    memory_type: MemoryType = "semantic"
    folder: str | None = None
    """The working directory that a host's own note is about."""


@dataclass
class Document:
    notes: list[DocumentNote] = field(default_factory=list)
    date: datetime | None = None
    skipped: Counter[str] = field(default_factory=Counter)


def read_document(text: str, path: Path) -> Document:
    fields, body = front_matter.split(_HARD_SPACE.sub(r"\1 ", without_ansi(without_private(text))))
    name = printable(path.stem).strip() or "notes"
    document = Document(date=_date(fields, body))
    if groups := [group for host in HOSTS for group in host.files().memory_groups(body)]:
        for group in groups:
            found = markdown.sections(group.text)
            lessons = [section for section in found if not set(section.headings[-1:]) & set(group.bookkeeping)]
            _add_sections(document, lessons, _title(found), name, group.folder)
    elif _DECISION.search(body):
        _read_decision(document, fields, body, name)
    elif _text(fields, "name") and _text(fields, "description") and len(body) <= _ONE_FACT:
        description, fact = _text(fields, "description"), body.strip()
        content = fact if description.casefold() in fact.casefold() else f"{description}\n\n{fact}".strip()
        document.notes.append(DocumentNote(content, _text(fields, "name")[:NAME_LIMIT], [fact or description]))
    else:
        found = markdown.sections(body)
        title = _text(fields, "title") or _title(found) or _text(fields, "name")
        _add_sections(document, found, title, name)
    return document


def _add_sections(document: Document, found: list[Section], title: str, name: str, folder: str | None = None) -> None:
    """An instruction file's title says nothing of a rule, so there the subject is the section's."""
    general = bool(_INSTRUCTIONS.fullmatch(name)) and folder is None
    for section in found:
        own = [heading for heading in section.headings if heading != title]
        context = own if general and own else [title, *own]
        context = [heading for heading in context if heading and not _INSTRUCTIONS.fullmatch(heading)]
        for passage in section.passages:
            if reason := _worthless(passage, name):
                document.skipped[reason] += 1
            else:
                document.notes.append(_note(passage, context, name, folder))


def _note(passage: Block, context: list[str], name: str, folder: str | None = None) -> DocumentNote:
    label = " > ".join(heading[:_HEADING] for heading in [*context[:1], *context[1:][-2:]])
    text = passage.text
    content = f"{label}:{' ' if len(text.splitlines()) == 1 and not text.startswith('- ') else chr(10)}{text}"
    entity = (context[0] if context else name)[:NAME_LIMIT]
    kind: MemoryType = "procedural" if passage.steps else "semantic"
    return DocumentNote(content if label else text, entity, passage.quotes, passage.line, kind, folder)


def _worthless(passage: Block, name: str) -> str | None:
    if _ONLY_INCLUDES.fullmatch(passage.text):
        return "a line that only includes another file"
    is_index = name == "MEMORY" and all(_INDEX_ENTRY.match(part) for part in passage.parts)
    return "links to other notes or headings" if is_index or _ONLY_LINKS.fullmatch(passage.text) else None


def _read_decision(document: Document, fields: dict[str, Any], body: str, name: str) -> None:
    found = markdown.sections(body, whole_lists=True)
    title = _text(fields, "title") or _title(found) or name
    about_status = [section for section in found if [h.casefold() for h in section.headings[-1:]] == ["status"]]
    stated = "\n".join(passage.text for section in about_status for passage in section.passages)
    preamble = re.split(r"\n(?:#{2,} |```)", body, maxsplit=1)[0][:_ONE_FACT]
    successor = _SUCCESSOR.search(f"{stated}\n{preamble}")
    labelled = _STATUS.search(preamble)
    status = _text(fields, "status") or stated.partition("\n")[0] or (labelled[1] if labelled else "")
    status = markdown.unlinked(successor[1] if successor else status).strip("*_. ")[:NAME_LIMIT]
    passages = [(section, passage) for section in found if section not in about_status for passage in section.passages]
    if _RETIRED.match(status):
        content = f'The decision record "{title[:NAME_LIMIT]}" does not apply. Its status: {status}.'
        document.notes.append(DocumentNote(content, title[:NAME_LIMIT], [content]))
        document.skipped["a passage of a decision record that is superseded, deprecated or rejected"] += len(passages)
        return
    undecided = _UNDECIDED.match(status)
    label = f"{title[: _HEADING - 20]} ({undecided[1].lower()})" if undecided else title
    for section, passage in passages:
        own = [heading for heading in section.headings if heading != title]
        if not own and (_STATUS.match(passage.text) or _DATE.match(passage.text)):
            continue
        note = _note(passage, [label, *own], name)
        document.notes.append(DocumentNote(note.content, title[:NAME_LIMIT], note.quotes, note.line))


def _title(found: list[Section]) -> str:
    """The heading that all the others are under."""
    outermost = {section.headings[0] for section in found if section.headings}
    return outermost.pop() if len(outermost) == 1 else ""


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    return " ".join(printable(value).replace("\0", "").split())[:_ONE_FACT] if isinstance(value, str) else ""


def _date(fields: dict[str, Any], body: str) -> datetime | None:
    """Only an ISO date: 01/02/2026 could be either of two days."""
    labelled = _DATE.search(body[:600])
    return time_in(_text(fields, "date") or (labelled[1] if labelled else ""))
