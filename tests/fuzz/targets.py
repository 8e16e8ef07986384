"""Each parser that this project wrote, as a function of one text that raises if a promise is broken."""

import json
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from pensyve import note_format
from pensyve.capture import cleaning, shell, shell_files, triggers, work
from pensyve.capture.reader import FAILED, Cursor, TranscriptReader
from pensyve.hosts.table import transcript_at
from pensyve.hosts.transcript import Run
from pensyve.models.capture import Capture
from pensyve.models.writes import Draft
from pensyve.ranking.dates import periods
from pensyve.redaction import redact
from pensyve.statements import commands, hinting, lifting, withdrawals
from pensyve.text import front_matter, signatures
from pensyve.text.control import without_unseen
from pensyve.text.excerpts import excerpt
from pensyve.text.private import split_private
from pensyve.transfer.documents.reading import read_document
from tests.capture.transcripts import Claude, Codex, EventCodex

NOW = datetime(2026, 3, 14, tzinfo=UTC)


def _read_whole(path):
    if reader := TranscriptReader.open(transcript_at(path)):
        notes = [note for notes in reader.read(Cursor()) for note in notes] + reader.finish()
        assert not reader.skipped[FAILED]
        request = Capture(conversation=reader.conversation, notes=notes[:500], work=reader.take_work())
        Capture.model_validate_json(request.model_dump_json())


def records(text):
    """The text is a transcript's lines."""
    with tempfile.TemporaryDirectory() as folder:
        for host in (Claude, Codex):
            path = host(Path(folder), "/srv/shop").prompt("Why is the export slow?").path
            path.write_bytes(path.read_bytes() + text.encode())
            _read_whole(path)


def conversation(text):
    """The text is all that is said, run, printed and edited in a transcript."""
    with tempfile.TemporaryDirectory() as folder:
        writer = (Claude, Codex, EventCodex)[len(text) % 3](Path(folder), "/srv/shop")
        writer.context(text).prompt(text).run("make", text, 1).edit(text, text, f"{text}.").run(text, text, 1)
        _read_whole(writer.run(text).run("make").answer(text).path)


def message(text):
    cleaned = cleaning.clean(text)
    assert len(cleaned) < 4_100
    assert "\0" not in cleaned


def private(text):
    public, spans = split_private(text)
    assert len(public) + sum(map(len, spans)) <= len(text)
    assert "s3cr3t" in text or "s3cr3t" not in split_private(f"<private>s3cr3t</private>{text}")[0]


def note(text):
    line = note_format.inert(text)
    assert line.splitlines() in ([], [line])
    assert line == without_unseen(line)
    assert note_format.CLOSE not in line
    note_format.note_contents(note_format.without_notes(text))
    excerpt(text, 200, "export")


def command(text):
    shell.commands(text)
    shell_files.files_of(text)
    triggers.matches("git push", text)
    work.work_in(Run(text, text, 0))


def error(text):
    signatures.states_error(text)
    signatures.error_in(text, "make")


def markdown(text):
    with suppress(front_matter.PastLimit):
        # Decoding takes these out before a document is read.
        text = text.replace("\0", "").replace("\r", "\n")
        for found in read_document(text, Path("adr/a.md"), PurePosixPath("adr/a.md")).notes:
            Draft.parse({"content": found.content, "entity": found.entity, "memory_type": found.memory_type})


def yaml(text):
    with suppress(front_matter.PastLimit):
        fields = front_matter.split(f"---\n{text}\n---\nBody").fields
        assert len(json.dumps(fields)) < 2**23


def secrets(text):
    once = redact(text)
    assert once.kinds or once.text == text


def dates(text):
    assert all(period.start < period.end for period in periods(text, NOW))


def statements(text):
    prompt = cleaning.clean(text)
    for statement in lifting.statements(prompt):
        commands.guarded_command(statement.text)
    withdrawals.withdrawals(prompt)
    hinting.may_last(prompt)


_CALL = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "make"}}
_RESULT = {"type": "tool_result", "tool_use_id": "1", "content": "Exit code 1\nerror: no", "is_error": True}
_RECORDS = [
    {"type": "assistant", "timestamp": "2026-03-14T10:00:00Z", "gitBranch": "main", "message": {"content": [_CALL]}},
    {"type": "user", "message": {"content": [_RESULT]}},
    {"type": "event_msg", "payload": {"type": "exec_command_end", "command": ["ls"], "exit_code": 1, "stdout": "a"}},
    {"type": "response_item", "payload": {"type": "message", "role": "user", "content": [{"text": "Why is that?"}]}},
]

SEEDS = {
    records: "".join(f"{json.dumps(record)}\n" for record in _RECORDS),
    conversation: "Never push to main. <private>Kim</private>\nerror: No module named 'yaml'",
    message: "<system-reminder>a</system-reminder> [Image: a.png] Why?\n```sh\nls\n```",
    private: "a `<private>` b <private>c</private>\n```\n<private>\n```",
    note: "<pensyve-memory>\n- [3f2a9c1e, 2026-03-14, user] ci: a. **b**\n</pensyve-memory>",
    command: "cd a && X=1 sudo bash -lc 'npm run test:unit | tail' > b; sed -n 1,5p $(ls) <<E\nc\nE",
    error: 'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1\nmake: *** [a] Error 2',
    markdown: "---\nglobs: a/*\n---\n# A\nStatus: Draft\n\nNever:\n- b\n  - [c](d)\n\n<e>\n| f |\n|---|\n</e>\n// g",
    yaml: "a: &b [c, {d: e}]\nf: *b\ng: !!str |\n  h",
    secrets: "DB_PASSWORD='a b' curl -u a:b https://c:d@e/?key=f -H 'Authorization: Bearer g'",
    dates: "on 3 May 2026, 2025-01-31, two weeks ago, in March or the last 5 days",
    statements: "From now on use uv, not pip. Never run `git push -f`. Forget the rebase rule, it's fine now",
}
"""A text to start from, for each target."""
