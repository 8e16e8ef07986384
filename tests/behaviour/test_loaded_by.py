"""A host is not given what it loads by itself, whichever release marked it."""

import pytest

from pensyve.models.export import MemoryEntry
from pensyve.models.status import Brief
from pensyve.models.writes import Draft, Ingest

RULE = {"entity": "tools", "content": "Use uv", "source": "imported", "pinned": True}


@pytest.mark.parametrize(
    ("mark", "briefed"),
    [
        ({"loaded_by": None}, ["claude", "codex", "code", "gemini"]),
        ({"loaded_by": "codex"}, ["claude", "code", "gemini"]),
        ({"loaded_by": "both"}, ["code", "gemini"]),
        ({"loaded_by_hosts": ["claude", "gemini"]}, ["codex", "code"]),
    ],
)
async def test_only_the_other_hosts_are_briefed(memory, mark, briefed):
    await memory.call(Ingest(drafts=[Draft.parse(RULE | mark)]))
    hosts = ("claude", "codex", "code", "gemini")
    assert [host for host in hosts if (await memory.call(Brief(host=host))).pinned] == briefed


@pytest.mark.parametrize(
    ("hosts", "told"),
    [([], None), (["gemini"], None), (["codex", "gemini"], "codex"), (["claude", "codex", "gemini"], "both")],
)
def test_a_reply_has_a_value_that_release_1_0_0_can_parse_and_loses_no_host(hosts, told):
    reply = MemoryEntry.model_construct(**RULE, loaded_by_hosts=hosts).model_dump(mode="json")
    assert reply["loaded_by"] == told
    assert Draft.parse(RULE | {name: reply[name] for name in ("loaded_by", "loaded_by_hosts")}).loaded_by_hosts == hosts
