import pytest

from benchmarks import corpora
from pensyve.models.reads import Recall, Relevant
from pensyve.models.writes import Draft, Ingest, Remember

IRRELEVANT = [
    "ok thanks",
    "run the tests",
    "yes, go ahead and commit that",
    "what is the tallest mountain in Africa",
    "explain how a trie works",
    "今天天气怎么样",
    "Какая завтра погода",
    "npm ERR! code ERESOLVE\nnpm ERR! unable to resolve dependency tree\nnpm ERR! Found: react@18\nnpm ERR! see log",
]
RELEVANT = {
    "which port is the local postgres on?": "port",
    "how do I run the tests?": "tests",
    "what does draftGraceMinutes do": "grace",
    "getting TS2345 again": "code",
    "部署前要运行什么脚本": "chinese",
}


def log(telling):
    lines = [
        f"2026-05-01T10:{n // 60:02}:{n % 60:02}Z INFO worker-{n % 7} handled job {n} in {n % 90}ms" for n in range(600)
    ]
    lines[311:311] = ["2026-05-01T10:05:11Z ERROR metrics exporter: connection refused", telling]
    return "any idea what is going on here?\n" + "\n".join(lines)


async def injected(client, named, prompt):
    return named(await client.call(Relevant(prompt=prompt)))


@pytest.fixture(params=["local", "wordy"])
def client(request, anyio_backend):
    return request.getfixturevalue(request.param)


async def test_the_gate_speaks_only_when_a_memory_bears_on_the_prompt(client, teach):
    named = await teach(client)
    assert [prompt for prompt in IRRELEVANT if await injected(client, named, prompt)] == []
    assert {prompt: (await injected(client, named, prompt) or [None])[0] for prompt in RELEVANT} == RELEVANT


async def test_the_only_memory_of_a_store_is_no_more_relevant_for_that(client):
    await client.call(Remember(entity="tooling", fact="Use pnpm to install packages, never npm."))
    assert (await client.call(Relevant(prompt="install the lodash package with npm"))).memories
    for prompt in IRRELEVANT[:-1]:
        assert not (await client.call(Relevant(prompt=prompt))).memories


async def test_the_telling_line_of_a_long_log_is_found(client, teach):
    named = await teach(client)
    paste = log('2026-05-01T10:05:12Z WARN cursor "_django_curs_1402_sync_3" does not exist')
    assert await injected(client, named, paste) == ["cursor"]
    assert named(await client.call(Recall(query=paste)))[0] == "cursor"
    assert await injected(client, named, log("2026-05-01T10:05:12Z WARN thumbnail queue is 80% full")) == []


async def test_captured_turns_neither_crowd_out_a_lesson_nor_pass_for_one(memory, teach):
    named = await teach(memory)
    turn = {"entity": "conversation", "memory_type": "episodic", "source": "captured", "source_entity": "user"}
    drafts = [Draft(content=f"print the local postgres port in script {n}", **turn) for n in range(90)]
    await memory.call(Ingest(drafts=drafts))
    assert await injected(memory, named, "which port is the local postgres on?") == ["port"]
    assert drafts[7].content not in await injected(memory, named, drafts[7].content)
    assert named(await memory.call(Recall(query="which script prints the port, script 17?")))[0].startswith("print")


async def test_an_earlier_answer_is_injected_when_it_is_very_close(local):
    answer = "The websocket reconnect storm came from nginx closing idle upstreams after 60 s; send a ping every 25 s."
    turn = {"entity": "conversation", "memory_type": "episodic", "source": "captured", "source_entity": "assistant"}
    await local.call(Ingest(drafts=[Draft(content=answer, **turn)]))
    assert (await local.call(Relevant(prompt="websocket reconnect storm behind nginx again"))).memories
    assert not (await local.call(Relevant(prompt="add gzip to the nginx config"))).memories


async def test_the_shipped_weights_suit_the_shipped_signals(sqlite_backend, local):
    """Floors well under the measured figures: this fails when a signal changes and the weights are not fitted again."""
    project = corpora.read(corpora.DATA / "coding" / "trailmap.json")
    ids = await corpora.store_lessons(sqlite_backend, local.caller, project["memories"])
    right = []
    for prompt in corpora.prompts(project):
        shown = {each.id for each in (await local.call(Relevant(prompt=prompt.text))).memories}
        right.append(bool(shown & {ids[key] for key in prompt.relevant}) if prompt.relevant else not shown)
    assert sum(right) / len(right) > 0.75
