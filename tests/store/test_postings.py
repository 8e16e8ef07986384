"""What a reader keeps between transactions, or works out for itself, agrees with the database."""

import random

import pytest

from pensyve.config import Settings
from pensyve.memory import LocalMemory
from pensyve.models.capture import Capture, ListTriggers, Note
from pensyve.models.writes import Remember
from pensyve.store.filters import Filter
from pensyve.text.terms import terms

WORDS = [f"{head}{tail}" for head in ("lock", "größe", "queue", "λόγος", "shard") for tail in ("", "x", "y", "z")]


@pytest.mark.parametrize("limit", [3, 100])
async def test_words_are_ranked_as_fts5_ranks_them_while_the_store_grows(local, limit):
    rng, store, where = random.Random(0), local.backend.store, Filter(local.caller)
    for project in (local.caller.project, "another", local.caller.project):
        texts = [" ".join(rng.choices(WORDS, range(1, 21), k=rng.choice([2, 4, 9, 200]))) for _ in range(20)]
        notes = [Note(kind="answer", text=f"{text} in file_{n}.py") for n, text in enumerate(texts)]
        await local.acting(project=project).call(Capture(conversation="c", notes=notes, embed=False))
        for _ in range(10):
            asked = terms(" ".join([*rng.sample(WORDS, 3), "absent"]))
            async with store.read(local.caller.namespace) as reader, store.write(local.caller.namespace) as writer:
                ours, fts5 = [await session.index.by_terms(asked, where, limit) for session in (reader, writer)]
            assert ours == fts5 != []


async def test_a_rule_that_another_process_stores_is_listed_at_the_next_command(local, encoder):
    other = LocalMemory(Settings.load(), encoder=encoder)
    for _ in range(3):
        assert (await local.call(ListTriggers())).by_id == {}
    rule = await other.call(Remember(entity="db", fact="Dump it first.", trigger="alembic upgrade"), local.caller)
    await other.close()
    for _ in range(2):
        assert (await local.call(ListTriggers())).by_id == {rule.id: "alembic upgrade"}
        assert (await local.acting(project="another").call(ListTriggers())).by_id == {}
