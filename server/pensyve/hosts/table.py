"""The hosts that Pensyve knows, and finding the one that an event, a call or a file comes from."""

from __future__ import annotations

import shutil
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pensyve.files import local_path
from pensyve.hosts.claude.adapter import Claude
from pensyve.hosts.codex.adapter import Codex
from pensyve.hosts.copilot.adapter import Copilot
from pensyve.hosts.events import HookEvent
from pensyve.hosts.gemini.adapter import Gemini
from pensyve.hosts.host import Fields, Host
from pensyve.hosts.json_lines import Json, JsonLinesTranscript
from pensyve.hosts.opencode.adapter import OpenCode
from pensyve.hosts.transcript import Transcript

if TYPE_CHECKING:
    from pensyve.hosts.installer import Installer

HOSTS: tuple[Host, ...] = (Codex(), Claude(), Gemini(), OpenCode(), Copilot())
"""The first is also given the events that name no host and that none recognises."""

_LINE_FORMATS = [host.line_format for host in HOSTS if host.line_format]


def read_event(fields: Fields, meta: Fields) -> tuple[Host, HookEvent]:
    named = _named(fields.get("host"))
    host = named or next((host for host in HOSTS if host.recognises(fields, meta)), HOSTS[0])
    return host, replace(host.event(fields, meta), transcript_host=named.name if named else None)


def transcript_at(path: Path, conversation: str = "", host: str | None = None) -> Transcript:
    """With no host named, it is JSON Lines, and its content says whose."""
    named = _named(host)
    return named.transcript(path, conversation) if named else JsonLinesTranscript(path, _LINE_FORMATS)


def transcript_of(event: HookEvent) -> Transcript | None:
    """None until the host has begun to write it."""
    transcript = transcript_at(local_path(event.transcript_path), event.session_id, event.transcript_host)
    return transcript if event.transcript_path and transcript.revision() else None


def is_transcript_record(record: Json) -> bool:
    return any(line_format.owns(record) for line_format in _LINE_FORMATS)


def project_folder(meta: Fields) -> Path | None:
    return next((folder for host in HOSTS if (folder := host.project_folder(meta))), None)


def session_of(meta: Fields) -> str | None:
    return next((session for host in HOSTS if (session := host.session(meta))), None)


def installers() -> list[Installer]:
    """One for each host that is on the PATH."""
    return [host.installer(program) for host in HOSTS if (program := shutil.which(host.name))]


def _named(name: object) -> Host | None:
    return next((host for host in HOSTS if host.name == name), None)
