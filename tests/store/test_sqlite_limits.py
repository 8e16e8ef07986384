"""A disk that is full or read-only, and a machine that is busy."""

import subprocess

import pytest

from pensyve.errors import StoreReadOnly
from pensyve.models.reads import Recall
from pensyve.models.status import Status
from pensyve.models.writes import Remember
from pensyve.store.sqlite import session
from tests.support.product import BIN, Product, ToolFailed, context_of
from tests.support.programs import need, unavailable


async def test_a_full_disk_is_a_clear_error_and_writes_go_on_when_there_is_room(local):
    async def limit(pages):
        async with local.backend.store.write("default") as writer:
            await writer.run(f"PRAGMA max_page_count = {pages}")

    await local.call(Remember(entity="a", fact="Stored before"))
    await limit(1)
    with pytest.raises(StoreReadOnly, match="is full"):
        await local.call(Remember(entity="a", fact="many words " * 2000))
    await limit(10**6)
    await local.call(Remember(entity="a", fact="Stored after"))
    assert (await local.call(Status())).stats.total_memories == 2


def test_a_store_on_a_read_only_disk_is_recalled_from_and_says_so_once(product, tmp_path):
    def on_read_only_disk(*arguments, stdin=""):
        mount = 'mount --bind -o ro "$PENSYVE_PATH" "$PENSYVE_PATH" && exec "$@"'
        command = [need("unshare"), "-rm", "sh", "-c", mount, "sh", *arguments]
        env = product.env | {"TMPDIR": str(tmp_path)}
        return subprocess.run(command, cwd=product.project, env=env, input=stdin, capture_output=True, encoding="utf-8")

    product.cli("remember", "api", "Lunch is at noon")
    if on_read_only_disk("true").returncode:
        unavailable("this user cannot make a mount namespace")
    assert "Lunch is at noon" in on_read_only_disk(BIN / "pensyve", "recall", "lunch").stdout
    assert "read-only" in on_read_only_disk(BIN / "pensyve", "remember", "a", "b").stderr
    start = '{"hook_event_name": "SessionStart", "session_id": "s"}'
    first, second = (on_read_only_disk(BIN / "pensyve", "hook", stdin=start).stdout for _ in range(2))
    assert "systemMessage" in first
    assert "systemMessage" not in second


class OnSmallDisk(Product):
    """The home is a tmpfs of 8 MB, in a mount namespace that only these commands enter."""

    def __init__(self, root):
        super().__init__(root, TMPDIR=str(root))
        self.without_model().home.mkdir()
        mount = 'mount -t tmpfs -o size=8m tmpfs "$PENSYVE_PATH" && echo mounted && exec cat'
        self.holder = subprocess.Popen(
            [need("unshare"), "-rm", "sh", "-c", mount], env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._enter = [need("nsenter"), "-t", str(self.holder.pid), "-U", "-m", "--preserve-credentials"]

    def command(self, name):
        return [*self._enter, f"--wdns={self.project}", BIN / name]

    def shell(self, script):
        subprocess.run([*self._enter, "sh", "-c", f'cd "$PENSYVE_PATH" && {script}'], env=self.env, check=True)

    def fill(self):
        self.shell("! head -c 9000000 /dev/zero >filler 2>/dev/null")


@pytest.fixture
def small(tmp_path):
    product = OnSmallDisk(tmp_path)
    with product.holder:
        if not product.holder.stdout.readline():
            unavailable("this user cannot make a mount namespace")
        yield product


def messages(server, **fields):
    replies = [server.hook("SessionStart", source="startup", **fields)]
    replies += [server.hook("UserPromptSubmit", prompt="when is lunch?", **fields) for _ in range(2)]
    assert "pensyve_recall" in context_of(replies[0])
    return "\n".join(reply.get("systemMessage", "") for reply in replies)


@pytest.mark.slow
@pytest.mark.parametrize("temporary_folder", ["has room", "is full too"])
def test_on_a_full_disk_a_new_server_recalls_says_why_once_and_writes_when_there_is_room(small, temporary_folder):
    if temporary_folder == "is full too":
        small.env["TMPDIR"] = str(small.home)
    small.cli("remember", "api", "Lunch is at noon")
    small.fill()
    with small.mcp() as server:
        assert server.recall_ids("lunch")
        assert messages(server, transcript_path=str(small.root / "transcript.jsonl")).count("is full") == 1
        with pytest.raises(ToolFailed, match="is full"):
            server.call("remember", entity="api", fact="Dinner is at six")
        status = server.call("status")
        assert status["health"] != "ok"
        assert any("is full" in problem for problem in status["problems"])
        small.shell("rm filler")
        server.call("remember", entity="api", fact="Dinner is at six")
        assert server.recall_ids("dinner")
        assert "is full" not in messages(server)


@pytest.mark.slow
def test_a_disk_that_fills_under_a_server_that_then_dies_loses_nothing_and_can_be_backed_up(small):
    with small.mcp() as server:
        server.call("remember", entity="api", fact="Lunch is at noon")
        small.fill()
        with pytest.raises(ToolFailed, match="is full"):
            server.call("remember", entity="api", fact="many words " * 500)
        assert server.recall_ids("lunch")
        server.process.kill()
    small.shell("rm memory.db-shm && ! head -c 9000000 /dev/zero >>filler 2>/dev/null")
    assert small.cli("recall", "lunch")["memories"]
    assert small.cli("backup", small.root / "rescue.db")["bytes"]


@pytest.mark.slow
def test_a_server_that_starts_on_a_read_only_disk_writes_once_it_is_writable(small):
    small.cli("remember", "api", "Lunch is at noon")
    small.shell('mount -o remount,bind,ro "$PENSYVE_PATH"')
    with small.mcp() as server:
        assert server.recall_ids("lunch")
        with pytest.raises(ToolFailed, match="read-only"):
            server.call("remember", entity="api", fact="Dinner is at six")
        assert messages(server).count("read-only") == 1
        small.shell('mount -o remount,bind,rw "$PENSYVE_PATH"')
        server.call("remember", entity="api", fact="Dinner is at six")
        assert server.recall_ids("dinner")
        assert "read-only" not in messages(server)


async def test_the_log_shrinks_after_a_large_transaction(local):
    store = local.backend.store
    async with store.write("default") as session:
        await session.run("INSERT INTO search_payloads VALUES (-1, zeroblob(20000000))")
    log = store.file.with_name("memory.db-wal")
    assert log.stat().st_size > 20e6
    await local.call(Remember(entity="a", fact="Stored after"))
    assert log.stat().st_size < 11e6


async def test_a_read_survives_being_interrupted_at_any_statement(local, monkeypatch):
    """On a busy machine, any statement can outlast the time that it is given on the event loop."""
    await local.call(Remember(entity="api", fact="Lunch is at noon"))
    monkeypatch.setattr(session, "_QUICK_SECONDS", -1)
    monkeypatch.setattr(session, "_STEPS_BETWEEN_LOOKS", 1)
    for _ in range(2):
        assert [memory.content for memory in (await local.call(Recall(query="lunch"))).memories] == ["Lunch is at noon"]
