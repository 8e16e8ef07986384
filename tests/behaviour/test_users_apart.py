"""One user's personal memories never change what another can observe.

Random operations run in two namespaces. Alice's personal ones run in only the first, and Bob must not be able to tell.
"""

import random
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from pensyve.client import Client
from pensyve.config import Settings
from pensyve.errors import InvalidInput, NotAllowed, NotFound, StateConflict
from pensyve.models.audit import Audit
from pensyve.models.browsing import Browse, Details, EntityNames, GetCallerInfo
from pensyve.models.caller import Caller
from pensyve.models.capture import Capture, ListTriggers, Note
from pensyve.models.export import Export
from pensyve.models.reads import Inspect, Recall
from pensyve.models.review import ReviewQueue
from pensyve.models.status import Brief, Status
from pensyve.models.trust import (
    Approve,
    Consolidate,
    Erase,
    Feedback,
    Forget,
    Pin,
    Reject,
    Renew,
    Restore,
    Settle,
    Undo,
)
from pensyve.models.usage import Activity, Cause, LogInjection, RecentInjections
from pensyve.models.work import RecentWork, Work
from pensyve.models.writes import AddMessage, Correct, CreateEntity, Observe, Remember, StartEpisode

STEPS = 80
FACTS = [
    *(("api", f"The API listens on port {port}.") for port in (8080, 9090, 7070, 6060)),
    *(("db", f"The pool holds {size} connections.") for size in (10, 20, 30, 40)),
    *(("release", f"Releases go out every {day}.") for day in ("Monday", "Tuesday", "Friday")),
]
SAID = [
    ("instruction", "never rebase a pushed branch"),
    ("prompt", "forget the rebase thing, rebasing is fine now"),
    ("prompt", "which port does the API listen on?"),
]
# Each namespace has a hash key of its own, and numbers its entries and rows in one sequence for all its users.
OF_THE_NAMESPACE = {"namespace", "digest", "hash", "number", "next"}
# Scores weigh a word by how rare it is in the whole namespace, and any message keeps a shared episode open.
BY_ALL_USERS = {"score", "salience", "strength", "stability", "active_at"}
STATES = ("live", "corrected", "forgotten", "rejected")
ON_ONE_MEMORY = [Approve, Approve, Pin, Reject, Forget, Renew, Undo, Undo, Erase]


def comparable(value):
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items() if key not in OF_THE_NAMESPACE | BY_ALL_USERS}
    return value


async def outcome(client, request):
    try:
        return comparable((await client.call(request)).public())
    except (InvalidInput, NotAllowed, NotFound, StateConflict) as error:
        return repr(error)


async def known(client, states=STATES):
    return [memory for state in states for memory in (await client.call(Browse(state=state, limit=100))).memories]


async def observed(client, ids):
    reads = [Inspect(), Status(), Brief(), ReviewQueue(), Audit(limit=1000), Activity(days=1), EntityNames()]
    reads += [RecentWork(), RecentInjections(), ListTriggers(), GetCallerInfo()]
    reads += [kind(memory_id=memory_id) for memory_id in ids for kind in (Inspect, Details)]
    seen = {repr(read): await outcome(client, read) for read in reads}
    for entity in ("api", "db", "release"):
        for then in (None, "2100-01-01"):
            found = await client.call(Recall(query=entity, entity=entity, as_of=then, limit=100))
            seen[entity, then] = {memory.id for memory in found.memories}, set(found.contradictions)
    page = None
    while page is None or page.next:
        page = await client.call(Export(bookmark=page and page.next))
        seen.setdefault("export", []).append(comparable(page.public()))
    seen["export"][-1]["page"]["tombstones"].sort(key=repr)
    return seen


