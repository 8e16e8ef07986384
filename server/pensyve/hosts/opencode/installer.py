"""Installing the plugin in OpenCode, which loads every module in its folder of plugins."""

import json
import re
from pathlib import Path

from pensyve.errors import Unavailable
from pensyve.hosts import manifests
from pensyve.hosts.files import text_of
from pensyve.hosts.installer import Installer, PluginState
from pensyve.hosts.opencode.files import OpenCodeFiles

_OURS = "`pensyve setup` writes this module"
_COMMAND = re.compile(r"^const SEND = (\[.*\]);$", re.MULTILINE)


class OpenCodeInstaller(Installer):
    @property
    def _module(self) -> Path:
        return OpenCodeFiles().home / "plugins/pensyve.js"

    def install(self, source: Path) -> str:
        self._replace(manifests.filled(source / "plugin/opencode/pensyve.js", source, self.name))
        return str(source)

    def has_traces(self) -> bool:
        return self._module.exists()

    def uninstall(self) -> None:
        self._replace(None)

    def plugin_state(self) -> PluginState:
        if not self._module.exists():
            return "missing"
        try:
            python, *arguments = json.loads(_COMMAND.findall(text_of(self._module))[0])
        except (IndexError, ValueError):
            return "broken"
        return "enabled" if manifests.can_start(python, arguments) else "broken"

    def _replace(self, text: str | None) -> None:
        module = self._module
        if module.exists() and _OURS not in text_of(module):
            raise Unavailable(f"{module} was not written by `pensyve setup`; move or remove it, then try again")
        try:
            if text is None:
                module.unlink(missing_ok=True)
            else:
                module.parent.mkdir(parents=True, exist_ok=True)
                module.write_text(text, encoding="utf-8")
        except OSError as error:
            raise Unavailable(f"cannot change {module}: {error}; mend that, then try again") from None
