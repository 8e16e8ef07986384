"""Installing the plugin in GitHub Copilot CLI, from a marketplace of its own in the Pensyve home."""

import json
from pathlib import Path

from pensyve.hosts import manifests
from pensyve.hosts.installer import MarketplaceInstaller, PluginState


class CopilotInstaller(MarketplaceInstaller):
    def install(self, source: Path) -> str:
        folder = source.parent / "manifests" / self.name
        manifests.write_folder(folder, source, self.name, ["--progress"])
        # Only setup makes this marketplace, so one from elsewhere is that of an earlier home.
        if self._marketplace_source() not in (None, str(folder)):
            self.uninstall()
        return super().install(folder)

    def plugin_state(self) -> PluginState:
        for plugin in self._list():
            if (plugin["name"], plugin.get("marketplace")) == ("pensyve", self.marketplace):
                return "disabled" if not plugin["enabled"] else "enabled" if _can_start(plugin) else "broken"
        return "missing"

    def _marketplace_source(self) -> str | None:
        for marketplace in self._list("marketplace"):
            if marketplace["name"] == self.marketplace:
                return str(marketplace["source"]).removeprefix("Local: ")
        return None

    def _add_plugin(self) -> None:
        # Copilot reads a folder's plugin in place, and installing it again only enables it.
        self._run("install", self.plugin)


def _can_start(plugin: dict[str, str]) -> bool:
    try:
        server = json.loads(Path(plugin["installedFrom"], "plugin.json").read_bytes())["mcpServers"]["pensyve"]
    except (OSError, ValueError, KeyError):
        return False
    return manifests.can_start(server["command"], server["args"])
