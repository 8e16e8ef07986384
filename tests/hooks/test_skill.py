import pytest

from pensyve.hooks.skill import instructions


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
