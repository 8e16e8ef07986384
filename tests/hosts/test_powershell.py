"""The real PowerShell: as the hosts' shell, and as what runs their hooks on Windows."""

import json
import sys
from pathlib import Path

import pytest

from pensyve.hosts import manifests
from tests.support.programs import need

CHECK = """import os, sys
if not os.path.exists("schema.lock"):
    sys.exit("ERROR: the schema has not been locked")
"""
CURE = "New-Item -ItemType File schema.lock"
RULE = "Check the release calendar before you publish."


@pytest.fixture
def pwsh(machine):
    program = Path(need("pwsh"))
    machine.env["PATH"] += f":{program.parent}"
    machine.env |= {"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    return str(program)


def test_a_fix_is_learned_and_given_and_a_rule_holds_its_command(host, pwsh):
    def shell(command):
        if host.name == "claude":
            return {"tool": "PowerShell", "args": {"command": command}}
        return {"js": f"text(await tools.exec_command({json.dumps({'cmd': command, 'shell': pwsh, 'login': False})}))"}

    machine = host.machine
    flags = ("--allowedTools", "PowerShell") if host.name == "claude" else host.SHELL_FLAGS
    (machine.project / "check.py").write_text(CHECK, encoding="utf-8")
    rule = machine.pensyve("remember", "release", RULE, "--trigger", "mktemp")
    approve = f"import pty, sys; sys.exit(pty.spawn([sys.argv[1], 'approve', {rule['id']!r}]) != 0)"
    machine.run("python3", "-c", approve, machine.pensyve_home / "bin/pensyve", stdin="y\n")
    check, publish = "python3 check.py", "if ($true) { mktemp published.XXXX | Out-Null }"

    learning = host.ask("go on", list(map(shell, [check, CURE, check, publish])), flags=flags)
    (machine.project / "schema.lock").unlink()
    later = host.ask("go on", [shell(check)], flags=flags)

    assert RULE in learning.tool_results()[-1]
    assert not list(machine.project.glob("published.*"))
    assert later.saw(f"ran `{CURE}`", request=1)
    assert "pwsh" not in str(machine.pensyve("recall", "*"))


def test_the_hooks_that_are_commands_answer_in_it_and_never_fail(machine, pwsh, plugin_folder, monkeypatch, tmp_path):
    machine.pensyve("remember", "release", RULE, "--pinned")
    (template := tmp_path / "hook.json").write_text('"@HOOK@"', encoding="utf-8")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        geminis = json.loads(manifests.filled(template, plugin_folder, "gemini"))
    claudes = json.loads((plugin_folder / "hooks/hooks.json").read_bytes())["hooks"]["SessionStart"][0]["hooks"][0]
    root = str(plugin_folder)

    for number, line in enumerate((geminis, claudes["command"].replace("${CLAUDE_PLUGIN_ROOT}", root))):
        event = json.dumps({"hook_event_name": "SessionStart", "session_id": str(number), "cwd": str(machine.project)})
        assert RULE in machine.run(pwsh, "-NoProfile", "-Command", line, stdin=event).stdout
        broken = line.replace("launch.py", "gone.py")
        assert machine.run(pwsh, "-NoProfile", "-Command", broken, stdin=event, check=False).returncode == 0
