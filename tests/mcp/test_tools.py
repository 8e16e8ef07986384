import json

import mcp
import pytest

from pensyve.mcp.server import build_server


@pytest.fixture
def call(local):
    async def client_for(context):
        return local

    async def call(tool, **arguments):
        async with mcp.Client(build_server(client_for)) as client:
            if tool == "list":
                return (await client.list_tools()).tools
            result = await client.call_tool(f"pensyve_{tool}", arguments)
        [block] = result.content
        assert len(block.text) <= 24_000
        assert result.structured_content is None
        return f"error: {block.text}" if result.is_error else json.loads(block.text)

    return call


async def test_eight_tools_in_under_7000_characters_and_only_forget_asks_for_approval(call):
    tools = await call("list")
    assert len(tools) == 8
    assert len(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])) < 7000
    assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["pensyve_forget"]
    assert not any(tool.annotations.open_world_hint for tool in tools)


async def test_a_memory_has_the_contracts_fields_and_no_others_until_they_apply(call):
    await call("remember", entity="auth", fact="Tokens are RS256", event_time="2026-03-14T12:00:00+02:00", scope=None)
    [found] = (await call("recall", query="RS256"))["memories"]
    assert 0 < found.pop("score") <= 1
    assert len(found.pop("id")) == 36
    assert found == {
        "content": "Tokens are RS256",
        "memory_type": "semantic",
        "entity": "auth",
        "confidence": 0.8,
        "stability": 1.0,
        "event_time": "2026-03-14T10:00:00Z",
        "source": "agent",
        "scope": "project",
    }


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("forget", {"entity": "auth", "id": "12345678"}, "unknown argument id"),
        ("forget", {"entity": "auth", "memory_id": "12345678"}, "exactly one"),
        ("forget", {}, "exactly one"),
        ("forget", {"entity": "", "memory_id": None, "reason": " "}, "exactly one"),
        ("forget", {"memory_id": "12345678"}, "12345678"),
        ("forget", {"memory_id": "1234"}, "8 or more"),
        ("remember", {"entity": "a", "fact": "b", "source": "user"}, "unknown argument source"),
        ("remember", {"entity": "a", "fact": "b", "anchors": []}, "unknown argument anchors"),
        ("remember", {"entity": "a"}, "fact is missing"),
        ("remember", {"entity": "a", "fact": " "}, "fact is empty"),
        ("remember", {"entity": "a", "fact": "b\0"}, "NUL"),
        ("remember", {"entity": "a", "fact": "é" * 16385}, "32 KB"),
        ("remember", {"entity": "a" * 201, "fact": "b"}, "200"),
        ("remember", {"entity": "a", "fact": "b", "confidence": 2}, "confidence"),
        ("remember", {"entity": "a", "fact": "b", "event_time": "yesterday"}, "ISO 8601"),
        ("observe", {"about_entity": "a", "content": "b" * 32769}, "32 KB"),
        ("observe", {"about_entity": "a", "content": "b", "episode_id": "12345678"}, "12345678"),
        ("recall", {"query": "q" * 65537}, "64 KB"),
        ("recall", {"query": "q", "limit": 101}, "100"),
        ("recall", {"query": "q", "types": ["facts"]}, "semantic"),
        ("inspect", {"entity": "auth", "cursor": "nonsense"}, "cursor"),
        ("nothing", {}, "unknown tool"),
    ],
)
async def test_a_bad_call_is_a_short_error_that_names_the_cause_and_changes_nothing(call, tool, arguments, named):
    await call("remember", entity="auth", fact="Tokens are RS256")
    error = await call(tool, **arguments)
    assert error.startswith("error: ")
    assert named in error
    assert len(error) < 300
    assert (await call("status"))["stats"]["total_memories"] == 1


@pytest.mark.usefixtures("no_model")
async def test_a_result_that_was_cut_says_so_and_its_cursor_loses_nothing(call):
    ids = {(await call("remember", entity="big", fact=f"{n} " + "word " * 100))["id"] for n in range(70)}
    first = await call("inspect", entity="big", limit=100)
    assert "left out" in first["omitted"]
    second = await call("inspect", entity="big", limit=100, cursor=first["next_cursor"])
    assert {found["id"] for found in first["memories"] + second["memories"]} == ids


@pytest.mark.usefixtures("no_model")
async def test_a_memory_at_the_size_limit_is_stored_whole_and_shown_cut(call):
    stored = await call("remember", entity="log", fact=('say "hi"\n' * 4000)[:32_760] + " zebra99")
    assert stored["truncated"]
    assert [found["id"] for found in (await call("recall", query="zebra99"))["memories"]] == [stored["id"]]


async def test_a_result_has_the_contracts_keys_even_when_they_are_empty(call):
    assert (await call("forget", entity="nobody")).items() >= {"forgotten_count": 0, "snapshot_id": None}.items()
    episode = (await call("episode_start", participants=[]))["episode_id"]
    ended = await call("episode_end", episode_id=episode)
    assert ended == {"episode_id": episode, "memories_created": 0, "outcome": None}


async def test_an_empty_optional_argument_is_absent(call):
    stored = await call("remember", entity="ci", fact="Jobs run on arm64", supersedes="", scope=" ", files=[""])
    found = await call("recall", query="arm64", entity="", as_of="", types=[], limit="")
    assert [memory["id"] for memory in found["memories"]] == [stored["id"]]
    assert (await call("forget", entity="", memory_id=stored["id"], reason=""))["forgotten_count"] == 1


async def test_a_list_sent_as_text_is_a_list_and_other_text_stays_text(call):
    assert (await call("episode_start", participants='["ann", "bot"]'))["participants"] == ["ann", "bot"]
    assert (await call("remember", entity="ci", fact='["arm64"]'))["content"] == '["arm64"]'
    for types, found in (('["semantic"]', 1), ("semantic", 1), ("[]", 1), ("null", 1), ('["episodic"]', 0)):
        assert len((await call("recall", query="arm64", types=types))["memories"]) == found


async def test_null_as_text_a_python_list_and_a_choice_in_capitals_are_understood(call):
    stored = await call("remember", entity="null", fact="Jobs run on arm64", trigger="null", scope="Project")
    assert "trigger" not in stored
    found = await call("recall", query="arm64", entity="null", as_of="null", types="['Semantic', 'procedural']")
    assert [memory["id"] for memory in found["memories"]] == [stored["id"]]
    assert (await call("recall", query="arm64", entity="other"))["memories"] == []


async def test_forgetting_an_unknown_entity_names_it_and_its_near_match(call):
    await call("remember", entity="Billing", fact="Invoices are monthly")
    reply = await call("forget", entity="biling")
    assert reply["forgotten_count"] == 0
    assert reply["notice"].endswith('"biling". Did you mean "Billing"?')
    assert (await call("forget", entity="search"))["notice"].endswith('"search"')
