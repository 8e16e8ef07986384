"""Installing the plugin in a host, by its own command or its folder for plugins."""

import json
import shutil
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Literal

from pensyve.errors import Unavailable
from pensyve.hosts.host import Host
from pensyve.hosts.programs import run

PluginState = Literal["missing", "disabled", "broken", "enabled"]

TIMEOUT_SECONDS = 180


class Installer(ABC):
    """Its methods raise `Unavailable` when the host's command fails."""

    plugin = "pensyve"
    """What the host calls the installed plugin."""

    def __init__(self, host: Host, program: str) -> None:
        self.name, self.title, self.program = host.name, host.title, program

    @abstractmethod
    def install(self, source: Path) -> str:
        """Install and enable the plugin, and return where it comes from."""

    @abstractmethod
    def uninstall(self) -> None:
        """Undo `install` in the host, as far as it was done. What lies in the Pensyve home stays."""

    @abstractmethod
    def has_traces(self) -> bool:
        """Whether there is anything to uninstall. It runs no program, since the host's may be gone."""

    @abstractmethod
    def plugin_state(self) -> PluginState: ...

    def approval_needed(self) -> str | None:
        """What the user must do before the host will run the installed plugin's hooks."""
        return None


class MarketplaceInstaller(Installer):
    """For a host whose `plugin` command installs from a marketplace. A source that the user added is kept."""

    removal = "uninstall"
    """Its word for taking a plugin out."""
    settings_name = "settings.json"
    """The file in its home where it notes the marketplaces and the plugins."""

    def __init__(self, host: Host, program: str) -> None:
        super().__init__(host, program)
        self.home = host.files().home
        self.marketplace = f"pensyve-{host.name}"
        self.plugin = f"pensyve@{self.marketplace}"

    def install(self, source: Path) -> str:
        present = self._marketplace_source()
        if present is None:
            self._run("marketplace", "add", str(source))
        self._add_plugin()
        return present or str(source)

    def has_traces(self) -> bool:
        settings = self.home / self.settings_name
        return settings.is_file() and self.marketplace.encode() in settings.read_bytes()

    def uninstall(self) -> None:
        if not shutil.which(self.program):
            raise Unavailable(
                f"{self.title} has the plugin, but `{self.name}` is not on the PATH; put it there,"
                f" or take what names {self.marketplace} out of {self.home / self.settings_name}"
            )
        if self.plugin_state() != "missing":
            self._run(self.removal, self.plugin)
        if self._marketplace_source() is not None:
            self._run("marketplace", "remove", self.marketplace)
        # A host keeps its copy of the plugin for a while, or the folder that held it.
        shutil.rmtree(self.home / "plugins/cache" / self.marketplace, ignore_errors=True)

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
