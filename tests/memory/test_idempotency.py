"""A write that release 1.0.0 carried out is still known when it is sent again, as a queued one is after an upgrade."""

import hashlib
import json

import pytest

from pensyve.memory.local import _fingerprint
from pensyve.models.caller import Caller
from pensyve.models.trust import Approve, Feedback
from pensyve.models.writes import AddMessage, Correct, EndEpisode, Observe, Remember

AS_RELEASED = {
    Remember: '{"entity":"a","fact":"b","confidence":0.8,"supersedes":null,"event_time":null,"scope":null,'
    '"pinned":null,"files":null,"trigger":null,"anchors":[]}',
    Observe: '{"content":"b","about_entity":"a","source_entity":null,"episode_id":null,"content_type":null,'
    '"event_time":null,"anchors":[]}',
    Correct: '{"memory_id":"0badf00d","content":"b","confidence":null,"anchors":[]}',
    AddMessage: '{"episode_id":"0badf00d","role":"a","content":"b","event_time":null}',
    EndEpisode: '{"episode_id":"0badf00d","outcome":null,"used":[]}',
    Feedback: '{"memory_id":"0badf00d","relevant":true}',
    Approve: '{"memory_id":"0badf00d"}',
}
CALLER = Caller(project="app", user_id="bob")


@pytest.mark.parametrize("kind", AS_RELEASED)
def test_a_fingerprint_is_the_released_one(kind):
    released = hashlib.sha256(repr([kind.__name__, AS_RELEASED[kind], "bob", None, None, "app"]).encode()).hexdigest()
    assert _fingerprint(kind.parse(json.loads(AS_RELEASED[kind])), CALLER) == released


def test_a_newer_field_counts_once_it_is_given():
    writes = [Remember(entity="a", fact="b", **more) for more in ({}, {"when": ["c"]}, {"metadata": {"c": 1}})]
    assert len({_fingerprint(write, CALLER) for write in writes}) == 3
