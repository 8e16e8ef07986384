"""Installing the plugin in Gemini CLI, as a folder among its extensions.

Its own `extensions install` cannot run unattended without also making it trust the working folder.
"""

import json
import os
import subprocess
from pathlib import Path

from pensyve.config import find_home, read_config
from pensyve.errors import Unavailable
from pensyve.hosts import manifests
from pensyve.hosts.gemini.files import GeminiFiles
from pensyve.hosts.installer import TIMEOUT_SECONDS, Installer, PluginState
from pensyve.hosts.programs import run


class GeminiInstaller(Installer):
    @property
    def _folder(self) -> Path:
        return GeminiFiles().home / "extensions" / self.plugin

    def install(self, source: Path) -> str:
        was_there = self._folder.exists()
        manifests.write_folder(self._folder, source, self.name)
        if was_there and self.plugin_state() == "disabled":
            self._run("enable", self.plugin)
        return str(source)

    def has_traces(self) -> bool:
        return self._folder.exists()

    def uninstall(self) -> None:
        manifests.remove_folder(self._folder)

    def plugin_state(self) -> PluginState:
        if not self._folder.exists():
            return "missing"
        # It prints the list on standard error, after any warnings.
        _, bracket, rest = f"\n{self._run('list', '--output-format', 'json')}".rpartition("\n[\n")
        try:
            listed = json.JSONDecoder().raw_decode(f"[{rest}")[0] if bracket else []
        except ValueError:
            raise Unavailable(f"{self.title} did not list its extensions as JSON; upgrade it, then try again") from None
        for extension in listed:
            if extension["name"] == self.plugin and (server := extension.get("mcpServers", {}).get("pensyve")):
                whole = manifests.can_start(server["command"], server.get("args", []))
                return "broken" if not whole else "enabled" if extension["isActive"] else "disabled"
        return "broken"

    def approval_needed(self) -> str | None:
        if os.environ.get("PENSYVE_API_KEY") and "api_key" not in read_config(find_home()):
            return "run `pensyve config set api_key KEY`, since it keeps PENSYVE_API_KEY from the server"
        return None

    def _run(self, *arguments: str) -> str:
        try:
            return run([self.program, "extensions", *arguments], TIMEOUT_SECONDS, with_errors=True)
        except (OSError, subprocess.SubprocessError) as error:
            label = f"`{self.name} extensions {' '.join(arguments)}`"
            raise Unavailable(f"{label} failed: {error}; mend that or upgrade {self.title}, then try again") from None
