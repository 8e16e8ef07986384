"""A note for the server that a conversation began with no briefing, so that its next prompt brings one."""

import hashlib
from contextlib import suppress

from launcher.environment import pensyve_home
from launcher.handshake import member


def note_if_start(event: object) -> None:
    """The file's name is the one that `pensyve.hooks.conversation.missed_start_file` gives."""
    session = member(event, "session_id")
    if member(event, "hook_event_name") != "SessionStart" or not session:
        return
    with suppress(OSError, UnicodeError):
        folder = pensyve_home() / "conversations"
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        name = hashlib.sha256(f"{session}/".encode()).hexdigest()[:32]
        (folder / f"{name}.missed").write_text(str(member(event, "source") or "start"), encoding="utf-8")
