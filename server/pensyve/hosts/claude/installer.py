"""Installing the plugin in Claude Code."""

from pensyve.hosts.installer import MarketplaceInstaller, PluginState


class ClaudeInstaller(MarketplaceInstaller):
    def plugin_state(self) -> PluginState:
        for plugin in self._list():
            if plugin["id"] == self.plugin:
                return "broken" if plugin.get("errors") else "enabled" if plugin["enabled"] else "disabled"
        return "missing"

    def _marketplace_source(self) -> str | None:
        for marketplace in self._list("marketplace"):
            if marketplace["name"] == self.marketplace:
                return str(marketplace.get("url") or marketplace.get("repo") or marketplace["installLocation"])
        return None

    def _add_plugin(self) -> None:
        # Claude Code reads a folder's plugin in place, so one that is installed needs no refresh.
        if (state := self.plugin_state()) != "enabled":
            self._run("enable" if state == "disabled" else "install", self.plugin)
