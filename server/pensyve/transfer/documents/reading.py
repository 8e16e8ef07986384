"""Notes, instruction files, decision records and the hosts' memory files, as memories with their headings."""

from __future__ import annotations

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from pensyve.files import printable
from pensyve.hosts.table import HOSTS
from pensyve.models.fields import NAME_LIMIT, MemoryType, time_in
from pensyve.text import front_matter
from pensyve.text.control import without_ansi
from pensyve.text.private import split_private
from pensyve.transfer.documents import decision_records, leads, rule_files
from pensyve.transfer.documents.outline import Section, sections
from pensyve.transfer.documents.passages import Block

_ONE_FACT = 2_000
_HEADING = 200
_SHORT_DESCRIPTION = 100
_PATHS_SHOWN = 160
# Some keyboards type a no-break space right after `#`, and Markdown then sees no heading.
_HARD_SPACE = re.compile(r"^( *+(?:#++|[-*+]|\d++\.))\xa0", re.MULTILINE)
_DATE = re.compile(r"^[ \t>*_|-]*+date[ \t*_]*+[:|][ \t*_]*+([^\n|]+)", re.IGNORECASE | re.MULTILINE)
_FURTHER_FIELD = re.compile(r"(?i)[|·•][ *_]*+(?!date|status)[a-z][a-z ]*+[*_]*+:")
_ONLY_INCLUDES = re.compile(r"(?:\s*+(?:- )?@\S++)+\s*")
_ONLY_LINKS = re.compile(r"(?:[\s\d.*+-]*+\[[^\[\]]*\](?:\((?!https?:)[^()]*\)|: \S++(?: [\"(].*+)?+))++\s*")
_INDEX_ENTRY = re.compile(r"(?:- )?\[[^\[\]]*\]\([^():]*\.md\)")
_SUPERSEDED_BY = "super[sc]eded.?by"
_READ_FIELD = re.compile(
    f"title|name|description|status|date|deprecated|draft|{_SUPERSEDED_BY}|{'|'.join(rule_files.FIELDS)}"
)


@dataclass(frozen=True)
class DocumentNote:
    text: str
    context: list[str]
    """The headings and labels that it stands under."""
    entity: str
    quotes: list[str]
    line: int = 0
    memory_type: MemoryType = "semantic"
    folder: str | None = None
    """The working directory that a host's own note is about."""
    caveat: str = ""
    """What limits the whole document: its status, or its paths."""

    @property
    def content(self) -> str:
        context = [heading[:_HEADING] for heading in self.context]
        if self.caveat:
            context = [f"{context[0]} ({self.caveat})", *context[1:]] if context else [f"({self.caveat})"]
        is_line = len(self.text.splitlines()) == 1 and not self.text.startswith("- ")
        return f"{' > '.join(context)}:{' ' if is_line else chr(10)}{self.text}" if context else self.text


@dataclass
class Document:
    notes: list[DocumentNote] = field(default_factory=list)
    date: datetime | None = None
    paths: list[str] = field(default_factory=list)
    """The folders and globs that its rules are limited to."""
    skipped: Counter[str] = field(default_factory=Counter)


def read_document(text: str, path: Path, place: PurePosixPath | None = None) -> Document:
    """`place` is the file's path in the project, if it is in one."""
    public, private = split_private(text)
    fields, body, is_malformed = front_matter.split(_HARD_SPACE.sub(r"\1 ", without_ansi(public)))
    body, name = _from_json(body), printable(path.stem).strip() or "notes"
    document = Document(date=_date(fields, body), paths=rule_files.applies_to(fields, place))
    document.skipped["a private span"] += len(private)
    # A short value is a tool's own setting. In a malformed block it may be anything.
    document.skipped["a front matter field that is not read"] += sum(
        is_malformed or len(str(value).split()) > 4 for key, value in fields.items() if not _READ_FIELD.fullmatch(key)
    )
    stated = _stated_status(fields)
    caveats = [f"applies only to {_listed(document.paths)}"] if document.paths else []
    if groups := [group for host in HOSTS for group in host.files().memory_groups(body)]:
        for group in groups:
            found = sections(group.text, document.skipped)
            lessons = [section for section in found if not set(section.headings[-1:]) & set(group.bookkeeping)]
            document.skipped["a host's own bookkeeping"] += len(found) - len(lessons)
            _add_sections(document, lessons, [_title(found)], name, group.folder)
        return document
    status = decision_records.status_of(body, path, stated)
    if not rule_files.is_instructions(name) and decision_records.is_record(body, path, stated):
        _read_decision(document, fields, body, name, status)
        caveats += [_as_caveat(status.text)] if status.text and not status.is_retired else []
    else:
        _read_notes(document, fields, body, name)
        caveats += [_as_caveat(status.text)] if decision_records.casts_doubt(body, stated, status) else []
    document.notes = [replace(note, caveat="; ".join(caveats)) for note in document.notes]
    return document


