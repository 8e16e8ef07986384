"""`pensyve setup`."""

import sys
from pathlib import Path

from tests.support.product import git

PENSYVE = Path(sys.executable).with_name("pensyve")
FACT = "The staging database listens on port 6543."


def test_it_readies_both_hosts_for_a_warm_first_conversation_and_can_be_repeated(new_machine, model_folder):
    machine = new_machine()
    machine.env["PENSYVE_MODEL"] = str(model_folder)
    link = machine.home / ".local/bin/pensyve"
    (machine.project / "docs/adr").mkdir(parents=True)
    (machine.project / "docs/adr/0001-queues.md").write_text("# Queues\n\n## Decision\n\nJobs wait in Postgres.\n")
    (machine.project / ".cursorrules").write_text("Name every migration after its ticket.\n")
    git(machine.project, "add", ".")
    git(machine.project, "commit", "-qm", "Pin the parser, because its next version drops comments")

    first = machine.run(PENSYVE, "setup").stdout

    assert "remembered and recalled" in first
    assert "/hooks" in first
    assert "import --hosts" in first
    assert "import --git .cursorrules docs/adr/0001-queues.md" in first
    assert "spends your quota" in first
    assert machine.pensyve("status", "--all-projects")["stats"]["total_memories"] == 0
    assert not link.exists()

    # Again, now from the copy that the plugin installed, which has no checkout.
    machine.codex.approve_hooks()
    machine.run("claude", "plugin", "disable", "pensyve@pensyve-claude")
    second = machine.run(machine.pensyve_home / "bin/pensyve", "setup", "--yes").stdout

    assert "/hooks" not in second
    assert len(list(machine.pensyve_home.glob("envs/*/ready"))) == 1
    imported = str(machine.pensyve("recall", "*"))
    assert all(text in imported for text in ("Jobs wait in Postgres", "after its ticket", "drops comments")), (
        second + imported
    )
    assert machine.pensyve("config", "get", "extractor") == {"extractor": "off"}

    at_terminal = "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]) != 0)"
    assert "spends your quota" in machine.run("python3", "-c", at_terminal, link, "setup", stdin="n\nn\ny\n").stdout
    assert machine.pensyve("config", "get", "extractor") == {"extractor": "host"}
    machine.run(link, "config", "set", "extractor", "off")

    machine.run(link, "remember", "staging", FACT)
    for host in (machine.codex, machine.claude):
        assert host.ask("Which port does the staging database listen on?").saw(FACT, request=0)


def test_with_no_network_it_says_what_failed_and_keeps_the_users_own_marketplace(new_machine, plugin_folder):
    machine = new_machine()
    machine.use_wheels(machine.project, machine.home / "empty-cache")
    machine.codex.install(plugin_folder)

    done = machine.run(PENSYVE, "setup", check=False)

    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("pensyve: setup is not complete")
    assert "words only" in done.stdout
    assert "could not install its server" in done.stdout
    assert f"pensyve@pensyve-codex, from {plugin_folder}" in done.stdout
    assert "remembered and recalled" in done.stdout
