"""What the two hosts have in common. Each is asked through its own command, never through its private files."""

import json
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Literal

from pensyve.errors import Unavailable
from pensyve.hosts.programs import run

PluginState = Literal["missing", "disabled", "broken", "enabled"]

TIMEOUT_SECONDS = 180


class Host(ABC):
    """Its methods raise `Unavailable` when the host's command fails."""

    name: ClassVar[str]
    title: ClassVar[str]

    def __init__(self, program: str) -> None:
        self.program = program
        self.marketplace = f"pensyve-{self.name}"
        self.plugin = f"pensyve@{self.marketplace}"

    def install(self, source: Path) -> str:
        """Install and enable the plugin, and return where it comes from. A source that the user added is kept."""
        present = self._marketplace_source()
        if present is None:
            self._run("marketplace", "add", str(source))
        self._add_plugin()
        return present or str(source)

    @abstractmethod
    def plugin_state(self) -> PluginState: ...

    def hooks_approved(self) -> bool:
        """Whether the host will run the installed plugin's hooks."""
        return True

    @abstractmethod
    def _marketplace_source(self) -> str | None: ...

    @abstractmethod
    def _add_plugin(self) -> None: ...

    def _run(self, *arguments: str) -> str:
        label = f"`{self.name} plugin {' '.join(arguments)}`"
        try:
            return run([self.program, "plugin", *arguments], TIMEOUT_SECONDS)
        except (OSError, subprocess.SubprocessError) as error:
            raise Unavailable(f"{label} failed: {error}; mend that or upgrade {self.title}, then try again") from None

    def _list(self, *arguments: str) -> Any:
        try:
            return json.loads(self._run(*arguments, "list", "--json"))
        except ValueError:
            raise Unavailable(f"{self.title} did not list its plugins as JSON; upgrade it, then try again") from None
