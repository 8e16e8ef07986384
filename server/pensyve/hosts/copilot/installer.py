"""Installing the plugin in GitHub Copilot CLI, from a marketplace of its own in the Pensyve home."""

import json
from contextlib import suppress
from pathlib import Path

from pensyve.files import write_private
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

    def uninstall(self) -> None:
        super().uninstall()
        # Copilot only disables a plugin that it reads in place, and has no command that drops the entry.
        with suppress(OSError, ValueError, KeyError):
            path = self.home / self.settings_name
            settings = json.loads(path.read_bytes())
            del settings["enabledPlugins"][self.plugin]
            write_private(path.resolve(), f"{json.dumps(settings, indent=2, ensure_ascii=False)}\n")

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
