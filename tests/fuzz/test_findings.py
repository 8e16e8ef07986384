"""Inputs that once crashed a parser, or would keep it busy for minutes."""

import pytest

from tests.fuzz import targets

MB = 2**20

FINDINGS = {
    "blanks after a bracket": (targets.conversation, "<" + " " * MB),
    "markers that never close": (targets.message, "[Image: " * (MB // 8)),
    "many private spans": (targets.conversation, "".join(f"<private>{n}</private> word " for n in range(8_000))),
    "a path of many folders": (targets.conversation, "a/" * (MB // 2)),
    "a shell flag of one letter": (targets.command, "bash -" + "c" * 60_000 + "! ls"),
    "a task name of many parts": (targets.command, "npm " + "-:test:-" * 7_500 + "!"),
    "blanks in a memory": (targets.note, " " * MB + "a"),
    "a paragraph of blanks": (targets.markdown, "<" + " " * MB + "<"),
    "link definitions on one line": (targets.markdown, '[a]: a " ' * 100 + "\nEnd:"),
    "headings that each lead the next": (targets.markdown, "# Never do the following things:\n" * 2_000 + "a"),
}


@pytest.mark.parametrize("target", targets.SEEDS)
def test_each_target_passes_on_its_seed(target):
    assert target(targets.SEEDS[target]) is None


@pytest.mark.parametrize("name", FINDINGS)
def test_a_finding_stays_mended(name):
    target, text = FINDINGS[name]
    assert target(text) is None
