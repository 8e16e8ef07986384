import json
import threading

import anyio
import pytest

from pensyve import Pensyve
from pensyve.models.reads import Inspect, Recall
from pensyve.models.review import ReviewQueue
from pensyve.models.status import Status
from pensyve.models.trust import Approve, Erase
from pensyve.models.upkeep import Extract
from pensyve.models.writes import Draft, EndEpisode, Ingest, Observe, Remember, StartEpisode
from tests.support.extractor import Extractor

ANSWER = {
    "facts": [{"entity": "db", "content": "Migrations need a direct connection", "sources": [2]}],
    "observations": [{"entity": "db", "content": "Deploys fail when the pooler is in the way", "confidence": 0.5}],
    "lesson": {"entity": "db", "content": "Migrate on port 5432 before a deploy", "sources": [1, 2]},
}


@pytest.fixture
def extractor(scratch_settings, monkeypatch):
    with Extractor() as server:
        server.script = [ANSWER]
        monkeypatch.setenv("PENSYVE_EXTRACTOR_URL", server.url)
        monkeypatch.setenv("PENSYVE_EXTRACTOR_MODEL", "scripted")
        monkeypatch.setenv("PENSYVE_EXTRACTOR_KEY", "dummy")
        yield server


async def episode(client, outcome="success", *, ends=True, texts=("The deploy failed", "Port 5432 worked")):
    started = (await client.call(StartEpisode(participants=["agent"]))).episode_id
    said = [await client.call(Observe(content=text, about_entity="deploy", episode_id=started)) for text in texts]
    if ends:
        await client.call(EndEpisode(episode_id=started, outcome=outcome))
    return said


async def findings(client):
    return {each.memory_type: each for each in (await client.call(Inspect(entity="db"))).memories}


async def problems(client):
    return " ".join((await client.call(Status())).problems)


@pytest.fixture
def unnamed(extractor, monkeypatch):
    monkeypatch.delenv("PENSYVE_EXTRACTOR_MODEL")
    return extractor


async def test_no_model_is_called_unless_one_is_named(unnamed, memory):
    await episode(memory)
    assert (await memory.call(Extract(retry=True))).episodes == 0
    assert unnamed.requests == []


async def test_findings_need_no_review_and_are_linked_and_made_once(extractor, memory):
    first, second = await episode(memory)
    assert (await memory.call(Extract())).memories == 3
    await memory.call(Extract(retry=True))

    found = await findings(memory)
    assert {(each.source, each.review) for each in found.values()} == {("extracted", None)}
    assert found["semantic"].sources == [second.id]
    assert found["observation"].sources == found["procedural"].sources == [first.id, second.id]
    [request] = extractor.requests
    assert (request["path"], request["model"], request["key"]) == ("/v1/chat/completions", "scripted", "Bearer dummy")


async def test_an_idle_episode_is_read_and_read_again_with_its_outcome(extractor, memory, clock):
    extractor.script = [{"facts": ANSWER["facts"], "observations": ANSWER["observations"]}, ANSWER]
    said = await episode(memory, ends=False)
    assert (await memory.call(Extract())).episodes == 0
    clock.advance(minutes=31)
    await memory.call(Extract())
    assert (await findings(memory)).keys() == {"semantic", "observation"}

    await memory.call(EndEpisode(episode_id=said[0].episode_id, outcome="failure"))
    assert (await memory.call(Extract())).memories == 1
    assert "procedural" in await findings(memory)


async def test_findings_keep_their_sources_scope_and_are_redacted(extractor, memory):
    token = "ghp_" + "a1B2" * 9
    extractor.script = [f'Sure!\n```json\n{{"facts": [{{"entity": "db", "content": "It uses {token}"}}, 7]}}\n```']
    await episode(memory.acting(project="other", user_id="kim", private=True))
    await memory.call(Extract())

    assert await findings(memory.acting(project="other")) == await findings(memory.acting(user_id="kim")) == {}
    assert (await findings(memory.acting(project="other", user_id="kim")))["semantic"].content == "It uses [REDACTED]"


