from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pensyve.models.reads import Recall, RecallGrouped, Relevant
from pensyve.models.tuning import Tuning
from pensyve.models.writes import Observe, Remember, StartEpisode

QUERIES = {
    "who reads draftGraceMinutes": "grace",
    "DRAFT_GRACE_MINUTES": "grace",
    "draft_grase_minutes": "grace",
    "kuberentes": "kube",
    "TS2345": "code",
    "error ts2354": "other code",
    "/healthz": "kube",
    "部署": "chinese",
    "migrate": "chinese",
    "нагрузочные": "russian",
}


async def first(client, query, **more):
    return (await client.call(Recall(query=query, **more))).memories[0]


async def test_identifiers_codes_typos_and_other_scripts_are_found(memory, teach):
    named = await teach(memory)
    assert {query: named(await memory.call(Recall(query=query, limit=1)))[0] for query in QUERIES} == QUERIES


async def test_they_are_found_without_a_model_too(wordy, teach):
    named = await teach(wordy)
    assert {query: named(await wordy.call(Recall(query=query, limit=1)))[0] for query in QUERIES} == QUERIES


async def test_a_paraphrase_is_found(memory, teach):
    named = await teach(memory)
    assert named(await memory.call(Recall(query="a client in Tokyo sees little squares")))[0] == "fonts"


async def test_a_memory_whose_vectors_are_pending_competes_with_the_rest(local, wordy, teach):
    await teach(local)
    pending = await wordy.call(Remember(entity="cache", fact="Varnish purges need the surrogate key header."))
    assert (await first(local, "how do varnish purges work")).id == pending.id
    assert (await first(local, "which port is postgres on")).id != pending.id


async def test_a_long_memory_is_searchable_throughout(memory, teach):
    await teach(memory)
    minutes = [f"Item {n} of the meeting was postponed, and the team went on to the next." for n in range(130)]
    minutes[90] = "The backup generator is refuelled by the caretaker every spring."
    long = await memory.call(Remember(entity="minutes", fact=" ".join([*minutes, "Signed, ZX_9000."])))
    for query in ("who fills the emergency power unit with diesel", "zx_9000"):
        assert (await first(memory, query)).id == long.id


async def test_an_old_exact_match_beats_a_fresh_weak_one(memory, clock):
    old = await memory.call(Observe(about_entity="ci", content="The nightly build failed as the signing key expired."))
    clock.advance(days=730)
    for _ in range(3):
        await memory.call(Remember(entity="ci", fact="The build prints a summary."))
        clock.advance(days=1)
    assert (await first(memory, "nightly build signing key expired")).id == old.id


async def test_a_score_means_the_same_from_one_query_to_the_next(memory, teach):
    await teach(memory)
    good = [(await first(memory, query)).score for query in ("which port is postgres on", "what is TS2345")]
    junk = [(await first(memory, query)).score for query in ("a recipe for pancakes", "who won the cup", "qzx vbn")]
    assert min(good) > 0.6
    assert max(junk) < 0.15


@pytest.mark.parametrize(
    ("when", "days"), [("yesterday", 1), ("last week", 5), ("in March", 75), ("on 2025-06-01", 365)]
)
async def test_a_date_in_the_query_favours_its_memories(memory, clock, when, days):
    ids = {}
    for age, part in {1: "cache", 5: "queue", 75: "proxy", 365: "search"}.items():
        outage = Remember(entity=part, fact=f"The {part} had an outage.", event_time=clock.now - timedelta(days=age))
        ids[age] = (await memory.call(outage)).id
    assert (await first(memory, f"which outage did we have {when}?")).id == ids[days]


async def test_an_answer_is_found_by_its_question_and_recall_groups_by_episode(memory):
    episode = (await memory.call(StartEpisode(participants=["Ada", "Ben"]))).episode_id
    turns = [
        ("Ada", "Good morning, the weather is lovely."),
        ("Ada", "Which editor do you like best?"),
        ("Ben", "Helix, by a long way."),
        ("Ada", "I am off to lunch."),
        ("Ben", "Enjoy the soup."),
    ]
    for speaker, text in turns:
        await memory.call(Observe(episode_id=episode, about_entity="chat", source_entity=speaker, content=text))
    found = await memory.call(Recall(query="Which editor does Ben like best?", limit=2))
    assert "Helix, by a long way." in [each.content for each in found.memories]
    [group] = (await memory.call(RecallGrouped(query="editor"))).groups
    assert [each.content for each in group.memories] == [text for _, text in turns]


async def test_explain_names_the_arms_and_what_each_signal_added(memory, teach):
    await teach(memory)
    why = (await first(memory, "postgres port", explain=True)).explain
    assert why["arms"]["vector"] == 1
    assert why["arms"]["lexical"] == 1
    assert why["judged_by"] == "model"
    assert why["relevance"]["words"] > 0 > why["log_odds"]["rivals"]
    assert (await first(memory, "postgres port")).explain is None


async def test_tuning_chooses_arms_and_a_threshold(memory, teach):
    named = await teach(memory)

    async def found(query, **tuning):
        return named(await memory.call(Recall(query=query, tuning=Tuning(**tuning))))

    assert await found("Tokyo squares", mode="lexical") == []
    assert (await found("Tokyo squares", mode="vector"))[0] == "fonts"
    assert await found("TS2345", mode="graph") == ["code", "other code"]
    assert await found("which port is postgres on", threshold=0.5) == ["port"]


async def test_any_query_is_answered_with_descending_scores(local, teach):
    await teach(local)
    queries = [
        "?",
        "the",
        "...\n" * 90,
        "12:00:01\n" * 90,
        "a" * 60_000,
        "_" * 60_000,
        "a." * 30_000,
        "🙂",
        "部" * 20_000,
    ]

    @settings(max_examples=40)
    @given(st.text(min_size=1, max_size=400).filter(lambda text: text.strip() and "\0" not in text))
    def collect(text):
        queries.append(text)

    collect()
    for query in queries:
        scores = [each.score for each in (await local.call(Recall(query=query))).memories]
        assert scores == sorted(scores, reverse=True)
        assert all(0 <= score <= 1 for score in scores)
        assert len((await local.call(Relevant(prompt=query))).memories) <= 3
