"""From the README's first command to `pensyve uninstall`, in all five real hosts."""

import json
import re
import shlex
import shutil
import tomllib

from pensyve import bundle
from tests.support.hosts import Copilot, Gemini, OpenCode

FACT = "The staging database listens on port 6543."
SETTINGS = (".codex/config.toml", ".claude/settings.json", ".gemini/settings.json", ".copilot/settings.json")


def test_the_first_command_needs_no_cache_afterwards_and_uninstall_leaves_each_host_as_it_was(
    new_machine, plugin_folder, model_folder
):
    machine = new_machine()
    machine.env["PENSYVE_MODEL"] = str(model_folder)
    for kind in (Gemini, OpenCode, Copilot):
        machine.add(kind)
    machine.codex.configure({"hooks": {"state": {"other@elsewhere:hooks.json:stop:0:0": {"trusted_hash": "sha256:0"}}}})
    for name in (".claude", ".copilot"):
        (machine.home / name).mkdir(exist_ok=True)
        (machine.home / name / "settings.json").write_text('{"theme": "dark"}', encoding="utf-8")
    shutil.copytree(plugin_folder, machine.project, dirs_exist_ok=True)
    before, cloned = settings(machine), sorted(machine.project.iterdir())
    readme = (bundle.FOLDER / "README.md").read_text(encoding="utf-8")
    first_command = shlex.split(re.search(r"```sh\n(.*)", readme)[1], comments=True)
    link = machine.home / ".local/bin/pensyve"

    said = machine.run(*first_command, "--yes", variables={"UV_LINK_MODE": "symlink"}).stdout

    assert "hooks (SessionStart, SubagentStart, UserPromptSubmit, PreToolUse, PostToolUse, Stop, PreCompact)" in said
    assert said.count(" has pensyve") == 5
    assert sorted(machine.project.iterdir()) == cloned
    (packages,) = machine.pensyve_home.glob("envs/*/lib/*/site-packages")
    assert [name for name in ("fastapi", "psycopg", "pytest", "mypy") if (packages / name).exists()] == ["fastapi"]
    cache = machine.run("uv", "cache", "dir").stdout.strip()
    assert set(mentions(machine.home, cache, but=("direct_url.json", "install.log"))) <= {".config/uv/uv.toml"}

    machine.codex.approve_hooks()
    machine.run(link, "remember", "staging", FACT)
    said = machine.run(link, "uninstall").stdout

    assert said.count("no longer has the plugin") == 5
    assert settings(machine) == before
    assert not link.is_symlink()
    assert not any((machine.pensyve_home / name).exists() for name in ("bin", "envs", "marketplace", "manifests"))
    assert FACT.encode() in (machine.pensyve_home / "memory.db").read_bytes()
    shutil.rmtree(machine.pensyve_home)
    # Claude Code notes there that the plugin was declined, which does not stop a later install.
    assert set(mentions(machine.home, "pensyve")) <= {".claude/.claude.json"}
    machine.claude.install(plugin_folder)
    assert settings(machine)[".claude/settings.json"]["enabledPlugins"] == {"pensyve@pensyve-claude": True}


def settings(machine):
    """A host leaves its own tables behind, empty."""
    texts = {name: (machine.home / name).read_text(encoding="utf-8") for name in SETTINGS}
    read = {name: (tomllib if name.endswith("toml") else json).loads(text) for name, text in texts.items()}
    return {name: {key: value for key, value in table.items() if value != {}} for name, table in read.items()}


def mentions(home, text, but=()):
    """The files and links that have the text in their name, target or content."""
    for path in home.rglob("*"):
        name = path.relative_to(home).as_posix()
        if name.startswith(".cache/"):  # Copilot unpacks itself there.
            continue
        is_read = path.is_file() and path.stat().st_size < 2**20
        content = bytes(path.readlink()) if path.is_symlink() else path.read_bytes() if is_read else b""
        if path.name not in but and text.encode() in name.encode() + content:
            yield name
