"""The skills and AGENTS.md show only calls that the real tools take."""

import json
import re

import jsonschema
import pytest
import yaml

from pensyve import bundle

SKILLS = ["pensyve", "memory-review", "session-memory"]


def read(name):
    return (bundle.FOLDER / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["AGENTS.md", *(f"skills/{skill}/SKILL.md" for skill in SKILLS)])
def test_every_call_shown_fits_the_tools_schema(name):
    # test_handshake.py holds the snapshot to the real server.
    schemas = {tool["name"]: tool["inputSchema"] for tool in json.loads(read("plugin/launcher/snapshot.json"))["tools"]}
    calls = re.findall(r"`(pensyve_\w+)\((\{.*?\})\)`", read(name))

    assert len(calls) == len(re.findall(r"pensyve_\w", read(name))) > 0
    for tool, arguments in calls:
        jsonschema.validate(json.loads(arguments), schemas[tool] | {"additionalProperties": False})


@pytest.mark.parametrize("skill", SKILLS)
def test_a_skill_has_its_name_and_a_description(skill):
    front_matter = yaml.safe_load(read(f"skills/{skill}/SKILL.md").split("---\n")[1])

    assert front_matter["name"] == skill
    assert "Use when" in front_matter["description"]


def test_agents_md_has_eight_sections_and_none_leans_on_another():
    sections = dict(section.split("\n", 1) for section in read("AGENTS.md").split("\n## ")[1:])

    assert len(sections) == 8
    assert not [title for title in sections for text in sections.values() if title.lower() in text.lower()]
