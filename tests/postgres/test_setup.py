import traceback

import anyio
import pytest

from pensyve.errors import InvalidInput, StoreCorrupt, StoreReadOnly, Unavailable
from pensyve.models.reads import Recall
from pensyve.models.status import Status
from pensyve.models.writes import Remember
from pensyve.store.migrations import Migration
from pensyve.store.postgres import schema
from tests.support.cluster import ADMIN, OWNER, SERVING, free_port
from tests.support.product import Product

FACT = Remember(entity="api", fact="The api listens on port 80")


async def test_an_owner_sets_up_an_empty_database_however_many_start_at_once(cluster, clients):
    url = cluster.url(cluster.database(), OWNER)
    starters = [clients(url) for _ in range(6)]
    async with anyio.create_task_group() as tasks:
        for starter in starters:
            tasks.start_soon(starter.call, FACT)
    status = await starters[0].call(Status())
    assert status.stats.total_memories == 1
    assert status.problems == []


def test_a_role_with_only_dml_grants_serves_once_migrate_has_run(cluster, tmp_path, encoder):
    database = cluster.database()
    serving = Product(tmp_path / "serving", PENSYVE_DATABASE_URL=cluster.url(database))
    owner = Product(tmp_path / "owner", PENSYVE_DATABASE_URL=cluster.url(database, OWNER))
    refused = serving.run("status")
    assert refused.returncode == 1
    assert "pensyve migrate --grant" in refused.stderr
    assert refused.stderr.count("\n") == 1

    applied = owner.cli("migrate", "--grant", SERVING)
    assert applied == {"applied": [migration.name for migration in schema.MIGRATIONS], "granted": [SERVING]}
    stored = serving.cli("remember", "api", "The api listens on port 80")
    assert [memory["id"] for memory in serving.cli("recall", "port")["memories"]] == [stored["id"]]
    held = cluster.sql(
        database,
        "SELECT DISTINCT privilege_type FROM information_schema.table_privileges WHERE grantee = %s",
        [SERVING],
    )
    assert sorted(held) == [("DELETE",), ("INSERT",), ("SELECT",), ("UPDATE",)]


def test_migrate_without_a_url_says_what_it_is_for(product):
    assert "PENSYVE_DATABASE_URL" in product.run("migrate").stderr


async def test_only_the_owner_grants_and_only_to_a_role_that_exists(cluster, stores):
    database = cluster.database()
    owner, serving = stores(cluster.url(database, OWNER)), stores(cluster.url(database))
    with pytest.raises(InvalidInput, match="no role"):
        await owner.migrate(['nobody"; --'])
    assert await owner.migrate()
    with pytest.raises(Unavailable, match="pensyve migrate --grant"):
        await serving.problems()
    assert await owner.migrate([SERVING]) == []
    assert await serving.problems() == []
    with pytest.raises(Unavailable, match="does not own"):
        await serving.migrate([SERVING])


@pytest.mark.parametrize("name", ["0000_notes", "0004_notes", "9999_notes"])
async def test_an_upgrade_protects_and_grants_its_tables_and_older_servers_only_read(
    cluster, own_database, clients, stores, monkeypatch, name
):
    older = clients(cluster.url(own_database))
    await older.call(FACT)
    with monkeypatch.context() as newer:
        notes = Migration(name, "CREATE TABLE notes (namespace TEXT NOT NULL)")
        newer.setattr(schema, "MIGRATIONS", sorted([*schema.MIGRATIONS, notes]))
        newer.setattr(schema, "TABLES", [*schema.TABLES, "notes"])
        serving = stores(cluster.url(own_database))
        with pytest.raises(Unavailable, match="pensyve migrate"):
            await serving.problems()
        assert await stores(cluster.url(own_database, OWNER)).migrate() == [name]
        for namespace in ("one", "two"):
            async with serving.write(namespace) as session:
                await session.run("INSERT INTO notes VALUES (:namespace)")
                assert await session.run("SELECT * FROM notes") == [{"namespace": namespace}]

    with pytest.raises(StoreReadOnly, match="newer"):
        await older.call(FACT)
    assert (await older.call(Recall(query="port"))).memories
    assert "newer" in (await older.call(Status())).problems[0]


async def test_an_upgrade_indexes_the_paths_that_were_stored_before_it(cluster, own_database, stores, clients):
    client = clients(cluster.url(own_database))
    stored = await client.call(FACT.but(files=["api/"]))
    cluster.sql(own_database, "DROP TABLE search_paths; DELETE FROM migrations WHERE name = '0013_paths'")
    assert await stores(cluster.url(own_database, OWNER)).migrate() == ["0013_paths"]
    assert [memory.id for memory in (await client.call(Recall(query="port", files=["api/a.py"]))).memories] == [
        stored.id
    ]


