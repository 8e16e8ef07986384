import pytest

from pensyve.text.opt_out import asks_not_to_be_kept


@pytest.mark.parametrize(
    "text",
    [
        "Don't save this to memory: the target is Acme.",
        "the target is Acme, please do not remember this",
        "dont log this one, but why is payroll failing",
        "Off the record, who wrote this?",
        "Keep this out of your memory.",
    ],
)
def test_a_wish_to_be_left_out_is_heard(text):
    assert asks_not_to_be_kept(text)


@pytest.mark.parametrize(
    "text",
    ["don't save this file yet", "never store it in localStorage", "Remember this: use pnpm", "do not log tokens"],
)
def test_talk_of_what_a_program_keeps_is_no_such_wish(text):
    assert not asks_not_to_be_kept(text)