@pytest.mark.parametrize(
    ("step", "told"),
    [
        (429, "HTTP 429"),
        (500, "HTTP 500"),
        ("I cannot", "malformed"),
        ({"facts": [1]}, "malformed"),
        (b"<p>", "malformed"),
    ],
)
async def test_a_failure_costs_no_data_shows_in_status_and_is_retried_later(extractor, memory, clock, step, told):
    extractor.script = [step, ANSWER]
    await episode(memory)
    await memory.call(Extract())
    await memory.call(Extract())

    assert len(extractor.requests) == 1
    assert told in await problems(memory)
    assert (await memory.call(Status())).stats.episodic == 2
    clock.advance(minutes=2)
    assert (await memory.call(Extract())).memories == 3
    assert await problems(memory) == ""


async def test_a_timeout_is_a_failure_like_any_other(extractor, local, monkeypatch):
    monkeypatch.setattr("pensyve.extraction.endpoint.TIMEOUT_SECONDS", 0.05)
    extractor.script = [extractor.stall, ANSWER]
    await episode(local)
    await local.call(Extract())

    assert "timed out" in await problems(local)


async def test_retries_end_until_the_user_asks(extractor, local, clock):
    extractor.script = [500]
    await episode(local)
    for _ in range(8):
        await local.call(Extract())
        clock.advance(hours=7)

    assert len(extractor.requests) == 5
    extractor.script = [ANSWER]
    assert (await local.call(Extract(retry=True))).memories == 3


async def test_imported_and_old_episodes_are_never_sent(extractor, local, clock):
    await episode(local)
    clock.advance(days=8)
    [said] = await episode(local, texts=["Already read"])
    await local.call(Extract())
    turn = Draft(entity="x", content="Old talk", memory_type="episodic", source="imported", episode_id=said.episode_id)
    await local.call(Ingest(drafts=[turn]))
    await local.call(Extract())

    assert len(extractor.requests) == 1


async def test_a_long_episode_is_read_in_parts_with_the_outcome_last(extractor, local, no_model):
    await episode(local, texts=[f"Step {number}: " + "detail " * 280 for number in range(8)])
    await local.call(Extract())

    asked = [json.loads(request["messages"][1]["content"]) for request in extractor.requests]
    assert [(len(part["messages"]), part["outcome"]) for part in asked] == [(3, None), (3, None), (2, "success")]


async def test_while_the_model_thinks_writes_go_on_nobody_else_asks_and_erasure_holds(extractor, memory):
    asked = threading.Event()
    extractor.script = [lambda: asked.set() or extractor.stall(), ANSWER]
    first, _ = await episode(memory)
    async with anyio.create_task_group() as background:
        background.start_soon(memory.call, Extract())
        await anyio.to_thread.run_sync(asked.wait)
        await memory.call(Extract())
        await memory.call(Erase(memory_id=first.id))
        extractor.released.set()

    assert len(extractor.requests) == 1
    assert (await findings(memory)).keys() == {"semantic"}


def test_the_server_extracts_after_an_episode_ends_and_consolidate_retries(extractor, product):
    asked = threading.Event()
    extractor.script = [lambda: asked.set() or 429, ANSWER]
    product.env |= {"PENSYVE_EXTRACTOR_URL": extractor.url, "PENSYVE_EXTRACTOR_MODEL": "scripted"}
    with product.mcp() as server:
        said = server.call("observe", content="The deploy failed", about_entity="deploy")
        server.call("episode_end", episode_id=said["episode_id"], outcome="success")
        assert asked.wait(60)
    product.cli("consolidate")

    assert product.cli("status")["stats"]["total_memories"] == 4


def asked(extractor):
    return json.loads(extractor.requests[-1]["messages"][1]["content"])


