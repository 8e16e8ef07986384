import pytest

from pensyve.hooks.dispatch import answer


@pytest.fixture
def jobs():
    """What the hooks left to do after their replies."""
    return []


@pytest.fixture
def send(jobs, tmp_path):
    """Gives an event to the hooks. A transcript's writer supplies the conversation."""

    async def send(client, event, writer=None, **fields):
        async def client_at(folder):
            return client

        given = {"hook_event_name": event, "session_id": str(tmp_path)}
        if writer:
            given |= {"session_id": writer.session, "transcript_path": str(writer.path)}
        return await answer(given | fields, client_at, jobs.append)

    return send
