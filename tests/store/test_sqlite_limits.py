"""A disk that is full or read-only."""

import subprocess

import pytest

from pensyve.errors import StoreReadOnly
from pensyve.models.reads import Status
from pensyve.models.writes import Remember
from tests.support.product import BIN
from tests.support.programs import need, unavailable


async def test_a_full_disk_is_a_clear_error_and_writes_go_on_when_there_is_room(local):
    async def limit(pages):
        async with local.backend.store.write("default") as session:
            await session.run(f"PRAGMA max_page_count = {pages}")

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