def _read_notes(document: Document, fields: dict[str, Any], body: str, name: str) -> None:
    description, subject = _text(fields, "description"), _text(fields, "name")
    if subject and description and len(body) <= _ONE_FACT and not document.paths:
        fact = body.strip()
        content = fact if description.casefold() in fact.casefold() else f"{description}\n\n{fact}".strip()
        document.notes.append(DocumentNote(content, [], subject[:NAME_LIMIT], [fact or description]))
        return
    found = sections(body, document.skipped)
    titles = [_text(fields, "title") or _title(found) or subject]
    description = "" if description.casefold() in body.casefold() else description
    # A rule file's description says when its rules apply.
    is_short = len(description) <= _SHORT_DESCRIPTION and (not titles[0] or leads.qualifies(description))
    if in_front := found and (is_short or (leads.narrows(description) and not document.paths)):
        titles.append(description.rstrip("."))
    if description and description.casefold() != titles[0].casefold() and (not in_front or len(description) > _HEADING):
        found.insert(0, Section([], [Block([description], 0)]))
    _add_sections(document, decision_records.with_own_statuses(found, titles[0]), titles, name)


def _add_sections(
    document: Document, found: list[Section], titles: list[str], name: str, folder: str | None = None
) -> None:
    """An instruction file's title seldom says anything of a rule, so there the subject is the section's."""
    general = rule_files.is_instructions(name) and folder is None and not leads.qualifies(" ".join(titles))
    general = general and not rule_files.names_a_subject(titles[0])
    for section in found:
        own = [heading for heading in section.headings if heading != titles[0]]
        context = own if general and own else [*dict.fromkeys(titles), *own]
        context = [each for each in context if each and not (each == titles[0] and rule_files.is_instructions(each))]
        for passage in section.passages:
            if reason := _worthless(passage, name, context):
                document.skipped[reason] += 1
            else:
                kind: MemoryType = "procedural" if passage.steps else "semantic"
                entity = (context[0] if context else name)[:NAME_LIMIT]
                note = DocumentNote(passage.text, context, entity, passage.quotes, passage.line, kind, folder)
                document.notes.append(note)


def _worthless(passage: Block, name: str, context: list[str]) -> str | None:
    if _ONLY_INCLUDES.fullmatch(passage.text) and not leads.forbids(" ".join(context)):
        return "a line that only includes another file"
    is_index = name == "MEMORY" and all(_INDEX_ENTRY.match(part) for part in passage.parts)
    return "links to other notes or headings" if is_index or _ONLY_LINKS.fullmatch(passage.text) else None


def _read_decision(
    document: Document, fields: dict[str, Any], body: str, name: str, status: decision_records.DecisionStatus
) -> None:
    found = sections(body, document.skipped, whole_lists=True)
    title = _text(fields, "title") or _title(found) or name
    entity = title[:NAME_LIMIT]
    if status.is_retired:
        content = f'The decision record "{entity}" does not apply. Its status: {status.text}.'
        document.notes.append(DocumentNote(content, [], entity, [content]))
        reason = "a passage of a decision record that is superseded, deprecated or rejected"
        document.skipped[reason] += sum(len(section.passages) for section in found)
        return
    for section in decision_records.with_own_statuses(found, title):
        own = [heading for heading in section.headings if heading != title]
        for passage in section.passages:
            if not _is_only_status(passage.text, own):
                document.notes.append(DocumentNote(passage.text, [title, *own], entity, passage.quotes, passage.line))


def _is_only_status(text: str, headings: list[str]) -> bool:
    """The status and the date go with every memory of the record. What else is said beside them is kept."""
    if headings:
        is_terse = all(len(part.split()) <= 2 for part in text.split("\n\n")) and ":" not in text
        return bool(decision_records.STATUS_HEADING.fullmatch(headings[-1])) and is_terse
    is_short = len(text) < 120 and not _FURTHER_FIELD.search(text)
    return is_short and all(decision_records.STATUS_LINE.match(line) or _DATE.match(line) for line in text.split("\n"))


def _from_json(body: str) -> str:
    if body.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return printable("\n".join(rule_files.as_markdown(json.loads(body)))).replace("\0", "")
    return body


def _stated_status(fields: dict[str, Any]) -> str:
    successor = next((value for key, value in fields.items() if re.fullmatch(_SUPERSEDED_BY, key)), None)
    if successor and successor not in ("null", "~", "none", "false"):
        names = ", ".join(map(str, successor if isinstance(successor, list) else [successor]))
        return f"{_text(fields, 'status')}\nSuperseded by {printable(names)}"
    if _text(fields, "deprecated").lower() == "true":
        return "deprecated"
    return _text(fields, "status") or ("draft" if _text(fields, "draft").lower() == "true" else "")


def _as_caveat(status: str) -> str:
    return status[0].lower() + status[1:] if status[1:2].islower() else status


def _listed(paths: list[str]) -> str:
    shown = paths[:1]
    while len(shown) < len(paths) and len(", ".join(paths[: len(shown) + 1])) <= _PATHS_SHOWN:
        shown.append(paths[len(shown)])
    more = f" and {len(paths) - len(shown)} more" if len(shown) < len(paths) else ""
    return printable(", ".join(shown))[: 2 * _PATHS_SHOWN].replace("\0", "") + more


def _title(found: list[Section]) -> str:
    """The heading that all the others are under."""
    outermost = {section.headings[0] for section in found if section.headings}
    is_over_all = all(section.headings for section in found if section.passages)
    return outermost.pop() if len(outermost) == 1 and is_over_all else ""


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    return " ".join(printable(value).replace("\0", "").split())[:_ONE_FACT] if isinstance(value, str) else ""


def _date(fields: dict[str, Any], body: str) -> datetime | None:
    """Only an ISO date: 01/02/2026 could be either of two days."""
    labelled = _DATE.search(body[:600])
    return time_in(_text(fields, "date") or (labelled[1] if labelled else ""))
