import pytest

from pensyve.ranking.cues import is_chore


@pytest.mark.parametrize(
    "text",
    [
        "fix the typo in the retry helper",
        "add comments to the retry helper",
        "add a short comment explaining the loop",
        "remove trailing whitespace",
        "update the README",
        "bump the copyright year",
        "rename fetchAll to loadAll",
    ],
)
def test_a_change_to_how_code_reads_is_a_chore(text):
    assert is_chore(text)


@pytest.mark.parametrize(
    "text",
    [
        "add paging to the comments endpoint",
        "add a comments table",
        "add paging to comments",
        "let admins pin comments",
        "the tokenizer drops whitespace inside strings",
        "extend the grammar with a match statement",
        "build a spelling suggestion service",
    ],
)
def test_work_on_a_thing_with_such_a_name_is_no_chore(text):
    assert not is_chore(text)
