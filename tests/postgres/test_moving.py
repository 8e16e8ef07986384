"""A store moves from SQLite to Postgres, and out of Postgres into a dump and back."""

import io
import json
import subprocess

from pensyve.models.audit import VerifyAudit
from pensyve.models.reads import Recall
from pensyve.models.status import Status
from pensyve.models.trust import Approve, Erase, Forget, Restore
from pensyve.models.writes import CreateEntity, EndEpisode, Observe, Remember
from pensyve.transfer.export.export_file import export_lines
from pensyve.transfer.export.restore import import_export
from tests.support.cluster import ADMIN, OWNER
from tests.support.programs import need

ERASED = Remember(entity="customer", fact="Their invoice is overdue")


async def fill(client):
    """Memories in every state. It gives the snapshot of the one that is forgotten."""
    await client.call(CreateEntity(name="ci", kind="tool"))
    old = await client.call(Remember(entity="api", fact="The api listens on port 80", event_time="2025-01-01"))
    await client.call(Remember(entity="api", fact="The api listens on port 8080", supersedes=old.id))
    await client.call(Remember(entity="部署", fact="部署前先运行migrate脚本 🚀", scope="user"))
    await client.acting(project="other").call(Remember(entity="api", fact="The other api has no port"))
    rule = await client.call(Remember(entity="git", fact="Never push to main", pinned=True, trigger="git push"))
    await client.call(Approve(memory_id=rule.id))
    turn = await client.call(Observe(content="[procedural] Free the port with fuser", about_entity="api"))
    await client.call(EndEpisode(episode_id=turn.episode_id, outcome="success", used=[rule.id]))
    await client.call(Erase(memory_id=(await client.call(ERASED)).id))
    await client.call(Remember(entity="cache", fact="The cache is on port 6379"))
    return (await client.call(Forget(entity="cache"))).snapshot_id


async def exported(client):
    return [line async for line in export_lines(client)]


async def answers(client):
    asked = [Recall(query="port"), Recall(query="port", as_of="2025-06-01"), Recall(query="部署")]
    return [(await client.call(request)).memories for request in asked]


async def test_export_and_import_move_a_store_whole(local, postgres_url, clients):
    snapshot, team = await fill(local), clients(postgres_url)
    lines = await exported(local)
    await import_export(team, io.BytesIO("".join(lines).encode()))
    await team.backend.fill_vectors(team.caller)

    def entries(lines):
        return sorted(json.dumps(json.loads(line), sort_keys=True) for line in lines[1:-1])

    assert entries(await exported(team)) == entries(lines)
    assert await answers(team) == await answers(local)
    assert (await team.call(Status())).stats == (await local.call(Status())).stats
    assert (await team.call(ERASED)).status == "blocked"
    assert (await team.call(Restore(id=snapshot))).restored_count == 1


async def test_a_dump_needs_an_exempt_role_and_restores_the_policies(cluster, shared_database, postgres_url, clients):
    def run(program, *arguments, **options):
        return subprocess.run([need(program), *arguments], capture_output=True, **options)

    team = clients(postgres_url)
    await fill(team)
    assert b"row-level security" in run("pg_dump", cluster.url(shared_database, OWNER)).stderr
    cluster.sql(
        shared_database, f"CREATE ROLE backup LOGIN BYPASSRLS PASSWORD '{cluster.password}' IN ROLE pg_read_all_data"
    )
    dump = run("pg_dump", "--format=custom", cluster.url(shared_database, "backup"), check=True).stdout
    copy = cluster.database("template0")
    run("pg_restore", "--dbname", cluster.url(copy, ADMIN), input=dump, check=True)

    restored = clients(cluster.url(copy))
    assert await answers(restored) == await answers(team)
    assert (await restored.call(VerifyAudit())).valid
    assert (await restored.call(Status())).problems == []
    assert (await restored.call(Remember(entity="api", fact="It was restored"))).status == "created"
