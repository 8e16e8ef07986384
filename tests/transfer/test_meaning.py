"""A memory cut from a document says what the document said."""

import json
import re
from pathlib import Path, PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensyve.errors import InvalidInput
from pensyve.transfer.documents.reading import read_document

ITEMS = "".join(f"- Restart the queue worker number {number} by hand on the live host\n" for number in range(20))


def read(text, name="notes.md"):
    return read_document(text, Path(name), PurePosixPath(name))


def holding(words, text, name="notes.md"):
    found = [note.content for note in read(text, name).notes if words in note.content]
    assert found
    return found


@pytest.mark.parametrize(
    ("text", "lead"),
    [
        (f"Never do any of the following.\n\n{ITEMS}", "Never"),
        (f"Das Folgende ist verboten\n{ITEMS}", "verboten"),
        (f"Never do any of these.\n\nEach one has caused an outage.\n\n{ITEMS}", "Never"),
        (f"Never do the following. {'It has hurt us before. ' * 20}\n\n{ITEMS}", "Never"),
        (f"<banned>\n{ITEMS}</banned>", "banned"),
        (f'<example kind="bad">\n\n## Queue\n\n{ITEMS}\n</example>', "bad"),
        (f"<details>\n<summary>Never</summary>\n\n{ITEMS}\n</details>", "Never"),
        (f"# A\n## Never\n### B\n#### C\n##### D\n{ITEMS}", "Never"),
        (f"Do:\n- Page the owner\nDon't:\n{ITEMS}", "Don't"),
        (f"- Page the owner\n- Things that you must not do, whoever asks and however urgent it is:\n{ITEMS}", "not do"),
        (f"Never:\n\n**Git**\n- Rebase main\n\n**Queue**\n{ITEMS}", "Never"),
        (f"Never:\n- Rebase main\n\n```sh\ngit rebase\n```\n\n{ITEMS}", "Never"),
        (f"## Ops\n\nNever do these:\n\n### Queue\n\n{ITEMS}", "Never"),
        (f"{ITEMS}\nNone of the above is allowed.", "None of"),
        ("- Never\n" + ITEMS.replace("- ", "  - ") * 3, "Never"),
        ("Never do these:\n" + ITEMS.replace("- ", "• "), "Never"),
        (
            "Avoid all of this.\n\n| Step | Who |\n|---|---|\n" + ITEMS.replace("- ", "| ").replace("\n", " | a |\n"),
            "Avoid",
        ),
        ("Never do the following:\n\n" + ITEMS.replace("- ", "\n"), "Never"),
        ("NEVER\n\n" + ITEMS.replace("- ", "\n"), "NEVER"),
        ("> **Never**\n" + ITEMS.replace("- ", "> - "), "Never"),
        (f"<!-- Never do these -->\n{ITEMS}", "Never"),
        (f"<禁止>\n{ITEMS}</禁止>", "禁止"),
        ("```js\n// BAD\n" + ITEMS * 3 + "```", "BAD"),
        ("# Never do the following\n# Restart the queue by hand\n# Restart the queue at noon", "Never"),
        (json.dumps({"rules": {"forbidden": ITEMS.replace("- ", "").splitlines()}}), "forbidden"),
        ("Things to avoid\n\n" + ITEMS.replace("- ", "\n"), "avoid"),
        ("Forbidden Actions\n\n" + ITEMS.replace("- ", "\n"), "Forbidden"),
        ("- On a live host there are things that you\n  must never do\n" + ITEMS.replace("- ", "  - ") * 3, "never"),
        (f"---\ndescription: Only when the pager is down{', as on a drill' * 7}\n---\n# Ops\n{ITEMS}", "Only when"),
        ("Never do the following:\n\nForce Push\n\nRestart Workers\n\nRestart Queues", "Never"),
        ("Things to Avoid\n\nForce Push\n\nRestart Workers\n\nRestart Queues", "Avoid"),
        ("Never do any of the following. " + ITEMS.replace("- ", "").replace("\n", ". ") * 2, "Never"),
        ("It broke twice. So never: " + ITEMS.replace("- ", "").replace("\n", "; ") * 2, "never"),
        (f"# Ops\n<h2 id='ban'>Banned</h2>\n\nWe mean it.\n\nIt hurts.\n\n{ITEMS}", "Banned"),
        (":::danger Do not\n" + ITEMS.replace("- ", "\n") + ":::", "Do not"),
        (f"What you must not do:\n\n1. Drop the queue\n2. Reboot\n\nAlso:\n\n{ITEMS}", "must not"),
        (f"Never do these:\n- Reboot\n\nThe same goes for the workers:\n{ITEMS}", "Never"),
        (f'+++\ntitle = "Ops"\nstatus = "draft"\n+++\n\n{ITEMS}', "draft"),
        (f"---\ndraft: true\n---\n# Ops\n{ITEMS}", "draft"),
        (f"---\n# What never to do\n---\n{ITEMS}", "never"),
        ("Avoid:\n• Rebasing main\n\n• Restarting the workers by hand", "Avoid"),
        ("**DON'T** ❌\n\n" + ITEMS.replace("- ", "\n"), "DON'T"),
    ],
    ids=range(42),
)
def test_every_piece_keeps_the_words_that_govern_it(text, lead):
    assert all(lead in content for content in holding("Restart", text))


