"""What did we do this week: a recall of `*`, and the log of conversations."""

from datetime import timedelta

import pytest

from pensyve import Pensyve
from pensyve.models.capture import Capture, Note
from pensyve.models.reads import Recall, RecallGrouped
from pensyve.models.trust import Forget
from pensyve.models.work import RecentWork
from pensyve.models.writes import Remember
from tests.capture.transcripts import Claude

SUBJECTS = ["invoice", "coupon", "refund"]


@pytest.fixture
async def week(memory, clock):
    """A conversation a day, stored out of order. This gives the time of each."""
    days = [clock() - timedelta(days=3 - number) for number in range(3)]
    for number in (1, 2, 0):
        said = {
            "prompt": f"Rewrite the {SUBJECTS[number]} page",
            "answer": f"The {SUBJECTS[number]} page has tabs now.",
        }
        notes = [Note(kind=kind, text=text, at=days[number]) for kind, text in said.items()]
        await memory.call(Capture(conversation=SUBJECTS[number], notes=notes, embed=False))
    return days


def subjects(memories):
    return [next(subject for subject in SUBJECTS if subject in memory.content) for memory in memories]


async def test_a_star_gives_the_newest_that_pass_the_filters(memory, week):
    fact = await memory.call(Remember(entity="tax", fact="Tax is rounded per line"))
    assert [found.id for found in (await memory.call(Recall(query="*", types=["semantic"]))).memories] == [fact.id]
    await memory.call(Forget(memory_id=fact.id))
    assert subjects((await memory.call(Recall(query=" * ", limit=3))).memories) == ["refund", "refund", "coupon"]
    assert not (await memory.acting(project="other").call(Recall(query="*"))).memories


async def test_a_timeline_says_when_it_is_cut_short_and_can_be_grouped(memory, week):
    whole, cut = [await memory.call(Recall(query="*", since=week[1], limit=limit)) for limit in (4, 3)]
    assert (subjects(whole.memories), whole.notice) == (["refund", "refund", "coupon", "coupon"], None)
    assert "limit" in cut.notice
    groups = (await memory.call(RecallGrouped(query="*", since=week[1]))).groups
    assert [subjects(group.memories) for group in groups] == [["coupon"] * 2, ["refund"] * 2]


async def test_the_log_lists_conversations_newest_first(memory, week):
    log = await memory.call(RecentWork(since=week[1]))
    assert [subjects(work.turns) for work in log.conversations] == [["refund"] * 2, ["coupon"] * 2]
    assert not log.more
    assert (await memory.call(RecentWork(limit=2))).more


def test_a_star_is_the_same_over_mcp_and_in_the_sdk(product, monkeypatch):
    for day, subject in enumerate(SUBJECTS, 1):
        product.cli("remember", subject, f"The {subject} page has tabs", "--event-time", f"2025-03-0{day}")
    with product.mcp() as server:
        ids = server.recall_ids("*", since="2025-03-02")
    monkeypatch.chdir(product.project)
    with Pensyve() as memory:
        found = memory.recall("*", since="2025-03-02").memories
    assert (subjects(found), [each.id for each in found]) == (["refund", "coupon"], ids)


def test_the_commands_need_no_model(product, tmp_path):
    product.env["PENSYVE_MODEL"] = "/no/model"
    writer = Claude(tmp_path, product.project).prompt("Rewrite the invoice page").edit("page.py", "1", "2")
    product.hook("Stop", transcript_path=str(writer.run("pytest").answer("The invoice page has tabs now.").path))
    recalled = product.cli("recall", "*")
    assert (len(recalled["memories"]), recalled.get("notice")) == (2, None)
    [work] = product.cli("log", "--since", "2020-01-01")["conversations"]
    assert (work["files"], work["tests"]) == (["page.py"], "passed")
    assert "assistant: The invoice page has tabs now." in product.run("log").stdout
    other = product.repo("other")
    assert product.cli("log", cwd=other)["conversations"] == []
    assert product.cli("log", "--all-projects", cwd=other)["conversations"][0]["project"]