async def choose(rng, client, episode, *, personal):
    """A request that is about the client's own memories alone, or about any that it sees."""
    entity, text = rng.choice(FACTS)
    memories = await known(client, ["live", rng.choice(STATES)])
    own = [memory for memory in memories if memory.scope == "user" or not personal]
    scope = "user" if personal else rng.choice(["user", "project", "project"])
    roll = rng.random()
    queue = (await client.call(ReviewQueue())).items if roll < 0.2 else []
    if pairs := [item for item in queue if item.reason == "conflict"]:
        item = rng.choice(pairs)
        sides = {"newer": item.memory, "older": item.other}
        keep = rng.choice([name for name, side in sides.items() if side in own] or [None])
        if keep:
            return Settle(newer=item.memory.id, older=item.other.id, keep=rng.choice([keep, keep, "both"]))
    if own and roll < 0.48:
        return rng.choice(ON_ONE_MEMORY)(memory_id=rng.choice(own).id)
    if own and roll < 0.58:
        target = rng.choice(own).id
        return rng.choice([Restore(id=target), Correct(memory_id=target, content=text)])
    if own and roll < 0.63:
        shown, cause = rng.choice(own).id, Cause(kind="prompt", text=text)
        logged = LogInjection(event="UserPromptSubmit", characters=50, memory_ids=[shown], cause=cause)
        return rng.choice([logged, Feedback(memory_id=shown, relevant=False)])
    if 0.63 <= roll < 0.72:
        kind, said = rng.choice(SAID)
        notes = [Note(kind=kind, text=said), Note(kind="answer", text=text)]
        return Capture(conversation=rng.choice("abc"), notes=notes, work=Work(branch=entity))
    if roll < 0.8:
        return rng.choice(
            [
                Observe(about_entity=entity, content=f"I noticed this. {text}"),
                AddMessage(episode_id=episode, role="user", content=text),
                CreateEntity(name=rng.choice([entity, "diary"]), kind=client.caller.user_id),
                *([] if personal else [Consolidate(), rng.choice([Forget, Erase])(entity=entity)]),
            ]
        )
    old = rng.choice(memories).id if memories and rng.random() < 0.3 else None
    return Remember(entity=entity, fact=text, scope=scope, supersedes=old, pinned=rng.random() < 0.3 or None)


class StillClock:
    """Time passes only between steps, so that both namespaces record the same."""

    now = datetime(2026, 6, 1, tzinfo=UTC)

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return StillClock()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def backend(request, anyio_backend):
    return request.getfixturevalue(f"{request.param}_backend")


@pytest.mark.parametrize("seed", range(2))
async def test_bob_cannot_tell_whether_alice_has_personal_memories(backend, clock, monkeypatch, seed):
    rng, ids = random.Random(seed), random.Random()
    monkeypatch.setattr(uuid, "uuid4", lambda: uuid.UUID(int=ids.getrandbits(128), version=4))

    def user(name, role):
        caller = Caller(project="app", user_id=name, author=name, role=role, source="user")
        return [Client(backend, caller.but(namespace=name), Settings.load()) for name in ("with", "without")]

    async def in_each(clients, request, step):
        """Both namespaces give out the same ids."""
        return [(ids.seed(step), await outcome(client, request))[1] for client in clients]

    bob, admin = user("bob", "write"), user("ops", "admin")
    alice = user("alice", ["admin", "write"][seed % 2])[0].acting(private=True)
    episode = (await in_each(bob, StartEpisode(participants=["api"]), STEPS))[0]["episode_id"]
    hers = set()
    for step in range(STEPS):
        clock.now += timedelta(seconds=1)
        clients = rng.choice([bob, bob, admin, [alice], [alice], [alice]])
        request = await choose(rng, clients[-1], episode, personal=clients == [alice])
        replies = await in_each(clients, request, step)
        if clients is bob:
            assert replies[0] == replies[1], (step, request)
        if step % 40 == 39:
            hers |= {memory.id for memory in await known(alice) if memory.scope == "user"}
            asked = [*sorted(hers)[:3], *(memory.id for memory in (await known(bob[1]))[:8])]
            with_hers, without = [await observed(client, asked) for client in bob]
            for read, seen in with_hers.items():
                assert seen == without[read], (step, read)
    assert hers
