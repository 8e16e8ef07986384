"""Installing the plugin in Codex CLI."""

import json
from pathlib import Path
from typing import Any

from pensyve import bundle
from pensyve.errors import Unavailable
from pensyve.hosts.installer import TIMEOUT_SECONDS, MarketplaceInstaller, PluginState
from pensyve.hosts.programs import json_rpc


class CodexInstaller(MarketplaceInstaller):
    removal = "remove"
    settings_name = "config.toml"

    def uninstall(self) -> None:
        super().uninstall()
        # Codex keeps its approvals of a plugin's hooks when the plugin goes.
        hooks = self._ask("config/read", {})["config"].get("hooks") or {}
        state = hooks.get("state") or {}
        ours = [key for key in state if key.startswith(f"{self.plugin}:")]
        if ours:
            paths = [f"hooks.state.{json.dumps(key)}" for key in ours] if len(ours) < len(state) else ["hooks.state"]
            edits = [{"keyPath": path, "mergeStrategy": "replace", "value": None} for path in paths]
            self._ask("config/batchWrite", {"edits": edits})

    def plugin_state(self) -> PluginState:
        for plugin in self._list()["installed"]:
            if plugin["pluginId"] == self.plugin:
                return "enabled" if plugin["enabled"] else "disabled"
        return "missing"

    def approval_needed(self) -> str | None:
        """Approval covers a hash of the plugin's files, which only Codex's app server can check."""
        listing = self._ask("hooks/list", {"cwds": [str(Path.cwd())]})
        ours = [hook for place in listing["data"] for hook in place["hooks"] if hook.get("pluginId") == self.plugin]
        if ours and all(hook["trustStatus"] in ("trusted", "managed") for hook in ours):
            return None
        events = ", ".join(json.loads((bundle.FOLDER / "hooks/codex.json").read_bytes())["hooks"])
        return f"start `codex` and approve Pensyve's hooks ({events}) when it asks, or under /hooks"

    def _ask(self, method: str, params: dict[str, Any]) -> Any:
        try:
            with json_rpc([self.program, "app-server"], TIMEOUT_SECONDS) as send:
                send({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "pensyve", "version": "1"}}})
                send({"method": "initialized"})
                return send({"id": 2, "method": method, "params": params})
        except OSError as error:
            raise Unavailable(f"Codex did not answer `{method}`: {error}; look under /hooks in Codex") from None

    def _marketplace_source(self) -> str | None:
        for marketplace in self._list("marketplace")["marketplaces"]:
            if marketplace["name"] == self.marketplace:
                return str(marketplace.get("marketplaceSource", {}).get("source") or marketplace["root"])
        return None

    def _add_plugin(self) -> None:
        # Codex runs its own copy, which this also refreshes.
        self._run("add", self.plugin)
