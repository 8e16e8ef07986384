"""One memory in all five real hosts. They are slow to start, so this is one story."""

import json
import sys
from pathlib import Path

from tests.support.hosts import Copilot, Gemini, OpenCode

TOOLS = ["status", "recall", "remember", "observe", "episode_start", "episode_end", "forget", "inspect"]
FACTS = [
    ("Which port does the staging database listen on?", "The staging database listens on port 6543."),
    ("Which key are the release tags signed with?", "Release tags are signed with the hardware key in the safe."),
    ("When does the nightly invoice export run?", "The nightly invoice export runs at 03:10 in Lisbon."),
    ("Where are the uploaded avatars resized?", "Uploaded avatars are resized by the thumbnail worker."),
    ("How long do password reset links stay valid?", "Password reset links stay valid for twenty minutes."),
]
FAULTS = [
    ("schema", "ERROR: the schema has not been locked"),
    ("fonts", "FontError: no glyph cache was built"),
    ("ledger", "fatal: ledger journal is missing its anchor"),
    ("queue", "RuntimeError: broker credentials file not provisioned"),
    ("tiles", "Error: cannot find the terrain manifest"),
]
ANSWERS = [
    "The refund filter belongs in the export query, before the totals are summed.",
    "The flaky login test waits on a timer, and needs a fake clock.",
    "The sitemap lists drafts because the builder ignores the published flag.",
    "The cart rounds prices down since the helper truncates cents.",
    "The search index lags because its worker holds one connection.",
]
CHECK = "import pathlib, sys\nif not pathlib.Path('{}.lock').exists():\n    sys.exit({!r})\n"
LESSON = "Do not simplify this loop: a clear() drops the items that arrive meanwhile."
CAUTION = "Scratch files must be made under the build folder."
RULE = "Check the release calendar before you publish."


def test_what_each_host_learns_reaches_the_next_unasked(machine):
    added = [machine.add(kind) for kind in (Gemini, OpenCode, Copilot)]
    hosts = [machine.codex, *added, machine.claude]
    machine.run(Path(sys.executable).with_name("pensyve"), "setup")
    machine.codex.approve_hooks()
    prepare_project(machine)

    for number, host in enumerate(hosts):
        name = FAULTS[number][0]
        learn = [f"python3 {name}.py", f"touch {name}.lock", f"python3 {name}.py", f"rm {name}.lock"]
        script = [
            host.shell(f"python3 {FAULTS[number - 1][0]}.py"),
            *map(host.shell, learn),
            host.call("pensyve_remember", entity=name, fact=FACTS[number][1]),
            *(steps_at_a_file_and_at_commands(host) if host in added else []),
            {"text": ANSWERS[number]},
        ]
        turn = host.ask(FACTS[number - 1][0], script, flags=host.SHELL_FLAGS)
        assert all(turn.saw(f"pensyve_{tool}", request=0 if host in added else -1) for tool in TOOLS), host.name
        assert not turn.saw("pensyve_hook"), host.name
        if number:
            check_what_came_from(number - 1, turn, host)
        if host in added:
            check_notes_at_a_file_and_at_commands(turn, host)
    first = hosts[0]
    turn = first.ask(FACTS[-1][0], [first.shell(f"python3 {FAULTS[-1][0]}.py")], flags=first.SHELL_FLAGS)
    check_what_came_from(len(hosts) - 1, turn, first)

    assert machine.pensyve("import", "--hosts")["imported"] == 0
    check_import_into_another_home(machine)
    assert plugin_findings(machine) == ["the plugin is installed, and its hooks run"] * 5


def prepare_project(machine):
    for name, error in FAULTS:
        (machine.project / f"{name}.py").write_text(CHECK.format(name, error), encoding="utf-8")
    (machine.project / "jobs.py").write_text("def drain(queue):\n    while queue:\n        queue.pop()\n")
    machine.pensyve("remember", "jobs", LESSON, "--files", "jobs.py")
    machine.pensyve("remember", "scratch", CAUTION, "--trigger", "mkdir")
    rule = machine.pensyve("remember", "release", RULE, "--trigger", "mktemp")
    approve = f"import pty, sys; sys.exit(pty.spawn([sys.argv[1], 'approve', {rule['id']!r}]) != 0)"
    machine.run("python3", "-c", approve, machine.pensyve_home / "bin/pensyve", stdin="y\n")


def steps_at_a_file_and_at_commands(host):
    publish = host.shell(f"mktemp {host.name}.XXXX")
    return [host.read(host.machine.project / "jobs.py"), host.shell("mkdir -p scratch"), publish, publish]


def check_notes_at_a_file_and_at_commands(turn, host):
    for request, text in enumerate((LESSON, CAUTION, "was held once"), start=7):
        assert turn.saw(text, request) and not turn.saw(text, request - 1), (host.name, text)
    assert len(list(host.machine.project.glob(f"{host.name}.*"))) == 1


def check_what_came_from(number, turn, host):
    cure = f"ran `touch {FAULTS[number][0]}.lock`"
    assert turn.saw(FACTS[number][1], request=0), (host.name, turn.output)
    assert turn.saw(ANSWERS[number], request=0), (host.name, turn.output)
    assert turn.saw(cure, request=1) and not turn.saw(cure, request=0), (host.name, turn.output)


def check_import_into_another_home(machine):
    command, elsewhere = machine.pensyve_home / "bin/pensyve", {"PENSYVE_PATH": str(machine.home / "another")}
    machine.run(command, "import", "--hosts", variables=elsewhere)
    imported = machine.run(command, "recall", "*", "--limit", "50", "--json", variables=elsewhere).stdout
    for text in (*ANSWERS, *(question for question, _ in FACTS), *(f"touch {name}.lock" for name, _ in FAULTS)):
        assert text in imported
    assert "pensyve-memory" not in imported


def plugin_findings(machine):
    report = json.loads(machine.run(machine.pensyve_home / "bin/pensyve", "doctor", "--json", check=False).stdout)
    return [check["detail"] for check in report["checks"] if check["detail"].startswith("the plugin")]
