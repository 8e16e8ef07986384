from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensyve.models.writes import Draft
from pensyve.transfer.documents.reading import read_document


def notes(text, name="notes.md"):
    return read_document(text, Path(name)).notes


def contents(text, name="notes.md"):
    return [note.content for note in notes(text, name)]


def test_each_rule_of_an_instruction_file_stands_under_its_own_heading():
    text = "# Guide\n\n## Tests\n\n- Use the fake clock, and\n  never sleep in a test\n- Keep fixtures by their tests\n"
    assert [(note.entity, note.content) for note in notes(text, "AGENTS.md")] == [
        ("Tests", "Tests: Use the fake clock, and never sleep in a test"),
        ("Tests", "Tests: Keep fixtures by their tests"),
    ]


def test_a_list_keeps_the_words_that_introduce_it():
    items = "".join(f"- edit the generated client for service number {number}\n" for number in range(30))
    found = contents(f"Never do any of these:\n\n{items}")
    assert len(found) > 1
    assert all(content.startswith("Never do any of these:\n- edit") for content in found)


def test_steps_stay_together_as_a_procedure():
    [note] = notes("# Release\n\n1. Tag the commit\n2. Push the tag\n\n```sh\n# not a heading\ngit push --tags\n```\n")
    assert note.memory_type == "procedural"
    assert (
        note.content == "Release:\n1. Tag the commit\n2. Push the tag\n\n```sh\n# not a heading\ngit push --tags\n```"
    )


def test_a_long_table_repeats_its_header():
    rows = "".join(f"| service-{number} | {8000 + number} |\n" for number in range(100))
    found = contents(f"| Service | Port |\n|---|---|\n{rows}")
    assert all(content.startswith("| Service | Port |") for content in found)
    assert sum(content.count("service-") for content in found) == 100


def test_comments_badges_and_tables_of_contents_are_no_memories():
    text = "[![ci](b.svg)](x)\n\n<!-- draft -->\n\n- [Setup](#setup)\n- [Use](#use)\n\n<rules>\nBe brief.\n</rules>\n"
    assert contents(text) == ["rules: Be brief."]


@pytest.mark.parametrize(
    "head",
    [
        "---\nstatus: superseded by ADR-7\n---\n# Use MySQL",
        "# Use MySQL\n\n## Status\n\nAccepted\n\nSuperceded by [ADR-7](0007.md)",
        "# Use MySQL\n\n* **Status:** Superseded by ADR-7\n* Date: 2024-01-05",
        "Use MySQL\n=========\n\n| Status | Deprecated, see ADR-7 |\n|---|---|",
    ],
)
def test_a_retired_decision_is_one_memory_that_says_so(head):
    document = read_document(f"{head}\n\n## Decision\n\nOrders live in MySQL.\n", Path("0002.md"))
    [note] = document.notes
    assert "does not apply" in note.content
    assert "ADR-7" in note.content
    assert document.skipped.total()


def test_a_decision_that_supersedes_another_stands_with_its_date():
    text = (
        "# Use Postgres\n\nDate: 2025-02-03\n\n## Status\n\nAccepted\n\nSupersedes ADR-2\n\n## Decision\n\nWe move.\n"
    )
    document = read_document(text, Path("0007.md"))
    assert [note.content for note in document.notes] == ["Use Postgres > Decision: We move."]
    assert document.date.isoformat() == "2025-02-03T00:00:00+00:00"


def test_a_proposal_is_labelled():
    assert contents("# Use Rust\n\nStatus: Proposed\n\n## Decision\n\nRewrite it.") == [
        "Use Rust (proposed) > Decision: Rewrite it."
    ]


def test_a_claude_memory_file_is_one_fact_and_its_index_is_none():
    text = "---\nname: no-mocks\ndescription: tests: use a real database\n---\nDo not mock it.\n\n**Why:** drift.\n"
    [note] = notes(text)
    assert note.entity == "no-mocks"
    assert note.content == "tests: use a real database\n\nDo not mock it.\n\n**Why:** drift."
    assert contents("- [No mocks](no-mocks.md) — use a real database in tests\n", "MEMORY.md") == []


def test_codex_memory_groups_name_their_folders_and_drop_their_bookkeeping():
    group = (
        "# Task Group: {0} work\nscope: all\napplies_to: cwd=/src/{0}; reuse_rule=always\n\n"
        "## Task 1\n\n### keywords\n\n- alpha, beta\n\n## Reusable knowledge\n\n- The {0} build needs two passes\n\n"
    )
    assert [
        (note.folder, note.content) for note in notes(group.format("shop") + group.format("blog"), "MEMORY.md")
    ] == [
        ("/src/shop", "shop work > Reusable knowledge: The shop build needs two passes"),
        ("/src/blog", "blog work > Reusable knowledge: The blog build needs two passes"),
    ]


@pytest.mark.parametrize(
    "text", ["word " * 20_000, "部" * 40_000, "```\n" + "line\n" * 20_000, "- " + "item " * 20_000]
)
def test_a_huge_block_is_cut_and_loses_nothing(text):
    found = contents(text)
    assert max(map(len, found)) <= 2_000
    assert "".join("".join(found).split()) == "".join(text.removeprefix("- ").split())


PIECES = [
    "# ",
    "## ",
    "- ",
    "1. ",
    "```",
    "\n",
    "\n\n",
    "> ",
    "  ",
    ":",
    "|",
    "---",
    "word",
    "部署",
    "<b>",
    "![]()",
    "Decision",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_markdown_gives_valid_drafts(text):
    for note in notes(text):
        assert Draft.parse({"content": note.content, "entity": note.entity}).content


def test_nothing_of_a_malformed_front_matter_goes_unseen():
    fields = "globs: *.py\nalwaysApply: false\nowner: [api\ndescription: >\n  Only when\n  on call\nNever push to main."
    document = read_document(f"---\n{fields}\n---\nKeep it short.\n", Path("a.mdc"))
    assert [note.text for note in document.notes] == ["Never push to main.", "Keep it short."]
    assert all(note.content.startswith("Only when on call (applies only to *.py)") for note in document.notes)
    assert +document.skipped == {"a front matter field that is not read": 1}
