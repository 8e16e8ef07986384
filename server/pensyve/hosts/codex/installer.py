"""Installing the plugin in Codex CLI."""

from pathlib import Path

from pensyve.errors import Unavailable
from pensyve.hosts.installer import TIMEOUT_SECONDS, MarketplaceInstaller, PluginState
from pensyve.hosts.programs import json_rpc

_HOW_TO_APPROVE = "start `codex` and approve Pensyve's hooks when it asks, or under /hooks"


class CodexInstaller(MarketplaceInstaller):
    removal = "remove"

    def plugin_state(self) -> PluginState:
        for plugin in self._list()["installed"]:
            if plugin["pluginId"] == self.plugin:
                return "enabled" if plugin["enabled"] else "disabled"
        return "missing"

    def approval_needed(self) -> str | None:
        """Approval covers a hash of the plugin's files, which only Codex's app server can check."""
        try:
            with json_rpc([self.program, "app-server"], TIMEOUT_SECONDS) as send:
                send({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "pensyve", "version": "1"}}})
                send({"method": "initialized"})
                listing = send({"id": 2, "method": "hooks/list", "params": {"cwds": [str(Path.cwd())]}})
        except OSError as error:
            raise Unavailable(f"Codex did not list its hooks: {error}; look under /hooks in Codex") from None
        ours = [hook for place in listing["data"] for hook in place["hooks"] if hook.get("pluginId") == self.plugin]
        approved = ours and all(hook["trustStatus"] in ("trusted", "managed") for hook in ours)
        return None if approved else _HOW_TO_APPROVE

    def _marketplace_source(self) -> str | None:
        for marketplace in self._list("marketplace")["marketplaces"]:
            if marketplace["name"] == self.marketplace:
                return str(marketplace.get("marketplaceSource", {}).get("source") or marketplace["root"])
        return None

    def _add_plugin(self) -> None:
        # Codex runs its own copy, which this also refreshes.
        self._run("add", self.plugin)
