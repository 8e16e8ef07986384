import pytest

from pensyve.errors import InvalidInput
from pensyve.models.reads import Recall, Relevant
from pensyve.models.upkeep import FillVectors, RebuildWords
from pensyve.models.writes import Observe, Remember
from pensyve.note_format import notes

FACT = "Never use floats: round half to even, in whole units."
CUE = "adding a discount to the basket"
PROMPT = "add a percentage discount to the basket"


async def given(memory, prompt=PROMPT):
    return [each.content for each in (await memory.call(Relevant(prompt=prompt))).memories]


async def test_a_cue_brings_up_a_lesson_that_shares_no_word_with_the_task_and_is_never_injected(memory):
    await memory.call(Remember(entity="storage", fact=FACT))
    assert await given(memory) == []
    assert (await memory.call(Remember(entity="storage", fact=FACT, when=[CUE]))).status == "reinforced"
    found = (await memory.call(Relevant(prompt=PROMPT))).memories
    assert [each.content for each in found] == [FACT]
    assert "basket" not in notes("", found, 1500)[0]


async def test_an_observation_takes_cues_and_a_new_index_keeps_them(local):
    await local.call(Observe(about_entity="storage", content=FACT, when=[CUE]))
    await local.call(RebuildWords())
    assert (await local.call(Recall(query="discount"))).memories[0].when == [CUE]
    await local.call(FillVectors())
    assert await given(local) == [FACT]


async def test_a_correction_keeps_the_cues_that_it_does_not_restate(memory):
    old = await memory.call(Remember(entity="storage", fact=FACT, when=[CUE]))
    new = await memory.call(Remember(entity="storage", fact="Use Decimal, never whole units.", supersedes=old.id))
    assert new.when == [CUE]
    assert await given(memory) == [new.content]


async def test_cues_are_redacted_and_at_most_three(memory):
    stored = await memory.call(Remember(entity="db", fact=FACT, when=["connect to postgres://app:s3cr3tPw@db/shop"]))
    assert "s3cr3tPw" not in stored.when[0]
    with pytest.raises(InvalidInput, match=r"when.*at most 3"):
        Remember.parse({"entity": "db", "fact": FACT, "when": list("abcd")})
