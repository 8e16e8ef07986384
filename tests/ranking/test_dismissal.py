import pytest

from pensyve.models.memory import Memory
from pensyve.models.usage import Cause
from pensyve.ranking.dismissal import stops

NOTE = Memory.model_construct(entity="orders", content="Migrations of the orders table lock it, so run them by hand.")
MARKED = "add paging to the orders table"


@pytest.mark.parametrize(
    ("prompt", "stopped"),
    [
        (MARKED, True),
        ("Can you please add paging to the Orders table?", True),
        ("the orders table needs paging, 50 rows a page", True),
        ("add a migration for the orders table", False),
        ("rename a column in the orders table", False),
        ("does paging lock the orders table?", False),
        ("the orders table", False),
        ("add paging to the invoice list", False),
    ],
)
def test_a_mark_holds_for_the_same_request_in_other_words(prompt, stopped):
    assert stops(Cause(kind="prompt", text=MARKED), Cause(kind="prompt", text=prompt), NOTE) is stopped


def test_a_reply_is_known_by_what_it_answers():
    marked = Cause(kind="prompt", text="yes, do it", task="Shall I add paging to the orders table?")
    assert stops(marked, marked.but(text="ok"), NOTE)
    assert not stops(marked, marked.but(task="Shall I drop a column of the orders table?"), NOTE)


def test_a_mark_at_a_file_holds_for_that_file_and_like_tasks():
    marked = Cause(kind="file", text="db/orders.sql", task=MARKED)
    assert stops(marked, marked.but(task="paging for the orders table"), NOTE)
    assert not stops(marked, marked.but(task="drop a column"), NOTE)
    assert not stops(marked, marked.but(text="db/orders_test.sql"), NOTE)
    assert not stops(marked, Cause(kind="prompt", text=MARKED), NOTE)
    assert stops(marked.but(task=""), marked, NOTE)
