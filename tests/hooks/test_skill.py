import pytest

from pensyve.hooks.prompt import skill_instructions
from pensyve.hosts.table import read_event


def instructions(prompt):
    host, _ = read_event({"hook_event_name": "UserPromptSubmit"}, {})
    return skill_instructions(prompt, host)


@pytest.mark.parametrize(
    "prompt", ["$pensyve", "/pensyve recall tags", "  @Pensyve, what do you know?", "@pensyve:\nhi"]
)
def test_a_prompt_that_starts_with_the_name_gets_the_skill_without_its_front_matter(prompt):
    text = instructions(prompt)

    assert all(f"**{action}**" in text for action in ("recall", "remember", "inspect", "status", "review"))
    assert "description:" not in text


@pytest.mark.parametrize(
    "prompt",
    ["", "pensyve status", "ask @pensyve", "/pensyve/db is full", "@pensyve.py", "$PENSYVE_PATH", "$pensyve:pensyve"],
)
def test_any_other_prompt_gets_nothing(prompt):
    assert instructions(prompt) is None


def test_claude_code_is_not_given_the_skill_that_it_runs_by_itself(monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    assert instructions("/pensyve status") is None
    assert all(instructions(prompt) for prompt in ("$pensyve status", "@pensyve status", "/Pensyve, status"))
