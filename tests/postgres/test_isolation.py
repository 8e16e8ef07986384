"""Each of the two layers is tested with the other off, and shown to be what holds by turning off both."""

import re

import pytest

from pensyve.errors import Unavailable
from pensyve.models.audit import Audit, VerifyAudit
from pensyve.models.caller import Checkout
from pensyve.models.export import Export
from pensyve.models.reads import Inspect, Recall, RecallGrouped, Relevant
from pensyve.models.review import ReviewQueue
from pensyve.models.status import Brief, Status
from pensyve.models.trust import Approve, Erase, Feedback, Forget, Reject, Restore
from pensyve.models.upkeep import CheckIndex, DailyUpkeep, FillVectors, RebuildWords
from pensyve.models.usage import LogInjection
from pensyve.models.writes import CreateEntity, EndEpisode, Observe, Remember, StartEpisode
from pensyve.store.postgres import session as postgres_session
from tests.support.cluster import OWNER, SERVING
from tests.support.postgres import unscoped_tables

PREDICATE = re.compile(r"(\w+\.)?namespace = :namespace")
ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def tenant_tables(cluster, database):
    """From the catalogue, so that a table which the store overlooks is among them."""
    query = "SELECT table_name FROM information_schema.columns WHERE table_schema = 'public' AND column_name = %s"
    return sorted(name for (name,) in cluster.sql(database, query, ["namespace"]))


def rows_of(cluster, database, namespace):
    return {
        table: cluster.sql(database, f"SELECT t::text FROM {table} t WHERE namespace = %s ORDER BY 1", [namespace])
        for table in tenant_tables(cluster, database)
    }


def relax_policies(cluster, database):
    for table in tenant_tables(cluster, database):
        cluster.sql(database, f"ALTER POLICY tenant ON {table} USING (TRUE) WITH CHECK (TRUE)")


def remove_predicates(monkeypatch):
    translated = postgres_session.translated
    monkeypatch.setattr(postgres_session, "translated", lambda sql: translated(PREDICATE.sub("TRUE", sql)))


async def tour(client):
    """Reads and changes of every kind. It gives all the replies, in order."""
    client = client.acting(project=None, checkout=Checkout(name="app", folder="folder:app"))
    replies = []

    async def call(request, **caller):
        replies.append(await client.acting(**caller).call(request))
        return replies[-1]

    await call(CreateEntity(name="ci", kind="tool"))
    old = await call(Remember(entity="api", fact="The api listens on port 80"), idempotency_key="first")
    await call(Remember(entity="api", fact="The api listens on port 8080", supersedes=old.id))
    await call(Remember(entity="build", fact="We install packages with npm"))
    await call(Remember(entity="build", fact="We switched from npm to pnpm to install packages"))
    rule = await call(Remember(entity="git", fact="Never push to main", pinned=True, trigger="git push"))
    guess = await call(Remember(entity="git", fact="Always squash commits", pinned=True))
    await call(ReviewQueue())
    await call(Approve(memory_id=rule.id))
    await call(Reject(memory_id=guess.id))
    episode = await call(StartEpisode(participants=["user", "customer"]))
    await call(Observe(content="The port is set in api_config.py", about_entity="api", episode_id=episode.episode_id))
    await call(Observe(content="Their invoice is overdue", about_entity="customer", episode_id=episode.episode_id))
    await call(EndEpisode(episode_id=episode.episode_id, outcome="success", used=[rule.id]))
    await call(Feedback(memory_id=rule.id, relevant=True))
    await call(LogInjection(event="SessionStart", characters=10, memory_ids=[rule.id]))
    await call(Restore(id=(await call(Forget(entity="api"))).snapshot_id))
    await call(Erase(entity="customer"))
    await call(RebuildWords())
    await call(FillVectors())
    await call(DailyUpkeep())
    for request in (
        Recall(query="which port does api_config.py set", limit=50),
        Recall(query="port", as_of="2100-01-01"),
        RecallGrouped(query="port"),
        Relevant(prompt="Which port does the api listen on?"),
        Inspect(),
        Inspect(entity="api"),
        Inspect(memory_id=old.id),
        Brief(),
        Status(),
        Audit(limit=1000),
        VerifyAudit(),
        CheckIndex(),
        Export(),
    ):
        await call(request)
    return [reply.model_dump_json() for reply in replies]


