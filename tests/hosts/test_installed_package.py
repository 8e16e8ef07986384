"""The package, installed away from any checkout."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.hosts import OpenCode

FACT = "Invoices are numbered per customer, never globally."


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_remembers_and_recalls_and_has_its_skill(new_machine, repository, model_folder, source, request):
    machine = new_machine()
    machine.env["PENSYVE_MODEL"] = str(model_folder)
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        (requirement,) = request.getfixturevalue("release").glob("*.whl")
    machine.run("uv", "tool", "install", requirement)
    pensyve = machine.home / ".local/bin/pensyve"
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "$pensyve status"}

    machine.run(pensyve, "remember", "billing", FACT)
    recalled = json.loads(machine.run(pensyve, "recall", "how do bills get their ids", "--json").stdout)

    assert [memory["content"] for memory in recalled["memories"]] == [FACT]
    assert "A bare question is a recall" in machine.run(pensyve, "hook", stdin=json.dumps(event)).stdout


def test_with_no_wheel_for_the_model_it_goes_by_words_and_says_so_and_postgres_comes_when_named(
    new_machine, plugin_folder, wheels, uv
):
    machine = new_machine()
    some_wheels = machine.home / "wheels"
    some_wheels.mkdir()
    for wheel in wheels.glob("*.whl"):
        if not wheel.name.startswith(("onnxruntime", "sqlite_vec")):
            (some_wheels / wheel.name).symlink_to(wheel)
    machine.use_wheels(some_wheels, machine.run("uv", "cache", "dir").stdout.strip())
    without_hosts(machine, uv)
    launch = ("uv", "run", "--script", plugin_folder / "plugin/launch.py")

    said = machine.run(*launch, "setup").stdout

    assert "words only for now: ONNX Runtime is not installed" in said
    assert str(machine.pensyve_home / "bin/pensyve-mcp") in said
    machine.pensyve("remember", "billing", FACT)
    assert [memory["content"] for memory in machine.pensyve("recall", "invoice numbers")["memories"]] == [FACT]
    assert not list(machine.pensyve_home.glob("envs/*/lib/*/site-packages/psycopg"))

    (machine.pensyve_home / "config.toml").write_text('database_url = "postgresql:///memory"', encoding="utf-16")
    machine.run(*launch, "install")

    assert list(machine.pensyve_home.glob("envs/*/lib/*/site-packages/psycopg"))


def test_setup_with_no_clone_leaves_nothing_that_needs_uvs_cache(new_machine, repository, wheels, uv, model_folder):
    machine = new_machine()
    machine.env["PENSYVE_MODEL"] = str(model_folder)
    machine.use_wheels(wheels, cache := machine.home / "own-cache")
    without_hosts(machine, uv)
    machine.add(OpenCode)

    machine.run("uv", "tool", "run", "--from", f"git+{repository.as_uri()}", "pensyve", "setup", "--yes")
    shutil.rmtree(cache)

    machine.run(machine.home / ".local/bin/pensyve", "remember", "billing", FACT)
    assert {"check": "OpenCode", "ok": True}.items() <= machine.pensyve("doctor")["checks"][-2].items()


def without_hosts(machine, uv):
    (folder := machine.home / "programs").mkdir()
    (folder / "uv").symlink_to(uv)
    (folder / "python3").symlink_to(Path(sys.executable).resolve())
    machine.env["PATH"] = f"{folder}:/usr/bin:/bin"
