"""One memory for both real hosts, from an empty home."""

import re

import pytest

from tests.support.git_server import git_handler

TOOLS = ["status", "recall", "remember", "observe", "episode_start", "episode_end", "forget", "inspect"]
STAGING = "The staging database listens on port 6543 behind pgbouncer."
RELEASES = "Release tags are signed with the hardware key in the office safe."


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_memory_file_that_claude_code_writes_reaches_codex(machine, plugin_folder):
    for host in (machine.claude, machine.codex):
        host.install(plugin_folder)

    def write_where_it_is_told(request):
        folder = re.search(r"`([^`]+/memory/)`", "".join(block["text"] for block in request["system"]))[1]
        text = f"---\nname: staging\ndescription: Staging database\n---\n\n{STAGING}\n"
        return {"tool": "Write", "args": {"file_path": f"{folder}staging.md", "content": text}}

    machine.claude.ask("Keep this in mind.", [write_where_it_is_told], flags=("--allowedTools", "Write"))

    assert machine.codex.ask("Which port does the staging database listen on?").saw(STAGING, request=0)


@pytest.mark.parametrize(("source", "first", "second"), [("folder", "codex", "claude"), ("git", "claude", "codex")])
def test_a_fact_stored_through_one_host_reaches_the_other_unasked(
    new_machine, network, plugin_folder, repository, model_folder, source, first, second
):
    machine = new_machine()
    machine.env["PENSYVE_MODEL"] = str(model_folder)
    first, second = getattr(machine, first), getattr(machine, second)
    with network.serve(git_handler(repository.parent)) as url:
        for host in (first, second):
            host.install(plugin_folder if source == "folder" else f"{url}/{repository.name}")
    plugin_files = files_in(plugin_folder)

    # This conversation also makes the first install, for which the tool call waits.
    storing = first.ask("Keep this in mind.", [first.call("pensyve_remember", entity="staging", fact=STAGING)])
    assert "created" in storing.tool_results()[0]
    assert all(storing.saw(f"pensyve__pensyve_{tool}", request=0) for tool in TOOLS)
    assert not storing.saw("pensyve_hook")

    asking = second.ask(
        "Which port does the staging database listen on?",
        [second.call("pensyve_remember", entity="releases", fact=RELEASES)],
    )
    assert asking.saw(STAGING, request=0)
    assert all(asking.saw(f"pensyve__pensyve_{tool}", request=0) for tool in TOOLS)

    asking_back = first.ask("Which key are the release tags signed with?")
    assert len(asking_back.requests) == 1
    assert asking_back.saw(RELEASES)

    assert {hook["trustStatus"] for hook in machine.codex.hooks()} == {"trusted"}
    assert files_in(plugin_folder) == plugin_files
    assert machine.run("git", "status", "--porcelain", "--ignored").stdout == ""