async def test_status_warns_of_a_role_that_is_exempt_from_the_policies(cluster, shared_database, postgres_url, clients):
    cluster.sql(shared_database, f"CREATE ROLE exempt LOGIN BYPASSRLS PASSWORD '{cluster.password}' IN ROLE {SERVING}")
    for role in (ADMIN, "exempt"):
        [problem] = (await clients(cluster.url(shared_database, role)).call(Status())).problems
        assert f"role {role} is a superuser or has BYPASSRLS" in problem
    assert (await clients(postgres_url).call(Status())).problems == []


async def test_a_policy_that_was_turned_off_is_reported_and_migrate_restores_it(cluster, own_database, stores):
    cluster.sql(own_database, "ALTER TABLE audit NO FORCE ROW LEVEL SECURITY; DROP POLICY tenant ON episodes")
    serving = stores(cluster.url(own_database))
    [problem] = await serving.problems()
    assert "audit" in problem
    assert "episodes" in problem
    await stores(cluster.url(own_database, OWNER)).migrate()
    assert await serving.problems() == []


@pytest.mark.parametrize("table", ["migrations", "memories"])
async def test_another_programs_table_is_left_alone(cluster, stores, table):
    database = cluster.database()
    cluster.sql(database, f"CREATE TABLE {table} (id int, namespace text)", role=OWNER)
    with pytest.raises(StoreCorrupt, match="database of its own"):
        await stores(cluster.url(database, OWNER)).problems()
    assert cluster.sql(database, "SELECT tablename, rowsecurity FROM pg_tables WHERE schemaname = 'public'") == [
        (table, False)
    ]


@pytest.mark.parametrize(("options", "remedy"), [("", "CREATE EXTENSION vector"), ("ENCODING 'LATIN1'", "'UTF8'")])
async def test_an_unfit_database_is_refused_with_the_remedy(cluster, stores, options, remedy):
    with pytest.raises(Unavailable, match=remedy):
        await stores(cluster.url(cluster.database("template0", options), OWNER)).migrate()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://pensyve:{a}{b}@127.0.0.1:{port}/postgres", "password authentication failed"),
        ("postgresql://pensyve:{a}{b}@127.0.0.1:{closed}/postgres", "refused"),
        ("host=127.0.0.1 port={port} user=pensyve password={a}{b}", "password authentication failed"),
        ("postgresql://pensyve:{a}@{b}@127.0.0.1:{port}/postgres", "malformed"),
        ("postgresql://pensyve:{a}/{b}@127.0.0.1:{port}/postgres", "malformed"),
        ("postgresql://pensyve:{a}%zz{b}@127.0.0.1:{port}/postgres", "malformed"),
        ("mysql://pensyve:{a}{b}@127.0.0.1:{port}/postgres", "malformed"),
    ],
)
async def test_a_failed_connection_names_its_cause_and_never_the_password(cluster, stores, url, cause):
    halves = {"a": cluster.password[:8][::-1] + "x", "b": cluster.password[8:][::-1]}
    with pytest.raises(Unavailable, match=cause) as failure:
        await stores(url.format(port=cluster.port, closed=free_port(), **halves)).problems()
    told = "".join(traceback.format_exception(failure.value))
    assert not any(half in told for half in halves.values())
    assert "\n" not in str(failure.value)


async def test_a_damaged_page_is_found(cluster, own_database, clients):
    client = clients(cluster.url(own_database))
    await client.call(FACT)
    assert await client.backend.store.check() == []
    cluster.sql(own_database, "CHECKPOINT")
    [(file,)] = cluster.sql(
        own_database, "SELECT current_setting('data_directory') || '/' || pg_relation_filepath('memories')"
    )
    cluster.stop()
    async with await anyio.open_file(file, "r+b") as table:
        await table.seek(8000)
        await table.write(b"damage")
    cluster.start()
    [damage] = await client.backend.store.check()
    assert damage.startswith("memories: ")


async def test_an_owner_migrates_the_hosts_that_load_a_memory_despite_row_level_security(cluster, clients, stores):
    database = cluster.database()
    url = cluster.url(database, OWNER)
    await clients(url).call(FACT)
    cluster.sql(database, "ALTER TABLE memories DROP COLUMN loaded_by_hosts")
    cluster.sql(database, "UPDATE memories SET loaded_by = 'both'")
    cluster.sql(database, "DELETE FROM migrations WHERE name = '0010_loaded_by_hosts'")
    assert await stores(url).migrate() == ["0010_loaded_by_hosts"]
    assert cluster.sql(database, "SELECT loaded_by_hosts FROM memories") == [('["claude","codex"]',)]
    assert await stores(url).problems() == []