@pytest.mark.parametrize(
    "text",
    [
        f"<never>\n- Rebase main\n</never>\n<always>\n{ITEMS}</always>",
        f"Never:\n- Rebase main\nAlways:\n{ITEMS}",
        f"Never:\n\n**Git**\n- Rebase main\n\n**Do**\n{ITEMS}",
        f"Never write the call like this one, which blocks the event loop:\n\n```py\nsleep(1)\n```\n\n{ITEMS}",
        f"Never:\n- Rebase main\n\n---\n\n{ITEMS}",
        f"{ITEMS}\n## Never\n\n- Rebase main",
        f"Things Never to Do\n\nRebase main.\n\nQueue Upkeep\n\n{ITEMS}",
    ],
    ids=range(7),
)
def test_a_prohibition_does_not_spread_to_what_it_does_not_govern(text):
    assert not any("never" in content.lower() for content in holding("number 19", text))


def test_an_instruction_files_title_stays_when_it_is_a_prohibition():
    assert holding("Rebase", "# What never to do\n\n## Git\n\n- Rebase main", "AGENTS.md") == [
        "What never to do > Git:\n- Rebase main"
    ]


@pytest.mark.parametrize(
    ("title", "kept"),
    [("Commit message rules", True), ("提交信息规范", True), ("Shop", False), ("Shop: notes for agents", False)],
)
def test_an_instruction_files_title_stays_when_it_names_a_subject(title, kept):
    [content] = holding("English", f"# {title}\n\n## Notes\n\nEnglish only, and no full stop.", ".cursorrules")
    assert content.startswith(f"{title} > Notes" if kept else "Notes")


def test_a_step_keeps_its_number_when_code_cuts_the_list():
    text = "To release:\n\n1. Tag the commit\n\n```sh\ngit tag v1\n```\n\n2. Push the tag\n"
    assert "2. Push the tag" in holding("Push the tag", text)[0]


def test_tags_and_comment_lines_are_context_and_comments_are_counted():
    document = read(
        "<code style>\n\nLines are short.\n\n</code style>\n\n// Tests\n\nNo sleeps.\n\n%% redo\n\nthis %%\n"
    )
    assert [note.content for note in document.notes] == ["code style: Lines are short.", "Tests: No sleeps."]
    assert +document.skipped == {"a comment": 1}


def test_a_title_that_has_lost_its_marks_goes_with_its_text():
    notes = read("State Management\n\nKeep it in stores.\n\nStyling\n\nUse classes.\n\nPrefer small files").notes
    assert [note.text for note in notes] == [
        "State Management\n\nKeep it in stores.",
        "Styling\n\nUse classes.",
        "Prefer small files",
    ]


@pytest.mark.parametrize("text", ["Avoid global state\nUse stores", "a. Find the cause\nb. Mend it", "lib/\n└── app"])
def test_lines_that_were_ended_on_purpose_are_not_run_together(text):
    assert [note.text for note in read(text).notes] == [text]


@pytest.mark.parametrize("text", ["Never use\nMongoDB", "Do not push to\nGitHub", "Keep the\nlines short"])
def test_a_sentence_that_was_wrapped_is_on_one_line(text):
    assert [note.text for note in read(text).notes] == [text.replace("\n", " ")]


def test_the_line_before_a_long_example_is_no_memory_by_itself():
    assert all(
        "Restart" in note.text for note in read(f"Here is an example:\n\n```\n{'Restart it ' * 181}\n```").notes[:1]
    )


