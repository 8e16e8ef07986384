"""What the manual has a user of Gemini CLI or Copilot CLI do by hand."""

import re
import sys

from pensyve import bundle
from tests.support.hosts import Copilot, Gemini

FACT = "The staging database listens on port 6543."
INSTALL = "import pathlib, sys, pensyve.hosts.table as t; t.Gemini().installer('').install(pathlib.Path(sys.argv[1]))"


def test_given_the_repository_copilot_leaves_the_other_hosts_hooks_alone_and_stores_in_the_project(
    machine, plugin_folder
):
    copilot = machine.add(Copilot)
    script = [copilot.call("pensyve_remember", entity="staging", fact=FACT)]

    turn = copilot.ask("Keep this in mind.", script, flags=("--plugin-dir", plugin_folder, "--allow-tool", "pensyve"))

    assert not turn.saw("pensyve_hook")
    assert [memory["content"] for memory in machine.pensyve("recall", "*")["memories"]] == [FACT]
    logs = [path.read_text(encoding="utf-8") for path in copilot.config.glob("logs/*")]
    assert logs and not any("Invalid hooks" in log for log in logs)


def test_with_the_manuals_policy_gemini_runs_every_tool_unasked_but_forget(machine, plugin_folder):
    gemini = machine.add(Gemini)
    machine.run(sys.executable, "-c", INSTALL, plugin_folder)
    [policy] = re.findall(r"```toml\n(\[\[rule.*?)```", (bundle.FOLDER / "docs/hosts.md").read_text("utf-8"), re.DOTALL)
    (gemini.config / "policies").mkdir()
    (gemini.config / "policies/pensyve.toml").write_text(policy, encoding="utf-8")
    script = [
        gemini.call("pensyve_remember", entity="staging", fact=FACT),
        gemini.call("pensyve_forget", entity="staging"),
    ]

    gemini.ask("go on", script)

    assert FACT in str(machine.pensyve("recall", "*"))
