"""Which of the changes between a failure and a pass are a lesson about the environment or about how to run things."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from pensyve.capture.command_roles import Role, files_changed, own_commands, role
from pensyve.capture.shell import Command
from pensyve.hosts.transcript import Edit
from pensyve.text.failures import Kind, bypasses, is_settings
from pensyve.text.private import without_private

_SECRET_FILE = re.compile(r"(?i)\.env\b|secret|credential|\.pem$|\.key$|rc$")
_ONLY_PRINTING = re.compile(r"-[qvsx]+|--(?:quiet|verbose|silent|tb=\w+|no-color|reporter=\w+|json)")
_LONGEST_COMMAND = 160
_MOST_STEPS = 4
# Among more commands than this, an unfamiliar one is more likely the day's work than the cure.
_FEW = 2


@dataclass(frozen=True)
class TriedChange:
    """A command or an edit that came after a failure."""

    text: str
    role: Role
    is_edit: bool = False
    bypasses: frozenset[str] = frozenset()


def edit_change(edit: Edit, root: str | None) -> TriedChange:
    """An edit in words, quoting the change only when it is small."""
    path = PurePath(edit.path)
    name = shortened(str(path.relative_to(root) if root and path.is_relative_to(root) else path), 200)
    if not is_settings(edit.path):
        return TriedChange(f"edited {name}", "rewrite", is_edit=True)
    before, after = _difference(edit.before, edit.after)
    if not (before or after) or len(before) + len(after) > 200 or _SECRET_FILE.search(path.name):
        how = ""
    elif before and after:
        how = f" (`{quotable(before)}` to `{quotable(after)}`)"
    else:
        how = f" ({'added' if after else 'removed'} `{quotable(after or before)}`)"
    return TriedChange(
        f"edited {name}{how}", "set up", True, frozenset(bypasses(after[:2_000]) - bypasses(before[:2_000]))
    )


def command_changes(line: str) -> Iterator[TriedChange]:
    """What a line that succeeded changed: one change for the whole line, or one for each command of a long one."""
    roles = [(command, _role(command)) for command in own_commands(line)]
    doing = [(command, each) for command, each in roles if each != "look"]
    if len(line) > _LONGEST_COMMAND and "<<" not in line:
        parts = [(command.text, each) for command, each in doing]
    else:
        found = {each for _, each in doing}
        ranked: tuple[Role, ...] = ("set up", "rewrite", "other", "routine")
        parts = [(line, each) for each in ranked if each in found][:1]
    for text, each in parts:
        # `|| true` on a step only keeps the line going.
        skipped = bypasses(re.sub(r"\|\|.*", "", without_documents(text[:4_000]))) if each != "routine" else set()
        yield TriedChange(f"ran `{quotable(text)}`", each, bypasses=frozenset(skipped))


def rewrites_beside(failed_line: str, line: str) -> list[TriedChange]:
    """The edits that a line makes on its way to a retry, as in `sed -i … && go test`."""
    known = {command.text for command in own_commands(failed_line)}
    new = [command for command in own_commands(line) if command.text not in known and role(command) == "rewrite"]
    return [TriedChange(f"ran `{quotable(command.text)}`", _role(command)) for command in new]


def cure(kind: Kind, changes: Sequence[TriedChange], rewording: str) -> list[str]:
    """The steps that are worth telling whoever meets an error of this kind. With none, it was ordinary work."""
    reworded = [f"ran it as `{quotable(rewording)}`"] if rewording else []
    if kind == "repository":
        return []
    if kind == "usage" and reworded:
        return reworded
    code_changed = any(change.role == "rewrite" for change in changes)
    if kind == "code" and (code_changed or any(change.is_edit for change in changes)):
        return []
    if kind not in ("usage", "environment") and code_changed:
        return []
    kept = [change for change in changes if change.role == "set up"]
    commands = [change for change in changes if not change.is_edit and change.role != "routine"]
    edited = any(change.is_edit and change.role == "rewrite" for change in changes)
    if kind != "transient" and not edited and len(commands) <= _FEW and not (kept and code_changed):
        kept = [change for change in changes if change.role != "routine"]
    if kind == "transient" or (edited and not kept and kind != "environment"):
        reworded = []
    steps = [*(change.text for change in kept), *reworded]
    # After many steps there is no telling which one helped.
    return steps if len(steps) <= _MOST_STEPS else []


def rewording(failed_line: str, failed: Command, line: str, retry: Command) -> str:
    """The retry with what was put before it, if it is run in another way than the command that failed."""
    known = {command.text for command in own_commands(failed_line)}
    before = own_commands(line)[: own_commands(line).index(retry)]
    prepared = [
        each.text for each in before if each.text not in known and (each.program == "cd" or role(each) == "set up")
    ]
    now, then = _substance(retry), _substance(failed)
    # A command that covers more, such as the whole suite, is no new way to run it.
    widened = len(now) < len(then) and now == then[: len(now)] and not then[len(now)].startswith("-")
    return " && ".join([*prepared, retry.text]) if prepared or (now != then and not widened) else ""


def quotable(command: str) -> str:
    return shortened(without_documents(without_private(command)), _LONGEST_COMMAND)


def without_documents(command: str) -> str:
    """A here-document is a file's content or a message, not a command."""
    found = re.search(r"<<-?[ \t]*+['\"]?\w[^\n]{0,200}+(?=\n)", command)
    return f"{command[: found.end()]} …" if found else command


def shortened(text: str, limit: int) -> str:
    """Cut between words, so that half a credential is never left for redaction to miss."""
    text = " ".join(text.replace("\\\n", " ").split())
    return text if len(text) <= limit else text[:limit].rpartition(" ")[0] + " …"


def _role(command: Command) -> Role:
    files = files_changed(command)
    return "set up" if files and all(map(is_settings, files)) else role(command)


def _substance(command: Command) -> list[str]:
    """A command's words as typed, apart from messages and the options that only change what is printed."""
    text = re.sub(r"""(?s) -[a-z]?m +["'].*""", "", without_documents(command.text))
    return [word for word in text.split() if word != "\\" and not _ONLY_PRINTING.fullmatch(word)]


def _difference(before: str, after: str) -> tuple[str, str]:
    old, new = before.splitlines(), after.splitlines()
    kept = set(old) & set(new)
    return (
        " ".join(line.strip() for line in old if line not in kept),
        " ".join(line.strip() for line in new if line not in kept),
    )