def test_a_picture_inside_a_paragraph_is_counted():
    assert read("The flow is: ![queue, then cron](flow.png)").skipped.total() == 1


def test_a_heading_with_no_body_is_kept_or_counted():
    document = read("# Sign every commit\n# Never print tokens\n# Misc\n")
    assert [note.content for note in document.notes] == ["Sign every commit", "Never print tokens"]
    assert +document.skipped == {"a heading with nothing under it": 1}


def test_a_private_span_is_counted_and_a_mention_cuts_nothing():
    document = read("Mark names with `<private>` first.\n\nShip on Mondays.\n\n<private>Kim is leaving.")
    assert [note.content for note in document.notes] == ["Mark names with `<private>` first.", "Ship on Mondays."]
    assert +document.skipped == {"a private span": 1}


@pytest.mark.parametrize(
    "head",
    [
        "# Queue\n\nStatus: Rejected\n\n## Proposal",
        "# Queue\n\n## Status\n\n~~Accepted~~ Superseded by ADR 9\n\n## Decision",
        "# Queue\n\n**Status:** Accepted → Deprecated\n\n## Outcome",
        "# Queue\n\n## Status\n\n- 2023-01-02 Accepted\n- 2024-05-06 Withdrawn\n\n## Decision",
        "# Queue\n\n> This ADR has been superseded by ADR 9.\n\n## Status\n\nAccepted\n\n## Decision",
        "---\nstatus: accepted\nsuperseded_by: ADR 9\n---\n# Queue\n\n## Choice",
        "# Queue\n\n| Status | Date |\n|---|---|\n| Rejected | 2024 |\n\n## Decision",
        "# Queue\n\n## Status: ❌ Rejected\n\n## Idea",
        "# Queue\n\n## Status\n\n- [ ] Accepted\n- [x] Superseded\n\n## Decision",
        "# Queue\n\n<!--\nStatus: proposed | accepted\n-->\nStatus: Superseded by ADR 9\n\n## Decision",
        "# Queue\n\n**Date:** 2021-05-05 | **Status:** Withdrawn | **Owner:** api\n\n## Decision",
        "# Queue\n\nDate: 2021-05-05 · Status: Rejected\n\n## Decision",
        "# Queue\n\n![status](https://example.com/badge/status-deprecated-red)\n\n## Decision",
        "# Queue\n\n## Metadata\n\n- Status: Superseded\n\n## Decision",
        "# Queue\n\n## Status\n\n- 2023-01-01: Deprecated\n- 2020-02-01: Accepted\n\n## Decision",
    ],
)
@pytest.mark.parametrize("name", ["adr/queue.md", "queue.md"])
def test_a_retired_record_says_so_in_all_that_is_kept(head, name):
    notes = read(f"{head}\n\nJobs go through Kafka.\n", name).notes
    assert notes
    assert all(re.search("(?i)rejected|superseded|deprecated|withdrawn", note.content) for note in notes)


@pytest.mark.parametrize(
    ("status", "label"),
    [
        ("Partially superseded by ADR 9", " (partially superseded by ADR 9)"),
        ("Superseded for retries by ADR 9", " (superseded for retries by ADR 9)"),
        (
            "Accepted\n\nRefined and superseded in its layout by\nADR 9",
            " (refined and superseded in its layout by ADR 9)",
        ),
        ("Abgelehnt", " (abgelehnt)"),
        ("~~Rejected~~ Accepted", ""),
        ("Accepted. Supersedes ADR 2\n\nSuperseded by: none", ""),
        ("Accepted\n\nSuperseded by: (none yet)", ""),
        ("Accepted\n\nDeprecated: no", ""),
        ("Accepted <!-- proposed, rejected, superseded -->", ""),
        ("Accepted\n\n<!-- One of:\nProposed\nDeprecated\nSuperseded by ADR n\n-->", ""),
        ("- [x] Proposed\n- [x] Accepted\n- [ ] Rejected\n- [ ] Superseded", ""),
        ("☐ Proposed ☑ Accepted ☐ Rejected", ""),
        ("- 2020-01-01: Rejected\n- 2022-01-01: Accepted", ""),
        ("Rejected → Accepted", " (rejected → Accepted)"),
        ("Deprecated in 2021, reinstated in 2023", " (deprecated in 2021, reinstated in 2023)"),
        ("Accepted\n\nRejected: MySQL", " (accepted; Rejected: MySQL)"),
        ("Accepted.\n\nReplaced the cron job.", " (accepted; Replaced the cron job)"),
    ],
)
def test_any_other_status_but_a_plain_yes_is_quoted(status, label):
    text = f"# Queue\n\n## Status\n\n{status}\n\n## Decision\n\nJobs go through Kafka."
    assert holding("Kafka", text) == [f"Queue{label} > Decision: Jobs go through Kafka."]