@pytest.mark.parametrize("off", ["policies", "predicates"])
async def test_either_layer_alone_keeps_twin_tenants_apart(cluster, own_database, clients, monkeypatch, off):
    url = cluster.url(own_database)
    first = await tour(clients(url, "first"))
    before = rows_of(cluster, own_database, "first")
    relax_policies(cluster, own_database) if off == "policies" else remove_predicates(monkeypatch)

    second = await tour(clients(url, "second"))

    assert rows_of(cluster, own_database, "first") == before
    assert set(ID.findall("".join(first))).isdisjoint(ID.findall("".join(second)))
    assert [len(ID.findall(reply)) for reply in second] == [len(ID.findall(reply)) for reply in first]
    after = rows_of(cluster, own_database, "second")
    assert {table: len(rows) for table, rows in after.items()} == {table: len(rows) for table, rows in before.items()}
    assert all(before[table] for table in ("memories", "episodes", "audit", "tombstones", "replies", "search_keys"))


async def test_with_both_layers_off_one_tenant_reads_and_erases_anothers(cluster, own_database, clients, monkeypatch):
    owner, stranger = (clients(cluster.url(own_database), name) for name in ("owner", "stranger"))
    stored = await owner.call(Remember(entity="api", fact="The api listens on port 80"))

    remove_predicates(monkeypatch)
    assert [found.id for found in (await owner.call(Recall(query="port"))).memories] == [stored.id]
    assert (await stranger.call(Recall(query="port"))).memories == []
    assert (await stranger.call(Forget(entity="api"))).forgotten_count == 0

    relax_policies(cluster, own_database)
    assert [found.id for found in (await stranger.call(Recall(query="port"))).memories] == [stored.id]
    assert (await stranger.call(Forget(entity="api"))).forgotten_count == 1


async def test_every_statement_names_the_namespace_for_each_table(postgres_url, clients, monkeypatch):
    sent, translated = set(), postgres_session.translated
    monkeypatch.setattr(postgres_session, "translated", lambda sql: sent.add(sql) or translated(sql))
    await tour(clients(postgres_url))
    assert len(sent) > 60
    assert [sql for sql in sent if unscoped_tables(sql)] == []
    assert all(unscoped_tables(PREDICATE.sub("TRUE", sql, count=1)) for sql in sent if sql.startswith("DELETE"))


def test_every_table_but_migrations_has_a_namespace_and_a_forced_policy(cluster, shared_database):
    tables = cluster.sql(
        shared_database,
        "SELECT relname, relrowsecurity AND relforcerowsecurity,"
        " (SELECT count(*) FROM pg_policy WHERE polrelid = c.oid)"
        " FROM pg_class c WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p', 'v', 'm')",
    )
    expected = [(name, True, 1) for name in tenant_tables(cluster, shared_database)]
    assert sorted(tables) == sorted([*expected, ("migrations", False, 0)])


@pytest.mark.parametrize("role", [SERVING, OWNER])
async def test_without_a_namespace_no_row_is_seen_even_by_the_owner(
    cluster, shared_database, postgres_url, clients, role
):
    await clients(postgres_url).call(Remember(entity="api", fact="The api listens on port 80"))
    assert cluster.sql(shared_database, "SELECT count(*) FROM memories") == [(1,)]
    assert cluster.sql(shared_database, "SELECT count(*) FROM memories", role=role) == [(0,)]


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO entities (namespace, entity_key, name) VALUES (:target, 'b', 'b')",
        "UPDATE entities SET namespace = :target",
    ],
)
async def test_a_row_cannot_be_put_into_another_namespace(postgres_url, stores, statement):
    store = stores(postgres_url)
    async with store.write("mine") as session:
        await session.run("INSERT INTO entities (namespace, entity_key, name) VALUES (:namespace, 'a', 'a')")
    with pytest.raises(Unavailable, match="row-level security"):
        async with store.write("mine") as session:
            await session.run(statement, target="theirs")
    async with store.write("mine") as session:
        await session.run(statement, target="mine")


@pytest.mark.parametrize("name", ["o'brien", "a\\'; RESET ALL; --", "%s $1 :name", "团队", " keys"])
async def test_a_namespace_is_only_ever_text(postgres_url, stores, name):
    async with stores(postgres_url).read(name) as session:
        assert await session.run("SELECT current_setting('pensyve.namespace') AS scope") == [{"scope": name}]
