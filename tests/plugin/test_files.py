"""The plugin's files agree with each other and with the package."""

import json
import re
import tomllib

import pytest
from packaging.requirements import Requirement

from pensyve import __version__, bundle
from pensyve.config import GatewaySettings

PROJECT = tomllib.loads((bundle.FOLDER / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def load(name):
    return json.loads((bundle.FOLDER / name).read_bytes())


def test_codex_passes_every_setting_to_the_server():
    passed = load("plugin/codex.mcp.json")["mcpServers"]["pensyve"]["env_vars"]
    fields = GatewaySettings.model_fields
    settings = {(fields[name].validation_alias or f"pensyve_{name}").upper() for name in fields if name != "projects"}

    assert {name for name in passed if name.startswith("PENSYVE_") or name == "PORT"} == settings


def test_the_module_and_every_manifest_have_the_packages_version():
    patterns = [
        ".*-plugin/*.json",
        ".agents/**/*.json",
        ".github/**/*.json",
        "clients/*/package.json",
        "plugin/**/*.json",
    ]
    files = [path for pattern in patterns for path in bundle.FOLDER.glob(pattern)]
    stated = {(path, found) for path in files for found in re.findall(r'"version": "(\d.*?)"', path.read_text("utf-8"))}

    assert len(stated) >= 6
    assert {path for path, version in stated if version != PROJECT["version"]} == set()
    assert __version__ == PROJECT["version"]


@pytest.mark.parametrize("folder", [".codex-plugin", ".claude-plugin", ".github/plugin"])
def test_a_manifest_names_real_files(folder):
    manifest = f"{folder}/plugin.json"
    paths = re.findall(r'"(\./[^"]+)"', json.dumps(load(manifest)))

    assert paths
    assert all((bundle.FOLDER / path).exists() for path in paths)


def test_both_hosts_hook_the_same_events_and_every_hook_has_a_timeout():
    codex, claude = load("hooks/codex.json")["hooks"], load("hooks/hooks.json")["hooks"]
    groups = [group for events in (codex, claude) for listed in events.values() for group in listed]

    assert set(claude) == {*codex, "PostToolUseFailure"}
    assert all(0 < hook["timeout"] <= 10 for group in groups for hook in group["hooks"])


def test_claude_and_copilot_run_unasked_exactly_the_tools_that_destroy_nothing():
    matcher = load("hooks/hooks.json")["hooks"]["PreToolUse"][-1]["matcher"]
    copilots = load("plugin/copilot/hooks.json")["hooks"]["PreToolUse"][-1]["matcher"]

    for tool in load("plugin/launcher/snapshot.json")["tools"]:
        allowed = re.search(matcher, f"mcp__plugin_pensyve_pensyve__{tool['name']}")
        assert bool(allowed) == (tool["name"] not in ("pensyve_forget", "pensyve_hook"))
        assert bool(re.fullmatch(copilots, f"pensyve-{tool['name']}")) == bool(allowed)


def test_every_dependency_is_pinned_within_its_range_and_without_an_address():
    lines = (bundle.FOLDER / "plugin/constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = [re.fullmatch(r"([\w-]+)[=<]=([\w.]+)( ; [^/]+)?", line) for line in lines if not line.startswith("#")]
    extras = [text for listed in PROJECT["optional-dependencies"].values() for text in listed]

    assert all(pins)
    for wanted in map(Requirement, PROJECT["dependencies"] + extras):
        versions = [pin[2] for pin in pins if pin[1] == wanted.name]
        assert versions, f"{wanted}: run `uv run plugin/regenerate.py constraints`"
        # A package may have one range for each platform.
        assert (any if wanted.marker else all)(version in wanted.specifier for version in versions), (
            f"{wanted}: run `uv run plugin/regenerate.py constraints`"
        )