def test_a_field_beside_a_records_date_is_kept():
    assert holding("EU", "# Queue\n\nDate: 2021-05-05 | Applies to: the EU only\n\n## Decision\n\nJobs use topics.")


@pytest.mark.parametrize("above", ["", "# Ops\n\n## Build\n\nRun make.\n\n"])
@pytest.mark.parametrize("notice", ["> **Note:** this section is deprecated.", "**Deprecated:** skip this section."])
def test_a_notice_about_a_section_goes_with_that_section_alone(above, notice):
    text = f"{above}## Deploy\n\n{notice}\n\nCopy it with scp.\n\nRestart Apache.\n\n## Test\n\nRun pytest."
    assert "deprecated" in holding("Apache", text, "AGENTS.md")[0].lower()
    assert "deprecated" not in holding("pytest", text, "AGENTS.md")[0].lower()


@pytest.mark.parametrize(
    "record", ["## {}\n\nStatus: {}\n\n{}\n\n", "# {}\n\n## Status\n\n{}\n\n## Decision\n\n{}\n\n"]
)
def test_in_a_log_of_decisions_each_has_its_own_status(record):
    text = record.format("Kafka", "Rejected", "Jobs use topics.") + record.format(
        "Cron", "Accepted", "Jobs use timers."
    )
    assert "Kafka (Rejected)" in holding("topics", text, "adr/log.md")[0]
    assert "eject" not in holding("timers", text, "adr/log.md")[0]


@pytest.mark.parametrize(
    ("name", "fields", "paths"),
    [
        ("a.mdc", "globs: old/**/*.py\nalwaysApply: false", ["old/**/*.py"]),
        ("a.mdc", "globs: *.{ts,tsx}, web/**", ["*.{ts,tsx}", "web/**"]),
        ("a.mdc", 'description: a: b\nglobs: ["*.ts", "[id]/*"]', ["*.ts", "[id]/*"]),
        ("a.mdc", "globs: old/**\nalwaysApply: true", []),
        ("a.mdc", "globs:\ndescription:", []),
        (".claude/rules/a.md", "paths:\n  - db/*.sql\n  - '!db/old/*'", ["db/*.sql", "!db/old/*"]),
        (".github/instructions/a.instructions.md", "name: A\ndescription: B\napplyTo: 'a/**,b/**'", ["a/**", "b/**"]),
        (".github/instructions/a.instructions.md", "applyTo: '**'", []),
        ("web/.cursor/rules/a.mdc", "globs: src/**", ["web/src/**"]),
        ("web/AGENTS.md", "a: b", ["web/"]),
    ],
)
def test_a_rule_keeps_its_paths(name, fields, paths):
    document = read(f"---\n{fields}\n---\n- Leave the imports unsorted in these files\n", name)
    assert document.paths == paths
    content = document.notes[-1].content
    assert (f"applies only to {', '.join(paths)})" in content) if paths else "applies" not in content


LINES = [
    "# {}",
    "### {} {} {}",
    "- {}",
    "  - {}",
    "- {}:",
    "1. {}",
    "{}",
    "{}:",
    "**{}**",
    "",
    "",
    "```",
    "---",
    "> {}",
]
LINES += ["<rule>", "</rule>", "// {}", "| {} | {} |", "|---|---|", "    {}", "Never do the following {}."]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(LINES), max_size=14))
def test_no_word_is_dropped_without_being_counted(lines):
    words = [f"w{number}x" for number in range(sum(line.count("{}") for line in lines))]
    document = read("Notes\n\n" + "\n".join(lines).format(*words))
    kept = " ".join(note.content for note in document.notes)
    assert document.skipped.total() or all(word in kept for word in words)


@pytest.mark.parametrize("text", ["\n" * 200_001, ("- " * 8 + "a\n") * 100], ids=["lines", "items"])
def test_a_document_past_the_limits_is_refused_with_them(text, monkeypatch):
    monkeypatch.setattr("pensyve.transfer.documents.outline._MOST_TOKENS", 2_500)
    with pytest.raises(InvalidInput, match="200,000 lines, or about 50,000 items"):
        read(text)