async def test_a_lesson_has_cues_and_files_and_is_not_stored_twice(extractor, memory):
    lesson = {"content": "Migrate on port 5432", "when": ["schema change hangs"], "files": ["db/", "../x", 7]}
    extractor.script = [{"lessons": [lesson]}, {"facts": [lesson | {"entity": "other"}]}]
    for _ in range(2):
        await episode(memory)
        await memory.call(Extract())

    [found] = (await memory.call(Recall(query="schema change hangs", sources=["extracted"]))).memories
    assert (found.when, found.files) == (["schema change hangs"], ["db"])
    assert asked(extractor)["stored"] == [{"id": "s1", "text": "Migrate on port 5432"}]
    assert (await memory.call(ReviewQueue())).items == []


@pytest.mark.parametrize("source", ["user", "agent", "extracted", "approved"])
async def test_a_correction_retires_only_an_unreviewed_guess_by_itself(extractor, local, source):
    said = "Deploys use port 6543"
    if source in ("user", "agent"):
        old = (await local.acting(source=source).call(Remember(entity="db", fact=said))).id
    else:
        [receipt] = (await local.call(Ingest(drafts=[Draft(entity="db", content=said, source="extracted")]))).receipts
        old = receipt.id
    if source == "approved":
        await local.acting(source="user").call(Approve(memory_id=old))
    extractor.script = [{"facts": [{"entity": "db", "content": "Deploys use port 5432", "replaces": "s1"}]}]
    await episode(local)
    await local.call(Extract())

    live = [memory.id for memory in (await local.call(Inspect(entity="db"))).memories]
    offers = [(item.reason, item.other.id) for item in (await local.call(ReviewQueue())).items]
    assert (old in live, offers) == ((False, []) if source == "extracted" else (True, [("pending", old)]))


async def test_a_teams_episode_is_read_beside_nobodys_personal_memories(extractor, local):
    await local.call(Remember(entity="deploy", fact="I deploy on port 5432 from home", scope="user"))
    await episode(local)
    await local.call(Extract())

    assert asked(extractor)["stored"] == []


@pytest.mark.parametrize("word", ["detail ", "数据库", '"@$\\\n'])
async def test_a_call_fits_a_context_of_4k_tokens_in_any_script(extractor, local, no_model, word):
    for number in range(12):
        await local.call(Remember(entity="deploy", fact=f"Step {number}: {word * 100}"))
    await episode(local, texts=[f"Step {number}: {word * 2000}" for number in range(5)])
    await local.call(Extract())

    sizes = [sum(len(part["content"].encode()) for part in request["messages"]) for request in extractor.requests]
    assert 4000 < max(sizes) <= (4096 - 900) * 3


async def test_a_digit_counts_as_a_token(extractor, local, no_model):
    await episode(local, texts=[f"Step {number}: {'20240105 ' * 1000}" for number in range(5)])
    await local.call(Extract())

    digits = [sum(map(str.isdigit, request["messages"][1]["content"])) for request in extractor.requests]
    assert 1000 < max(digits) < 2700


@pytest.fixture
def two_a_day(extractor, monkeypatch):
    monkeypatch.setenv("PENSYVE_EXTRACTOR_DAILY_CALLS", "2")
    return extractor


async def test_calls_stop_at_the_days_cap_and_show_in_status(two_a_day, memory, clock):
    for number in range(3):
        await episode(memory, texts=[f"Deploy {number} failed"])

    assert [(await memory.call(Extract(retry=True))).capped for _ in range(2)] == [True, True]
    assert len(two_a_day.requests) == (await memory.call(Status())).stats.extractor_calls == 2
    clock.advance(days=1)
    assert (await memory.call(Extract())).calls == (await memory.call(Status())).stats.extractor_calls == 1


@pytest.fixture
def turned_off(extractor, monkeypatch):
    monkeypatch.setenv("PENSYVE_EXTRACTOR", "off")
    return extractor


async def test_off_comes_before_a_named_model(turned_off, local):
    await episode(local)
    await local.call(Extract(retry=True))
    assert turned_off.requests == []


def test_the_sdks_consolidate_extracts(extractor, product):
    with Pensyve(project="app") as sdk:
        said = sdk.observe(content="The deploy failed", about_entity="deploy")
        sdk.episode_end(said.episode_id)
        sdk.consolidate()

        assert sdk.status().stats.semantic == 1
