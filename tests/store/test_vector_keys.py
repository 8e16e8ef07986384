import numpy as np
import pytest

from pensyve.config import Settings
from pensyve.memory import LocalMemory
from pensyve.models.reads import Recall
from pensyve.models.tuning import Tuning
from pensyve.models.upkeep import FillVectors, RebuildWords
from pensyve.models.writes import Draft, Ingest, Remember
from pensyve.store.key_table import Scan
from pensyve.store.sqlite import driver


async def nearest(client, query, **more):
    tuning = Tuning(mode="vector", candidate_limit=1)
    return [each.content for each in (await client.call(Recall(query=query, limit=1, tuning=tuning, **more))).memories]


async def test_keys_held_in_memory_follow_what_another_process_does(local, encoder):
    other = LocalMemory(Settings.load(), encoder=encoder)
    await local.call(Remember(entity="pets", fact="The cat sleeps all day."))
    assert await nearest(local, "a barking puppy") == ["The cat sleeps all day."]
    await other.call(Remember(entity="pets", fact="The dog barks at night."), local.caller)
    assert await nearest(local, "a barking puppy") == ["The dog barks at night."]
    await other.call(RebuildWords(), local.caller)
    assert await nearest(local, "a barking puppy") == []
    await other.call(FillVectors(), local.caller)
    assert await nearest(local, "a barking puppy") == ["The dog barks at night."]
    await other.close()


@pytest.mark.parametrize("loads_extensions", sorted({False, driver.LOADS_EXTENSIONS}))
async def test_a_narrow_filter_still_fills_the_limit(local, monkeypatch, loads_extensions):
    monkeypatch.setattr(driver, "LOADS_EXTENSIONS", loads_extensions)
    drafts = [Draft(entity="dogs", content=f"Dog {n} barks.", source="imported") for n in range(60)]
    await local.call(Ingest(drafts=drafts))
    await local.call(Remember(entity="tax", fact="Returns are due in April."))
    assert await nearest(local, "a barking dog", entity="tax") == ["Returns are due in April."]
    assert await nearest(local, "a barking dog", entity="nothing") == []


@pytest.mark.parametrize("sampled_are_nearer", [False, True])
def test_a_large_scan_gives_exactly_the_nearest(sampled_are_nearer):
    distances = np.random.default_rng(0).binomial(384, 0.5, 20_000).astype(np.float32)
    distances[::16] -= 100 * sampled_are_nearer
    seqs = np.arange(len(distances))
    assert Scan(distances, seqs).closest(40) == sorted(seqs, key=lambda seq: (distances[seq], -seq))[:40]
