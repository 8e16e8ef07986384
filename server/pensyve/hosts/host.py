"""What Pensyve needs of a host. A new host subclasses `Host` in a folder of its own, and joins `table.HOSTS`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pensyve.files import local_path
from pensyve.hosts.events import Delegation, HookEvent, HookOutput
from pensyve.hosts.json_lines import Json, LineFormat
from pensyve.hosts.transcript import Header, Transcript

if TYPE_CHECKING:
    from pensyve.hosts.extractor import HostExtractor
    from pensyve.hosts.files import HostFiles
    from pensyve.hosts.installer import Installer

Fields = Mapping[str, Any]


class Host(ABC):
    name: ClassVar[str]
    """What its manifest passes as `host`, what its program is called, and what the store knows it by."""
    title: ClassVar[str]
    manifest_folders: ClassVar[tuple[str, ...]] = ()
    """The folders of the plugin that are there for this host alone."""
    mcp_capabilities: ClassVar[tuple[str, ...]] = ()
    """The experimental capabilities that the server must advertise to it."""
    wrapper_tags: ClassVar[tuple[str, ...]] = ()
    """Patterns for the names of the elements that it puts into a message."""
    insertions: ClassVar[tuple[str, ...]] = ()
    """Patterns for the text that it puts into a message with no element around it. `^` and `$` match at each line."""
    boilerplate: ClassVar[tuple[str, ...]] = ()
    """Patterns for the openings of the messages that it writes by itself."""
    line_format: ClassVar[LineFormat | None] = None
    """If its transcripts are JSON Lines, this lets one be known by its content."""
    restarts_after_compaction: ClassVar[bool] = False
    """Whether a session's start follows a compaction. If not, the next prompt brings the briefing."""
    vouches_for_prompts: ClassVar[bool] = False
    """Whether its hooks come by a way that the model cannot use, so that a prompt can carry the user's authority."""
    can_extract: ClassVar[bool] = False
    """Whether it has an `extractor`."""

    @abstractmethod
    def event(self, fields: Fields, meta: Fields) -> HookEvent:
        """A hook's fields, and the `_meta` of the MCP call that brought them. No shape of either is an error."""

    @abstractmethod
    def reply(self, event: HookEvent, output: HookOutput) -> Json: ...

    @abstractmethod
    def transcript(self, path: Path, conversation: str) -> Transcript:
        """This reads nothing yet. `conversation` picks one where a file holds many."""

    # A hook's cold start needs none of the next three, so each host imports them when asked.
    @abstractmethod
    def files(self) -> HostFiles: ...

    @abstractmethod
    def installer(self, program: str) -> Installer: ...

    def extractor(self, program: str, folder: Path) -> HostExtractor:
        raise NotImplementedError

    def recognises(self, fields: Fields, meta: Fields) -> bool:
        """Whether an event that names no host is this one's."""
        return False

    def runs_skill(self, prompt: str) -> bool:
        """Whether the host loads the `pensyve` skill for this prompt by itself."""
        return False

    def last_compaction(self, event: HookEvent) -> datetime | None:
        """For a host that compacts with no event to say so: when it last did. This may read a file."""
        return None

    def delegations(self, event: HookEvent) -> list[Delegation]:
        """The calls that may have started this event's subagent, oldest first. This may read a file."""
        return []

    def called_by_model(self, meta: Fields) -> bool:
        """Whether an MCP call is the model's, and not a hook's. In doubt it is true."""
        return True

    def is_scripted(self, event: HookEvent) -> bool:
        """Whether a program gives this conversation's prompts, as far as is known yet."""
        header = self._header(event)
        return bool(header and header.scripted)

    def was_typed(self, event: HookEvent) -> bool:
        """Whether a person surely typed this prompt. In doubt it is false."""
        header = self._header(event)
        return bool(header and not header.scripted and not header.subagent)

    def _header(self, event: HookEvent) -> Header | None:
        transcript = self.transcript(local_path(event.transcript_path), event.session_id)
        return transcript.header() if event.transcript_path and transcript.revision() else None

    def project_folder(self, meta: Fields) -> Path | None:
        """The project that an MCP call is about, if this host says so in the call or in the server's environment."""
        return None

    def session(self, meta: Fields) -> str | None:
        """The conversation that an MCP call belongs to, if this host says so."""
        return None
