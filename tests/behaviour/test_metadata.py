"""A program's own labels on a memory, and filters on them."""

import json
from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensyve.errors import InvalidInput
from pensyve.models.fields import MOST_RESULTS
from pensyve.models.metadata import pair
from pensyve.models.reads import Inspect, Recall
from pensyve.models.trust import Approve, Erase
from pensyve.models.writes import Correct, Observe, Remember
from pensyve.store.filters import metadata_lines

FACT = {"entity": "billing", "fact": "Refunds take five days"}
ODD = {"a.b": "50%_", 'q"': "it's\n\0", "部署": "Öl", "n": 1, "on": True, "none": None, "big": 10**30, "half": 0.5}


async def found(memory, filters, query="refunds"):
    return [each.id for each in (await memory.call(Recall(query=query, filters=filters))).memories]


async def test_a_filter_is_exact_equality_on_each_key(memory):
    stored = await memory.call(Remember(**FACT, metadata=ODD))
    await memory.call(Remember(entity="billing", fact="Refunds need a reason"))
    [listed] = (await memory.call(Inspect(filters={"n": 1.0}))).memories
    assert json.dumps(listed.metadata) == json.dumps(ODD)
    for filters in [ODD, *({key: value} for key, value in ODD.items())]:
        assert await found(memory, filters) == [stored.id]
    near = [{"n": "1"}, {"n": True}, {"on": 1}, {"N": 1}, {"部署": "öl"}, {"a.b": "50"}, {"b": "50%_"}, {"x": None}]
    for filters in [*near, {"big": 1}, {"n": 1, "on": False}]:
        assert await found(memory, filters, "*") == []


async def test_what_a_filter_hides_takes_no_results_place(memory):
    wanted = await memory.call(Observe(about_entity="office", content="Lunch is at noon", metadata={"team": "a"}))
    for number in range(6):
        await memory.call(Observe(about_entity="billing", content=f"Refund {number} ran", metadata={"team": "b"}))
    request = Recall(query="refund ran", filters={"team": "a"}, limit=1, tuning={"candidate_limit": 2})
    assert [each.id for each in (await memory.call(request)).memories] == [wanted.id]


async def test_a_repeat_adds_keys_and_another_value_is_another_memory(memory):
    first = await memory.call(Remember(**FACT, metadata={"team": "a"}))
    assert (await memory.call(Remember(**FACT))).metadata == {"team": "a"}
    again = await memory.call(Remember(**FACT, metadata={"ticket": 8}))
    assert (again.id, again.metadata) == (first.id, {"team": "a", "ticket": 8})
    other = await memory.call(Remember(**FACT, metadata={"team": "b"}))
    assert (other.status, other.conflicts) == ("created", [])
    assert await found(memory, {"team": "a", "ticket": 8}) == [first.id]
    assert await found(memory, {"team": "b"}) == [other.id]


async def test_an_agent_cannot_label_an_approved_memory(local):
    rule = await local.call(Remember(**FACT))
    await local.acting(source="user").call(Approve(memory_id=rule.id))
    labelled = await local.call(Remember(**FACT, metadata={"team": "a"}))
    assert await found(local, {"team": "a"}) == [labelled.id] != [rule.id]


async def test_a_correction_keeps_or_replaces_it(local):
    old = await local.call(Remember(**FACT, metadata={"team": "a", "v": 1}))
    new = await local.call(Remember(entity="billing", fact="Refunds take a day", supersedes=old.id, metadata={"v": 2}))
    for changes, expected in [
        ({"content": "Refunds are instant"}, {"team": "a", "v": 2}),
        ({"metadata": {"v": 3}}, {"v": 3}),
        ({"metadata": {}}, None),
    ]:
        new = await local.call(Correct(memory_id=new.id, **changes))
        assert new.metadata == expected


async def test_secrets_are_redacted_by_their_form_or_their_key(memory):
    labels = {"password": "Summer(2026)x", "db": "postgres://app:s3cr3tPw@db/app", "max_token": 4096, "note": 'a "b"'}
    stored = await memory.call(Remember(**FACT, metadata=labels))
    assert stored.metadata == labels | {"password": "[REDACTED]", "db": "postgres://app:[REDACTED]@db/app"}
    assert stored.redacted


async def test_erasing_takes_it_and_names_a_memory_whose_metadata_holds_the_name(local):
    await local.call(Remember(entity="Dana", fact="Prefers tea", metadata={"street": "Heronweg"}))
    kept = await local.call(Remember(**FACT, metadata={"asked_by": "Dana"}))
    assert kept.id[:8] in (await local.call(Erase(entity="Dana"))).notice
    assert not any(b"Heronweg" in file.read_bytes() for file in local.settings.path.glob("memory.db*"))


@pytest.mark.parametrize(
    ("labels", "named"),
    [({"a": [1]}, "flat"), ({"a": {}}, "flat"), ({"a": float("nan")}, "flat"), ({"": 1}, "key"), ("a=1", "object")],
)
def test_what_is_not_a_flat_object_is_refused(labels, named):
    with pytest.raises(InvalidInput, match=f"metadata .*{named}"):
        Remember.parse(FACT | {"metadata": labels})
    with pytest.raises(InvalidInput, match=f"filters .*{named}"):
        Recall.parse({"query": "a", "filters": labels})


def test_the_limit_is_in_bytes():
    Remember.parse(FACT | {"metadata": {"a": "é" * 2044}})
    with pytest.raises(InvalidInput, match="4 KB"):
        Remember.parse(FACT | {"metadata": {"a": "é" * 2045}})


TEXT = st.text('a1\n",:\\', max_size=4)
VALUE = TEXT | st.integers(0, 11) | st.booleans() | st.none()


@given(st.dictionaries(TEXT, VALUE), TEXT, VALUE)
def test_a_stored_pair_is_found_only_whole(labels, key, value):
    stored, [wanted] = ",".join(metadata_lines(labels)), metadata_lines({key: value})
    assert json.loads(f"{{{stored}}}") == labels
    assert (wanted in stored) == (key in labels and pair(key, labels[key]) == pair(key, value))


def test_the_cli_stores_filters_and_exports_it(product):
    product.cli("remember", *FACT.values(), "--metadata", '{"team": "a"}')
    product.cli("observe", "A refund ran", "--about-entity", "billing", "--metadata", '{"team": "b"}')
    [memory] = product.cli("recall", "*", "--filters", '{"team": "b"}')["memories"]
    assert memory["metadata"] == {"team": "b"}
    assert {"team": "a"} in [json.loads(line).get("metadata") for line in product.run("export").stdout.splitlines()]


async def test_the_most_keys_that_fit_make_one_statement(memory):
    labels = {first + second: 1 for first in ascii_lowercase for second in ascii_lowercase[:22]}
    stored = await memory.call(Remember(**FACT, metadata=labels))
    for narrowing in ({}, {"as_of": "2030-01-01"}):
        # The limit is the one that REST allows.
        request = Recall(query="refunds last week", filters=labels, **narrowing).but(
            limit=MOST_RESULTS if memory.backend.local else 5
        )
        assert [each.id for each in (await memory.call(request)).memories] == [stored.id]
