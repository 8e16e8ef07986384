"""Codex CLI and Claude Code as programs on this machine: installing the plugin in them, and checking on it."""

import shutil

from pensyve.hosts.claude import Claude
from pensyve.hosts.codex import Codex
from pensyve.hosts.host import Host

__all__ = ["Host", "find_hosts"]


def find_hosts() -> list[Host]:
    """The hosts that are on the PATH."""
    return [kind(program) for kind in (Codex, Claude) if (program := shutil.which(kind.name))]
