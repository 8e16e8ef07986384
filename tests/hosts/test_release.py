"""What `release.py` builds. test_installed_package.py installs its wheel, and test_vscode.py its extension."""

from pensyve import __version__

FACT = "Invoices are numbered per customer, never globally."
PLUGIN = f"pensyve-codex-plugin-v{__version__}"


def test_it_is_three_files_named_for_the_version(release):
    expected = {f"pensyve_server-{__version__}-py3-none-any.whl", f"pensyve-{__version__}.vsix", f"{PLUGIN}.tar.gz"}
    assert {path.name for path in release.glob("[!.]*")} == expected


def test_codex_installs_the_archive_and_its_tools_and_hooks_work(release, new_machine, model_folder):
    machine = new_machine()
    machine.env["PENSYVE_MODEL"] = str(model_folder)
    machine.run("tar", "-xzf", release / f"{PLUGIN}.tar.gz", "-C", machine.home)
    codex = machine.codex
    codex.install(machine.home / PLUGIN)
    # The first conversation would do this, but a tool call waits only so long for it.
    machine.run("uv", "run", "--script", machine.home / PLUGIN / "plugin/launch.py", "install")
    script = [codex.call("pensyve_remember", entity="billing", fact=FACT), codex.call("pensyve_recall", query="bills")]

    assert FACT in codex.ask("Keep this in mind.", script).tool_results()[-1]
    assert codex.ask("How are the invoices numbered?").saw(FACT)


def test_the_example_setting_gives_a_client_the_tools_with_no_plugin(machine, plugin_folder):
    machine.env["PATH"] += f":{machine.pensyve_home / 'bin'}"
    flags = ("--mcp-config", plugin_folder / ".agents/mcp.json.example", "--allowedTools", "mcp__pensyve")
    script = [{"tool": "mcp__pensyve__pensyve_remember", "args": {"entity": "billing", "fact": FACT}}]

    machine.claude.ask("Keep this in mind.", script, flags=flags)

    assert [memory["content"] for memory in machine.pensyve("recall", "*")["memories"]] == [FACT]
