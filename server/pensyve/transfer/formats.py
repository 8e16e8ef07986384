"""Which format a file is in, by its content."""

from __future__ import annotations

import mimetypes
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from pensyve.errors import InvalidInput
from pensyve.hosts.json_lines import read_lines
from pensyve.hosts.table import is_transcript_record
from pensyve.transfer.documents import rule_files
from pensyve.transfer.encodings import SQLITE_START, UnknownFormat
from pensyve.transfer.export import export_file
from pensyve.transfer.foreign import json_files

Format = Literal["export", "transcript", "json lines", "json", "sqlite", "notes"]

NOTE_SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

_LINEWISE: tuple[Format, ...] = ("export", "transcript", "json lines")
_HEAD_LINES = 200
_JSON_START = re.compile(rb'\s*(?:\{\s*(?:"|\}|$)|\[\s*(?:[{"]|\]\s*$|$))')
_READS = "import reads transcripts, Markdown, exports, and some other memory tools' JSON and SQLite files"


def detect(path: Path, source: Path, *, is_named: bool) -> Format:
    """`path` holds the source as UTF-8. A JSON document is read to its end, so that a broken one changes nothing."""
    with path.open("rb") as file:
        head = file.read(4096).removeprefix(b"\xef\xbb\xbf")
    if not head.strip():
        raise UnknownFormat("it is empty")
    if head.startswith(SQLITE_START) and is_named:
        return "sqlite"
    if rule_files.is_rule_file(source):
        return "notes"
    suffix = path.suffix.lower()
    if not _JSON_START.match(head) and suffix not in JSON_SUFFIXES:
        kind = mimetypes.guess_type(f"file{suffix}")[0] or "text/plain"
        if suffix in (*NOTE_SUFFIXES, ".rst") or kind == "text/plain":
            return "notes"
        raise UnknownFormat(f"it is not a kind of file that can be imported; {_READS}")
    if re.search(rf'"format"\s*:\s*"{export_file.FORMAT}"'.encode(), head):
        return "export"
    lines = list(islice(_kinds_of_lines(path), _HEAD_LINES))
    # One line of an indented document may be a whole object too, but never most of them.
    if lines.count("broken") <= len(lines) / 2:
        for linewise in _LINEWISE:
            if linewise in lines:
                return linewise
    try:
        known = sum(json_files.is_known(record) for record, _ in json_files.nested_records(path))
    except InvalidInput:
        if suffix in NOTE_SUFFIXES:
            return "notes"
        raise
    # A linter's settings have "rules" too, so a JSON file that is only found in a folder is not taken for them.
    if not known and (is_named or suffix in NOTE_SUFFIXES) and rule_files.has_json_rules(head):
        return "notes"
    if not known:
        raise UnknownFormat(f"its JSON holds no memories in a known shape; {_READS}")
    return "json"


def _kinds_of_lines(path: Path) -> Iterator[str]:
    for line in read_lines(path):
        if line.record is None:
            yield "broken"
        elif {"salience", "recorded_at"} <= line.record.keys() or line.record.get("type") == "footer":
            yield "export"
        elif is_transcript_record(line.record):
            yield "transcript"
        else:
            yield "json lines" if json_files.is_known(line.record) else "other"
