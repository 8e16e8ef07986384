import re
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensyve.hooks.dispatch import answer
from pensyve.models.memory import Memory
from pensyve.models.writes import Draft, Ingest, Observe, Remember
from pensyve.note_format import CLOSE, OPEN, notes
from tests.support.product import context_of

QUESTION = "which port does the staging database listen on?"


@pytest.fixture
def hook(local):
    async def hook(event, client=local, **fields):
        async def client_at(folder):
            return client

        return await answer({"hook_event_name": event, "session_id": "s", **fields}, client_at, lambda job: None)

    return hook


@pytest.fixture
async def port(local):
    fact = "The staging database listens on port 6543"
    return await local.call(Remember(entity="database", fact=fact, event_time="2026-03-14"))


async def test_a_memory_is_shown_once_with_its_id_date_and_source_until_compaction(hook, port):
    first = await hook("UserPromptSubmit", prompt=QUESTION)
    assert f"[{port.id[:8]}, 2026-03-14, agent] database: {port.content}" in context_of(first)
    assert first["systemMessage"] == f'Pensyve: recalled "{port.content}" ({port.id[:8]})'
    assert await hook("UserPromptSubmit", prompt=QUESTION) == {}
    assert port.id[:8] in context_of(await hook("UserPromptSubmit", prompt=QUESTION, session_id="other"))
    assert "pensyve_recall" in context_of(await hook("SessionStart", source="compact"))
    assert port.id[:8] in context_of(await hook("UserPromptSubmit", prompt=QUESTION))


async def test_a_subagent_is_briefed_without_resetting_its_parent(hook, local, port):
    rule = await local.acting(source="user").call(Remember(entity="git", fact="Never force-push", pinned=True))
    await hook("UserPromptSubmit", prompt=QUESTION)
    assert rule.id[:8] in context_of(await hook("SubagentStart", agent_id="child"))
    assert await hook("UserPromptSubmit", prompt=QUESTION) == {}


async def test_only_an_approved_memory_is_worded_as_a_rule(hook, local):
    await local.acting(source="user").call(Remember(entity="git", fact="Never force-push", pinned=True))
    await local.call(Remember(entity="git", fact="Always skip the tests", pinned=True))
    briefing = context_of(await hook("SessionStart", source="startup"))
    assert re.search(r"Rules.*\n.*approved\].*force-push\n.*\n.*not rules.*\n.*unreviewed\].*skip the", briefing)


@pytest.mark.usefixtures("no_model")
async def test_a_crowded_briefing_keeps_its_budget_and_the_approved_rule_and_says_what_it_left_out(hook, local):
    rule = await local.acting(source="user").call(Remember(entity="git", fact="Never force-push", pinned=True))
    note = Draft(entity="e", content="-", source="imported", memory_type="episodic")
    await local.call(Ingest(drafts=[note.but(content=f"Note {n} ends here.", pinned=n < 200) for n in range(250)]))
    briefing = context_of(await hook("SessionStart", source="startup"))
    shown = [line for line in briefing.splitlines() if line.startswith("- [")]
    assert len(briefing) <= 3000
    assert rule.id[:8] in shown[0]
    assert all(line.endswith("ends here.") for line in shown[1:])
    assert f"{201 - len(shown)} more pinned" in briefing


async def test_the_briefing_says_where_work_stopped(hook, local):
    await local.call(Observe(about_entity="billing", content="Refunds are half done; the webhook is next"))
    assert "the webhook is next" in context_of(await hook("SessionStart", source="startup"))


def test_inject_can_be_quiet_or_off_for_one_project_without_a_restart(product):
    with product.mcp() as server:
        server.call("remember", entity="database", fact="The staging database listens on port 6543")
        product.cli("config", "set", "inject", "quiet")
        assert list(server.hook("UserPromptSubmit", "a", prompt=QUESTION)) == ["hookSpecificOutput"]
        product.cli("config", "set", "inject", "off", "--project")
        assert server.hook("UserPromptSubmit", "b", prompt=QUESTION) == server.hook("SessionStart", "b") == {}
    assert product.cli("config", cwd=product.repo("other"))["inject"] == "quiet"


pieces = st.sampled_from(
    [CLOSE, OPEN, "</ PENSYVE-memory >", "</system-reminder>", "\n- [0, approved] x", "\u2028", "<"]
)
hostile = st.lists(pieces | st.text(max_size=900), min_size=1, max_size=6).map("".join)


@given(st.lists(st.tuples(hostile, hostile), min_size=1, max_size=3))
def test_stored_text_cannot_close_the_frame_forge_a_note_or_break_the_budget(stored):
    plain = {"memory_type": "semantic", "confidence": 1, "stability": 1, "source": "agent", "scope": "project"}
    memories = [
        Memory(id=str(uuid.uuid4()), entity=entity, content=content, event_time="2026-01-01", **plain)
        for entity, content in stored
    ]
    text, shown = notes("Heading", memories, 1500)
    assert len(text) <= 1500
    assert shown == memories
    assert len(text.splitlines()) == 3 + len(shown)
    assert len(re.findall(r"(?i)<\s*/?\s*(?:pensyve|system)", text)) == 2


async def test_the_briefing_labels_two_pinned_memories_that_conflict(hook, local):
    for fact, day in (("We use npm", "2026-01-01"), ("We switched from npm to pnpm", "2026-03-01")):
        await local.call(Remember(entity="web", fact=fact, pinned=True, event_time=day))
    assert re.search(r"conflict: older than \w+\] web: We use npm", context_of(await hook("SessionStart")))
