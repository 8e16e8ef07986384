"""The package, installed away from any checkout."""

import json

import pytest

FACT = "Invoices are numbered per customer, never globally."


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_remembers_and_recalls_and_has_its_skill(new_machine, plugin_folder, repository, model_folder, source):
    machine = new_machine()
    machine.env["PENSYVE_MODEL"] = str(model_folder)
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        machine.run("uv", "build", "--out-dir", machine.home / "dist", plugin_folder)
        (requirement,) = machine.home.glob("dist/*.whl")
    machine.run("uv", "tool", "install", requirement)
    pensyve = machine.home / ".local/bin/pensyve"
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "$pensyve status"}

    machine.run(pensyve, "remember", "billing", FACT)
    recalled = json.loads(machine.run(pensyve, "recall", "how do bills get their ids", "--json").stdout)

    assert [memory["content"] for memory in recalled["memories"]] == [FACT]
    assert "A bare question is a recall" in machine.run(pensyve, "hook", stdin=json.dumps(event)).stdout


def test_the_plugin_installs_where_an_extra_has_no_wheel(new_machine, plugin_folder, wheels):
    machine = new_machine()
    some_wheels = machine.home / "wheels"
    some_wheels.mkdir()
    for wheel in wheels.glob("*.whl"):
        if not wheel.name.startswith("psycopg"):
            (some_wheels / wheel.name).symlink_to(wheel)
    machine.use_wheels(some_wheels, machine.home / "cache")

    machine.run("uv", "run", "--script", plugin_folder / "plugin/launch.py", "install")

    assert machine.pensyve("status")["mode"] == "local"
    assert list(machine.pensyve_home.glob("envs/*/lib/*/site-packages/fastapi"))
