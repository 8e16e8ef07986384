"""Projects, their settings and the home, from the command line and through a server."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from tests.support.network import free_port
from tests.support.product import git


def copy(product, name, remote):
    git(product.root, "clone", "-q", product.project, name)
    git(product.root / name, "remote", "set-url", "origin", f"https://example.com/{remote}")
    return product.root / name


def captures(product, *folders):
    return [product.cli("config", "get", "capture", cwd=folder)["capture"] for folder in folders]


@pytest.mark.parametrize("remotes", [("first", "second"), ("template", "template")])
def test_a_setting_in_one_copy_of_a_template_leaves_the_other_alone(product, remotes):
    first, second = copy(product, "first", remotes[0]), copy(product, "second", remotes[1])
    product.run("config", "set", "capture", "off", "--project", cwd=first)
    done = product.run("config", "set", "capture", "on", "--project", cwd=second)
    assert ("keeps its own setting" in done.stderr) == (remotes[0] == remotes[1])
    git(first, "remote", "set-url", "origin", "https://example.com/first")
    git(second, "remote", "set-url", "origin", "https://example.com/second")
    assert captures(product, first, second, copy(product, "again", "first")) == [False, True, False]


def test_settings_follow_a_merge_and_a_split(product):
    here, other = product.project, product.repo("other")
    for folder in (here, other):
        product.cli("remember", "name", f"This is {folder.name}", cwd=folder)
    assert "projects split other-" in product.run("projects", "merge", other).stdout
    product.run("config", "set", "capture", "off", "--project", cwd=other)
    assert "joined by: other-" in product.run("projects").stdout
    assert captures(product, here, other) == [False, False]
    listed = product.cli("projects", "split", cwd=other)["projects"]
    assert [(project["memories"], project["current"]) for project in listed] == [(1, True), (1, False)]
    assert captures(product, here, other) == [True, False]
    assert "`pensyve projects` lists them" in product.run("projects", "merge", "absent").stderr


def test_dubious_ownership_is_told_with_gits_remedy(product):
    (product.root / "gitconfig").touch()
    product.env |= {"GIT_CONFIG_GLOBAL": str(product.root / "gitconfig"), "GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    [problem] = product.cli("status")["problems"]
    assert "dubious ownership" in problem
    assert problem in product.run("recall", "anything").stderr
    assert problem in product.hook("SessionStart", source="startup")["systemMessage"]
    (product.root / "bin").mkdir()
    (product.root / "bin/git").symlink_to(shutil.which("git"))
    product.env["PATH"] = str(product.root / "bin")
    checks = json.loads(product.run("doctor", "--clear", "--json").stdout)["checks"]
    assert [check["detail"] for check in checks if not check["ok"]] == [problem]
    subprocess.run(shlex.split(re.search("`(.*)`", problem)[1]), env=product.env, check=True)
    assert product.cli("status")["problems"] == []


def test_tools_write_to_the_project_that_the_conversation_is_now_in(product):
    other = product.repo("other")
    product.env["CLAUDE_PROJECT_DIR"] = str(product.project)
    with product.mcp() as server:
        server.call("remember", entity="place", fact="Before the move")
        server.cwd = other
        server.hook("UserPromptSubmit", prompt="look at the other repository")
        server.cwd = product.project
        server.hook("SubagentStart", agent_id="a1", agent_type="Explore")
        server.call("remember", entity="place", fact="After the move")
    for folder, fact in [(product.project, "Before the move"), (other, "After the move")]:
        assert [memory["content"] for memory in product.cli("inspect", "place", cwd=folder)["memories"]] == [fact]


def test_outside_git_a_step_into_a_subfolder_does_not_move_the_tools(product):
    notes = product.root / "notes"
    (notes / "drafts").mkdir(parents=True)
    product.env["CLAUDE_PROJECT_DIR"] = str(notes)
    with product.mcp() as server:
        server.cwd = notes / "drafts"
        server.hook("UserPromptSubmit", prompt="tidy the drafts")
        server.call("remember", entity="place", fact="Drafts are dated")
    assert len(product.cli("inspect", "place", cwd=notes)["memories"]) == 1


def test_serve_uses_the_gateway_settings_that_config_saved(product):
    product.env = {name: value for name, value in product.env.items() if name not in ("PENSYVE_PATH", "PORT")}
    product.env["HOME"] = str(product.root)
    product.without_model()
    port = free_port()
    for name, value in [("port", port), ("api_keys", "k" * 32), ("namespace", "mine")]:
        product.run("config", "set", name, value)
    assert product.cli("config", "get", "port") == {"port": port}
    command = [*product.command("pensyve"), "serve"]
    with subprocess.Popen(command, env=product.env, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            note, serving = server.stderr.readline(), next(line for line in server.stderr if "serving" in line)
        finally:
            server.terminate()
    assert "namespace" in note and "gateway" in note
    assert f":{port}" in serving and "without keys" not in serving


def test_a_relative_home_in_the_working_directory_is_named(product):
    product.env |= {"PENSYVE_PATH": "data", "HOME": str(product.root)}
    (product.project / "data").mkdir()
    assert not product.run("config", "set", "inject", "quiet").stderr
    (product.root / "data/config.toml").rename(product.project / "data/config.toml")
    done = product.run("config", "get", "inject")
    assert "quiet" in done.stdout
    assert str(product.project / "data") in done.stderr and str(product.root / "data") in done.stderr
