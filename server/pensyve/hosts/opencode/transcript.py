"""OpenCode's conversations, which share one SQLite file. A position counts the parts of one session's messages."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pensyve.hosts.hook_format import patched_files
from pensyve.hosts.json_lines import LONGEST_LINE, Json, as_object, as_text
from pensyve.hosts.transcript import Answer, Edit, Entry, Header, Position, Prompt, Run, Shown, Step, TurnEnd, Working
from pensyve.note_format import HINT_OPEN, OPEN

EDITORS = ("edit", "write", "apply_patch")

# The plugin's module puts its text after a tool's output, where OpenCode records it as part of that.
_ADDED = re.compile(rf"\n\n(?={OPEN}|{HINT_OPEN})")
_BYTES_A_PART = 2048
_PAGE = 200
_PARTS = """
    SELECT part.time_created, substr(part.data, 1, ?), message.data,
           message.rowid = (SELECT max(rowid) FROM message WHERE session_id = part.session_id)
    FROM part LEFT JOIN message ON message.id = part.message_id
    WHERE part.rowid IN (SELECT rowid FROM part WHERE session_id = ? ORDER BY rowid LIMIT ? OFFSET ?)
    ORDER BY part.rowid
"""


def database_path() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share").expanduser()
    return data / "opencode" / (os.environ.get("OPENCODE_DB") or "opencode.db")


def finished_run(command: str, output: str, exit_code: object, call_id: str = "") -> Run | None:
    """A command that was stopped has no exit code."""
    if not isinstance(exit_code, int):
        return None
    return Run(command, "" if output == "(no output)" else output, exit_code, call_id)


def edits(arguments: Json) -> list[Edit]:
    if path := as_text(arguments.get("filePath")):
        return [Edit(path, as_text(arguments.get("oldString")), as_text(arguments.get("newString")))]
    return [Edit(path) for path in patched_files(as_text(arguments.get("patchText")))]


class SessionTranscript:
    def __init__(self, path: Path, session: str) -> None:
        self.path, self._session = path, session

    def header(self) -> Header | None:
        for row in self._ask("SELECT * FROM session WHERE id = ?"):
            session = dict(row)
            # `opencode run` has nobody to put questions to.
            scripted = '"permission":"question","pattern":"*","action":"deny"' in as_text(session.get("permission"))
            folder, at = as_text(session.get("directory")), _time(session.get("time_created"))
            return Header(self._session, folder, bool(session.get("parent_id")), scripted, at)
        return None

    def entries(self, start: Position) -> Iterator[Entry]:
        position = start
        while rows := _query(self.path, _PARTS, LONGEST_LINE, self._session, _PAGE, position):
            for created, part_data, message_data, in_last_message in rows:
                part, message = as_object(part_data), as_object(message_data)
                if in_last_message and _may_change(part, message):
                    return
                position += 1
                steps = list(_steps(part, message))
                yield Entry(position - 1, position, steps, _time(created), "" if part else "unreadable line")

    def end(self) -> Position:
        with suppress(OSError):
            return int(self._ask("SELECT count(*) FROM part WHERE session_id = ?")[0][0])
        return 0

    def distance(self, start: Position, end: Position) -> int:
        return (end - start) * _BYTES_A_PART

    def within(self, start: Position, size: int) -> Position:
        return max(start, self.end() - size // _BYTES_A_PART)

    def revision(self) -> int:
        with suppress(OSError):
            for (updated,) in self._ask("SELECT time_updated FROM session WHERE id = ?"):
                return int(updated)
        return 0

    def seal(self, position: Position) -> str:
        """Undoing a turn deletes its parts, and those of the next have new ids."""
        if not position:
            return ""
        rows = self._ask("SELECT id FROM part WHERE session_id = ? ORDER BY rowid LIMIT 1 OFFSET ?", position - 1)
        return str(rows[0][0]) if rows else "gone"

    def _ask(self, statement: str, *more: object) -> list[Any]:
        return _query(self.path, statement, self._session, *more)


def sessions(path: Path) -> list[SessionTranscript]:
    return [SessionTranscript(path, key) for (key,) in _query(path, "SELECT id FROM session ORDER BY time_created")]


def _query(path: Path, statement: str, *values: object) -> list[Any]:
    """No connection is kept, since a reading goes on from thread to thread and must not hold up the host."""
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=1)) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            return connection.execute(statement, values).fetchall()
    except sqlite3.Error as error:
        raise OSError(f"OpenCode's sessions cannot be read: {error}") from None


def _time(milliseconds: object) -> datetime | None:
    with suppress(OverflowError, ValueError, OSError):
        return datetime.fromtimestamp(milliseconds / 1000, UTC) if isinstance(milliseconds, int) else None
    return None


def _may_change(part: Json, message: Json) -> bool:
    """A part is written when it begins, and again as it goes on."""
    if message.get("role") != "assistant" or "completed" in as_object(message.get("time")):
        return False
    if part.get("type") == "tool":
        return as_object(part.get("state")).get("status") in ("pending", "running")
    return part.get("type") == "text" and "end" not in as_object(part.get("time"))


def _steps(part: Json, message: Json) -> Iterator[Step]:
    match part.get("type"):
        case "text" if text := as_text(part.get("text")):
            if part.get("synthetic") or part.get("ignored"):
                yield Shown(text)
            elif message.get("role") == "user":
                yield Prompt(text)
            elif not message.get("summary") and not message.get("error"):
                yield Answer(text)
        case "tool":
            yield Working()
            yield from _tool(as_text(part.get("tool")), as_object(part.get("state")), as_text(part.get("callID")))
        case "step-finish" if part.get("reason") == "stop":
            yield TurnEnd()


def _tool(name: str, state: Json, call_id: str) -> Iterator[Step]:
    arguments = as_object(state.get("input"))
    output, *added = _ADDED.split(as_text(state.get("output")))
    exit_code = as_object(state.get("metadata")).get("exit")
    if state.get("status") != "completed":
        yield Shown(as_text(state.get("error")))
    elif name == "bash" and (run := finished_run(as_text(arguments.get("command")), output, exit_code, call_id)):
        yield run
    elif name in EDITORS:
        yield from edits(arguments)
    elif "pensyve_" in name:
        yield Shown(output)
    yield from map(Shown, added)
