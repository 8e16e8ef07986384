"""When two texts are one: for repeats, for tombstones, and against the hashes of release 1.0.0."""

import hmac

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensyve.models.fields import normalised
from pensyve.models.trust import Erase, Reject
from pensyve.models.writes import Remember
from pensyve.store import namespaces


def released_digest(key, text):
    return hmac.digest(key.encode(), normalised(text).encode(), "sha256")[:16].hex()


async def remember(client, fact):
    return await client.call(Remember(entity="tools", fact=fact))


@pytest.fixture(params=["now", "1.0.0"])
def store_first(request, local, monkeypatch):
    async def store(fact):
        with monkeypatch.context() as patch:
            if request.param == "1.0.0":
                patch.setattr(namespaces, "digest", released_digest)
            return await remember(local, fact)

    return store


SAME = [
    ("Stylelint runs on SCSS only", "Stylelint runs on SCSS only."),
    ("Flaky tests may be skipped.", "flaky tests  may be skipped"),
    ("Call the exporter with -V.", "call the exporter with -V"),
    ("部署前先运行脚本。", "部署前先运行脚本"),
]


@pytest.mark.parametrize(("first", "second"), SAME)
async def test_a_repeat_reinforces(local, store_first, first, second):
    stored = await store_first(first)
    again = await remember(local, second)
    assert (again.status, again.id, again.conflicts) == ("reinforced", stored.id, [])


@pytest.mark.parametrize(("first", "second"), SAME)
@pytest.mark.parametrize("removal", [Reject, Erase])
async def test_a_repeat_of_what_was_removed_is_blocked(local, store_first, removal, first, second):
    await local.call(removal(memory_id=(await store_first(first)).id))
    assert (await remember(local, second)).status == "blocked"


@pytest.mark.parametrize(
    ("first", "second"),
    [("Export with -v", "Export with -V"), ("Export with -V", "Export with -v"), ("Run git add .", "Run git add")],
)
async def test_a_flags_case_and_a_dot_that_is_an_argument_count(local, store_first, first, second):
    await store_first(first)
    other = await remember(local, second)
    assert (other.status, other.content) == ("created", second)


async def test_rejecting_the_wrong_flag_leaves_room_for_the_right_one(memory):
    await memory.call(Reject(memory_id=(await remember(memory, "Export with -v")).id))
    assert (await remember(memory, "Export with -V")).status == "created"


@given(st.text(st.sampled_from("aV -./。ß\né"), max_size=12))
def test_any_text_is_still_found_by_the_hash_that_it_was_released_with(text):
    assert released_digest("key", text) in namespaces.digests("key", text)
