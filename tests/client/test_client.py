"""What the client adds on the user's machine."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from pensyve.client import client as door
from pensyve.config import Settings
from pensyve.errors import Unavailable
from pensyve.models.status import Status
from pensyve.models.trust import Forget
from tests.remote.test_outbox import bad_gateway


async def test_health_recovers_with_the_gateway_and_the_failure_stays_listed(gateway, tmp_path):
    client, gateway.trouble = await gateway.remote().at(tmp_path), bad_gateway
    with pytest.raises(Unavailable):
        await client.call(Forget(entity="deploy"))
    assert (await client.call(Status())).health == "degraded"

    gateway.trouble = None
    status = await client.call(Status())
    [problem] = status.problems
    assert status.health == "ok"
    assert problem.startswith("earlier: a write failed")
    assert "502" in problem


def test_processes_that_start_at_once_agree_on_who_the_user_is(monkeypatch):
    settings, all_found_none, write = Settings.load(url="http://127.0.0.1:1"), Barrier(4), door.write_private
    monkeypatch.setattr(door, "write_private", lambda *args, **more: (all_found_none.wait(30), write(*args, **more)))
    with ThreadPoolExecutor(4) as pool:
        users = {client.caller.user_id for client in pool.map(door.open_client, [settings] * 4)}
    assert users == {door.open_client(settings).caller.user_id}
    assert [file.name for file in settings.path.iterdir()] == ["user-id"]
